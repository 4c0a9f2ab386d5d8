// Package cache keeps local copies of files that never change, within a bound on their size.
//
// Any number of processes may share a cache. One that uses files holds a lease on them, which is a locked list of
// their names, so a process that dies lets go of its files at once. The files without a lease make room, those that
// were used longest ago first.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
)

// The layout of a cache's folder. Nothing else in it is ever touched.
const (
	copiesFolder = "copies"
	leasesFolder = "leases"
	locksFolder  = "locks"

	// unfinished ends the name of a copy while it is written.
	unfinished = ".unfinished"
)

// ErrTooSmall says that the files which are needed together exceed the bound.
var ErrTooSmall = errors.New("the cache is too small")

// Cache is a folder of copies, which is made on first use.
type Cache struct {
	Folder string

	// Limit bounds the bytes of all copies.
	Limit int64

	// Waiting, if set, is called when [Cache.Hold] starts to wait for the leases of others.
	Waiting func()
}

// Item is a file to have a copy of.
type Item struct {
	// Name is a relative path with slashes. It must always stand for the same content.
	Name  string
	Bytes int64

	// Fetch writes the content. Nothing is kept if it fails, so it can check what it wrote.
	Fetch func(ctx context.Context, out io.Writer) error
}

// Path returns where the copy of that name is while it is held.
func (c Cache) Path(name string) string {
	return filepath.Join(c.Folder, copiesFolder, filepath.FromSlash(name))
}

// Hold fetches the items that have no copy, and keeps all of them until release is called. If they fit only once
// others have released theirs, it waits for that.
func (c Cache) Hold(ctx context.Context, items []Item) (release func(), err error) {
	wanted := sizes{}

	for _, item := range items {
		if !filepath.IsLocal(filepath.FromSlash(item.Name)) {
			return nil, fmt.Errorf("%q cannot be the name of a file in the cache", item.Name)
		}

		wanted[item.Name] = item.Bytes
	}

	switch total := wanted.sum(); {
	case len(items) == 0:
		return func() {}, nil
	case total > c.Limit:
		return nil, fmt.Errorf("%w: it may hold %s, and the files have %s",
			ErrTooSmall, humanize.IBytes(uint64(c.Limit)), humanize.IBytes(uint64(total)))
	}

	held, err := c.reserve(ctx, wanted)
	if err != nil {
		return nil, fmt.Errorf("making room in the cache: %w", err)
	}

	if err := c.fetchAll(ctx, items); err != nil {
		held.end()

		return nil, err
	}

	return held.end, nil
}

// Names lists the copies below a folder of the cache, unfinished ones too.
func (c Cache) Names(folder string) ([]string, error) {
	copies, err := c.copies(folder)

	names := make([]string, len(copies))
	for i, each := range copies {
		names[i] = each.name
	}

	return names, err
}

// Remove deletes a copy, even one that is held.
func (c Cache) Remove(name string) error {
	// In this order, a copy that is being finished cannot slip through.
	for _, path := range []string{c.Path(name) + unfinished, c.Path(name)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}

	return nil
}

// stored is a copy on disk.
type stored struct {
	name  string
	bytes int64
	used  time.Time
}

func (c Cache) copies(folder string) (found []stored, _ error) {
	root := c.Path("")

	err := filepath.WalkDir(c.Path(folder), func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && !entry.IsDir() {
			info, err = entry.Info()
		}

		if info != nil {
			name := strings.TrimSuffix(filepath.ToSlash(path[len(root)+1:]), unfinished)
			found = append(found, stored{name, info.Size(), info.ModTime()})
		}

		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}

		return err
	})

	return found, err
}

// lock takes one of the cache's locks. Their files are never deleted, so all who ask for a name lock the same file.
func (c Cache) lock(ctx context.Context, name string) (*flock.Flock, error) {
	const patience = 5 * time.Millisecond

	lock := flock.New(filepath.Join(c.Folder, locksFolder, name))
	_, err := lock.TryLockContext(ctx, patience)

	return lock, err
}
