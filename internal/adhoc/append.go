package adhoc

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/pipelines"
)

// Append adds a source's rows to a dataset. That takes a run, as only a run records the lineage by which an erasure
// finds them.
func Append(
	ctx context.Context, config pipelines.Config, pipeline string, source Step, dataset string,
) (*pipelines.Record, error) {
	return Run(ctx, config, Spec{Name: pipeline, Steps: []Step{
		source,
		{Uses: "dataset", With: map[string]any{"name": dataset, "mode": dag.Append}},
	}})
}

// Rows returns a source of one batch. Appended under the same fingerprint again, it takes its first copy's place.
func Rows(rows arrow.RecordBatch, fingerprint string) *dag.Source {
	return &dag.Source{Schema: rows.Schema(), Splits: []dag.Split{{
		Fingerprint: fingerprint, Bytes: columns.Size(rows),
		Read: func(_ context.Context, out dag.Feed) error { return out.Emit(rows) },
	}}}
}
