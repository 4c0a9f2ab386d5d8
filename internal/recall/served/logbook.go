package served

import (
	"context"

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
	ids := make([]string, len(batch))
	for i := range batch {
		ids[i] = batch[i].ID
	}

	source := adhoc.Rows(receipt.Layout().Batch(batch...), label.Hash(ids...))
	plan := func(dag.Planner) (dag.Shape, error) { return source, nil }

	_, err := adhoc.Append(ctx, l.config, receipt.Pipeline, adhoc.Step{Uses: "receipts", Plan: plan}, receipt.Dataset)

	return err
}

// logOutput is what a write offers the lake, but for its rows.
func logOutput() lake.Output {
	return lake.Output{
		Name: receipt.Dataset, Purpose: purpose.Candidate, Append: true,
		Layout: lake.Layout{Format: lake.Parquet, Columns: columns.Describe(receipt.Layout().Schema())},
	}
}
