// Package history answers questions about what is in a lake: its runs, the fate of a row, and SQL over both.
package history

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/pipelines"
)

// History is a lake as it stood when it was opened.
type History struct {
	Lake    *lake.Lake
	Catalog *lake.Catalog

	// Waiting, if set, is called when a query has to wait for room in the cache of a remote lake.
	Waiting func()
}

// Run is a run's record, and the files of its drops.
type Run struct {
	pipelines.Record

	drops []lake.File
}

// Open reads the log of the lake at a URL.
func Open(ctx context.Context, url string) (*History, error) {
	opened, err := lake.Open(ctx, url)
	if err != nil {
		return nil, err
	}

	catalog, err := opened.Catalog(ctx)
	if err != nil {
		return nil, err
	}

	return &History{Lake: opened, Catalog: catalog}, nil
}

// Runs returns the runs, the one that started last first: all of them, or if limit is not 0, so many.
func (h *History) Runs(ctx context.Context, limit int) ([]*Run, error) {
	logged, err := lake.Collect(h.Catalog.Runs(ctx), limit)

	runs := make([]*Run, len(logged))
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i], err = decode(logged[i])
	}

	return runs, err
}

// Started yields the runs that someone has started, the last first. It passes over those that append to the log of
// recall, of which a server makes one a minute.
func (h *History) Started(ctx context.Context) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		for logged, err := range h.Catalog.Runs(ctx) {
			var run *Run
			if err == nil {
				run, err = decode(logged)
			}

			if err == nil && run.Pipeline == receipt.Pipeline {
				continue
			}

			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// Find returns the run with an id, or for an empty id the last that someone has started.
func (h *History) Find(ctx context.Context, id string) (*Run, error) {
	if id != "" {
		logged, err := h.Catalog.Run(ctx, id)
		if err != nil {
			return nil, err
		}

		return decode(logged)
	}

	for run, err := range h.Started(ctx) {
		return run, err
	}

	return nil, fmt.Errorf("%w runs", lake.ErrUnknown)
}

func decode(logged *lake.Run) (*Run, error) {
	run := &Run{drops: logged.Drops}
	if err := json.Unmarshal(logged.Record, &run.Record); err != nil {
		return nil, fmt.Errorf("reading the record of run %s: %w", logged.ID, err)
	}

	return run, nil
}
