package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/canary"
	"github.com/rowmill/rowmill/internal/release/lock"
)

// CheckOptions are for [Store.Check].
type CheckOptions struct {
	Trajectories string
	canary.Limits

	// The labels, if any, are the agent_release of each one's runs.
	StableLabel, CanaryLabel string
}

// Check compares the real runs of the release that is on its way with the stable one's, and records the result. That
// is no error, whatever its verdict.
func (s Store) Check(ctx context.Context, agentOrRef string, options CheckOptions) (*Change, error) {
	agent, err := s.underWay(ctx, agentOrRef)
	if err != nil {
		return nil, err
	}

	version, err := s.Catalog.Find(ctx, options.Trajectories)
	if err != nil {
		return nil, err
	}

	stable := canary.Whose{Agent: agent.Name, Number: agent.Stable().Number, Label: options.StableLabel}
	next := canary.Whose{Agent: agent.Name, Number: agent.Next.Number, Label: options.CanaryLabel}

	sides, others, err := canary.Read(ctx, s.Lake, version, stable, next)
	if err != nil {
		return nil, err
	}

	check := &Comparison{version.Ref(), stable.Label, next.Label, canary.Compare(sides, options.Limits)}
	scrub(&check.StableLabel, &check.CanaryLabel)

	// A failure must bar the release even if it has moved on meanwhile, so this has no condition.
	agent, err = s.record(ctx, agent.Name, func(*Agent) (string, any, error) {
		return CheckedKind, Body{Release: next.Number, Stable: stable.Number, Check: check}, nil
	})
	if err != nil {
		return nil, err
	}

	warnings := leftOut(others)
	if !sides.Audited {
		warnings = append(warnings, fmt.Sprintf("safety was not checked, as %s has no column %s; "+
			"`evaluate` adds it, given a safety rule", version.Ref(), canary.Violations))
	}

	return &Change{Event: agent.Events[len(agent.Events)-1], Warnings: warnings}, nil
}

// underWay returns an agent that has two releases to compare.
func (s Store) underWay(ctx context.Context, agentOrRef string) (*Agent, error) {
	name, meant, isRef := lock.ParseRef(agentOrRef)

	agent, err := Find(ctx, s.Catalog, cmp.Or(name, agentOrRef))

	switch {
	case err != nil:
		return nil, err
	case agent.Next == nil:
		return nil, lake.Refusef("%s has no release on its way, so there is nothing to check", agent.Name)
	case isRef && agent.Next.Number != meant:
		return nil, lake.Refusef("the release that is on its way is %s, not %s", agent.Next.Ref(), agentOrRef)
	case agent.Stable() == nil:
		return nil, lake.Refusef("%s has no stable release to compare %s with", agent.Name, agent.Next.Ref())
	default:
		return agent, nil
	}
}

// leftOut warns of the runs of neither release, by their most frequent labels.
func leftOut(others map[string]int) []string {
	const shown = 5

	if len(others) == 0 {
		return []string{}
	}

	labels := slices.SortedFunc(maps.Keys(others), func(a, b string) int {
		return cmp.Or(cmp.Compare(others[b], others[a]), cmp.Compare(a, b))
	})

	var counts []string
	for _, label := range labels[:min(len(labels), shown)] {
		counts = append(counts, fmt.Sprintf("%d with %.60q", others[label], label))
	}

	if len(labels) > shown {
		counts = append(counts, "and more")
	}

	return []string{"runs of neither release were left out, by their agent_release: " + strings.Join(counts, ", ") +
		"; if they are theirs, say so with --stable-label and --canary-label"}
}
