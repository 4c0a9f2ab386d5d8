package engine

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Progress says how far a run is. It is reported when a stage starts, and after each of its tasks.
type Progress struct {
	Stage, Stages int // from 1; a survey is stage 0
	Title         string
	Done, Tasks   int
}

// inParallel calls do for each of a stage's tasks, starting them in order, and stops at the first error.
func (e *Engine) inParallel(ctx context.Context, at Progress, do func(ctx context.Context, task int) error) error {
	var reporting sync.Mutex

	report := func(done int) {
		reporting.Lock()
		defer reporting.Unlock()

		if at.Done += done; e.Progress != nil {
			e.Progress(at)
		}
	}

	tasks := at.Tasks
	report(0)

	group, running := errgroup.WithContext(ctx)
	group.SetLimit(e.Threads)

	for task := 0; task < tasks && running.Err() == nil; task++ {
		group.Go(func() error {
			err := running.Err()
			if err == nil {
				err = shielded(func() error { return do(running, task) })
			}

			if err == nil {
				report(1)
			}

			return err
		})
	}

	if err := group.Wait(); err != nil {
		return err
	}

	return ctx.Err()
}
