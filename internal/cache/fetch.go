package cache

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	fetchesAtOnce = 8

	// fetchLocks is how many locks the names share, to keep two processes from fetching the same file.
	fetchLocks = 256
)

func (c Cache) fetchAll(ctx context.Context, items []Item) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchesAtOnce)

	for _, item := range items {
		if !c.use(item) {
			group.Go(func() error { return c.fetch(ctx, item) })
		}
	}

	return group.Wait()
}

// use reports whether an item has a copy, and notes that it was used.
func (c Cache) use(item Item) bool {
	path, now := c.Path(item.Name), time.Now()
	info, err := os.Stat(path)

	return err == nil && info.Size() == item.Bytes && os.Chtimes(path, now, now) == nil
}

func (c Cache) fetch(ctx context.Context, item Item) error {
	lock, err := c.lock(ctx, fmt.Sprint(crc32.ChecksumIEEE([]byte(item.Name))%fetchLocks))
	if err != nil {
		return err
	}
	defer lock.Close()

	if c.use(item) {
		return nil
	}

	path := c.Path(item.Name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), c.Remove(item.Name)); err != nil {
		return err
	}

	if err := write(ctx, path+unfinished, item); err != nil {
		return errors.Join(err, c.Remove(item.Name))
	}

	if err := os.Rename(path+unfinished, path); err != nil {
		return err
	}

	// The system stamps a file by a coarser clock, which could put it before a copy that was used earlier.
	c.use(item)

	return nil
}

// write makes a read-only file that survives a loss of power, as a copy is never checked again.
func write(ctx context.Context, path string, item Item) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}

	if err = item.Fetch(ctx, file); err == nil {
		err = file.Sync()
	}

	return errors.Join(err, file.Close())
}
