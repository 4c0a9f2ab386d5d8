package release

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rowmill/rowmill/internal/release/lock"
)

// Rollback withdraws the release that is on its way, or else the stable one in favour of the one before. Given
// AGENT@NUMBER in place of AGENT, it withdraws no other than that, and it takes the number to follow one rollback with
// another. The caller must then [Store.Publish].
func (s Store) Rollback(ctx context.Context, agentOrRef, note string) (*Change, error) {
	scrub(&note)

	name, meant, named := lock.ParseRef(agentOrRef)

	agent, err := Find(ctx, s.Catalog, cmp.Or(name, agentOrRef))
	if err != nil {
		return nil, err
	}

	// Two people who see the same trouble at once must not go two steps back.
	meant = cmp.Or(meant, numberOf(agent.newest()))

	agent, err = s.record(ctx, agent.Name, func(agent *Agent) (string, any, error) {
		body, refusal := agent.weighRollback(meant, named)
		body.Note = note

		return RolledBackKind, body, refusal.err()
	})
	if err != nil {
		return nil, err
	}

	event := agent.Events[len(agent.Events)-1]

	return &Change{Event: event, Warnings: s.aftermath(ctx, agent, agent.Releases[event.Release-1])}, nil
}

// newest returns the release that a rollback would withdraw, or nil.
func (a *Agent) newest() *Release {
	return cmp.Or(a.Next, a.Stable())
}

// justRolledBack returns the release whose rollback was the last change of the lock, or nil.
func (a *Agent) justRolledBack() (r *Release) {
	for _, e := range a.Events {
		switch e.Kind {
		case RolledBackKind:
			r = a.Releases[e.Release-1]
		case PromotedKind:
			r = nil
		}
	}

	return r
}

func (a *Agent) weighRollback(meant int, named bool) (Body, *Refusal) {
	refusal := &Refusal{What: a.Name + " was not rolled back"}
	r := a.newest()
	left, last := a.stablesWithout(r), a.justRolledBack()

	switch {
	case last != nil && last.Number == meant:
		refusal.addf("%s is rolled back already; `rowmill release publish %s` writes the lock again", last.Ref(), a.Name)
	case r == nil:
		refusal.addf("it has no release that is stable or on its way")
	case r.Number != meant:
		refusal.addf("a rollback would now withdraw %s, and not %s@%d; see `rowmill release list %[2]s`",
			r.Ref(), a.Name, meant)
	case len(left) > 0 && last != nil && !named:
		refusal.addf("%s is rolled back already; to withdraw %s as well, name it: `rowmill release rollback %[2]s`",
			last.Ref(), r.Ref())
	case len(left) > 0:
		return Body{Release: meant, Stable: left[len(left)-1].Number}, refusal
	case r != a.Next:
		refusal.addf("no release was stable before %s, apart from any that were rolled back", r.Ref())
	}

	return Body{Release: meant}, refusal
}

// aftermath returns what a rollback has not mended.
func (s Store) aftermath(ctx context.Context, agent *Agent, withdrawn *Release) []string {
	warnings := []string{fmt.Sprintf("writes that %s has already made are not undone: "+
		"look at what its tools have changed, sent or paid, and at what it has put into memory", withdrawn.Ref())}

	stable := agent.Stable()
	if stable == nil {
		return append(warnings, agent.Name+" has no stable release, so its lock now names none")
	}

	unfrozen, err := s.unfrozen(ctx, &stable.Lock)
	if err != nil {
		unfrozen = []string{err.Error()}
	}

	for _, reason := range unfrozen {
		warnings = append(warnings, fmt.Sprintf("%s may not be whole: %s", stable.Ref(), reason))
	}

	return warnings
}
