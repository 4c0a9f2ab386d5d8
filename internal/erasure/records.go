package erasure

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/lake"
)

// What is here follows ids through the records of rows that were merged or dropped.

// repeatedSpan is the reason of a drop that is a copy of the very row that it is related to.
const repeatedSpan = "repeated_span"

// follow takes in a record that mentions an id.
func (t *tracer) follow(r *record, id string) {
	for _, run := range r.file.runs {
		here := having(run.origins, func(o *origin) bool { return slices.Contains(o.Steps, r.Step) })

		if g, in := t.grade(here, id); g > unreached && id == r.RowID {
			t.add(in, id, g)
			t.mask(r, masking{own: true})

			if r.Reason == lake.Merged {
				t.followMerge(r, run, here, g)
			}
		}

		if id != r.RelatedID {
			continue
		}

		// What a drop is related to may be a row of a side input, or of an earlier run.
		if g, _ := t.grade(run.origins, id); g > unreached {
			t.mask(r, masking{related: true})

			if !slices.Contains(run.lineage.Pools, r.Step) {
				t.followBack(r, here)
			}
		}

		for _, earlier := range run.seen[r.Step] {
			if g, _ := t.grade(earlier, id); g > unreached {
				t.mask(r, masking{related: true})
				t.shade(r, here, id)
			}
		}
	}
}

// followMerge takes in the record of a row that must go, and went into another.
func (t *tracer) followMerge(r *record, of *run, here []*origin, g grade) {
	if r.RelatedID == "" {
		t.aggregated[aggregate{of, r.Step}] = true

		return
	}

	if of.lineage.Queries[r.Step].Numbers {
		addTo(t.numbered, r.RelatedID, here)
	}

	t.add(here, r.RelatedID, g)
}

// noteMixing adds the queries that may have put values of the rows that go into rows that stay.
func (t *tracer) noteMixing(origins []*origin) {
	for _, o := range having(origins, t.reached().has) {
		for step, query := range o.run.lineage.Queries {
			if query.Mixes && slices.Contains(o.Steps, step) {
				t.aggregated[aggregate{o.run, step}] = true
			}
		}
	}
}

// followBack takes in a record of a row that went into one that must go, or was dropped because of it.
func (t *tracer) followBack(r *record, here []*origin) {
	g, in := t.grade(here, r.RelatedID)
	if g == unreached {
		return
	}

	if t.add(in, r.RelatedID, g); r.Reason == lake.Merged || r.Reason == repeatedSpan {
		t.add(here, r.RowID, loose)
	} else {
		t.shade(r, here, r.RelatedID)
	}
}

// shade notes the row of a record as the shadow of one that must go, and so too those dropped because of it.
func (t *tracer) shade(r *record, here []*origin, of string) {
	fresh := false

	for _, o := range narrow(here, r.RowID) {
		if s := (shadow{o, r.RowID, of}); !t.shadows[s] && !t.isForeign(o, r.RowID) {
			t.shadows[s], fresh = true, true
		}
	}

	if !fresh {
		return
	}

	// A duplicate that no dataset holds is as likely as not the same person's, and hiding its id costs nobody a row.
	held := func(other *row) bool { return slices.ContainsFunc(other.shard.origins, isAmong(here)) }
	hidden := strings.Contains(r.Reason, "duplicate") && !slices.ContainsFunc(t.rowsOf[r.RowID], held)
	t.mask(r, masking{own: hidden})

	for _, other := range t.recordsOf[r.RowID] {
		if other.RelatedID != r.RowID || !slices.Contains(other.file.runs, here[0].run) {
			continue
		}

		if t.mask(other, masking{related: hidden}); other.Reason != lake.Merged {
			t.shade(other, here, of)
		}
	}
}

func isAmong(origins []*origin) func(*origin) bool {
	return func(o *origin) bool { return slices.Contains(origins, o) }
}

func (t *tracer) mask(r *record, more masking) {
	if so := t.masked[r]; more != (masking{}) {
		t.masked[r] = masking{so.own || more.own, so.related || more.related}
	}
}
