// Package answers keeps what models have answered in the lake, so that no request is paid for twice.
//
// Answers are sealed, and lie in sorted segments that never change. Any number of processes read, add and merge
// segments at once, and take no lock. docs/format.md states the format and its rules.
package answers

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
)

// refreshEvery is how long it may take until what another process has stored is found.
const refreshEvery = 5 * time.Second

// Key is the SHA-256 of a whole request. It is never stored, and without it the answer cannot be read.
type Key [32]byte

// Entry is an answer to store.
type Entry struct {
	Key   Key
	Value []byte

	// Rows has the ids of the rows that the request quoted. The answer is deleted with any of them.
	Rows []string
}

// Cache is a process's access to the answers in a lake. It is safe for use by many goroutines.
type Cache struct {
	view view

	// refreshing has room for one. Refreshed is when the last refresh ended, or nil.
	refreshing chan struct{}
	refreshed  atomic.Pointer[time.Time]

	// clock is the time of the last entry.
	clock atomic.Int64

	mutex   sync.Mutex
	waiting *group       // the next to be written
	writing bool         // whether a goroutine sees to that
	merging map[int]bool // by tier
	closed  bool

	// These belong to the goroutine that writes.
	prepared, stored bool
	began            time.Time

	writers, mergers sync.WaitGroup

	// Merges outlive the calls that start them. Closing ends their pauses.
	merges     context.Context
	stopMerges context.CancelFunc
	closing    chan struct{}
}

// Open returns the cache of a lake. It touches nothing yet, and only Put writes or makes the lake.
func Open(l *lake.Lake) *Cache {
	c := &Cache{
		view:       view{files: l.AnswerFiles()},
		refreshing: make(chan struct{}, 1), merging: map[int]bool{}, closing: make(chan struct{}),
	}
	c.merges, c.stopMerges = context.WithCancel(context.Background())

	return c
}

// Get returns the first value that was stored under a key. One that is damaged is not found, but a failure to read is
// an error.
func (c *Cache) Get(ctx context.Context, key Key) (value []byte, found bool, err error) {
	filed, sealedBy := key.derive()

	r, in, err := c.find(ctx, filed)
	if err != nil {
		return nil, false, fmt.Errorf("reading the stored answers: %w", err)
	}

	if r != nil {
		if value, err = r.unseal(sealedBy); err == nil {
			return value, true, nil
		}

		in.damaged.Store(true)
	}

	return nil, false, nil
}

// Damaged returns the paths or URLs of the files in which the cache has met damage so far.
func (c *Cache) Damaged() []string {
	return c.view.damage()
}

func (c *Cache) find(ctx context.Context, wanted label) (r record, in *segment, err error) {
	if err := c.keepFresh(ctx); err != nil {
		return nil, nil, err
	}

	for try := 1; ; try++ {
		if r, in, err = first(ctx, c.view.current(), wanted); !gone(err) || try == mostTries {
			return r, in, err
		}

		if err := c.refreshIf(ctx, func() bool { return !c.view.lacks(in) }); err != nil {
			return nil, nil, err
		}
	}
}

// first returns the record of a label that counts, if any, and its segment. With an error, that is the one that failed.
func first(ctx context.Context, segments []*segment, wanted label) (best record, in *segment, _ error) {
	for _, s := range segments {
		switch r, err := s.find(ctx, wanted); {
		case err != nil:
			return nil, s, err
		case r != nil && (best == nil || compare(r, best) < 0):
			best, in = r, s
		}
	}

	return best, in, nil
}

// keepFresh makes all callers wait for the first refresh, and for each later one only the caller that starts it.
func (c *Cache) keepFresh(ctx context.Context) error {
	last := c.refreshed.Load()
	if last != nil && (time.Since(*last) < refreshEvery || len(c.refreshing) > 0) {
		return nil
	}

	return c.refreshIf(ctx, func() bool { return c.refreshed.Load() == last })
}

// refreshIf asks whether a refresh is still needed once no other is going on.
func (c *Cache) refreshIf(ctx context.Context, needed func() bool) error {
	select {
	case c.refreshing <- struct{}{}:
		defer func() { <-c.refreshing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}

	if !needed() {
		return nil
	}

	err := c.view.refresh(ctx)
	if err == nil {
		c.refreshed.Store(new(time.Now()))
	}

	return err
}

// Close waits until all that was Put is written, and then merges for as long as ctx allows. An error loses nothing.
// If nothing was stored it writes nothing.
func (c *Cache) Close(ctx context.Context) error {
	c.mutex.Lock()
	again := c.closed
	c.closed = true
	c.mutex.Unlock()

	if again {
		return nil
	}

	defer c.stopMerges()
	defer context.AfterFunc(ctx, c.stopMerges)()

	close(c.closing)
	c.writers.Wait()
	c.mergers.Wait()

	if !c.stored || ctx.Err() != nil {
		return nil // the next run or gc merges them
	}

	return c.view.tidy(ctx)
}
