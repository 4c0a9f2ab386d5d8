package served

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/pipelines"
)

// logbook appends receipts to their dataset.
type logbook struct{ config pipelines.Config }

// write is one run. The same batch again takes the place of its first copy, as any input that is appended twice does.
func (l logbook) write(ctx context.Context, batch []receipt.Receipt) error {
	layout := receipt.Layout()
	out := array.NewRecordBuilder(arrowmemory.DefaultAllocator, layout.Schema())
	ids := make([]string, len(batch))

	for i := range batch {
		layout.Append(out, &batch[i])
		ids[i] = batch[i].ID
	}

	rows := out.NewRecordBatch()
	source := &dag.Source{Schema: rows.Schema(), Splits: []dag.Split{{
		Fingerprint: label.Hash(ids...), Bytes: columns.Size(rows),
		Read: func(_ context.Context, out dag.Feed) error { return out.Emit(rows) },
	}}}

	_, err := adhoc.Run(ctx, l.config, adhoc.Spec{Name: receipt.Pipeline, Steps: []adhoc.Step{
		{Uses: "receipts", Plan: func(dag.Planner) (dag.Shape, error) { return source, nil }},
		{Uses: "dataset", With: map[string]any{"name": receipt.Dataset, "mode": dag.Append}},
	}})

	return err
}

// logOutput is what a write offers the lake, but for its rows.
func logOutput() lake.Output {
	return lake.Output{
		Name: receipt.Dataset, Purpose: purpose.Candidate, Append: true,
		Layout: lake.Layout{Format: lake.Parquet, Columns: columns.Describe(receipt.Layout().Schema())},
	}
}
