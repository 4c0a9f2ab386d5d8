package lake

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A file outside work/ is deleted only after an entry has doomed it. A commit comes either before that entry, which
// then cannot doom the file, or after it, and is refused. No name is used twice, so a doom holds for good.

// doom is the files that one entry has doomed.
type doom struct {
	Entry int      `json:"entry"`
	Paths []string `json:"paths"`
}

// dooms has those that may not be deleted yet, by entry. The rest need not be kept: a writer that opens the catalog
// after their deletion cannot come by the files, and one that opened it before has seen them in [Catalog.swept].
const dooms table[doom] = "dooms"

// checkDoom refuses an amendment that dooms a file which it leaves published.
func (c *Catalog) checkDoom(ctx context.Context, e *entry) error {
	if len(e.Doomed) == 0 {
		return nil
	}

	next, err := c.after(ctx, e)
	if err != nil {
		return err
	}

	published, err := next.Published(ctx)

	for _, path := range e.Doomed {
		if _, needed := published[path]; needed {
			return fmt.Errorf("%s is published, and cannot be deleted", c.lake.store.Locate(path))
		}
	}

	return err
}

func (c *Catalog) applyDoom(ctx context.Context, e *entry) error {
	for _, path := range e.Doomed {
		if folder, _, _ := strings.Cut(path, "/"); !fs.ValidPath(path) || folder != datasetsFolder && folder != dropsFolder {
			return contradictionf("it dooms %q, which is neither a dataset's file nor one of drops", path)
		}
	}

	pending, err := dooms.all(ctx, c, under())
	if err == nil && (len(e.Doomed) > 0 || e.Swept > 0) {
		err = lastDeletion.put(c, key(), &e.ID)
	}

	if err != nil {
		return err
	}

	for _, d := range pending {
		if d.Entry <= e.Swept {
			dooms.delete(c, key(ordinal(d.Entry)))

			for _, path := range d.Paths {
				c.swept[path] = true
			}
		}
	}

	if len(e.Doomed) == 0 {
		return nil
	}

	return dooms.put(c, key(ordinal(c.entries)), &doom{Entry: c.entries, Paths: e.Doomed})
}

// Doomed returns the paths of the files that are doomed, and may not be deleted yet.
func (c *Catalog) Doomed(ctx context.Context) ([]string, error) {
	pending, err := dooms.all(ctx, c, under())

	var paths []string
	for _, d := range pending {
		paths = append(paths, d.Paths...)
	}

	slices.Sort(paths)

	return slices.Compact(paths), err
}

// refuseDoomed returns [ErrStale] if an entry publishes doomed files. It deletes them, since whoever doomed them may
// have died, and the tasks that made them must not count as done when the writer starts over.
func (l *Lake) refuseDoomed(ctx context.Context, c *Catalog, e *entry) error {
	files := e.files()
	if len(files) == 0 {
		return nil
	}

	pending, err := c.Doomed(ctx)
	if err != nil {
		return err
	}

	var doomed []string

	for _, file := range files {
		if _, found := slices.BinarySearch(pending, file.Path); found || c.swept[file.Path] {
			doomed = append(doomed, file.Path)
		}
	}

	if len(doomed) == 0 {
		return nil
	}

	if err := l.deleteAll(ctx, doomed); err != nil {
		return err
	}

	return fmt.Errorf("%w: %s was deleted before it could be published", ErrStale, l.store.Locate(doomed[0]))
}

// Sweep deletes all that is doomed, whoever doomed it, with this machine's copies of it, and logs that.
func (l *Lake) Sweep(ctx context.Context, c *Catalog) error {
	doomed, err := c.Doomed(ctx)
	if err == nil {
		err = l.deleteAll(ctx, doomed)
	}

	if err == nil {
		err = l.pruneCache(ctx, c)
	}

	if len(doomed) == 0 || err != nil {
		return err
	}

	through := c.entries

	return l.append(ctx, c, amendKind, func(e *entry) (bool, error) {
		e.Swept = through

		return true, nil
	})
}

func (l *Lake) deleteAll(ctx context.Context, paths []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(deletesAtOnce)

	for _, path := range paths {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}

			return l.store.Delete(ctx, path)
		})
	}

	return group.Wait()
}
