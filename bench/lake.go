package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/bench/internal/timed"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
)

const (
	fewRuns = 100

	// turnsPerRound is how often a round does each operation. A turn writes six entries, so a round meets the log at
	// every even distance from a checkpoint, and pays for the checkpoints that fall to it.
	turnsPerRound = 16

	listed = 50
)

// operation is something that must not get slower as a lake ages. Each opens the lake afresh.
type operation struct {
	name string
	do   func(ctx context.Context, p *past) error
}

func operations() []operation {
	opened := func(then func(context.Context, *past, *history.History) error) func(context.Context, *past) error {
		return func(ctx context.Context, p *past) error {
			h, err := history.Open(ctx, p.url)
			if err != nil {
				return err
			}

			return then(ctx, p, h)
		}
	}

	return []operation{
		{"open", opened(func(context.Context, *past, *history.History) error { return nil })},
		{"open and list the datasets, 50 versions and 50 runs", opened(list)},
		{"open and commit a new window", opened(func(ctx context.Context, p *past, h *history.History) error {
			return p.commit(ctx, h, p.nextHour())
		})},
		{"open and replace the 7th window from the end", opened(func(ctx context.Context, p *past, h *history.History) error {
			return p.commit(ctx, h, hour(p.hours-7))
		})},
		{"the command `dataset list`", func(_ context.Context, p *past) error { return p.command("dataset", "list") }},
		{"the command `runs`", func(_ context.Context, p *past) error { return p.command("runs") }},
		{"the command `run`, on one row", func(_ context.Context, p *past) error { return p.run() }},
	}
}

func list(ctx context.Context, p *past, h *history.History) error {
	datasets, errDatasets := h.Catalog.Datasets(ctx)
	versions, errVersions := lake.Collect(h.Catalog.Newest(ctx, "all_hours"), listed)
	runs, errRuns := h.Runs(ctx, listed)

	if err := errors.Join(errDatasets, errVersions, errRuns); err != nil {
		return err
	}

	if len(datasets) != 2 || len(runs) != listed || len(versions) != listed || versions[0].Rows != int64(p.hours) {
		return fmt.Errorf("the lake does not list its %d hours", p.hours)
	}

	return nil
}

func (b *bench) measureLake(ctx context.Context) error {
	var (
		lakes [2]*past
		err   error
	)

	for i, runs := range []int{fewRuns, b.runs} {
		if lakes[i], err = newPast(ctx, b.rowmill, b.folder, runs); err != nil {
			return err
		}
	}

	all := operations()
	times := make([][2][]time.Duration, len(all))

	for range b.rounds {
		means, err := measureRound(ctx, all, lakes)
		if err != nil {
			return err
		}

		for i, mean := range means {
			times[i] = [2][]time.Duration{append(times[i][0], mean[0]), append(times[i][1], mean[1])}
		}
	}

	fmt.Printf("A lake after %d runs and after %d; medians of %d rounds\n\n", b.runs, fewRuns, b.rounds)

	out := newTable("OPERATION\tMILLISECONDS\tRESULT\tTARGET")

	for i, o := range all {
		r := ratio{above: timed.Median(times[i][1]), below: timed.Median(times[i][0]), target: 3, atMost: true}
		fmt.Fprintf(out, "%s\t%.1f / %.1f\t%s\n", o.name, r.above.Seconds()*1e3, r.below.Seconds()*1e3, r.verdict())
	}

	fmt.Fprintln(out)

	return out.Flush()
}

// measureRound returns the mean time of each operation on each lake.
func measureRound(ctx context.Context, all []operation, lakes [2]*past) ([][2]time.Duration, error) {
	means := make([][2]time.Duration, len(all))

	for range turnsPerRound {
		for i, o := range all {
			for side, p := range lakes {
				began := time.Now()

				if err := o.do(ctx, p); err != nil {
					return nil, err
				}

				means[i][side] += time.Since(began) / turnsPerRound
			}
		}
	}

	return means, nil
}
