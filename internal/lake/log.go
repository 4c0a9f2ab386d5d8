package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// entriesPerFolder keeps the end of the log quick to list.
	entriesPerFolder = 100

	// entriesAtOnce bounds the entries that are fetched in parallel.
	entriesAtOnce = 32
)

func entryPath(number int) string {
	return fmt.Sprintf("%s/%010d/%s.json", logFolder, number/entriesPerFolder, ordinal(number))
}

// Catalog returns what the log says now: the newest checkpoint, and the entries after it.
func (l *Lake) Catalog(ctx context.Context) (*Catalog, error) {
	c, err := l.restore(ctx)
	if err != nil {
		return nil, err
	}

	if err := l.Refresh(ctx, c); err != nil {
		return nil, err
	}

	return c, nil
}

// Refresh reads the entries that a catalog has not seen.
func (l *Lake) Refresh(ctx context.Context, c *Catalog) error {
	last, err := l.lastEntry(ctx, c.entries)
	if err != nil {
		return err
	}

	return l.replayTo(ctx, c, last)
}

func (l *Lake) replayTo(ctx context.Context, c *Catalog, last int) (err error) {
	for err == nil && c.entries < last {
		err = l.replay(ctx, c, min(last-c.entries, entriesAtOnce))
	}

	return err
}

// lastEntry returns the number of the log's last entry, given one that it is known to have. A listing can miss an entry
// that is written while it runs, so it serves only to say how far to read.
func (l *Lake) lastEntry(ctx context.Context, known int) (int, error) {
	files, err := l.store.List(ctx, logFolder, entryPath(max(0, known-1)), 0)
	if err != nil {
		return 0, fmt.Errorf("reading the lake's log: %w", err)
	}

	last := 0

	for _, file := range files {
		if number, _ := strconv.Atoi(strings.TrimSuffix(path.Base(file.Name), ".json")); entryPath(number) == file.Name {
			last = number
		}
	}

	if last < known {
		return 0, l.missingEntry(known)
	}

	return last, nil
}

func (l *Lake) missingEntry(number int) error {
	return fmt.Errorf("the lake's log is %w: %s is missing", ErrDamaged, l.store.Locate(entryPath(number)))
}

// replay takes in the next n entries. If one fails, the catalog stays at the entry before it.
func (l *Lake) replay(ctx context.Context, c *Catalog, n int) error {
	var group errgroup.Group

	entries, failures, first := make([]*entry, n), make([]error, n), c.entries+1

	for i := range n {
		group.Go(func() error {
			entries[i], failures[i] = l.readEntry(ctx, first+i)

			return nil
		})
	}

	_ = group.Wait()

	for i, e := range entries {
		if errors.Is(failures[i], fs.ErrNotExist) {
			return l.missingEntry(first + i)
		} else if failures[i] != nil {
			return failures[i]
		}

		next, err := c.after(ctx, e)
		if _, contradicts := errors.AsType[contradictionError](err); contradicts {
			return fmt.Errorf("%s is %w: %w", l.store.Locate(entryPath(first+i)), ErrDamaged, err)
		} else if err != nil {
			return err
		}

		*c = *next
	}

	return nil
}

func (l *Lake) readEntry(ctx context.Context, number int) (*entry, error) {
	path := entryPath(number)

	content, err := l.get(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("reading the lake's log: %w", err)
	}

	body, intact := unwrap(content)
	if !intact {
		return nil, fmt.Errorf("%s is %w: its hash differs from the recorded one", l.store.Locate(path), ErrDamaged)
	}

	e, err := parseEntry(body)
	if err != nil {
		return nil, fmt.Errorf("%s is from a later Rowmill (%w); upgrade Rowmill", l.store.Locate(path), err)
	}

	return e, nil
}

// ErrUnsettled marks a write that may or may not have happened.
var ErrUnsettled = errors.New("the lake did not say whether it was written")

// append adds an entry of some kind, and brings the catalog up to it. Build fills the entry in from the catalog, or
// reports that there is nothing to write. Whenever another writer is first, it is called again.
func (l *Lake) append(ctx context.Context, c *Catalog, kind string, build func(*entry) (write bool, err error)) error {
	for {
		if err := errors.Join(ctx.Err(), l.Refresh(ctx, c)); err != nil {
			return err
		}

		e := &entry{Kind: kind, ID: uniqueName(), Time: time.Now().UTC().Truncate(time.Millisecond)}
		if kind != runKind {
			e.By = l.User()
		}

		if write, err := build(e); !write || err != nil {
			return err
		}

		// Nothing is written that a reader would refuse.
		next, err := c.after(ctx, e)
		if err == nil {
			err = l.refuseDoomed(ctx, c, e)
		}

		if err != nil {
			return err
		}

		if won, err := l.put(ctx, next.entries, e); err != nil {
			return err
		} else if won {
			*c = *next
			l.checkpoint(ctx, c)

			return nil
		}
	}
}

// put tries to write an entry under a number. A put that reports a failure may have worked all the same, so the entry
// that is there afterwards decides.
func (l *Lake) put(ctx context.Context, number int, e *entry) (won bool, err error) {
	content, err := wrap(e)
	if err != nil {
		return false, err
	}

	if err := l.create(ctx); err != nil {
		return false, fmt.Errorf("making the lake: %w", err)
	}

	ctx = context.WithoutCancel(ctx)

	failure := l.store.PutIfAbsent(ctx, entryPath(number), content)
	if failure == nil {
		return true, nil
	}

	switch there, err := l.readEntry(ctx, number); {
	case err == nil:
		return there.ID == e.ID, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, fmt.Errorf("writing the lake's log: %w", failure)
	default:
		return false, fmt.Errorf("writing the lake's log: %w: %w", ErrUnsettled, errors.Join(failure, err))
	}
}
