package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/rowmill/rowmill/internal/suggest"
)

// Run is one run of a pipeline.
type Run struct {
	ID string `json:"id"`

	// Record is the run's own latest account of itself, in JSON.
	Record json.RawMessage `json:"record"`

	// Drops are the files that say which rows ended where.
	Drops []File `json:"drops,omitempty"`

	// Lineage is the file of its [Lineage], unless it failed before it had a plan.
	Lineage File `json:"lineage,omitzero"`
}

// DatasetsRead returns, as NAME@VERSION, what the run's record says that it has read from the lake.
func (r *Run) DatasetsRead() []string {
	var record struct {
		Read []string `json:"datasets_read"`
	}

	_ = json.Unmarshal(r.Record, &record) // a record of another shape names none

	return record.Read
}

const runKind = "run"

// runEntry is what a run says of itself. A later one takes its place.
type runEntry struct {
	RunID   string          `json:"run_id,omitempty"`
	Run     json.RawMessage `json:"run,omitempty"`
	Drops   []File          `json:"drops,omitempty"`
	Lineage File            `json:"lineage,omitzero"`
	Window  *windowRecord   `json:"window,omitempty"`
}

const (
	runs      table[Run] = "runs"       // by the number of their first entries
	runStarts table[int] = "run-starts" // those numbers, by id
)

// Runs yields the runs, the one that started last first.
func (c *Catalog) Runs(ctx context.Context) iter.Seq2[*Run, error] {
	return runs.scan(ctx, c, backward(under()))
}

// Run returns the run with an id, or [ErrUnknown].
func (c *Catalog) Run(ctx context.Context, id string) (*Run, error) {
	const mostSuggested = 1000

	start, err := runStarts.get(ctx, c, key(id))
	if err != nil {
		return nil, err
	}

	if start != nil {
		return runs.get(ctx, c, key(ordinal(*start)))
	}

	latest, err := Collect(c.Runs(ctx), mostSuggested)
	if err != nil {
		return nil, err
	}

	ids := make([]string, len(latest))
	for i, run := range latest {
		ids[i] = run.ID
	}

	return nil, fmt.Errorf("%w run %q%s", ErrUnknown, id, suggest.Hint(id, ids))
}

// StartedBefore reports whether a run was in the log before an event was. No clock has a say in that.
func (c *Catalog) StartedBefore(ctx context.Context, runID string, event *Event) (bool, error) {
	start, err := runStarts.get(ctx, c, key(runID))
	if start == nil && err == nil {
		err = fmt.Errorf("%w run %q", ErrUnknown, runID)
	}

	return err == nil && *start < event.Entry, err
}

func (c *Catalog) applyRun(ctx context.Context, e *entry) error {
	for _, change := range e.Versions {
		if _, err := c.applyChange(ctx, e, change); err != nil {
			return err
		}
	}

	if e.Window != nil {
		if err := c.applyWindow(ctx, e.Window); err != nil {
			return err
		}
	}

	return c.storeRun(ctx, &Run{ID: e.RunID, Record: e.Run, Drops: e.Drops, Lineage: e.Lineage})
}

func (c *Catalog) storeRun(ctx context.Context, run *Run) error {
	start, err := runStarts.get(ctx, c, key(run.ID))
	if err != nil {
		return err
	}

	if start == nil {
		start = &c.entries
		err = errors.Join(runStarts.put(c, key(run.ID), start), c.notePipeline(ctx, run))
	}

	return errors.Join(err, runs.put(c, key(ordinal(*start)), run))
}
