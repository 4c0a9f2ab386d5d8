package shape

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// Extend returns the module that adds computed columns.
func Extend() dag.Module {
	return dag.Module{
		Name:    "extend",
		Summary: "Adds or replaces columns, computed with SQL expressions.",
		Doc:     "New columns come last, in the order given. One that the input has is replaced in its place. " + scopeDoc,
		Example: "columns:\n  tokens: input_tokens + output_tokens\n  is_long: tokens > 8000",
		Options: func() dag.Options { return &extendOptions{} },
	}
}

type extendOptions struct {
	Columns specs.Columns `spec:"columns,required" doc:"A map from name to expression."`
}

func (o *extendOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	return planColumns(p, p.Schema(), o.Columns), nil
}
