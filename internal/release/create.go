package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/lock"
)

// CreateOptions are for [Store.Create].
type CreateOptions struct {
	Revision, Note string
	AllowSecrets   bool
}

// Creation is what came of [Store.Create].
type Creation struct {
	*Release

	// Unchanged says that the release was there already.
	Unchanged bool `json:"unchanged"`

	// Changed lists the parts that differ from the release Since: the stable one, or else the one before.
	Since   int         `json:"since,omitempty"`
	Changed []lock.Part `json:"changed,omitempty"`

	// NeedsSimulation says why it would need one to be promoted now, if it would.
	NeedsSimulation string `json:"needs_simulation,omitempty"`
}

// Create gives the content of a release's file the agent's next number, unless it has a number already.
func (s Store) Create(ctx context.Context, file string, options CreateOptions) (*Creation, error) {
	locked, err := lock.Read(ctx, s.Catalog, file)
	if err != nil {
		return nil, err
	}

	scrub(&options.Revision, &options.Note)

	var unchanged bool

	agent, err := s.record(ctx, locked.Agent, func(agent *Agent) (string, any, error) {
		same := agent.withHashes(locked.Hashes)

		switch unchanged = same != nil; {
		case same == nil:
			return CreatedKind, lock.Created{
				Number: len(agent.Releases) + 1, Lock: *locked, Revision: options.Revision, Note: options.Note,
			}, s.admit(ctx, locked, options)
		case locked.HighRisk && !same.HighRisk:
			return HighRiskKind, Body{Release: same.Number, Note: options.Note}, nil
		default:
			return "", nil, nil
		}
	})
	if err != nil {
		return nil, err
	}

	return agent.creationOf(agent.withHashes(locked.Hashes), unchanged), nil
}

func (a *Agent) withHashes(hashes lock.Hashes) *Release {
	if i := slices.IndexFunc(a.Releases, func(r *Release) bool { return r.Hashes == hashes }); i >= 0 {
		return a.Releases[i]
	}

	return nil
}

func (a *Agent) creationOf(r *Release, unchanged bool) *Creation {
	c := &Creation{Release: r, Unchanged: unchanged}

	since := a.Stable()
	if since == nil && r.Number > 1 {
		since = a.Releases[r.Number-2]
	}

	if since != nil && since != r {
		c.Since, c.Changed, c.NeedsSimulation = since.Number, r.Hashes.Differing(since.Hashes), a.riskOf(r)
	}

	return c
}

func (s Store) admit(ctx context.Context, locked *lock.Lock, options CreateOptions) error {
	reasons, err := s.unfrozen(ctx, locked)
	if err != nil {
		return err
	}

	refusal := &Refusal{What: "no release was created", Reasons: reasons}
	if !options.AllowSecrets {
		refuseSecrets(locked, refusal)
	}

	return refusal.err()
}

// unfrozen says which of a release's datasets are not frozen. Only one that is stays in the lake for a rollback.
func (s Store) unfrozen(ctx context.Context, locked *lock.Lock) (reasons []string, _ error) {
	for _, part := range lock.Parts() {
		for _, entry := range locked.Entries[part] {
			if !entry.InLake() {
				continue
			}

			switch version, err := s.Catalog.Describe(ctx, entry.Value); {
			case err != nil:
				return nil, err
			case version.Status == lake.Draft:
				reasons = append(reasons, fmt.Sprintf("%s, in its %s, is a draft, which gc may delete; "+
					"freeze it with `rowmill dataset freeze %[1]s`", entry.Value, part))
			case version.Status != lake.Frozen:
				reasons = append(reasons, fmt.Sprintf("%s, in its %s, is %s; create a release with a frozen version in its place",
					entry.Value, part, version.Status))
			}
		}
	}

	return reasons, nil
}
