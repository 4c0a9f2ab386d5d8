package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// crew is the jobs of a task that run together, on one goroutine.
type crew struct {
	ctx       context.Context
	execution *execution

	// works has one for each job that runs, and storers one for each whose rows are being stored.
	works, storers map[*job]*work

	all []*work
}

// runJobs runs the jobs that are not done, and those that must bring them rows. It is a pure function from the files
// that the task names to the files that the results name.
func (x *execution) runJobs(ctx context.Context, jobs []*job) error {
	c := &crew{ctx: ctx, execution: x, works: map[*job]*work{}, storers: map[*job]*work{}}

	defer func() {
		for _, w := range c.all {
			if w.attempt != nil {
				w.attempt.Close(ctx)
			}
		}
	}()

	if err := c.end(shielded(func() error { return c.flow(jobs) })); err != nil {
		return jobs[0].operator.step.blame(err)
	}

	// Each thread may leave one task to wait for the disk. A source that ran alone has more to do than that.
	if storing := x.engine.storing; !jobs[0].alone && c.waitsForDisk() && storing.TryAcquire(1) {
		defer storing.Release(1)

		stepAside(ctx)
	}

	return c.commit(jobs[0])
}

func (c *crew) waitsForDisk() bool {
	return slices.ContainsFunc(c.all, func(w *work) bool { return w.attempt != nil && w.attempt.Waiting() })
}

// flow starts the rows from as far down as it can: from the task's input, or from a job whose rows are stored.
func (c *crew) flow(jobs []*job) error {
	if first := jobs[0]; first.takesRows() {
		if err := first.stage.run(c.workOn(first)); err != nil {
			return err
		}
	}

	for _, j := range jobs {
		if j.takesRows() || len(j.fed()) == 0 {
			continue
		}

		reader, next := c.newWork(j), c.below(j)

		for _, p := range j.rows.Parts[j.operator.port(rowsPort)] {
			if err := reader.scan(p, j.operator.out, next.all); err != nil {
				return err
			}
		}
	}

	return nil
}

func (c *crew) newWork(j *job) *work {
	w := &work{engine: c.execution.engine, crew: c, job: j, task: j.task, result: newResult()}
	w.ctx = context.WithValue(c.ctx, workKey{}, w)
	c.all = append(c.all, w)

	return w
}

// workOn starts a job.
func (c *crew) workOn(j *job) *work {
	w := c.newWork(j)
	c.works[j] = w

	if j.done == nil {
		w.attempt = c.execution.workspace(j.private()).Begin("").StoreLate()
	}

	j.ran = j.ran || j.done == nil || !j.replays()

	return w
}

// below returns the pipes into the jobs that need a job's rows.
func (c *crew) below(j *job) (into pipes) {
	for _, next := range j.fed() {
		into = append(into, c.workOn(next).into(next.operator))
	}

	return into
}

// storing returns a pipe that stores a job's rows.
func (c *crew) storing(j *job) pipe {
	w, o := c.newWork(j), j.operator
	w.attempt, c.storers[j] = c.execution.workspace(o.private).Begin(""), w

	return w.store(o.port(rowsPort), o.out, o.outlet.oversized)
}

// end stores the files, once all rows have gone through.
func (c *crew) end(err error) error {
	// Those that wait come last, so that the others have let go of their buffers by then.
	for _, waiting := range []bool{false, true} {
		for _, w := range c.all {
			if w.waits == waiting {
				err = w.end(err)
			}
		}
	}

	// A module that took a cancellation for the end of its input must not leave a result behind.
	if err == nil {
		err = c.ctx.Err()
	}

	return err
}

func (w *work) end(err error) error {
	for i := 0; i < len(w.finishers) && err == nil; i++ {
		err = w.finishers[i]()
	}

	for _, held := range w.held {
		err = errors.Join(err, held.Close())
	}

	w.finishers, w.held = nil, nil // and with them their buffers

	return err
}

// commit writes the markers of a job and of those below it.
func (c *crew) commit(j *job) (err error) {
	switch w := c.works[j]; {
	case w == nil && j.done == nil:
		return nil
	case w == nil:
	case w.repeats() && w.result.Passed != j.done.Passed:
		return j.operator.step.blame(fmt.Errorf("it now makes %d rows of what it made %d of before, so its module depends "+
			"on something that it does not declare; `rowmill gc` removes the earlier work", w.result.Passed, j.done.Passed))
	case !w.repeats():
		// What was made of these rows is worthless if another attempt won with others.
		if j.done, err = w.offer(); err != nil || j.origin(j.done) != j.origin(w.result) {
			return err
		}
	}

	if w := c.storers[j]; w != nil {
		if j.rows, err = w.finish(j.rowsKey()); err != nil {
			return err
		}
	}

	for _, next := range j.next {
		next.receive(j.origin(j.done))

		if err := c.commit(next); err != nil {
			return err
		}
	}

	return nil
}

// offer is finish under the job's own key, unless it went without some answer. Such a result is for this run alone.
func (w *work) offer() (*result, error) {
	o := w.job.operator

	switch {
	case !w.unanswered.Load():
		return w.finish(w.job.key())
	case o.step.FailOnError:
		return nil, o.step.blame(errors.New("it went without some answer of a model (the step has on_error: fail)"))
	}

	w.tally(o).Unanswered, w.result.Nonce = true, rand.Text()

	return w.finish(w.job.claimable(hashOf(w.job.key(), w.result.Nonce)))
}

// finish offers the work's result under a key, and returns the one that counts.
func (w *work) finish(key string) (*result, error) {
	encoded, err := json.Marshal(w.result)
	if err == nil {
		encoded, err = w.attempt.FinishAs(w.ctx, key, encoded)
	}

	if err != nil {
		return nil, err
	}

	return decodeResult(encoded)
}
