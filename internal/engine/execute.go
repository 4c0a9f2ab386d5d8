package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
)

// Outcome is what a run made. After a failure it has the counts and drops of the tasks that finished, and no outputs.
type Outcome struct {
	Steps    []StepOutcome // in the spec's order
	Outputs  []Output
	Drops    []lake.File
	Warnings []string

	// Tasks counts the tasks that finished, and Reused those of them that an earlier run had done.
	Tasks, Reused int
}

// StepOutcome is the account of one step.
type StepOutcome struct {
	ID, Uses string
	From     []string // its inputs, and then the steps that its options name
	Source   bool
	Tally
}

// Output is a dataset that is written, but not yet published.
type Output struct {
	Step string
	lake.Output
}

// Partial reports whether rows were lost to faults.
func (o *Outcome) Partial() bool {
	return slices.ContainsFunc(o.Steps, func(s StepOutcome) bool { return s.Faults > 0 })
}

// execution is one run of a plan.
type execution struct {
	engine  *Engine
	runID   string
	made    *result
	outcome Outcome
}

// Execute runs a plan. It always returns an outcome.
func (e *Engine) Execute(ctx context.Context, plan *Plan, runID string) (*Outcome, error) {
	x := &execution{engine: e, runID: runID, made: newResult()}

	err := x.warnOfLeftovers(ctx)

	for i := 0; i < len(plan.stages) && err == nil; i++ {
		err = x.runStage(ctx, plan.stages[i], Progress{Stage: i + 1, Stages: len(plan.stages)})
	}

	x.account(plan)

	if err == nil {
		err = x.seal(ctx, plan)
	}

	if slices.ContainsFunc(plan.stages, (*stage).private) {
		err = errors.Join(err, e.Lake.ClearPrivate(context.WithoutCancel(ctx), runID))
	}

	return &x.outcome, err
}

func (x *execution) warnOfLeftovers(ctx context.Context) error {
	found, err := x.engine.Lake.Orphans(ctx)
	if len(found) > 0 {
		x.outcome.Warnings = append(x.outcome.Warnings, "the lake's work/private/ holds rows that another run has not "+
			"redacted yet. If that run was killed, delete the folder")
	}

	return err
}

func (x *execution) runStage(ctx context.Context, s *stage, progress Progress) error {
	fingerprint, err := s.fingerprint()
	if err != nil {
		return err
	}

	workspace := x.engine.Lake.Shared()
	if s.private() {
		workspace = x.engine.Lake.Private(x.runID)
	}

	tasks := s.cut(x.made)
	results := make([]*result, len(tasks))
	progress.Title, progress.Tasks = s.title(), len(tasks)

	err = x.engine.inParallel(ctx, progress, func(ctx context.Context, i int) error {
		key, err := s.key(fingerprint, tasks[i])
		if err == nil {
			results[i], err = x.engine.obtain(ctx, workspace, key, s, tasks[i])
		}

		return err
	})

	for _, done := range results {
		if done == nil {
			continue
		}

		x.made.add(done)

		if x.outcome.Tasks++; done.reused {
			x.outcome.Reused++
		}
	}

	return err
}

// obtain returns a task's result: the stored one if there is one, and otherwise that of running it.
func (e *Engine) obtain(ctx context.Context, in lake.Workspace, key string, s *stage, t task) (*result, error) {
	stored, err := in.Result(ctx, key)
	done := &result{reused: stored != nil}

	if err == nil && !done.reused {
		stored, err = e.attempt(ctx, in.Begin(key), s, t)
	}

	if err == nil {
		err = json.Unmarshal(stored, done)
	}

	if err != nil {
		return nil, err
	}

	return done, nil
}

func (e *Engine) attempt(ctx context.Context, attempt *lake.Attempt, s *stage, t task) ([]byte, error) {
	defer attempt.Close(ctx)

	done, err := e.runTask(ctx, attempt, s, t)
	if err != nil {
		return nil, err
	}

	encoded, err := json.Marshal(done)
	if err != nil {
		return nil, err
	}

	return attempt.Finish(ctx, encoded)
}

// account puts the tasks' counts and drops into the outcome.
func (x *execution) account(plan *Plan) {
	x.outcome.Drops = x.made.Drops
	x.outcome.Warnings = append(x.outcome.Warnings, plan.Warnings...)

	for _, s := range plan.steps {
		tally := x.made.tally(s.ID)
		x.outcome.Steps = append(x.outcome.Steps, StepOutcome{s.ID, s.Uses, s.from(), len(s.inputs) == 0, *tally})

		for _, warning := range tally.allWarnings() {
			x.outcome.Warnings = append(x.outcome.Warnings, s.ID+": "+warning)
		}
	}
}

// seal checks that every row is accounted for, and makes the outputs.
func (x *execution) seal(ctx context.Context, plan *Plan) error {
	var outputs []Output

	for _, s := range plan.steps {
		tally := x.made.tally(s.ID)
		if missing := tally.unaccounted(); missing != 0 {
			return s.blame(fmt.Errorf("%d of its rows are unaccounted for, which is a bug in Rowmill", missing))
		}

		sink := s.sink()
		if sink == nil {
			continue
		}

		output, err := x.finish(ctx, s.ID, sink)
		if err != nil {
			return s.blame(err)
		}

		output.Segment.Partial = x.outcome.Partial() ||
			slices.ContainsFunc(plan.Reads, func(v *lake.Version) bool { return v.Partial })
		outputs = append(outputs, Output{Step: s.ID, Output: output})
	}

	x.outcome.Outputs = outputs

	return nil
}

// finish makes a sink's shards into an output.
func (x *execution) finish(ctx context.Context, step string, sink *dag.Sink) (output lake.Output, err error) {
	tally := x.made.tally(step)

	if sink.Finish != nil {
		done := export{step: step, tally: tally, shards: x.made.Shards[step], warnings: &x.outcome.Warnings}
		if err := shielded(func() error { return sink.Finish(ctx, done) }); err != nil {
			return output, err
		}
	}

	output = offer(sink)
	if output.Attachments, err = x.engine.Lake.Attach(ctx, sink.Dataset, sink.Attachments); err != nil {
		return output, err
	}

	output.Segment, err = x.engine.Lake.Seal(ctx, output.Layout, x.made.Shards[step])
	output.Segment.Measures, output.Segment.Packing = tally.Measures, lake.Packing(sink.Packing)

	if !sink.Packing.Shuffle {
		output.Segment.Packing.Seed = 0 // it has no effect, and must not make a new version
	}

	return output, err
}
