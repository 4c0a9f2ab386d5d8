// Package dataset is the sink that publishes rows as they are.
package dataset

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/sinks/internal/output"
)

// Module returns the dataset sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "dataset",
		Summary: "Publishes its input as a Parquet dataset.",
		Doc: `Every column and every row is kept, in order. Content equal to the latest version's makes no new version.

With ` + "`mode: append`" + ` the rows follow those of the latest version, unless an earlier run appended the very same
rows. The columns and the purpose must then be the same as before.`,
		Example: "name: support_candidates",
		Options: func() dag.Options { return &options{output.For("candidate")} },
	}
}

type options struct {
	output.Options
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	sink := o.Sink(dag.Parquet, p.Schema())
	sink.Write = func(_ context.Context, in dag.Batch, out dag.Shards) error {
		return out.WriteRows(dag.Train, in.Rows())
	}

	return sink, nil
}
