package shape

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// Filter returns the module that keeps the rows that meet a condition.
func Filter() dag.Module {
	return dag.Module{
		Name:    "filter",
		Summary: "Keeps the rows where a condition is true.",
		Doc: "Rows where the condition is false or null are dropped as `filtered`. A comparison with null is null, " +
			"so `lang != 'en'` also drops rows that have no `lang`; `lang IS DISTINCT FROM 'en'` keeps them.",
		Example: "where: len(input) >= 20 AND outcome = 'accepted'",
		Filters: true,
		Options: func() dag.Options { return &filterOptions{} },
	}
}

type filterOptions struct {
	Where specs.Expr `spec:"where,required" doc:"Rows stay where this is true."`
}

func (o *filterOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	where := p.Condition(o.Where)

	apply := func(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		values, err := where.Eval(ctx, in.Rows())
		if err != nil {
			return nil, err
		}

		holds := values.(*array.Boolean)

		for row := range in.Len() {
			switch {
			case holds.IsNull(row):
				in.Drop(row, dag.Drop{Reason: "filtered", Detail: "the condition is null"})
			case !holds.Value(row):
				in.Drop(row, dag.Drop{Reason: "filtered"})
			}
		}

		return in.Rows(), nil
	}

	return &dag.Map{Reads: where.Columns(), Apply: apply}, nil
}
