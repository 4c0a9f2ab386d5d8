package failure

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/stall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Stalls returns the module that finds where runs were stuck.
func Stalls() dag.Module {
	return dag.Module{
		Name:    "stalls",
		Summary: "Finds repeated calls, cycles and long stretches without progress in each trajectory.",
		Doc: "Adds `stalled`, and `stalls` with the `kind`, `tools`, `steps`, `repeats`, `resume_step` and `recovered` of " +
			"each. Repeating a call with an unchanged result is a stall, and a changing result is progress. `stalled` is " +
			"null where the record lacks what would tell. See [Failures](failures.md#stalls).",
		Example: "repeats: 4",
		Options: func() dag.Options {
			limits := stall.DefaultLimits()

			return &stallsOptions{Repeats: limits.Repeats, Patience: limits.Patience}
		},
	}
}

type stallsOptions struct {
	Repeats  int `spec:"repeats" min:"2" doc:"How many equal calls, or laps of a cycle, make a stall."`
	Patience int `spec:"patience" min:"2" doc:"How many turns in a row without progress make one."`
}

// stallsRow is what the module adds to a row.
type stallsRow struct {
	stalled *bool
	stalls  []stall.Stall
}

var stallsTable = layout.NewTable(
	layout.Of("stalled", layout.Optional(layout.Bool()), func(r *stallsRow) **bool { return &r.stalled }),
	layout.Of("stalls", layout.List(layout.Struct(
		layout.Of("kind", layout.Text(), func(s *stall.Stall) *string { return &s.Kind }),
		layout.Of("tools", layout.List(layout.Text()), func(s *stall.Stall) *[]string { return &s.Tools }),
		layout.Of("steps", layout.List(layout.Int[int]()), func(s *stall.Stall) *[]int { return &s.Steps }),
		layout.Of("repeats", layout.Int[int](), func(s *stall.Stall) *int { return &s.Repeats }),
		layout.Of("resume_step", layout.Optional(layout.Int[int]()), func(s *stall.Stall) **int { return &s.Resume }),
		layout.Of("recovered", layout.Bool(), func(s *stall.Stall) *bool { return &s.Recovered }),
	)), func(r *stallsRow) *[]stall.Stall { return &r.stalls }),
)

func (o *stallsOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if !takesTrajectories(p, "stalls") {
		return nil, nil
	}

	schema, limits := extended(p, stallsTable), stall.Limits{Repeats: o.Repeats, Patience: o.Patience}

	apply := func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		runs, added := trajectory.NewReader(in.Rows(), actionColumns()...), make([]stallsRow, in.Len())

		for row := range added {
			run := runs.At(row)
			found, sure := stall.Find(run, action.Of(run), limits)

			if added[row].stalls = found; sure || len(found) > 0 {
				added[row].stalled = new(len(found) > 0)
			} else {
				in.Warn("`stalled` is null for runs whose record lacks the calls or the results that would tell")
			}
		}

		return columns.Assemble(schema, in.Rows(), arraysOf(stallsTable, added)), nil
	}

	return &dag.Map{Schema: schema, Reads: actionColumns(), Apply: apply}, nil
}
