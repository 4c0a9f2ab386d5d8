package lake

import (
	"context"
	"slices"
	"time"
)

// Window is the times from From up to, but without, To. The zero value is no window.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// IsZero reports whether there is no window.
func (w Window) IsZero() bool { return w.From.IsZero() && w.To.IsZero() }

// Contains reports whether all of another window is inside this one.
func (w Window) Contains(other Window) bool {
	return !other.From.Before(w.From) && !other.To.After(w.To)
}

// Overlaps reports whether two windows have a time in common.
func (w Window) Overlaps(other Window) bool {
	return w.From.Before(other.To) && other.From.Before(w.To)
}

// Equal reports whether two windows have the same times.
func (w Window) Equal(other Window) bool { return w.From.Equal(other.From) && w.To.Equal(other.To) }

// String returns the window as --window takes it.
func (w Window) String() string {
	return w.From.UTC().Format(time.RFC3339Nano) + ".." + w.To.UTC().Format(time.RFC3339Nano)
}

// instant spells a time so that it sorts as one.
func instant(t time.Time) string {
	return t.UTC().Format("2006-01-02T15:04:05.000000000Z")
}

// WindowRun is the last run that published a window of a pipeline.
type WindowRun struct {
	Window

	Pipeline   string            `json:"pipeline"`
	Version    int               `json:"version"`
	SpecSHA256 string            `json:"spec_sha256"`
	Params     map[string]string `json:"params,omitempty"`
	RunID      string            `json:"run_id"`
	StartedAt  time.Time         `json:"started_at"`

	// Scheduled says that a scheduler started the run.
	Scheduled bool `json:"scheduled,omitempty"`

	// Partial says that the window is still to be completed.
	Partial bool `json:"partial,omitempty"`
}

// windowRecord is a [WindowRun] as it is stored.
type windowRecord struct {
	WindowRun

	// Appended has, for each dataset that the run appended to, the last version that had replaced it whole. Once a
	// later one does, the window's rows are gone.
	Appended map[string]int `json:"appended,omitempty"`
}

// windowRuns are by pipeline, end and start. Going by the end finds those that overlap a recent window at once.
const windowRuns table[windowRecord] = "windows"

func (w *WindowRun) key() string {
	return key(w.Pipeline, instant(w.To), instant(w.From))
}

// Windows returns the runs of a pipeline's windows that overlap another, or for the zero window all, by their ends.
// It has those that had no rows, and leaves out those whose appended rows were since replaced whole.
func (c *Catalog) Windows(ctx context.Context, pipeline string, during Window) ([]WindowRun, error) {
	records, err := c.windowRecords(ctx, pipeline, during)
	if err != nil {
		return nil, err
	}

	var found []WindowRun

	replaced := map[string]int{}

	for _, record := range records {
		stands := true

		for name, then := range record.Appended {
			if _, known := replaced[name]; !known {
				latest, err := c.resolve(ctx, name)
				if err != nil {
					return nil, err
				}

				replaced[name] = latest.Replaced
			}

			stands = stands && replaced[name] == then
		}

		if stands {
			found = append(found, record.WindowRun)
		}
	}

	return found, nil
}

func (c *Catalog) windowRecords(ctx context.Context, pipeline string, during Window) ([]*windowRecord, error) {
	r := under(pipeline)
	if during.IsZero() {
		return windowRuns.all(ctx, c, r)
	}

	r.From += instant(during.From)
	records, err := windowRuns.all(ctx, c, r)

	return slices.DeleteFunc(records, func(record *windowRecord) bool { return !record.Overlaps(during) }), err
}

// applyWindow records a window in place of those inside it.
func (c *Catalog) applyWindow(ctx context.Context, record *windowRecord) error {
	earlier, err := c.windowRecords(ctx, record.Pipeline, record.Window)
	if err != nil {
		return err
	}

	for _, old := range earlier {
		if record.Contains(old.Window) {
			windowRuns.delete(c, old.key())
		}
	}

	return windowRuns.put(c, record.key(), record)
}

// newWindowRecord returns what to store of a window. A run that reports its window again keeps what it appended to.
func (c *Catalog) newWindowRecord(ctx context.Context, run WindowRun) (*windowRecord, error) {
	earlier, err := windowRuns.get(ctx, c, run.key())
	record := &windowRecord{WindowRun: run, Appended: map[string]int{}}

	if earlier != nil && earlier.RunID == run.RunID && earlier.Appended != nil {
		record.Appended = earlier.Appended
	}

	return record, err
}
