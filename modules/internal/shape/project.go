package shape

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/specs"
)

// Project returns the module that keeps only the columns that it lists or computes.
func Project() dag.Module {
	return dag.Module{
		Name:    "project",
		Summary: "Keeps only the given columns, and can rename or compute them.",
		Doc: "The result has `_id` and then the columns in the order given. To rename a column, give its old name " +
			"as the expression of the new one. " + scopeDoc,
		Example: "columns:\n  prompt: input\n  answer: trim(output)",
		Options: func() dag.Options { return &projectOptions{} },
	}
}

type projectOptions struct {
	Columns specs.Columns `spec:"columns,required" doc:"A list of names, or a map from name to expression."`
}

func (o *projectOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	id := arrow.NewSchema([]arrow.Field{columns.Field(dag.ID, arrow.BinaryTypes.String)}, nil)

	return planColumns(p, id, o.Columns), nil
}
