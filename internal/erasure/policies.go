package erasure

import (
	"context"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/lake"
)

// addPolicies completes the list of policies, once it has those that ids lead to, and adds their pulled copies.
func (r *Report) addPolicies(ctx context.Context, c *lake.Catalog, e *estate, t *tracer) error {
	for _, d := range e.datasets {
		if !r.hasPolicy(d.name) && learntUnseen(d, e, t) {
			r.addUnreached(Unreached{Kind: Policy, Dataset: d.name, Where: "its rows are in no dataset that was searched"})
		}
	}

	for before := -1; before < len(r.Unreached); {
		before = len(r.Unreached)

		for _, d := range e.datasets {
			if base := r.baseOf(d); base != "" && d.latest().About[about.Policy] != "" && !r.hasPolicy(d.name) {
				r.addUnreached(Unreached{Kind: Policy, Dataset: d.name, Where: "it was built on " + base})
			}
		}
	}

	for _, d := range having(e.datasets, func(d *dataset) bool { return r.hasPolicy(d.name) }) {
		copies, err := copiesOf(ctx, c, d, func(*lake.Summary) bool { return true })
		if r.addUnreached(copies...); err != nil {
			return err
		}
	}

	return nil
}

func (r *Report) hasPolicy(name string) bool {
	return slices.ContainsFunc(r.Unreached, func(u Unreached) bool { return u.Kind == Policy && u.Dataset == name })
}

// learntUnseen reports whether a dataset is a policy of rows from outside the lake that the condition never got to see.
func learntUnseen(d *dataset, e *estate, t *tracer) bool {
	unseen := func(o *origin) bool {
		return o.Version == "" && !slices.ContainsFunc(e.shards, func(s *shard) bool {
			return slices.Contains(s.origins, o) && t.judgements[s] != nil && t.judgements[s].misfit == nil
		})
	}

	return slices.ContainsFunc(d.segments, func(s *segment) bool {
		return s.of.About[about.Policy] != "" && len(s.shards) > 0 && slices.ContainsFunc(s.shards[0].origins, unseen)
	})
}

// baseOf returns a dataset that some version of another was built on, and that is a listed policy or loses rows.
func (r *Report) baseOf(d *dataset) string {
	for _, version := range d.versions {
		for ref := range strings.FieldsSeq(version.Facts[about.BuiltOn]) {
			name, _, _ := strings.Cut(ref, "@")
			loses := func(listed Dataset) bool { return listed.Name == name && len(listed.Versions) > 0 }

			if r.hasPolicy(name) || slices.ContainsFunc(r.Datasets, loses) {
				return name
			}
		}
	}

	return ""
}
