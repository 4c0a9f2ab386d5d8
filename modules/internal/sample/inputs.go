package sample

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// inputs are the expressions that a sample reads. Group and weight may be nil.
type inputs struct {
	rules, by     []dag.Expr
	group, weight dag.Expr
}

func (in inputs) columns() []string {
	names := []string{dag.ID}

	for _, expr := range slices.Concat(in.rules, in.by, []dag.Expr{in.group, in.weight}) {
		if expr != nil {
			names = append(names, expr.Columns()...)
		}
	}

	return names
}

// values are the inputs of one batch.
type values struct {
	rules, by []arrow.Array
	group     *array.String
	weights   weights
}

func (in inputs) eval(ctx context.Context, rows arrow.RecordBatch) (v values, err error) {
	if v.rules, err = evalAll(ctx, rows, in.rules); err != nil {
		return v, err
	}

	if v.by, err = evalAll(ctx, rows, in.by); err != nil {
		return v, err
	}

	if in.group != nil {
		group, err := in.group.Eval(ctx, rows)
		if err != nil {
			return v, err
		}

		v.group = group.(*array.String)
	}

	v.weights, err = in.evalWeights(ctx, rows)

	return v, err
}

func evalAll(ctx context.Context, rows arrow.RecordBatch, exprs []dag.Expr) ([]arrow.Array, error) {
	results := make([]arrow.Array, len(exprs))

	for i, expr := range exprs {
		var err error
		if results[i], err = expr.Eval(ctx, rows); err != nil {
			return nil, err
		}
	}

	return results, nil
}

// rule returns the position of the first rule that a row matches, or else the number of rules.
func (v values) rule(row int) int {
	for i, matches := range v.rules {
		if matches.IsValid(row) && matches.(*array.Boolean).Value(row) {
			return i
		}
	}

	return len(v.rules)
}

func (v values) appendStratum(key []byte, row int) []byte {
	for _, by := range v.by {
		key = columns.AppendOrder(key, by, row)
	}

	return key
}

// weights are those that the rows came with, if any.
type weights struct {
	column *array.Float64
}

func (in inputs) evalWeights(ctx context.Context, rows arrow.RecordBatch) (weights, error) {
	if in.weight == nil {
		return weights{}, nil
	}

	column, err := in.weight.Eval(ctx, rows)
	if err != nil {
		return weights{}, err
	}

	return weights{column.(*array.Float64)}, nil
}

func (w weights) at(row int) float64 {
	if w.column == nil || w.column.IsNull(row) {
		return 1
	}

	return w.column.Value(row)
}
