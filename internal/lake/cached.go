package lake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/cache"
)

const (
	cacheFolderVariable = "ROWMILL_CACHE_DIR"
	cacheSizeVariable   = "ROWMILL_CACHE_SIZE"
	defaultCacheSize    = "10GiB"
)

// lastDeletion has one value: the id of the last entry that doomed files, or said that they are deleted.
const lastDeletion table[string] = "last-deletion"

// Remote reports whether the lake's files need a [Cache] before a program that reads only local ones can have them.
func (l *Lake) Remote() bool {
	return strings.Contains(l.store.Locate(formatFile), "://")
}

// Cache is a lake's share of this machine's copies of published files.
type Cache struct {
	shared cache.Cache
	lake   *Lake

	// prefix starts the names of this lake's copies.
	prefix string
}

// Cache returns the cache that the environment names, without the files that have left the lake. Waiting is called
// if it has to wait for room.
func (l *Lake) Cache(ctx context.Context, c *Catalog, waiting func()) (*Cache, error) {
	size := cmp.Or(os.Getenv(cacheSizeVariable), defaultCacheSize)

	limit, err := humanize.ParseBytes(size)
	if err != nil || limit > 1<<62 {
		return nil, fmt.Errorf("%s must be a size such as 20GiB, not %q", cacheSizeVariable, size)
	}

	local, err := l.locateCache()
	if err != nil {
		return nil, fmt.Errorf("set %s to a folder for copies of the lake's files, as %w", cacheFolderVariable, err)
	}

	local.shared.Limit, local.shared.Waiting = int64(limit), waiting

	return local, local.pruneOnce(ctx, c)
}

func (l *Lake) locateCache() (*Cache, error) {
	folder := os.Getenv(cacheFolderVariable)

	if folder == "" {
		users, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}

		folder = filepath.Join(users, "rowmill")
	}

	folder, err := filepath.Abs(folder)
	url := sha256.Sum256([]byte(l.store.Locate(formatFile)))

	return &Cache{shared: cache.Cache{Folder: folder}, lake: l, prefix: fmt.Sprintf("%x/", url[:8])}, err
}

// Locate returns where the copy of a file is while it is held. It has the file's own name.
func (c *Cache) Locate(file File) string {
	return c.shared.Path(c.prefix + file.Path)
}

// Hold fetches and checks the files that have no copy, and keeps all until release is called.
func (c *Cache) Hold(ctx context.Context, files []File) (release func(), err error) {
	items := make([]cache.Item, len(files))

	for i, file := range files {
		items[i] = cache.Item{Name: c.prefix + file.Path, Bytes: file.Bytes}
		items[i].Fetch = func(ctx context.Context, out io.Writer) error { return c.lake.Copy(ctx, out, file) }
	}

	if release, err = c.shared.Hold(ctx, items); errors.Is(err, cache.ErrTooSmall) {
		err = fmt.Errorf("%w; raise %s", err, cacheSizeVariable)
	}

	return release, err
}

// pruneOnce prunes the cache, unless that was done since files last left the lake. An empty item says so.
func (c *Cache) pruneOnce(ctx context.Context, catalog *Catalog) error {
	last, err := lastDeletion.get(ctx, catalog, key())
	if last == nil {
		return err
	}

	stamp := cache.Item{Name: c.prefix + "pruned-after-" + *last}
	stamp.Fetch = func(context.Context, io.Writer) error { return nil }

	if names, err := c.shared.Names(c.prefix); err != nil || slices.Contains(names, stamp.Name) {
		return err
	}

	if err := c.prune(ctx, catalog); err != nil {
		return err
	}

	release, err := c.shared.Hold(ctx, []cache.Item{stamp})
	if err == nil {
		release()
	}

	return err
}

// prune deletes the copies of files that are no longer published. It lists them before it reads the log to its end,
// so that it cannot take a newer file for one that has gone.
func (c *Cache) prune(ctx context.Context, catalog *Catalog) error {
	names, err := c.shared.Names(c.prefix)
	if len(names) == 0 || err != nil {
		return err
	}

	latest := catalog.draft()
	if err := c.lake.Refresh(ctx, latest); err != nil {
		return err
	}

	published, err := latest.Published(ctx)

	for _, name := range names {
		if _, stays := published[strings.TrimPrefix(name, c.prefix)]; !stays && err == nil {
			err = c.shared.Remove(name)
		}
	}

	return err
}

// pruneCache deletes this machine's copies of the files that are no longer published, even those in use.
func (l *Lake) pruneCache(ctx context.Context, c *Catalog) error {
	// A cache that cannot be found has never been filled.
	local, _ := l.locateCache()
	if local == nil || !l.Remote() {
		return nil
	}

	if err := local.prune(ctx, c); err != nil {
		return fmt.Errorf("deleting the local copies of deleted files: %w", err)
	}

	return nil
}
