package judge

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/modules/internal/sofar"
)

// ReadReviews returns the module that reads reviewers' decisions, of which there may be none yet.
func ReadReviews() dag.Module {
	return dag.Module{
		Name:    "read_reviews",
		Summary: "Reads the decisions that reviewers have made so far, for `evaluate`.",
		Doc: "It reads the dataset that `rowmill review import` appends to. Until the first import has made that, it has " +
			"no rows and warns, so one spec serves before and after. See [Reviews](calibration.md#reviews).",
		Example: "dataset: reviews",
		Inputs:  dag.None,
		Options: func() dag.Options { return &readReviewsOptions{Dataset: evaluator.UsualReviews} },
	}
}

type readReviewsOptions struct {
	Dataset string `spec:"dataset" doc:"NAME or NAME@VERSION in the lake."`
}

func (o *readReviewsOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if p.(sofar.Planner).Lacks(o.Dataset) {
		p.Warn("there is no dataset " + o.Dataset + " yet, so no decision counts; `rowmill review import` makes it")

		return noReviews(), nil
	}

	if stored := p.Dataset("dataset", o.Dataset); stored != nil {
		return stored, nil
	}

	return nil, nil
}

func noReviews() *dag.Source {
	id := []arrow.Field{columns.Field(dag.ID, arrow.BinaryTypes.String)}

	return &dag.Source{
		Schema: arrow.NewSchema(slices.Concat(id, evaluator.Decisions().Schema().Fields()), nil),
		Splits: []dag.Split{sofar.Nothing()},
	}
}
