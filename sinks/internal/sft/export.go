package sft

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The reasons for which a trajectory is not exported.
const (
	unverified      = "unverified"
	nothingToTrain  = "nothing_to_train"
	contentWithheld = "content_withheld"
)

// exporter decides what is exported, whatever the format.
type exporter struct {
	format format

	// verified and split are nil where the default holds.
	verified, split dag.Expr

	// tools is the JSON of the definitions that stand in for a log's.
	tools string
}

func (e *exporter) write(ctx context.Context, in dag.Batch, out dag.Shards) error {
	isVerified, err := e.verdicts(ctx, in.Rows())
	if err != nil {
		return err
	}

	splitOf, err := e.splits(ctx, in.Rows())
	if err != nil {
		return err
	}

	reader, write := trajectory.NewReader(in.Rows(), exportedColumns()...), e.format.writer(out)

	for row := range in.Len() {
		if !isVerified(row) {
			in.Drop(row, dag.Drop{Reason: unverified})

			continue
		}

		t := reader.At(row)
		t.ID, t.Tools = cmp.Or(t.ID, in.ID(row)), cmp.Or(t.Tools, e.tools)

		samples, why := samplesOf(t)
		if len(samples) == 0 {
			in.Drop(row, why)
		}

		for _, sample := range samples {
			if err := write(splitOf(row), t, sample); err != nil {
				return err
			}
		}
	}

	return nil
}

// exportedColumns leaves out the one large column that no sample needs.
func exportedColumns() []string {
	return slices.DeleteFunc(columns.Names(trajectory.Schema()), func(name string) bool { return name == "steps" })
}

func (e *exporter) verdicts(ctx context.Context, rows arrow.RecordBatch) (func(row int) bool, error) {
	if e.verified == nil {
		reader := trajectory.NewReader(rows, trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn)

		return func(row int) bool { return reader.At(row).Verified() }, nil
	}

	values, err := e.verified.Eval(ctx, rows)
	if err != nil {
		return nil, err
	}

	return func(row int) bool { return values.IsValid(row) && values.(*array.Boolean).Value(row) }, nil
}

func (e *exporter) splits(ctx context.Context, rows arrow.RecordBatch) (func(row int) string, error) {
	if e.split == nil {
		return func(int) string { return dag.Train }, nil
	}

	values, err := e.split.Eval(ctx, rows)
	if err != nil {
		return nil, err
	}

	return func(row int) string {
		if name := values.(*array.String).Value(row); values.IsValid(row) && name != "" && name != "tune" {
			return name
		}

		return dag.Train
	}, nil
}

// samplesOf returns a trajectory's samples, or why it has none.
func samplesOf(t *trajectory.Trajectory) ([]trajectory.Sample, dag.Drop) {
	if t.Content != "" && t.Content != trajectory.FullContent {
		return nil, dag.Drop{Reason: contentWithheld, Detail: "its reader's `content` is below full, so it has no text"}
	}

	if t.Tools != "" && !jsontext.Valid(t.Tools) {
		return nil, dag.Drop{Reason: "unreadable", Fault: true, Detail: "the tools column does not hold JSON"}
	}

	samples, hindered, err := t.Samples()
	if err != nil {
		return nil, dag.Drop{Reason: "unreadable", Fault: true, Detail: err.Error()}
	}

	var counts []string
	for _, why := range slices.Sorted(maps.Keys(hindered)) {
		counts = append(counts, fmt.Sprintf("%d %s", hindered[why], why))
	}

	if len(counts) == 0 {
		return samples, dag.Drop{Reason: nothingToTrain, Detail: "it has no message that the model generated"}
	}

	return samples, dag.Drop{Reason: nothingToTrain, Detail: "its generated messages: " + strings.Join(counts, ", ")}
}

// advise says what to do about an export that lacks what the user will have expected.
func (e *exporter) advise(_ context.Context, export dag.Export) error {
	switch {
	case export.Dropped(contentWithheld) > 0:
		export.Warn("trajectories that were read with `content: structured` or `digest` have no text to train on; " +
			"read them with `content: full`")
	case export.Exported() > 0:
	case export.Dropped(nothingToTrain) > 0:
		export.Warn("no verified trajectory has a message to train on; their `gaps` and the details in meta.drops say why")
	case export.Dropped(unverified) > 0 && e.verified != nil:
		export.Warn("nothing was exported, as `verified` holds for no trajectory")
	case export.Dropped(unverified) > 0:
		export.Warn("nothing was exported, as no trajectory has a verified outcome. To supply outcomes, join your " +
			"ledger with an `outcomes` step, or set `outcome` and `outcome_source` on each run's root span or " +
			"chat record. To export unchecked runs, set `verified: true`")
	}

	return nil
}
