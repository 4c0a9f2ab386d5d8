// Package history answers questions about what is in a lake: its runs, the fate of a row, and SQL over both.
package history

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/pipelines"
)

// History is a lake as it stood when it was opened.
type History struct {
	Lake    *lake.Lake
	Catalog *lake.Catalog

	// Runs are in the order in which they started.
	Runs []Run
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

	h := &History{Lake: opened, Catalog: catalog, Runs: make([]Run, len(catalog.Runs))}

	for i, logged := range catalog.Runs {
		h.Runs[i].drops = logged.Drops
		if err := json.Unmarshal(logged.Record, &h.Runs[i].Record); err != nil {
			return nil, fmt.Errorf("reading the record of run %s: %w", logged.ID, err)
		}
	}

	return h, nil
}

// Find returns the run with an id, or for an empty id the run that started last.
func (h *History) Find(id string) (*Run, error) {
	if len(h.Runs) == 0 {
		return nil, fmt.Errorf("%w runs", lake.ErrUnknown)
	}

	if id == "" {
		return &h.Runs[len(h.Runs)-1], nil
	}

	var latestFirst []string

	for i, run := range slices.Backward(h.Runs) {
		if run.RunID == id {
			return &h.Runs[i], nil
		}

		latestFirst = append(latestFirst, run.RunID)
	}

	return nil, fmt.Errorf("%w run %q%s", lake.ErrUnknown, id, suggest.Hint(id, latestFirst))
}
