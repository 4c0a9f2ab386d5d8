package answers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// writeEvery is the least time between the starts of two writes. Else a fast disk gets a file for each answer.
const writeEvery = 4 * time.Millisecond

// group is the records that are written together. Err is set before done is closed.
type group struct {
	records []record
	done    chan struct{}
	err     error
}

// Put returns once the entries are safely stored, together with those of all callers that came while the last were
// being written. If ctx ends first they are stored all the same, as they are paid for.
func (c *Cache) Put(ctx context.Context, entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}

	g, err := c.join(entries)
	if err == nil {
		select {
		case <-g.done:
			err = g.err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}

	if err != nil {
		return fmt.Errorf("storing answers: %w", err)
	}

	return nil
}

// join adds entries to the next group.
func (c *Cache) join(entries []Entry) (_ *group, err error) {
	records := make([]record, len(entries))

	for i, entry := range entries {
		if records[i], err = seal(entry, c.tick()); err != nil {
			return nil, err
		}
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()

	if c.closed {
		return nil, errors.New("the cache is closed")
	}

	if c.waiting == nil {
		c.waiting = &group{done: make(chan struct{})}
	}

	c.waiting.records = append(c.waiting.records, records...)

	if !c.writing {
		c.writing = true
		c.writers.Go(c.writeGroups)
	}

	return c.waiting, nil
}

// tick returns the time, which is later at each call.
func (c *Cache) tick() int64 {
	for {
		last := c.clock.Load()
		if now := max(time.Now().UnixNano(), last+1); c.clock.CompareAndSwap(last, now) {
			return now
		}
	}
}

// writeGroups runs for as long as there are any.
func (c *Cache) writeGroups() {
	for more := true; more; {
		time.Sleep(writeEvery - time.Since(c.began))
		c.began = time.Now()

		c.mutex.Lock()
		g := c.waiting
		c.waiting = nil
		c.mutex.Unlock()

		g.err = c.store(context.Background(), g.records)
		close(g.done)

		c.mutex.Lock()
		c.startMerges()
		more = c.waiting != nil
		c.writing = more
		c.mutex.Unlock()
	}
}

func (c *Cache) store(ctx context.Context, records []record) error {
	if !c.prepared {
		if err := c.view.files.Prepare(ctx); err != nil {
			return err
		}

		c.prepared = true
	}

	slices.SortFunc(records, compare)

	s, err := write(ctx, c.view.files, nameAfter(nil), func(w *writer) (err error) {
		for i := 0; i < len(records) && err == nil; i++ {
			err = w.add(records[i])
		}

		return err
	})
	if err == nil {
		c.view.swap(nil, s)
		c.stored = true
	}

	return err
}

// startMerges starts one in each tier that needs it and has none, so that a long merge holds up no short one. The
// caller holds the mutex.
func (c *Cache) startMerges() {
	tiers := map[int][]*segment{}

	for _, s := range c.view.current() {
		if tier := s.tier(); !c.closed && !c.merging[tier] && s.Bytes < fullBytes && len(tiers[tier]) < mostSources {
			tiers[tier] = append(tiers[tier], s)
		}
	}

	for tier, sources := range tiers {
		if len(sources) >= fanIn {
			c.merging[tier] = true
			c.mergers.Go(func() { c.mergeTier(tier, sources) })
		}
	}
}

// mergeTier reports no failure, since that loses nothing. If it lasts, Close meets it too.
func (c *Cache) mergeTier(tier int, sources []*segment) {
	_, err := c.view.merge(c.merges, sources, nil)
	if gone(err) {
		_ = c.refreshIf(c.merges, func() bool { return true })
	}

	// Trying the same again at once would fail alike.
	if err != nil && !slices.ContainsFunc(sources, c.view.lacks) {
		select {
		case <-time.After(time.Second << tier):
		case <-c.closing:
		}
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()

	delete(c.merging, tier)
	c.startMerges()
}
