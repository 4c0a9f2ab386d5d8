// Package release takes the releases of an agent to its users, stage by stage and on evidence, and back again.
//
// All that is known of an agent is its journal in the lake. Every rule is checked inside [lake.Lake.Record], so it
// holds whatever others write meanwhile.
package release

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/lock"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Stage is where a release stands.
type Stage string

// A release is promoted through the four in the middle, in this order.
const (
	Created Stage = "created"

	Shadow Stage = "shadow"
	Canary Stage = "canary"
	Ramp   Stage = "ramp"
	Stable Stage = "stable"

	Superseded Stage = "superseded"
	RolledBack Stage = "rolled_back"
)

// Release is a numbered lock, and what has become of it.
type Release struct {
	lock.Created

	Stage Stage `json:"stage"`

	// Share is the percentage of runs that it serves.
	Share int `json:"share"`

	By string    `json:"created_by"`
	At time.Time `json:"created_at"`

	// setback is its last rollback or failed check, and failure a failed check that no pass has made up for.
	setback, failure *Event

	// checked says that the last check at its present share has passed.
	checked bool

	// simulation is the one on which it was last promoted.
	simulation string
}

// Agent is what its journal says.
type Agent struct {
	Name string

	// Releases are in the order of their numbers, from 1.
	Releases []*Release
	Events   []*Event

	// Next is the release that is on its way, if any.
	Next *Release

	// Targets are where its lock is published.
	Targets []string

	// stables are those that were stable and not rolled back since, oldest first.
	stables []*Release

	// changes has the time of each change of the published lock, from the journal's start on.
	changes []time.Time
}

// Stable returns the release that is, or nil.
func (a *Agent) Stable() *Release {
	if len(a.stables) == 0 {
		return nil
	}

	return a.stables[len(a.stables)-1]
}

// Release returns one by its number, or [lake.ErrUnknown].
func (a *Agent) Release(number int) (*Release, error) {
	if number < 1 || number > len(a.Releases) {
		return nil, fmt.Errorf("%w release %s@%d; the last is %[2]s@%[4]d", lake.ErrUnknown, a.Name, number, len(a.Releases))
	}

	return a.Releases[number-1], nil
}

// Summaries returns its releases without their entries.
func (a *Agent) Summaries() []Release {
	summaries := make([]Release, len(a.Releases))
	for i, r := range a.Releases {
		summaries[i] = *r
		summaries[i].Entries = nil
	}

	return summaries
}

// Agents returns all that have releases, by name.
func Agents(ctx context.Context, catalog *lake.Catalog) ([]*Agent, error) {
	return replay(ctx, catalog, "")
}

// Find returns an agent, or [lake.ErrUnknown].
func Find(ctx context.Context, catalog *lake.Catalog, name string) (*Agent, error) {
	if name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }) {
		if agent, err := findOrStart(ctx, catalog, name); err != nil || len(agent.Releases) > 0 {
			return agent, err
		}
	}

	agents, err := Agents(ctx, catalog)
	if err != nil {
		return nil, err
	}

	var names []string
	for _, agent := range agents {
		names = append(names, agent.Name)
	}

	return nil, fmt.Errorf("%w releases of an agent %q%s", lake.ErrUnknown, name, suggest.Hint(name, names))
}

// FindRelease returns AGENT@NUMBER with its agent, or [lake.ErrUnknown].
func FindRelease(ctx context.Context, catalog *lake.Catalog, ref string) (*Agent, *Release, error) {
	name, number, ok := lock.ParseRef(ref)
	if !ok {
		return nil, nil, fmt.Errorf("%w release %q; name one as AGENT@NUMBER", lake.ErrUnknown, ref)
	}

	agent, err := Find(ctx, catalog, name)
	if err != nil {
		return nil, nil, err
	}

	found, err := agent.Release(number)

	return agent, found, err
}

func findOrStart(ctx context.Context, catalog *lake.Catalog, name string) (*Agent, error) {
	agents, err := replay(ctx, catalog, name)
	if err != nil || len(agents) == 0 {
		return &Agent{Name: name}, err
	}

	return agents[0], nil
}

func replay(ctx context.Context, catalog *lake.Catalog, name string) ([]*Agent, error) {
	events, err := catalog.Events(ctx, lake.Journal{Topic: lock.Topic, Name: name})
	if err != nil {
		return nil, err
	}

	var agents []*Agent

	for _, event := range events {
		if len(agents) == 0 || agents[len(agents)-1].Name != event.Name {
			agents = append(agents, &Agent{Name: event.Name, changes: []time.Time{event.At}})
		}

		if err := agents[len(agents)-1].apply(event); err != nil {
			return nil, err
		}
	}

	return agents, nil
}

func (a *Agent) apply(logged *lake.Event) error {
	e := &Event{Agent: a.Name, Kind: logged.Kind, Entry: logged.Entry, By: logged.By, At: logged.At}
	a.Events = append(a.Events, e)

	if e.Kind == CreatedKind {
		r := &Release{Stage: Created, By: e.By, At: e.At}
		a.Releases = append(a.Releases, r)
		err := logged.Decode(&r.Created)
		e.Release, e.Note = r.Number, r.Note

		return err
	}

	if err := logged.Decode(&e.Body); err != nil {
		return err
	}

	r, absent := a.Release(e.Release)

	switch {
	case e.Kind == TargetAddedKind:
		a.Targets = append(a.Targets, e.Target)
	case e.Kind == TargetRemovedKind:
		a.Targets = slices.DeleteFunc(a.Targets, func(target string) bool { return target == e.Target })
	case absent != nil:
		return logged.Unknown()
	case e.Kind == HighRiskKind:
		r.HighRisk = true
	case e.Kind == PromotedKind && slices.Contains(Stages(), e.Stage):
		a.promoted(r, e)
	case e.Kind == CheckedKind && e.Check != nil:
		r.wasChecked(e)
	case e.Kind == RolledBackKind:
		a.rolledBack(r, e)
	default:
		return logged.Unknown()
	}

	return nil
}

func (r *Release) wasChecked(e *Event) {
	if r.checked = e.Check.Verdict == gate.Pass; e.Check.Verdict == gate.Fail {
		r.setback = e
	}

	switch {
	case r.failure != nil && !e.Check.Covers(&r.failure.Check.Report):
	case e.Check.Verdict == gate.Pass:
		r.failure = nil
	case e.Check.Verdict == gate.Fail:
		r.failure = e
	}
}

func (a *Agent) promoted(r *Release, e *Event) {
	r.Stage, r.Share, r.simulation, r.checked, a.Next = e.Stage, e.Share, e.Simulation, false, r

	if e.Stage == Stable {
		if old := a.Stable(); old != nil {
			old.Stage, old.Share = Superseded, 0
		}

		a.stables, a.Next = append(a.stables, r), nil
	}

	a.changed(e)
}

func (a *Agent) rolledBack(r *Release, e *Event) {
	r.Stage, r.Share, r.setback, r.checked, r.simulation = RolledBack, 0, e, false, ""
	a.stables, a.Next = a.stablesWithout(r), nil

	a.changed(e)
}

func (a *Agent) stablesWithout(r *Release) []*Release {
	return slices.DeleteFunc(slices.Clone(a.stables), func(other *Release) bool { return other == r })
}

// changed gives the stable release all that the next one does not serve.
func (a *Agent) changed(e *Event) {
	a.changes = append(a.changes, e.At)

	if stable := a.Stable(); stable != nil {
		if stable.Stage, stable.Share = Stable, 100; a.Next != nil {
			stable.Share -= a.Next.Share
		}
	}
}
