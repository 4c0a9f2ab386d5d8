package dedup

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/rowtext"
	"github.com/rowmill/rowmill/specs"
)

// ruleOptions are the options that both kinds of dedup have.
type ruleOptions struct {
	Text   specs.Expr `spec:"text" doc:"What is compared. Only trajectories have a default."`
	Keep   specs.Expr `spec:"keep" doc:"Of rows that are alike, the one with the highest value stays."`
	Within specs.Expr `spec:"within" doc:"Rows are compared only where this is equal."`
	Seen   string     `spec:"seen" doc:"A dataset, NAME or NAME@VERSION, whose rows count as kept."`
}

const rulesDoc = "Rows are taken by descending `keep`, nulls last, and then in input order; the first of its kind " +
	"stays.\n\nOn trajectories, `text` is by default what the user said and the assistant wrote and called, without " +
	"system prompts, tool definitions and tool results. Verified successes are kept first, and `within` is `tenant_id`." +
	"\n\nWith `seen`, that dataset's rows come first and all count as kept; in a run with a window, only those of " +
	"earlier windows and those without one. It may be the dataset that the spec appends to."

// rules says which rows are compared, by what, and which of them stay.
type rules struct {
	text         rowtext.Texts
	keep, within sortKey

	// withinSQL is not given where all rows are compared.
	withinSQL specs.Expr

	// seen is nil without that option.
	seen *seen
}

// sortKey is a value of each row, as bytes that sort as the values do.
type sortKey struct {
	reads    []string
	dataType arrow.DataType // if it is an expression's
	open     func(ctx context.Context, rows arrow.RecordBatch) (appendKey, error)
}

type appendKey func(dst []byte, row int) []byte

func (o ruleOptions) bind(p dag.Planner) rules {
	r := rules{text: rowtext.Bind(p, p, "text", o.Text), keep: constantKey(), within: constantKey()}
	schema := p.Schema()

	switch {
	case o.Keep.Given():
		r.keep = exprKey(p.Expr(o.Keep))
	case trajectory.Is(schema) && trajectory.Check(schema, outcomeColumns()...) == nil:
		r.keep = verifiedKey()
	}

	if r.withinSQL = o.Within; !o.Within.Given() && trajectory.Is(schema) && schema.HasField(trajectory.TenantColumn) {
		r.withinSQL = specs.Expr{SQL: trajectory.TenantColumn}
	}

	if r.withinSQL.Given() {
		r.within = exprKey(p.Expr(r.withinSQL))
	}

	return r
}

// reads is never nil, which would mean every column.
func (r rules) reads() []string {
	return slices.Concat([]string{dag.ID}, r.text.Reads(), r.keep.reads, r.within.reads)
}

func constantKey() sortKey {
	return sortKey{open: func(context.Context, arrow.RecordBatch) (appendKey, error) {
		return func(dst []byte, _ int) []byte { return dst }, nil
	}}
}

func exprKey(expr dag.Expr) sortKey {
	open := func(ctx context.Context, rows arrow.RecordBatch) (appendKey, error) {
		values, err := expr.Eval(ctx, rows)

		return func(dst []byte, row int) []byte { return columns.AppendOrder(dst, values, row) }, err
	}

	return sortKey{reads: expr.Columns(), dataType: expr.Type(), open: open}
}

func outcomeColumns() []string {
	return []string{trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn}
}

func verifiedKey() sortKey {
	return sortKey{reads: outcomeColumns(), open: func(_ context.Context, rows arrow.RecordBatch) (appendKey, error) {
		reader := trajectory.NewReader(rows, outcomeColumns()...)

		return func(dst []byte, row int) []byte {
			if reader.At(row).Verified() {
				return append(dst, 1)
			}

			return append(dst, 0)
		}, nil
	}}
}

// ruledBatch is a batch with the rules worked out for each row.
type ruledBatch struct {
	dag.PlacedBatch

	text         rowtext.At
	keep, within appendKey
}

func (r rules) open(ctx context.Context, in dag.PlacedBatch) (b ruledBatch, err error) {
	b.PlacedBatch = in

	if b.text, err = r.text.Open(ctx, in.Rows()); err != nil {
		return b, err
	}

	if b.keep, err = r.keep.open(ctx, in.Rows()); err != nil {
		return b, err
	}

	b.within, err = r.within.open(ctx, in.Rows())

	return b, err
}
