package erasure

import (
	"context"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/lake"
)

// The kinds of what cannot be reached.
const (
	Pulled    = "pull"      // a folder
	Copied    = "copy"      // what a sink wrote outside the lake
	Policy    = "policy"    // a dataset whose rows do not say what they were made of
	Aggregate = "aggregate" // the result of a query, or a dataset that quotes a row
	Unlinked  = "unlinked"  // a dataset that the condition does not fit, and whose lineage is broken
)

// Unreached is something that may still hold the rows, or what was learnt from them.
type Unreached struct {
	Kind string `json:"kind"`

	// Dataset is NAME, or NAME@VERSION for a pull. Where is a folder, a database, a step or a cause.
	Dataset string `json:"dataset"`
	Where   string `json:"where,omitempty"`

	Host string    `json:"host,omitempty"`
	By   string    `json:"by,omitempty"`
	At   time.Time `json:"at,omitzero"`
}

// Quote says that the dataset In may have the text of another's row, and Where.
type Quote struct {
	Dataset, RowID string
	In, Where      string
}

// quoting lists the datasets that quote a row that goes.
func quoting(e *estate, t *tracer, quotes []Quote) (found []Unreached) {
	for _, q := range quotes {
		goes := func(r *row) bool { return r.shard.of.Name == q.Dataset && t.gone[r] > unreached }
		named := func(d *dataset) bool { return d.name == q.In }

		if slices.ContainsFunc(t.rowsOf[q.RowID], goes) && slices.ContainsFunc(e.datasets, named) {
			found = append(found, Unreached{Kind: Aggregate, Dataset: q.In, Where: q.Where})
		}
	}

	return found
}

// copiesOf lists the pulls of some versions of a dataset, and what their sinks wrote elsewhere.
func copiesOf(ctx context.Context, c *lake.Catalog, d *dataset, of func(*lake.Summary) bool) ([]Unreached, error) {
	var copies []Unreached

	pulls, err := c.Pulls(ctx, d.name)

	for _, pull := range pulls {
		if v := d.versions[pull.Number-1]; of(v) {
			copies = append(copies, Unreached{
				Kind: Pulled, Dataset: v.Ref(), Where: pull.Folder, Host: pull.Host, By: pull.By, At: pull.At,
			})
		}
	}

	for _, v := range d.versions {
		if target := v.Facts[about.CopiedTo]; target != "" && of(v) {
			copies = append(copies, Unreached{Kind: Copied, Dataset: d.name, Where: target})
		}
	}

	return copies, err
}

// untraceable lists the ways in which a dataset has taken in rows that go, without a trace of them in its own.
func untraceable(d *dataset, t *tracer, reached *set, remove removal) (found []Unreached) {
	for _, s := range d.segments {
		if remove.rowsIn(s) == s.Rows {
			continue
		}

		file := s.shards[0]

		if !file.has(idColumn) && !file.has(trajectoryColumn) && slices.ContainsFunc(file.origins, reached.has) {
			found = append(found, Unreached{Kind: Policy, Dataset: d.name})
		}

		for _, step := range t.aggregatedInto(d.name, file.origins) {
			found = append(found, Unreached{Kind: Aggregate, Dataset: d.name, Where: "step " + step})
		}
	}

	return found
}

// aggregatedInto returns the queries whose results hold rows that go, and have reached some origins' rows in a dataset.
func (t *tracer) aggregatedInto(dataset string, origins []*origin) (steps []string) {
	for a := range t.aggregated {
		datasets := a.run.lineage.Queries[a.step].Datasets

		if slices.ContainsFunc(origins, func(o *origin) bool {
			return o.run == a.run && slices.Contains(datasets, dataset) ||
				slices.Contains(datasets, o.dataset()) && isBelow(a.run.origins)(o)
		}) {
			steps = append(steps, a.step)
		}
	}

	slices.Sort(steps)

	return steps
}

// unlinked lists the datasets that may have been made of matching rows, although no ids lead there.
func unlinked(e *estate, t *tracer) (found []Unreached) {
	causes := map[*origin]string{}
	t.findOtherIDs(e, causes)
	t.findDeletedSources(e, causes)

	for _, s := range e.shards {
		for _, o := range s.origins {
			if cause := causes[o]; cause != "" && t.judgements[s].misfit != nil {
				found = append(found, Unreached{Kind: Unlinked, Dataset: s.of.Name, Where: cause})
			}
		}
	}

	return found
}

// findOtherIDs finds the origins that have read a file with rows that go, but have given them other ids.
func (t *tracer) findOtherIDs(e *estate, causes map[*origin]string) {
	reached, idColumns := t.reached(), map[[2]uint64][]string{}

	for _, o := range having(e.origins, reached.has) {
		for _, file := range o.Files {
			if key := [2]uint64{file.Name, file.First}; !slices.Contains(idColumns[key], o.IDColumn) {
				idColumns[key] = append(idColumns[key], o.IDColumn)
			}
		}
	}

	for _, o := range e.origins {
		for _, file := range o.Files {
			if known := idColumns[[2]uint64{file.Name, file.First}]; len(known) > 0 && !slices.Contains(known, o.IDColumn) {
				causes[o] = "it has the same files, with another id_column"
			}
		}
	}
}

// findDeletedSources finds the origins that have read rows which the condition could have judged, but gc has deleted.
func (t *tracer) findDeletedSources(e *estate, causes map[*origin]string) {
	lost := map[string]bool{}

	for _, d := range having(e.datasets, t.fits) {
		living := map[string]bool{}
		for _, s := range d.segments {
			living[s.RunID] = true
		}

		for _, h := range d.holdings {
			for n := h.First; n <= h.Last && h.Rows > 0 && !living[h.RunID]; n++ {
				lost[d.versions[n-1].Ref()] = lost[d.versions[n-1].Ref()] || d.versions[n-1].Status == lake.Deleted
			}
		}
	}

	for _, o := range e.origins {
		if lost[o.Version] {
			causes[o] = "it was made of " + o.Version + ", which is deleted"
		}
	}
}

// fits reports whether the condition could be evaluated on any of a dataset's rows.
func (t *tracer) fits(d *dataset) bool {
	return slices.ContainsFunc(d.segments, func(s *segment) bool {
		return len(s.shards) > 0 && t.judgements[s.shards[0]] != nil && t.judgements[s.shards[0]].misfit == nil
	})
}

// withAggregates returns a removal that also takes all of the results of queries that the rows went into, and all of
// the datasets that quote them.
func (t *tracer) withAggregates(remove removal, quoting []Unreached) removal {
	return func(s *segment, file *shard) (bool, []int64) {
		whole, positions := remove(s, file)
		quotes := slices.ContainsFunc(quoting, func(u Unreached) bool { return u.Dataset == s.of.Name })

		return whole || quotes || len(t.aggregatedInto(s.of.Name, file.origins)) > 0, positions
	}
}

func (r *Report) warnOfEmptying(e *estate, t *tracer) {
	for _, s := range e.shards {
		if len(t.aggregatedInto(s.of.Name, s.origins)) > 0 {
			r.warnf("%s loses other people's results too, until its spec is run again; for windows, that takes "+
				"`backfill --force`", s.of.Name)
		}
	}
}
