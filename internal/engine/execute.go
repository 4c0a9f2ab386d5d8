package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/lake"
)

// Progress says how far a run is. It is reported when a stage starts, and after each of its tasks.
type Progress struct {
	Stage, Stages int // from 1
	Title         string
	Done, Tasks   int
}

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
	engine *Engine
	runID  string
	made   *result

	mutex    sync.Mutex // guards what follows
	outcome  Outcome
	progress Progress
	report   func(Progress)
}

// Execute runs a plan. It always returns an outcome. Report is called from one goroutine at a time.
func (e *Engine) Execute(ctx context.Context, plan *Plan, runID string, report func(Progress)) (*Outcome, error) {
	x := &execution{engine: e, runID: runID, made: newResult(), report: report}

	var err error

	for i := 0; i < len(plan.stages) && err == nil; i++ {
		x.progress = Progress{Stage: i + 1, Stages: len(plan.stages), Title: plan.stages[i].title()}
		err = x.runStage(ctx, plan.stages[i])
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

func (x *execution) runStage(ctx context.Context, s *stage) error {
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

	x.progress.Tasks = len(tasks)
	x.report(x.progress)

	err = inParallel(ctx, x.engine.Threads, len(tasks), func(ctx context.Context, i int) error {
		key, err := s.key(fingerprint, tasks[i])
		if err != nil {
			return err
		}

		done, reused, err := x.engine.obtain(ctx, workspace, key, s, tasks[i])
		if err == nil {
			results[i] = done
			x.advance(reused)
		}

		return err
	})

	for _, done := range results {
		if done != nil {
			x.made.add(done)
		}
	}

	return err
}

func (x *execution) advance(reused bool) {
	x.mutex.Lock()
	defer x.mutex.Unlock()

	if x.outcome.Tasks++; reused {
		x.outcome.Reused++
	}

	x.progress.Done++
	x.report(x.progress)
}

// obtain returns a task's result: the stored one if there is one, and otherwise that of running it.
func (e *Engine) obtain(ctx context.Context, in lake.Workspace, key string, s *stage, t task) (*result, bool, error) {
	stored, err := in.Result(ctx, key)
	reused := stored != nil

	if err == nil && !reused {
		stored, err = e.attempt(ctx, in.Begin(key), s, t)
	}

	if err != nil {
		return nil, false, err
	}

	var done result

	return &done, reused, json.Unmarshal(stored, &done)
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
	x.outcome.Warnings = slices.Clone(plan.Warnings)

	for _, s := range plan.steps {
		tally := x.made.tally(s.ID)
		x.outcome.Steps = append(x.outcome.Steps, StepOutcome{s.ID, s.Uses, len(s.inputs) == 0, *tally})

		for _, warning := range tally.Warnings {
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

		output := offer(sink)

		var err error
		if output.Segment, err = x.engine.Lake.Seal(ctx, output.Layout, x.made.Shards[s.ID]); err != nil {
			return s.blame(err)
		}

		output.Segment.Partial = x.outcome.Partial()
		outputs = append(outputs, Output{Step: s.ID, Output: output})

		if sink.Advise != nil {
			if advice := sink.Advise(tally.RowsOut, tally.DropReasons); advice != "" {
				x.outcome.Warnings = append(x.outcome.Warnings, s.ID+": "+advice)
			}
		}
	}

	x.outcome.Outputs = outputs

	return nil
}
