package preference

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/forks"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// The reasons for which a trial is not exported, beside those of every export.
const (
	noTask         = "no_task_id"
	noRival        = "no_rival"
	noSharedPrefix = "no_shared_prefix"
	sameAction     = "same_action"
	contradicted   = "contradicted"
	unfitReply     = "unfit_reply"
	duplicateReply = "duplicate_reply"
	overMaxPairs   = "over_max_pairs"
)

// format makes the lines of one layout.
type format interface {
	schema(provenance []arrow.Field) *arrow.Schema

	// write writes the lines of a task, and says of each trial why it is in none.
	write(t *task, out *lines) ([]forks.Miss, error)

	// explain returns the drop of a trial that is in none.
	explain(why forks.Reason) dag.Drop

	advise(export dag.Export)
}

// task is the trials of one task in one split. A line never joins two splits.
type task struct {
	id, split string
	trials    []forks.Trial

	// rows holds each trial's position in the batch, and origins the row as it was read.
	rows    []int
	origins []intake.Row
}

// exporter gathers the trials of each task, whatever the format.
type exporter struct {
	intake   *intake.Intake
	tasks    trials.Tasks
	scores   trials.Scores
	verdicts intake.Verdicts

	format    format
	needsTask bool
}

func (e *exporter) keys(ctx context.Context, in dag.Batch) ([][]byte, error) {
	taskOf, err := e.tasks.Eval(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	keys := make([][]byte, in.Len())

	for row := range keys {
		task := taskOf(row)
		if keys[row] = task.Key(in.ID(row)); task.ID == "" && e.needsTask {
			in.Drop(row, dag.Drop{Reason: noTask})
		}
	}

	return keys, nil
}

func (e *exporter) write(ctx context.Context, in dag.GroupedBatch, out dag.Shards) error {
	b := batch{in: in, out: out}

	var err error
	if b.rows, err = e.intake.Open(ctx, in); err != nil {
		return err
	}

	if b.taskOf, err = e.tasks.Eval(ctx, in.Rows()); err != nil {
		return err
	}

	if b.scoreOf, err = e.scores.Eval(ctx, in.Rows()); err != nil {
		return err
	}

	if b.judge, err = e.verdicts.Eval(ctx, in.Rows()); err != nil {
		return err
	}

	written := &lines{out: out}

	for from, to := range in.Groups() {
		for _, t := range b.gather(from, to) {
			missed, err := e.format.write(t, written)
			if err != nil {
				return err
			}

			e.drop(in, t, missed)
		}
	}

	return nil
}

func (e *exporter) drop(in dag.Batch, t *task, missed []forks.Miss) {
	for i, miss := range missed {
		if miss.Reason == 0 {
			continue
		}

		why := e.format.explain(miss.Reason)
		if miss.Other >= 0 {
			why.RelatedID = in.ID(t.rows[miss.Other])
		}

		in.Drop(t.rows[i], why)
	}
}

// batch is some whole groups, and what is known of their rows.
type batch struct {
	in      dag.Batch
	out     dag.Shards
	rows    *intake.Rows
	judge   intake.Judge
	taskOf  func(row int) trials.Task
	scoreOf func(row int) (float64, *dag.Drop)
}

// gather returns the usable trials of a group, by split, and drops the others.
func (b *batch) gather(from, to int) (tasks []*task) {
	for row := from; row < to; row++ {
		trial, read, why := b.trial(row)
		if why != nil {
			b.in.Drop(row, *why)

			continue
		}

		at := slices.IndexFunc(tasks, func(t *task) bool { return t.split == read.Split })
		if at < 0 {
			at, tasks = len(tasks), append(tasks, &task{id: b.taskOf(row).ID, split: read.Split})
		}

		tasks[at].trials, tasks[at].rows = append(tasks[at].trials, trial), append(tasks[at].rows, row)
		tasks[at].origins = append(tasks[at].origins, read)
	}

	if len(tasks) > 1 {
		b.in.Warn("some tasks have trials in several splits, which are never compared, and the test set may then " +
			"hold prompts of the training set. Give the `split` step the task as its `group`")
	}

	return tasks
}

func (b *batch) trial(row int) (trial forks.Trial, read intake.Row, why *dag.Drop) {
	read, why = b.rows.At(row)
	if why != nil {
		return trial, read, why
	}

	if trial.Score, why = b.scoreOf(row); why != nil {
		return trial, read, why
	}

	if _, _, why = read.Samples(trajectory.Loss{Sampled: true}); why != nil {
		return trial, read, why
	}

	loss, why := b.judge(row, read.Trajectory)
	if why != nil {
		return trial, read, why
	}

	// A trial in which nothing passed can still be the worse one.
	if loss.Passed != nil {
		_, hindered, _ := read.Samples(loss)
		intake.CountUnpassed(b.out, hindered)
	}

	trial.Trajectory, trial.Passed, trial.Unwritable = read.Trajectory, loss.Passed, unwritable(read.Messages)

	return trial, read, nil
}

func (e *exporter) advise(_ context.Context, export dag.Export) error {
	intake.Advise(export)
	e.scores.Advise(export)
	e.format.advise(export)

	if n := export.Dropped(intake.UnsupportedValue); n > 0 {
		export.Warn(fmt.Sprintf("some trials would reach the model with a value changed (dropped as %s: %d)",
			intake.UnsupportedValue, n))
	}

	return nil
}
