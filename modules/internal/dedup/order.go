package dedup

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// orderOptions are the options that every kind of dedup has.
type orderOptions struct {
	Keep   specs.Expr `spec:"keep" doc:"Of rows that are alike, the one with the highest value stays."`
	Within specs.Expr `spec:"within" doc:"Rows are compared only where this is equal."`
}

const orderDoc = "Rows are taken by descending `keep`, nulls last, and then in input order; the first of its kind " +
	"stays. On trajectories, verified successes are kept first, and `within` is `tenant_id`."

// order says which rows are compared, and which of them stay.
type order struct {
	keep, within sortKey

	// withinSQL is not given where all rows are compared.
	withinSQL specs.Expr
}

// sortKey is a value of each row, as bytes that sort as the values do.
type sortKey struct {
	reads    []string
	dataType arrow.DataType // if it is an expression's
	open     func(ctx context.Context, rows arrow.RecordBatch) (appendKey, error)
}

type appendKey func(dst []byte, row int) []byte

func (o orderOptions) bind(p dag.Planner) order {
	r := order{keep: constantKey(), within: constantKey()}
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

func (o order) reads() []string {
	return slices.Concat([]string{dag.ID}, o.keep.reads, o.within.reads)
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

// orderedBatch is a batch with the order worked out for each row.
type orderedBatch struct {
	dag.PlacedBatch

	keep, within appendKey
}

func (o order) open(ctx context.Context, in dag.PlacedBatch) (b orderedBatch, err error) {
	b.PlacedBatch = in

	if b.keep, err = o.keep.open(ctx, in.Rows()); err != nil {
		return b, err
	}

	b.within, err = o.within.open(ctx, in.Rows())

	return b, err
}
