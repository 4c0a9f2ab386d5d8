package engine

import (
	"context"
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

	// Spends count all that the engine has asked of models, also in tasks that failed and in earlier executions.
	Spends []Spend

	// Complaints are like warnings, but may quote rows.
	Complaints []string

	// Tasks counts the tasks that finished, and Reused those of them that an earlier run had done.
	Tasks, Reused int
}

// StepOutcome is the account of one step.
type StepOutcome struct {
	ID, Uses string
	From     []string // its inputs, and then the steps that its options name
	Source   bool
	Tally

	// Tasks counts the finished tasks that it had a part in, and Reused those in which its work was not done again.
	Tasks, Reused int
}

// Output is a dataset that is written, but not yet published.
type Output struct {
	Step string
	lake.Output

	deliver func(context.Context, dag.Delivery) error
}

// Partial reports whether rows or answers were lost to faults.
func (o *Outcome) Partial() bool {
	return slices.ContainsFunc(o.Steps, func(s StepOutcome) bool { return s.Faults > 0 || s.Unanswered })
}

// execution is one run of a plan.
type execution struct {
	engine  *Engine
	runID   string
	made    *result
	outcome Outcome

	// orphans are the runs that died and left private work. This one uses it, and then deletes it.
	orphans []string

	// tasks and reused count by step.
	tasks, reused map[string]int
}

// Execute runs a plan. It always returns an outcome.
func (e *Engine) Execute(ctx context.Context, plan *Plan, runID string) (*Outcome, error) {
	x := e.newExecution(runID)

	stopReporting := e.reportSpending()
	defer stopReporting()

	err := plan.ready()
	if err == nil {
		err = x.runStages(ctx, plan)
	}

	x.account(plan)

	if err == nil {
		err = x.seal(ctx, plan)
	}

	return &x.outcome, errors.Join(e.orStale(ctx, plan, err), x.clearPrivate(context.WithoutCancel(ctx), plan))
}

func (e *Engine) newExecution(runID string) *execution {
	return &execution{engine: e, runID: runID, made: newResult(), tasks: map[string]int{}, reused: map[string]int{}}
}

func (x *execution) runStages(ctx context.Context, plan *Plan) (err error) {
	x.orphans, err = x.engine.Lake.Orphans(ctx)

	for i := 0; i < len(plan.stages) && err == nil; i++ {
		err = x.runStage(ctx, plan.stages[i], Progress{Stage: i + 1, Stages: len(plan.stages)})
	}

	return err
}

// clearPrivate deletes the private work of this run and of the dead ones.
func (x *execution) clearPrivate(ctx context.Context, plan *Plan) (err error) {
	owners := x.orphans
	if slices.ContainsFunc(plan.steps, func(s *step) bool { return s.holdsSecrets }) {
		owners = append(owners, x.runID)
	}

	for _, owner := range owners {
		err = errors.Join(err, x.engine.Lake.ClearPrivate(ctx, owner))
	}

	return err
}

func (x *execution) runStage(ctx context.Context, s *stage, progress Progress) error {
	fingerprints, err := s.fingerprints()
	if err != nil {
		return err
	}

	tasks := s.cut(x.made)
	inputs, finished := s.inputs(tasks), make([][]*job, len(tasks))
	progress.Title, progress.Tasks = s.title(), len(tasks)

	err = x.engine.inParallel(ctx, progress, func(ctx context.Context, i int) error {
		jobs := s.newJobs(tasks[i], fingerprints)

		err := x.obtain(ctx, jobs, inputs[i])
		if err == nil {
			finished[i] = jobs
		}

		return err
	})

	for _, jobs := range finished {
		if jobs != nil {
			x.gather(jobs)
			x.count(jobs)
		}
	}

	return err
}

// gather adds what a task's jobs made to what the run has.
func (x *execution) gather(jobs []*job) {
	t, holds := jobs[0].task, jobs[0].stage.holds

	if holds != "" {
		x.made.Parts[holds] = append(x.made.Parts[holds], part{File: t.Part.File, Task: t.Index, Origin: t.Part.Origin})
	}

	for _, j := range jobs {
		x.made.add(j.done)

		if j.emits() && j.operator.outlet.reapplied && j.done.Passed > 0 {
			to := j.operator.port(reappliedPort)
			x.made.Parts[to] = append(x.made.Parts[to], part{Task: t.Index, Origin: j.origin(j.done), MadeBy: &t})
		}

		if !j.emits() || !j.operator.outlet.stored {
			continue
		}

		to := j.operator.port(rowsPort)

		for _, p := range j.rows.Parts[to] {
			if p.Task = t.Index; !j.operator.outlet.oversized {
				p.Origin = j.origin(j.done)
			}

			x.made.Parts[to] = append(x.made.Parts[to], p)
		}
	}
}

// count notes, for the run and for each step, whether a task had been done before.
func (x *execution) count(jobs []*job) {
	ran := map[string]bool{}
	for _, j := range jobs {
		ran[j.operator.step.ID] = ran[j.operator.step.ID] || j.ran
	}

	for step := range ran {
		if x.tasks[step]++; !ran[step] {
			x.reused[step]++
		}
	}

	if x.outcome.Tasks++; !slices.ContainsFunc(jobs, func(j *job) bool { return j.ran }) {
		x.outcome.Reused++
	}
}

// account puts the tasks' counts and drops into the outcome.
func (x *execution) account(plan *Plan) {
	x.outcome.Drops = x.made.Drops
	x.outcome.Spends, x.outcome.Complaints = x.engine.accounts.all(), x.engine.accounts.complaints()
	x.outcome.Warnings = append(x.outcome.Warnings, plan.Warnings...)

	for _, file := range x.engine.answers.Damaged() {
		x.outcome.Warnings = append(x.outcome.Warnings, file+" is damaged, so some answers in it counted as missing")
	}

	for _, s := range plan.steps {
		tally := x.made.tally(s.ID)
		x.outcome.Steps = append(x.outcome.Steps, StepOutcome{
			ID: s.ID, Uses: s.Uses, From: s.from(), Source: len(s.inputs) == 0, Tally: *tally,
			Tasks: x.tasks[s.ID], Reused: x.reused[s.ID],
		})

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

		for _, sink := range s.sinks() {
			output, err := x.finish(ctx, s, sink)
			if err != nil {
				return s.blame(err)
			}

			output.Segment.Partial = x.outcome.Partial() || plan.drawsOnPartial()
			outputs = append(outputs, Output{Step: s.ID, Output: output, deliver: sink.Deliver})
		}
	}

	x.outcome.Outputs, x.outcome.Warnings = outputs, append(x.outcome.Warnings, plan.outdated(outputs)...)

	return nil
}

// drawsOnPartial reports whether anything is made of a partial version: of its rows, its files or queries over it.
func (p *Plan) drawsOnPartial() bool {
	partial := func(v *lake.Version) bool { return v.Partial }

	return slices.ContainsFunc(p.Reads, partial) || slices.ContainsFunc(p.steps, func(s *step) bool {
		return slices.ContainsFunc(slices.Concat(s.browses, s.opens), partial)
	})
}

// finish makes a sink's shards into an output.
func (x *execution) finish(ctx context.Context, s *step, sink *dag.Sink) (output lake.Output, err error) {
	tally, shards := x.made.tally(s.ID), x.made.Shards[sink.Dataset]

	if s.fit() != nil {
		if err := x.complete(ctx, s, sink); err != nil {
			return output, err
		}
	}

	if sink.Finish != nil {
		done := export{step: s.ID, tally: tally, shards: shards, warnings: &x.outcome.Warnings}
		if err := shielded(func() error { return sink.Finish(ctx, done) }); err != nil {
			return output, err
		}
	}

	output = x.engine.offer(sink)
	if output.Attachments, err = x.engine.Lake.Attach(ctx, x.engine.Catalog, sink.Dataset, sink.Attachments); err != nil {
		return output, err
	}

	provenance := output.Segment.Provenance
	output.Segment, err = x.engine.Lake.Seal(ctx, output.Layout, shards)
	output.Segment.Provenance = provenance
	output.Segment.Measures, output.Segment.Packing = tally.Measures, lake.Packing(sink.Packing)

	if !sink.Packing.Shuffle {
		output.Segment.Packing.Seed = 0 // it has no effect, and must not make a new version
	}

	return output, err
}
