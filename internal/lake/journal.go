package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Journal names the history of one thing that is no dataset, such as an experiment. The lake keeps its events in order
// and for good, and leaves their meaning to whoever owns the topic. Neither part may hold a space.
type Journal struct {
	Topic string `json:"topic"`
	Name  string `json:"name"`
}

// NewEvent is something to be written into a journal.
type NewEvent struct {
	Journal

	// Body is stored as JSON. No erasure reaches it, so it must hold no row's values and no credentials.
	Kind string `json:"kind"`
	Body any    `json:"body"`
}

// Event is what a journal holds.
type Event struct {
	Journal

	Kind string          `json:"kind"`
	Body json.RawMessage `json:"body"`

	// Entry is the number of its entry in the log, and so orders it among the events of all journals.
	Entry int       `json:"entry"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
}

// Decode fills body from the event. A key that it does not know is an error, as that might change what it means.
func (e *Event) Decode(body any) error {
	decoder := json.NewDecoder(bytes.NewReader(e.Body))
	decoder.DisallowUnknownFields()

	if err := decoder.Decode(body); err != nil {
		return fmt.Errorf("%w (%w)", e.Unknown(), err)
	}

	return nil
}

// Unknown returns the error for an event that this release cannot read, such as one of another kind than it knows.
func (e *Event) Unknown() error {
	return fmt.Errorf("the event %q of the %s %s is from a later Rowmill; upgrade Rowmill", e.Kind, e.Topic, e.Name)
}

const journalKind = "journal"

type journalEntry struct {
	Events []loggedEvent `json:"events,omitempty"`
}

type loggedEvent struct {
	Journal

	Kind string          `json:"kind"`
	Body json.RawMessage `json:"body"`
}

const events table[Event] = "events" // by topic, name, entry and position in that

// Events returns those of a journal, oldest first. Without a name they are those of the whole topic, by name.
func (c *Catalog) Events(ctx context.Context, of Journal) ([]*Event, error) {
	if of.Name == "" {
		return events.all(ctx, c, under(of.Topic))
	}

	return events.all(ctx, c, under(of.Topic, of.Name))
}

// Record logs the events that build returns, all or none. Build is called on the latest catalog, and again whenever
// another writer is first, so whatever it has checked there still holds when they are written.
func (l *Lake) Record(ctx context.Context, c *Catalog, build func() ([]NewEvent, error)) error {
	return l.append(ctx, c, journalKind, func(e *entry) (bool, error) {
		built, err := build()
		if err != nil {
			return false, err
		}

		for _, event := range built {
			body, err := json.Marshal(event.Body)
			if err != nil {
				return false, err
			}

			e.Events = append(e.Events, loggedEvent{Journal: event.Journal, Kind: event.Kind, Body: body})
		}

		return len(built) > 0, nil
	})
}

func (c *Catalog) applyEvents(_ context.Context, e *entry) error {
	for i, event := range e.Events {
		if !isKeyPart(event.Topic) || !isKeyPart(event.Name) {
			return contradictionf("%q of %q cannot name a journal", event.Name, event.Topic)
		}

		err := events.put(c, key(event.Topic, event.Name, ordinal(c.entries), ordinal(i)), &Event{
			Journal: event.Journal, Kind: event.Kind, Body: event.Body, Entry: c.entries, By: e.By, At: e.Time,
		})
		if err != nil {
			return err
		}
	}

	return nil
}

func isKeyPart(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' })
}
