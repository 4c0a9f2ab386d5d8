package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"time"
)

// entry is one numbered file of the log. It holds no row values.
type entry struct {
	Kind string `json:"kind"`

	// ID is unique, so that a writer can tell its own entry from a rival's.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`

	RunID    string          `json:"run_id"`
	Run      json.RawMessage `json:"run"`
	Drops    []File          `json:"drops,omitempty"`
	Versions []change        `json:"versions,omitempty"`
}

const runEntry = "run"

// change makes the next version of a dataset.
type change struct {
	Name    string `json:"name"`
	Number  int    `json:"version"`
	Purpose string `json:"purpose"`
	Layout
	Metadata

	// The version has the first KeepsFirst segments of the one before, then Segment, then the last KeepsLast.
	KeepsFirst int     `json:"keeps_first,omitempty"`
	KeepsLast  int     `json:"keeps_last,omitempty"`
	Segment    Segment `json:"segment"`
}

var entryName = regexp.MustCompile(`^` + logFolder + `/\d{12}\.json$`)

func entryPath(number int) string {
	return fmt.Sprintf("%s/%012d.json", logFolder, number)
}

// Catalog reads the log.
func (l *Lake) Catalog(ctx context.Context) (*Catalog, error) {
	c := &Catalog{runs: map[string]*Run{}, datasets: map[string][]*Version{}}

	return c, l.catchUp(ctx, c)
}

// catchUp reads the entries that a catalog has not seen.
func (l *Lake) catchUp(ctx context.Context, c *Catalog) error {
	files, err := l.store.List(ctx, logFolder, entryPath(c.entries), 0)
	if err != nil {
		return fmt.Errorf("reading the lake's log: %w", err)
	}

	// A listing can miss an entry that is written while it runs, so it serves only to say how far to read.
	for _, file := range files {
		for entryName.MatchString(file.Name) && entryPath(c.entries) < file.Name {
			if err := l.readNext(ctx, c); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("the lake's log is %w: %s is missing", ErrDamaged, l.store.Locate(entryPath(c.entries+1)))
			} else if err != nil {
				return err
			}
		}
	}

	return nil
}

func (l *Lake) readNext(ctx context.Context, c *Catalog) error {
	path := entryPath(c.entries + 1)

	content, err := l.get(ctx, path)
	if err != nil {
		return fmt.Errorf("reading the lake's log: %w", err)
	}

	body, intact := unwrap(content)
	if !intact {
		return fmt.Errorf("%s is %w: its hash differs from the recorded one", l.store.Locate(path), ErrDamaged)
	}

	e, err := parseEntry(body)
	if err != nil {
		return fmt.Errorf("%s is from a later Rowmill (%w); upgrade Rowmill", l.store.Locate(path), err)
	}

	if err := c.apply(e); err != nil {
		return fmt.Errorf("%s is %w: %w", l.store.Locate(path), ErrDamaged, err)
	}

	return nil
}

// parseEntry refuses whatever it does not know, as that might change what the entry means. Only a run's record is
// free to gain keys.
func parseEntry(body []byte) (e entry, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()

	if err = decoder.Decode(&e); e.Kind != runEntry {
		return e, fmt.Errorf("it is of the kind %q", e.Kind)
	}

	return e, err
}

// ErrUnsettled marks a write to the log that may or may not have happened.
var ErrUnsettled = errors.New("the lake did not say whether it was written")

// append adds the entry that build makes from the catalog, and brings the catalog up to it. Whenever another
// writer is first, build is called again.
func (l *Lake) append(ctx context.Context, c *Catalog, build func() (entry, error)) error {
	if err := l.create(ctx); err != nil {
		return fmt.Errorf("making the lake: %w", err)
	}

	for {
		if err := errors.Join(ctx.Err(), l.catchUp(ctx, c)); err != nil {
			return err
		}

		e, err := build()
		if err != nil {
			return err
		}

		e.Kind, e.ID, e.Time = runEntry, uniqueName(), time.Now().UTC().Truncate(time.Millisecond)

		if won, err := l.put(context.WithoutCancel(ctx), c, e); won || err != nil {
			return err
		}
	}
}

// put tries to make e the catalog's next entry. A put that reports a failure may have worked all the same, so the
// entry that is there afterwards decides.
func (l *Lake) put(ctx context.Context, c *Catalog, e entry) (won bool, err error) {
	content, err := wrap(e)
	if err != nil {
		return false, err
	}

	failure := l.store.PutIfAbsent(ctx, entryPath(c.entries+1), content)
	if failure == nil {
		return true, c.apply(e)
	}

	switch err := l.readNext(ctx, c); {
	case err == nil:
		return c.lastID == e.ID, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, fmt.Errorf("writing the lake's log: %w", failure)
	default:
		return false, fmt.Errorf("writing the lake's log: %w: %w", ErrUnsettled, errors.Join(failure, err))
	}
}
