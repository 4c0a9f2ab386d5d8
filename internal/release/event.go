package release

import (
	"context"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/canary"
	"github.com/rowmill/rowmill/internal/release/lock"
)

// The kinds of events.
const (
	CreatedKind       = lock.CreatedKind
	HighRiskKind      = "declared_high_risk"
	PromotedKind      = "promoted"
	CheckedKind       = "checked"
	RolledBackKind    = "rolled_back"
	TargetAddedKind   = "target_added"
	TargetRemovedKind = "target_removed"
)

// Event is one line of an agent's history.
type Event struct {
	Agent string `json:"agent"`
	Kind  string `json:"event"`
	Body

	Entry int       `json:"entry"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
}

// Body is what the journal has of every event but a creation, which has a [lock.Created].
type Body struct {
	Release int `json:"release,omitempty"`

	// Stable is the release that a promotion or a check was against, or that a rollback leaves.
	Stable int `json:"stable,omitempty"`

	// A promotion has these. One without an experiment is an adoption.
	Stage      Stage  `json:"stage,omitempty"`
	Share      int    `json:"share,omitempty"`
	Approver   string `json:"approver,omitempty"`
	Experiment string `json:"experiment,omitempty"`
	Simulation string `json:"simulation,omitempty"`

	Check  *Comparison `json:"check,omitempty"`
	Target string      `json:"target,omitempty"`
	Note   string      `json:"note,omitempty"`
}

// Comparison is the result of a check, and what it was of.
type Comparison struct {
	Trajectories string `json:"trajectories"`
	StableLabel  string `json:"stable_label,omitempty"`
	CanaryLabel  string `json:"canary_label,omitempty"`

	canary.Report
}

// History returns the events of some agents in the order of the log.
func History(agents []*Agent) []*Event {
	events := []*Event{}
	for _, agent := range agents {
		events = append(events, agent.Events...)
	}

	slices.SortFunc(events, func(a, b *Event) int { return a.Entry - b.Entry })

	return events
}

// Store is a lake, and what is known of it so far.
type Store struct {
	Lake    *lake.Lake
	Catalog *lake.Catalog
}

// record writes the event that decide makes of the latest state of an agent, unless its kind is empty. It returns the
// agent as it is then.
func (s Store) record(
	ctx context.Context, name string, decide func(*Agent) (kind string, body any, err error),
) (*Agent, error) {
	err := s.Lake.Record(ctx, s.Catalog, func() ([]lake.NewEvent, error) {
		agent, err := findOrStart(ctx, s.Catalog, name)
		if err != nil {
			return nil, err
		}

		kind, body, err := decide(agent)
		if err != nil || kind == "" {
			return nil, err
		}

		return []lake.NewEvent{{Journal: lake.Journal{Topic: lock.Topic, Name: name}, Kind: kind, Body: body}}, nil
	})
	if err != nil {
		return nil, err
	}

	return findOrStart(context.WithoutCancel(ctx), s.Catalog, name)
}

func numberOf(r *Release) int {
	if r == nil {
		return 0
	}

	return r.Number
}
