package dedup

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/rowtext"
)

// signatureVersion must be raised whenever a seen row would get other keys or another note, as those are kept from
// one build to the next. TestStoredSignaturesArePinned fails when that is due.
const signatureVersion = 1

// seen is the rows of a dataset that count as kept.
type seen struct {
	dag.Index
	ref string
}

// seenBatch is some rows of that dataset, with the rules worked out for each.
type seenBatch struct {
	ids      *array.String
	text     rowtext.At
	abridged func(row int) bool
	within   appendKey
}

// bindSeen returns nil without that option. Method stands for all that enter depends on.
func (o ruleOptions) bindSeen(
	p dag.Planner, r rules, method string, enter func(seenBatch, func([]uint64, []byte)),
) *seen {
	if o.Seen == "" {
		return nil
	}

	return &seen{ref: o.Seen, Index: p.Index("seen", o.Seen, func(rows dag.Scope) dag.Indexing {
		text, within := rowtext.Bind(p, rows, "text", o.Text), o.bindSeenWithin(p, rows, r)

		return dag.Indexing{
			Fingerprint: fmt.Sprintln(signatureVersion, unicode.Version, norm.Version, method),
			Reads:       slices.Concat([]string{dag.ID}, text.Reads(), within.reads),
			Enter: func(ctx context.Context, rows arrow.RecordBatch, add func([]uint64, []byte)) (err error) {
				batch := seenBatch{ids: columns.Named(rows, dag.ID).(*array.String), abridged: text.Abridged(rows)}

				if batch.text, err = text.Open(ctx, rows); err != nil {
					return err
				}

				if batch.within, err = within.open(ctx, rows); err == nil {
					enter(batch, add)
				}

				return err
			},
		}
	})}
}

// bindSeenWithin binds the input's `within` to the seen rows. Values of different types would never be equal.
func (o ruleOptions) bindSeenWithin(p dag.Planner, rows dag.Scope, r rules) sortKey {
	if !r.withinSQL.Given() {
		return constantKey()
	}

	if !o.Within.Given() && !rows.Schema().HasField(trajectory.TenantColumn) {
		p.Errorf("seen", "no column %q, by which trajectories are kept apart; to compare across tenants, "+
			"write `within: \"true\"`", trajectory.TenantColumn)

		return constantKey()
	}

	within := exprKey(rows.Expr(r.withinSQL))

	if theirs, ours := within.dataType, r.within.dataType; theirs.ID() != arrow.NULL && ours.ID() != arrow.NULL &&
		!columns.SameType(theirs, ours) {
		p.Errorf("within", "`within` is %s, but %s in this step's input; cast it, as with ::VARCHAR",
			columns.TypeName(theirs), columns.TypeName(ours))
	}

	return within
}

// warnOfTextless is for a row that matches nothing. It may be called on nil.
func (s *seen) warnOfTextless(in dag.Batch) {
	if s != nil && s.Cumulative() {
		in.Warn("rows without text to compare match nothing, so `seen` does not keep a run that reads them again from " +
			"adding them to " + s.ref + " again; filter them out, or give each run a window")
	}
}

// inRowOrder sorts entries in place, and returns them without repeats.
func inRowOrder(rows []dag.Entry) []dag.Entry {
	slices.SortFunc(rows, func(a, b dag.Entry) int { return bytes.Compare(a[:], b[:]) })

	return slices.Compact(rows)
}
