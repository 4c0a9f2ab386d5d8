package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/pipelines"
)

// keeper stores trials as they end.
//
// It holds back the crashes of an arm until that has replied once. An agent that lacks a library or a key crashes on
// every item, and to store that would make any rival a gain, for good.
type keeper struct {
	*run

	held     []ended
	progress pipelines.Progress
}

func newKeeper(r *run, trials int) *keeper {
	k := &keeper{run: r, progress: pipelines.Progress{Title: "trials", Tasks: trials}}
	k.advance(0)

	return k
}

func (k *keeper) advance(trials int) {
	if k.progress.Done += trials; k.config.Progress != nil {
		k.config.Progress(k.progress)
	}
}

// keepAll stores what comes until the channel closes. Those that come while it writes share the next write.
func (k *keeper) keepAll(ctx context.Context, done <-chan ended, stop func(error)) {
	var err error

	for first := range done {
		batch := []ended{first}
		for range len(done) {
			batch = append(batch, <-done)
		}

		if err != nil {
			continue
		}

		if err = k.keep(ctx, batch); err != nil {
			stop(err)
		}
	}
}

func (k *keeper) keep(ctx context.Context, batch []ended) error {
	if err := k.verify(ctx); err != nil {
		return err
	}

	ready := k.admit(batch)
	entries := make([]answers.Entry, 0, len(ready))

	for _, e := range ready {
		entry, err := k.entry(e.trial, e.record)
		if err != nil {
			return err
		}

		entries = append(entries, entry)
	}

	for _, e := range batch {
		if e.wentUnanswered() {
			entries = append(entries, k.markOf(e.trial, e.earlier))
		}
	}

	if err := k.store.Put(ctx, entries...); err != nil {
		return fmt.Errorf("storing trials: %w", err)
	}

	for _, e := range ready {
		k.ledger.add(e.trial, e.record).Ran++
	}

	k.advance(len(batch))

	return nil
}

// admit takes in trials that have ended, and returns all that are now to be stored.
func (k *keeper) admit(batch []ended) (ready []ended) {
	replied := slices.Clone(k.ledger.replied)

	for _, e := range batch {
		if e.skipped != nil {
			k.ledger.skip(e.trial, e.skipped)

			continue
		}

		replied[e.arm] = replied[e.arm] || e.record.Failure == nil
		k.held = append(k.held, e)
	}

	k.held = slices.DeleteFunc(k.held, func(e ended) bool {
		due := k.Proven || replied[e.arm] || !looksBroken(e.record.Failure)
		if due {
			ready = append(ready, e)
		}

		return due
	})

	return ready
}

// looksBroken reports whether a failure is one that a wrong setup gives.
func looksBroken(f *arm.Failure) bool {
	return slices.Contains([]string{arm.Crashed, arm.BadReply, arm.GaveUp, llm.Rejected}, f.Reason)
}

// neverReplied returns an error if, in the end, an arm was never available or some trials are still held back.
func (k *keeper) neverReplied() error {
	for _, of := range k.ledger.report.Arms {
		if of.Skipped[llm.Unanswered] == of.Planned {
			return fmt.Errorf("arm %s was not available for any trial, so there are no results; see that its server "+
				"is up and takes requests. These tries will count as retries", of.Name)
		}
	}

	if len(k.held) == 0 {
		return nil
	}

	first := k.held[0]

	return fmt.Errorf("arm %s has not answered a single trial, so it seems to be broken and not bad. "+
		"Its failures are not kept; the first was: %s", k.Arms[first.arm].Name, first.record.Failure.Detail)
}
