package engine

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
)

// job is one pass's share of a task. A task's jobs form a tree, through which rows flow in memory. Yet each has a key
// and a marker of its own, so that a change to one step leaves the work of those above and beside it standing.
type job struct {
	pass

	stage       *stage
	task        task
	fingerprint string
	next        []*job

	// basis hashes what it is given. That is known once the job above it is done.
	basis string

	// done is its result, and rows that of storing the rows that it passes on. Each is nil until there is one.
	done, rows *result

	// alone says that it is to run without the jobs below it, whose results may turn out to hold.
	alone bool

	// ran says that its step's work was done in this run.
	ran bool
}

// newJobs returns a task's jobs, each after the one that feeds it.
func (s *stage) newJobs(t task, fingerprints []string) []*job {
	jobs := make([]*job, len(s.passes))

	for i, p := range s.passes {
		jobs[i] = &job{pass: p, stage: s, task: t, fingerprint: fingerprints[i]}

		for _, above := range jobs[:i] {
			if above.operator == p.operator.inputs[0] {
				above.next = append(above.next, jobs[i])
			}
		}
	}

	return jobs
}

func (j *job) reads() bool {
	_, isSource := j.operator.shape.(*dag.Source)

	return isSource && j.emits()
}

// emits reports whether the operator's rows leave it in this job.
func (j *job) emits() bool {
	return j.operator.outlet.stage == j.stage
}

// owesRows reports whether a later stage reads the job's rows, and they are not stored yet.
func (j *job) owesRows() bool {
	return j.emits() && j.operator.outlet.stored && j.rows == nil
}

// fed returns the jobs below it that need its rows.
func (j *job) fed() []*job {
	return slices.DeleteFunc(slices.Clone(j.next), func(next *job) bool { return j.alone || !next.takesRows() })
}

// takesRows reports whether the job needs its input: to be done, or to pass on rows that are stored nowhere.
func (j *job) takesRows() bool {
	return j.done == nil || j.owesRows() || j.rows == nil && len(j.fed()) > 0
}

func (j *job) unfinished() bool {
	return j.done == nil || j.owesRows()
}

// replays reports whether a job that is done can pass on its rows again without doing its step's work again.
func (j *job) replays() bool {
	switch j.operator.shape.(type) {
	case *dag.Source:
		return j.operator.step.readsDataset
	case *dag.Map:
		return j.done.Changes != nil || j.done.Taken == 0
	case *dag.Expand, *dag.Whole:
		return false
	default:
		return true
	}
}

// obtain gives each job of a task its result: the stored one if there is one, and otherwise that of running it.
//
// One turn does it, unless a source had to run alone, or another process was first with a different result.
func (x *execution) obtain(ctx context.Context, jobs []*job, input string) error {
	for {
		if err := x.lookUp(ctx, jobs[0], input); err != nil || !slices.ContainsFunc(jobs, (*job).unfinished) {
			return err
		}

		if err := x.runJobs(ctx, jobs); err != nil {
			return err
		}
	}
}

// lookUp finds the stored results of a job and of those below it.
func (x *execution) lookUp(ctx context.Context, j *job, input string) (err error) {
	j.receive(input)

	if j.alone = false; j.done == nil {
		if j.done, err = x.stored(ctx, j.private(), j.key()); err != nil {
			return err
		}
	}

	if j.done == nil {
		j.alone, err = x.readBefore(ctx, j)

		return err
	}

	for _, next := range j.next {
		if err := x.lookUp(ctx, next, j.origin(j.done)); err != nil {
			return err
		}
	}

	if j.owesRows() || j.rows == nil && j.operator.outlet.kept && len(j.fed()) > 0 {
		j.rows, err = x.stored(ctx, j.operator.private, j.rowsKey())
	}

	return err
}

// readBefore reports whether the job is a source's, and a job below it has been done on other columns of its rows.
func (x *execution) readBefore(ctx context.Context, j *job) (bool, error) {
	if !j.reads() {
		return false, nil
	}

	for _, next := range j.next {
		next.receive(j.origin(newResult()))

		if found, err := x.stored(ctx, next.private(), next.key()); found != nil || err != nil {
			return found != nil, err
		}
	}

	return false, nil
}

// stored returns the result under a key, or nil. Private work is also taken over from runs that died.
func (x *execution) stored(ctx context.Context, private bool, key string) (*result, error) {
	places := []lake.Workspace{x.workspace(private)}

	for i := 0; private && i < len(x.orphans); i++ {
		places = append(places, x.engine.Lake.Private(x.orphans[i]))
	}

	for _, place := range places {
		encoded, err := place.Result(ctx, key)
		if err != nil {
			return nil, err
		}

		if encoded != nil {
			return decodeResult(encoded)
		}
	}

	return nil, nil
}

func (x *execution) workspace(private bool) lake.Workspace {
	if private {
		return x.engine.Lake.Private(x.runID)
	}

	return x.engine.Lake.Shared()
}

func decodeResult(encoded []byte) (*result, error) {
	decoded := newResult()

	return decoded, json.Unmarshal(encoded, decoded)
}
