package cache

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// sizes has the bytes of some copies, by name.
type sizes map[string]int64

func (s sizes) sum() (total int64) {
	for _, bytes := range s {
		total += bytes
	}

	return total
}

// lease is a file of sizes, which count against the limit for as long as the file is locked.
type lease struct{ *flock.Flock }

// end lets go of the copies. A lease that it fails to delete is deleted by the next process that comes upon it.
func (l lease) end() {
	_ = l.Unlock()
	_ = os.Remove(l.Path())
}

// reserve makes room for some copies, and leases them. It holds nothing while it waits, so no two can block each other.
func (c Cache) reserve(ctx context.Context, wanted sizes) (lease, error) {
	const patience = 100 * time.Millisecond

	for _, folder := range []string{leasesFolder, locksFolder} {
		if err := os.MkdirAll(filepath.Join(c.Folder, folder), 0o700); err != nil {
			return lease{}, err
		}
	}

	for first := true; ; first = false {
		if held, fits, err := c.tryToReserve(ctx, wanted); fits || err != nil {
			return held, err
		}

		if first && c.Waiting != nil {
			c.Waiting()
		}

		select {
		case <-ctx.Done():
			return lease{}, context.Cause(ctx)
		case <-time.After(patience):
		}
	}
}

func (c Cache) tryToReserve(ctx context.Context, wanted sizes) (_ lease, fits bool, _ error) {
	lock, err := c.lock(ctx, leasesFolder)
	if err != nil {
		return lease{}, false, err
	}
	defer lock.Close()

	leased, err := c.leased()
	if err != nil {
		return lease{}, false, err
	}

	before := leased.sum()
	maps.Copy(leased, wanted)

	// Others may have a higher limit. What they hold already can be shared, as that takes no more room.
	if leased.sum() > max(c.Limit, before) {
		return lease{}, false, nil
	}

	if err := c.evict(leased); err != nil {
		return lease{}, false, err
	}

	held, err := c.newLease(wanted)

	return held, true, err
}

// leased returns all that is leased, and deletes the leases of processes that have died.
func (c Cache) leased() (sizes, error) {
	folder, all := filepath.Join(c.Folder, leasesFolder), sizes{}

	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}

	for _, entry := range entries {
		other := lease{flock.New(filepath.Join(folder, entry.Name()))}

		abandoned, err := other.TryLock()
		if abandoned {
			other.end()
		} else if err == nil {
			err = other.addTo(all)
		}

		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}

	return all, nil
}

func (l lease) addTo(all sizes) error {
	content, err := os.ReadFile(l.Path())
	if err != nil {
		return err
	}

	return json.Unmarshal(content, &all)
}

func (c Cache) newLease(wanted sizes) (lease, error) {
	held := lease{flock.New(filepath.Join(c.Folder, leasesFolder, rand.Text()))}

	content, err := json.Marshal(wanted)
	if err == nil {
		err = os.WriteFile(held.Path(), content, 0o600)
	}

	if err == nil {
		err = held.Lock()
	}

	return held, err
}

// evict deletes copies until those that are left fit beside the leased ones, fetched or not.
func (c Cache) evict(leased sizes) error {
	copies, err := c.copies("")
	if err != nil {
		return err
	}

	slices.SortFunc(copies, func(a, b stored) int { return b.used.Compare(a.used) })

	room := c.Limit - leased.sum()

	for _, each := range copies {
		if _, held := leased[each.name]; held {
			continue
		}

		if room -= each.bytes; room < 0 {
			if err := c.Remove(each.name); err != nil {
				return err
			}
		}
	}

	return nil
}
