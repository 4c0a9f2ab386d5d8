package rollouts

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Features returns the module that makes the ready-made observation of a step which has not been taken yet.
func Features() dag.Module {
	return dag.Module{
		Name:    "features",
		Summary: "Adds the ready-made `obs` of `rollouts` to new tasks or to runs in progress, for `act` to read.",
		Doc: "With `text`, `obs` is what `rollouts` gives a first step, and the one step of `per: trajectory`. A null " +
			"text is lost as `no_task`. With `in_progress`, it is what the step after a trajectory's last message " +
			"would see. See [Rollouts](rewards.md#applying-a-policy).",
		Example: "text: question",
		Options: func() dag.Options { return &featureOptions{ObsSize: defaultObsSize} },
	}
}

type featureOptions struct {
	Text       specs.Expr `spec:"text" doc:"The task, as the user would put it."`
	InProgress bool       `spec:"in_progress" doc:"In place of text: the rows are trajectories that have not ended."`
	ObsSize    int        `spec:"obs_size" min:"8" max:"16384" doc:"The length of obs, as in the rollouts step."`
}

func (o *featureOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	f := &featurer{size: o.ObsSize, schema: columns.Extend(p.Schema(), columns.Field(policy.ObsColumn, floats()))}
	reads := []string{trajectory.MessagesColumn}

	switch {
	case o.Text.Given() == o.InProgress:
		p.Errorf("text", "features needs either `text`, for new tasks, or `in_progress: true`, for the next step of runs")
	case o.Text.Given():
		f.text = p.Text(o.Text)
		reads = f.text.Columns()
	case !trajectory.Is(p.Schema()):
		p.Errorf("in_progress", "these rows have no tree of `messages`; use assemble or read_chats")
	}

	return &dag.Map{Schema: f.schema, Reads: append(levelReads(p.Schema()), reads...), Apply: f.apply}, nil
}

type featurer struct {
	size   int
	schema *arrow.Schema

	// text is nil for runs in progress.
	text dag.Expr
}

func (f *featurer) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	messagesAt, err := f.open(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	warnOfHashes(in)

	all := array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Float32)

	for row := range in.Len() {
		messages := messagesAt(row)

		why := checkTree(messages)
		if len(messages) == 0 {
			why = lost(noTask, "the text of the task is null, or the run has no message")
		}

		if why != nil {
			in.Drop(row, *why)
			all.AppendNull()

			continue
		}

		policy.AppendList(all, newObserver(messages, f.size).after(new(len(messages)-1)))
	}

	return columns.Assemble(f.schema, in.Rows(), map[string]arrow.Array{policy.ObsColumn: all.NewArray()}), nil
}

// open returns the messages that each of the rows has so far.
func (f *featurer) open(ctx context.Context, rows arrow.RecordBatch) (func(row int) []trajectory.Message, error) {
	if f.text == nil {
		reader := trajectory.NewReader(rows, trajectory.MessagesColumn)

		return func(row int) []trajectory.Message { return reader.At(row).Messages }, nil
	}

	tasks, err := f.text.Eval(ctx, rows)

	return func(row int) []trajectory.Message {
		if tasks.IsNull(row) {
			return nil
		}

		return justAsked(tasks.(*array.String).Value(row))
	}, err
}
