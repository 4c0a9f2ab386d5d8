package failure

import (
	"context"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/stall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	statusColumn = "failure_status"
	classColumn  = "failure_class"
)

// The values of the status column.
const (
	notFailed  = "none"
	failed     = "failed"
	incomplete = "incomplete"
	unknown    = "unknown"
)

// verdict is what the module adds to a row.
type verdict struct {
	status, class, patch string
	evidence             *evidence
}

type evidence struct {
	steps  []int
	reason string
}

var verdictTable = layout.NewTable(
	layout.Of(statusColumn, layout.Text(), func(v *verdict) *string { return &v.status }),
	layout.Of(classColumn, layout.NullIfZero(layout.Text()), func(v *verdict) *string { return &v.class }),
	layout.Of("failure_evidence", layout.Optional(layout.Struct(
		layout.Of("steps", layout.List(layout.Int[int]()), func(e *evidence) *[]int { return &e.steps }),
		layout.Of("reason", layout.Text(), func(e *evidence) *string { return &e.reason }),
	)), func(v *verdict) **evidence { return &v.evidence }),
	layout.Of("failure_patch", layout.NullIfZero(layout.Text()), func(v *verdict) *string { return &v.patch }),
)

func verdictOf(found blame.Finding) verdict {
	v := verdict{
		status: failed, class: string(found.Class), patch: found.Patch(), evidence: &evidence{found.Steps, found.Reason},
	}
	if found.Incomplete {
		v.status = incomplete
	}

	return v
}

// runs is the trajectories of one batch.
type runs struct {
	*attributor
	trajectory.Reader

	said       *array.Boolean
	readStalls func(int, *stallsRow)
}

func (a *attributor) open(ctx context.Context, rows arrow.RecordBatch) (*runs, error) {
	r := &runs{
		attributor: a, Reader: trajectory.NewReader(rows, runColumns()...), readStalls: stallsTable.Reader(rows),
	}

	if a.failed != nil {
		said, err := a.failed.Eval(ctx, rows)
		if err != nil {
			return nil, err
		}

		r.said = said.(*array.Boolean)
	}

	return r, nil
}

// status says whether a row's run failed. One that was cancelled or only submitted has not been judged.
func (r *runs) status(row int, t *trajectory.Trajectory) string {
	switch {
	case r.said != nil && r.said.IsNull(row):
		return unknown
	case r.said != nil && r.said.Value(row), r.said == nil && trajectory.IsBadCase(t.Outcome):
		return failed
	case r.said != nil || t.Succeeded():
		return notFailed
	default:
		return unknown
	}
}

// explain returns what a row's run shows by itself.
func (r *runs) explain(row int, t *trajectory.Trajectory) blame.Finding {
	var given stallsRow
	if r.hasStalls {
		r.readStalls(row, &given)
	}

	// Rows that were stacked from several steps may not all have been through `stalls`.
	run := blame.Run{Trajectory: t, Actions: action.Of(t), Stalls: given.stalls}
	if given.stalled == nil {
		run.Stalls, _ = stall.Find(t, run.Actions, stall.DefaultLimits())
	}

	return blame.Explain(run, r.patterns)
}

func (a *attributor) apply(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	r, err := a.open(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	verdicts := make([]verdict, in.Len())

	for row := range verdicts {
		t := r.At(row)

		switch verdicts[row].status = r.status(row, t); verdicts[row].status {
		case failed:
			verdicts[row] = verdictOf(conclude(in, row, t, r.explain(row, t)))
		case unknown:
			in.Warn("it is not known of some runs whether they failed, so they have no `failure_class`; " +
				"give them an outcome with `outcomes`, or set `failed`")
		}
	}

	added := arraysOf(verdictTable, verdicts)
	if mark := label.Field(classColumn); label.Is(a.schema, classColumn) {
		added[mark.Name] = columns.Nulls(mark.Type, in.Len())
	}

	return columns.Assemble(a.schema, in.Rows(), added), nil
}

// conclude adds to a run's own finding what the row was told of the others.
func conclude(in dag.PlacedBatch, row int, t *trajectory.Trajectory, found blame.Finding) blame.Finding {
	switch note := in.Note(row); {
	case note == nil && found.Error != "" && t.TaskID == "":
		in.Warn("runs without a `task_id` cannot show that an error recurs across tasks, which the class `model` needs")

		return found
	case note == nil:
		return found
	case note[0] == toldTwin:
		return blame.Run{Trajectory: t}.Twinned()
	default:
		return found.Recurring(int(binary.BigEndian.Uint64(note[1:])))
	}
}
