package erasure

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
)

// Report says what an erasure or an expiry did, or in a dry run would do. It quotes no row and no id.
type Report struct {
	DryRun bool `json:"dry_run"`

	// Matched counts the stored rows for which the condition is true.
	Matched int64 `json:"matched"`

	// Removed counts the stored rows that go, those made of others too. A row that versions share counts once.
	Removed int64 `json:"removed"`

	// Answers counts the stored answers of models that go with them.
	Answers int `json:"deleted_answers"`

	// Datasets has every dataset after an erasure, and those that lose rows after an expiry.
	Datasets []Dataset `json:"datasets"`

	Unreached []Unreached `json:"unreached"`
	Warnings  []string    `json:"warnings,omitempty"`

	// Resumed says that an earlier erasure had been cut short.
	Resumed bool `json:"resumed,omitempty"`
}

// Removes reports whether any rows go.
func (r *Report) Removes() bool {
	return r.Removed > 0
}

// Search says how a dataset's rows were looked for.
type Search string

// Every dataset is searched by lineage, and by the condition too in the versions that it fits.
const (
	ByCondition Search = "condition"
	ByLineage   Search = "lineage"
	ByBoth      Search = "condition in some versions"
)

// Dataset is what became of one.
type Dataset struct {
	Name     string `json:"name"`
	Searched Search `json:"searched_by,omitempty"`

	// Why says what keeps the condition from some of its versions.
	Why string `json:"why,omitempty"`

	Matched  int64    `json:"matched"`
	Versions []Change `json:"versions"`

	// Latest is the number of its latest version afterwards. A dry run has none.
	Latest int `json:"latest,omitempty"`
}

// Change is a version that loses rows.
type Change struct {
	Version int `json:"version"`

	// Status is the one that it had, and that its successor has, if it gets one.
	Status    lake.Status `json:"status"`
	Removed   int64       `json:"rows_removed"`
	Successor int         `json:"successor,omitempty"`
}

func (r *Report) addUnreached(more ...Unreached) {
	for _, each := range more {
		if !slices.Contains(r.Unreached, each) {
			r.Unreached = append(r.Unreached, each)
		}
	}
}

func (r *Report) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// describeSearch starts the report. It is a mistake if the condition fits no dataset.
func (x *erasure) describeSearch(ctx context.Context, e *estate, judgements map[*shard]*judgement) (Report, error) {
	r := Report{DryRun: x.dryRun, Datasets: []Dataset{}, Unreached: []Unreached{}}
	byName := map[string][]*judgement{}

	for _, s := range e.shards {
		byName[s.of.Name] = append(byName[s.of.Name], judgements[s])
	}

	var nearest *duck.Mistake

	for _, d := range e.datasets {
		// Its latest version may have no rows left, and still show that the condition makes sense.
		if d.latest().Rows == 0 {
			bound, err := x.condition.bind(ctx, d.latest(), false)
			if err != nil {
				return r, err
			}

			byName[d.name] = append(byName[d.name], &judgement{misfit: bound.misfit})
		}

		misfit := r.addDataset(d.name, byName[d.name])
		if misfit != nil && (nearest == nil || nearest.UnknownColumn && len(misfit.Message) > len(nearest.Message)) {
			nearest = misfit
		}
	}

	switch {
	case slices.ContainsFunc(r.Datasets, func(d Dataset) bool { return d.Searched != ByLineage }):
		return r, nil
	case nearest == nil:
		return r, fmt.Errorf("%w datasets", lake.ErrUnknown)
	default:
		return r, &duck.Mistake{Message: "the condition fits no dataset: " + nearest.Message}
	}
}

// addDataset says how a dataset was searched, and returns why the condition does not fit all of it.
func (r *Report) addDataset(name string, judgements []*judgement) (misfit *duck.Mistake) {
	d := Dataset{Name: name, Searched: ByLineage, Versions: []Change{}}

	for _, g := range judgements {
		d.Matched, misfit = d.Matched+g.matches, cmp.Or(misfit, g.misfit)

		switch {
		case g.misfit == nil:
			d.Searched = ByCondition
		case !g.misfit.UnknownColumn:
			r.warnf("%s has the condition's columns, but was searched by lineage alone: %v", name, g.misfit)
		}

		if g.asText {
			r.warnf("in %s the condition does not fit the types of its columns, so it was evaluated on their text", name)
		}
	}

	if misfit != nil {
		if d.Why = misfit.Message; d.Searched == ByCondition {
			d.Searched = ByBoth
		}
	}

	r.Matched, r.Datasets = r.Matched+d.Matched, append(r.Datasets, d)

	return misfit
}

// describeRemoval adds the versions that lose rows, and what stays out of reach.
func (r *Report) describeRemoval(ctx context.Context, c *lake.Catalog, e *estate, t *tracer, remove removal) error {
	reached := t.reached()

	for _, d := range e.datasets {
		r.addUnreached(untraceable(d, t, reached, remove)...)

		changes := changesTo(d, remove)
		if len(changes) > 0 {
			r.addChanges(d, changes, remove)
		} else if !t.fits(d) {
			continue
		}

		// A version that is gone cannot be searched, so its copies may hold the rows too.
		copies, err := copiesOf(ctx, c, d, func(v *lake.Summary) bool {
			_, changed := slices.BinarySearchFunc(changes, v.Number, func(c Change, n int) int { return c.Version - n })

			return changed || v.Status == lake.Deleted || v.Status == lake.Erased && len(changes) > 0
		})
		if r.addUnreached(copies...); err != nil {
			return err
		}
	}

	for _, found := range t.rows {
		if t.gone[found] > unreached && t.verdict(found) == unknown && t.sharesID(found) {
			r.warnf("%s has rows whose id is both an erased row's and someone else's. They cannot be told apart there, "+
				"and all of them go", found.shard.of.Name)
		}
	}

	return r.addPolicies(ctx, c, e, t)
}

func (r *Report) addChanges(d *dataset, changes []Change, remove removal) {
	at := slices.IndexFunc(r.Datasets, func(listed Dataset) bool { return listed.Name == d.name })
	if at < 0 {
		at, r.Datasets = len(r.Datasets), append(r.Datasets, Dataset{Name: d.name})
	}

	r.Datasets[at].Versions = changes

	for _, s := range d.segments {
		r.Removed += remove.rowsIn(s)
	}
}

// sharesID reports whether a row may have been made of someone else's that has the same id as one that goes.
func (t *tracer) sharesID(r *row) bool {
	id := r.identity()

	return t.ambiguous[id] && slices.ContainsFunc(r.shard.origins, func(o *origin) bool {
		return t.isForeign(o, id) || slices.ContainsFunc(t.rowsOf[id], func(other *row) bool {
			return t.isOthers(other) && isBelow(other.shard.origins)(o)
		})
	})
}

// nameSuccessors fills in the numbers that the commit has given.
func (r *Report) nameSuccessors(ctx context.Context, c *lake.Catalog) error {
	for i := range r.Datasets {
		d := &r.Datasets[i]

		latest, err := c.Latest(ctx, d.Name)
		if err != nil {
			return err
		}

		d.Latest = latest.Number

		for k := range d.Versions {
			old, err := c.Describe(ctx, fmt.Sprintf("%s@%d", d.Name, d.Versions[k].Version))
			if err != nil {
				return err
			}

			d.Versions[k].Successor = old.SucceededBy
		}
	}

	return nil
}
