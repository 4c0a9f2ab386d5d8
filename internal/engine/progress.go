package engine

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// Progress says how far a run is. It is reported when a stage starts, and after each of its tasks.
type Progress struct {
	Stage, Stages int // from 1; a survey is stage 0
	Title         string
	Done, Tasks   int
}

// inParallel calls do for each of a stage's tasks, starting them in order, and stops at the first error.
func (e *Engine) inParallel(ctx context.Context, at Progress, do func(ctx context.Context, task int) error) error {
	report := func(done int) {
		e.reporting.Lock()
		defer e.reporting.Unlock()

		if at.Done += done; e.Progress != nil {
			e.Progress(at)
		}
	}

	tasks := at.Tasks
	report(0)

	group, running := errgroup.WithContext(ctx)
	threads := semaphore.NewWeighted(int64(e.Threads))

	for task := 0; task < tasks && threads.Acquire(running, 1) == nil; task++ {
		group.Go(func() error {
			release := sync.OnceFunc(func() { threads.Release(1) })

			err := shielded(func() error { return do(context.WithValue(running, threadKey{}, release), task) })
			if err == nil {
				report(1)
				release() // one that fails keeps it, or another would start before the group is cancelled
			}

			return err
		})
	}

	if err := group.Wait(); err != nil {
		return err
	}

	return ctx.Err()
}

// threadKey finds, in a task's context, the function that gives up its thread.
type threadKey struct{}

// stepAside lets another task start, as this one has little left to do but wait.
func stepAside(ctx context.Context) {
	if release, holds := ctx.Value(threadKey{}).(func()); holds {
		release()
	}
}
