// Package adopted says which assets are in force. It reads their journals, and finds their content in the datasets of
// candidates, where it stays so that an erasure reaches it. The rules of adoption are in the package above.
package adopted

import (
	"context"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
)

// An asset's journal has its id for a name.
const topic = "asset"

// The kinds of events.
const (
	AdoptedKind   = "adopted"
	WithdrawnKind = "withdrawn"
)

// Event is one line of an asset's history.
type Event struct {
	Kind string `json:"event"`
	Body

	Entry int       `json:"entry"`
	By    string    `json:"recorded_by"`
	At    time.Time `json:"recorded_at"`
}

// Body is what the journal has of an event. It holds nothing of the asset's row but hashes.
type Body struct {
	Fixed

	Approver string `json:"approver,omitempty"`
	Note     string `json:"note,omitempty"`

	// An adoption has its evidence.
	Experiment string `json:"experiment,omitempty"`
	Judgement  int    `json:"judgement,omitempty"`
}

// NewEvent returns an event for an asset's journal.
func NewEvent(kind string, body Body) lake.NewEvent {
	return lake.NewEvent{Journal: lake.Journal{Topic: topic, Name: body.ID}, Kind: kind, Body: body}
}

// History is the events of all assets, oldest first.
type History []Event

// Read returns the history of a lake's assets. It opens no dataset.
func Read(ctx context.Context, catalog *lake.Catalog) (History, error) {
	events, err := catalog.Events(ctx, lake.Journal{Topic: topic})
	if err != nil {
		return nil, err
	}

	history := make(History, len(events))

	for i, event := range events {
		if event.Kind != AdoptedKind && event.Kind != WithdrawnKind {
			return nil, event.Unknown()
		}

		history[i] = Event{Kind: event.Kind, Entry: event.Entry, By: event.By, At: event.At}
		if err := event.Decode(&history[i].Body); err != nil {
			return nil, err
		}
	}

	slices.SortStableFunc(history, func(a, b Event) int { return a.Entry - b.Entry })

	return history, nil
}

// Last returns an asset's latest event, or nil.
func (h History) Last(id string) *Event {
	for i := range slices.Backward(h) {
		if h[i].ID == id {
			return &h[i]
		}
	}

	return nil
}

// InForce returns the adoptions that nothing has followed, oldest first.
func (h History) InForce() (adoptions []Event) {
	last := map[string]int{}
	for i, event := range h {
		last[event.ID] = i
	}

	for i, event := range h {
		if event.Kind == AdoptedKind && last[event.ID] == i {
			adoptions = append(adoptions, event)
		}
	}

	return adoptions
}
