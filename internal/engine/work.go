package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// work is a job while it runs. It belongs to one goroutine, and lives no longer than its context.
type work struct {
	ctx     context.Context
	engine  *Engine
	crew    *crew
	job     *job
	task    task
	attempt *lake.Attempt // nil if it [work.repeats]
	result  *result

	drops *lake.DropWriter

	// scratch belongs to the module; see [services.Batch].
	scratch any

	// finishers store its files, once all rows have gone through. After that, what it has held is closed.
	finishers []func() error
	held      []io.Closer

	// waits says that its finishers may take long, and unanswered that a model has failed to answer it something.
	waits      bool
	unanswered atomic.Bool
}

// workKey finds the running job in a context.
type workKey struct{}

// repeats reports whether the job is done, and runs only to pass on its rows. It then writes nothing.
func (w *work) repeats() bool {
	return w.attempt == nil
}

func (w *work) atEnd(finish func() error) {
	w.finishers = append(w.finishers, finish)
}

// call runs a function of an operator's module, after its Prepare.
func (w *work) call(o *operator, function func() error) error {
	err := w.ctx.Err()

	if prepare := o.preparation(); err == nil && prepare != nil {
		err = o.prepared.do(func() error {
			defer func() { o.illPrepared = w.unanswered.Load() }()

			return prepare(w.ctx)
		})
		w.unanswered.CompareAndSwap(false, o.illPrepared)
	}

	if err == nil {
		err = shielded(function)
	}

	return o.step.blame(err)
}

func (w *work) tally(o *operator) *Tally {
	return w.result.tally(o.step.ID)
}

// newSorter returns a sorter that is closed with the task. A task has two at most.
func (w *work) newSorter() *shuffle.Sorter {
	sorter := w.engine.newSorter()
	w.held = append(w.held, sorter)

	return sorter
}

// refuses returns an error if the operator may not drop a row for that.
func (o *operator) refuses(id string, why dag.Drop) error {
	switch {
	case why.Reason == "" || why.Reason == lake.Merged:
		return o.step.blame(fmt.Errorf("%q is no reason for dropping the row %s", why.Reason, id))
	case why.Fault && o.step.FailOnError:
		return o.step.blame(fmt.Errorf("row %s: %s: %s (the step has on_error: fail)", id, why.Reason, why.Detail))
	default:
		return nil
	}
}

// drop records that a row ends at an operator.
func (w *work) drop(o *operator, id string, why dag.Drop) error {
	if err := o.refuses(id, why); err != nil {
		return err
	}

	tally := w.tally(o)
	if tally.drop(why.Reason, 1); why.Fault {
		if tally.Faults++; tally.Faults == 1 {
			tally.FirstFault = cmp.Or(why.Detail, why.Reason)
		}
	}

	return w.record(lake.Drop{
		Step: o.step.ID, RowID: id, Reason: why.Reason, RelatedID: why.RelatedID, Score: why.Score, Detail: why.Detail,
	})
}

// merge records that a row went into another, or, if into is empty, into rows that cannot be named.
func (w *work) merge(o *operator, id, into string) error {
	w.tally(o).Merged++

	return w.record(lake.Drop{Step: o.step.ID, RowID: id, Reason: lake.Merged, RelatedID: into})
}

func (w *work) record(drop lake.Drop) error {
	if w.repeats() {
		return nil
	}

	if w.drops == nil {
		drops, err := w.attempt.CreateDrops(w.ctx)
		if err != nil {
			return err
		}

		w.drops = drops
		w.atEnd(func() error {
			file, err := drops.Finish()
			w.result.Drops = append(w.result.Drops, file)

			return err
		})
	}

	w.job.operator.sieve.hide(&drop)

	return w.drops.Add(drop)
}
