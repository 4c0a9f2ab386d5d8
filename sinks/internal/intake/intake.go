// Package intake reads trajectories for the sinks that export training data, so that all of them check the same
// columns, name their splits alike, and drop a trajectory for the same reasons.
package intake

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/specs"
)

// Reading is the options that say how trajectories are read. A sink's own options embed it.
type Reading struct {
	Tools string `spec:"tools" doc:"A JSON file of tool definitions, for logs that have none."`

	//nolint:lll // A tag cannot be wrapped.
	AllowGaps []string `spec:"allow_gaps" enum:"inferred_context,missing_system_prompt,restated_message,compacted_context" doc:"Kinds of gaps that do not keep a message from being trained."`
}

// Intake reads the trajectories of one step.
type Intake struct {
	// reads names the columns that a trajectory is filled from.
	reads []string

	tools     standIns
	allowGaps []string

	// split is nil if the rows have no split column.
	split dag.Expr

	// chats says that the rows are plain chats, and no trajectories.
	chats bool

	// edited says that the rows have the column of withdrawn skills.
	edited bool
}

// Plan checks that the step's rows are trajectories with the needed columns, beside those that every export reads.
// It returns nil if they are no trajectories at all. The large column `steps` is read only if it is needed.
func (o Reading) Plan(p dag.Planner, module string, needed ...string) *Intake {
	if !trajectory.Is(p.Schema()) {
		p.Errorf("", "%s takes trajectories, as assemble and read_chats make them; these rows have no message tree",
			module)

		return nil
	}

	return o.plan(p, module, false, append([]string{trajectory.ToolCallsColumn}, needed...))
}

func (o Reading) plan(p dag.Planner, module string, chats bool, needed []string) *Intake {
	checked := slices.Clone(needed)

	for _, name := range []string{trajectory.IDColumn, trajectory.ToolsColumn, releaseColumn, versionsColumn} {
		if p.Schema().HasField(name) {
			checked = append(checked, name)
		}
	}

	if err := trajectory.Check(p.Schema(), checked...); err != nil {
		p.Errorf("", "%s cannot export these trajectories: %v", module, err)
	}

	i := &Intake{tools: loadTools(p, o.Tools), allowGaps: o.AllowGaps, chats: chats, edited: planWithdrawals(p)}
	i.reads = slices.DeleteFunc(columns.Names(trajectory.Schema()), func(name string) bool {
		return name == trajectory.StepsColumn && !slices.Contains(needed, name)
	})

	if p.Schema().HasField(trajectory.SplitColumn) {
		i.split = p.Text(specs.Expr{SQL: trajectory.SplitColumn})
	}

	return i
}

// Rows is a batch of trajectories.
type Rows struct {
	in     dag.Batch
	reader trajectory.Reader
	intake *Intake
	splits splits

	withdrawn func(row int, into *[]string)

	// soundTools is the last definitions that were found to be JSON. Most trajectories have the same.
	soundTools string
}

// Open starts to read a batch.
func (i *Intake) Open(ctx context.Context, in dag.Batch) (*Rows, error) {
	splits, err := readSplits(ctx, i.split, in)
	if err != nil {
		return nil, err
	}

	reader := trajectory.NewReader(in.Rows(), i.reads...)

	return &Rows{in: in, reader: reader, intake: i, splits: splits, withdrawn: withdrawals.Reader(in.Rows())}, nil
}

// Row is a trajectory that has an id, readable tools and all its text.
type Row struct {
	*trajectory.Trajectory

	// Split names the split that its samples go to.
	Split string

	// edited is as in [Intake], and withdrawn names the skills that were taken out of this one.
	edited    bool
	withdrawn []string
}

// At returns the trajectory in a row, or why nothing can be exported of it. Its strings share the batch's memory.
func (r *Rows) At(row int) (Row, *dag.Drop) {
	t := r.reader.At(row)
	t.ID = cmp.Or(t.ID, r.in.ID(row))
	r.intake.tools.define(t)

	if r.intake.chats {
		trials.Link(t)
	}

	if why := r.unusable(t); why != nil {
		return Row{}, why
	}

	t.Overlook(r.intake.allowGaps)

	split, why := r.splits.at(row)
	if why != nil {
		return Row{}, why
	}

	read := Row{Trajectory: t, Split: split, edited: r.intake.edited}
	r.withdrawn(row, &read.withdrawn)

	if why := read.unmarked(); why != nil {
		return Row{}, why
	}

	return read, nil
}
