package ask

import (
	"cmp"
	"context"
	"errors"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/llm"
)

// flight is a request that one call is looking up or has sent. Its value and err are set before landed is closed.
type flight struct {
	role   *Role
	landed chan struct{}
	value  []byte
	err    error
}

// claim is the requests of one call, by their positions in it.
//
// A call lands all of its own flights before it waits for another's, so no two can wait for each other.
type claim struct {
	*model

	entries []answers.Entry
	flights []*flight

	// open marks the flights that are the call's own, until it lands them, and paid those that the cache lacked.
	open, paid []bool
}

// fetcher asks for the answers that the cache lacks, and keeps or fails each of them.
type fetcher struct {
	fetch func(ctx context.Context, c *claim, missing []int) error

	// estimate says what fetch would take.
	estimate func(missing []int) (input, output int64)
}

var errAbandoned = errors.New("a request that this one waited for was given up")

// obtain returns an answer to each request, or its failure.
func obtain[T any](
	ctx context.Context, m *model, entries []answers.Entry, f fetcher, decode func([]byte) (T, error),
) ([]llm.Result[T], error) {
	c := &claim{
		model: m, entries: entries,
		flights: make([]*flight, len(entries)), open: make([]bool, len(entries)), paid: make([]bool, len(entries)),
	}

	for c.board() {
		if err := c.settle(ctx, f); err != nil {
			return nil, err
		}

		if err := c.wait(ctx); err != nil {
			return nil, err
		}
	}

	results, free := make([]llm.Result[T], len(entries)), llm.Usage{}

	for i, each := range c.flights {
		failure, failed := errors.AsType[*llm.Failure](each.err)

		// An estimate fails what it would send, and counts on its being answered.
		if !c.paid[i] && (!failed || m.mode == Estimating) {
			free.Cached++
		}

		var err error

		if failed {
			results[i].Failure = failure
			m.observer.Failed(ctx, failure)
		} else if results[i].Value, err = decode(each.value); each.err != nil || err != nil {
			return nil, cmp.Or(each.err, err)
		}
	}

	m.observer.Spent(free)

	return results, nil
}

// board joins or starts a flight for each request that has had none, or only another role's that has failed: that may
// have been for its budget. It reports whether there was any.
func (c *claim) board() (boarded bool) {
	c.memory.mutex.Lock()
	defer c.memory.mutex.Unlock()

	for i, entry := range c.entries {
		if had := c.flights[i]; had != nil && (had.err == nil || had.role == c.Role || c.mode != Online) {
			continue
		}

		if c.open[i] = c.memory.flights[entry.Key] == nil; c.open[i] {
			c.memory.flights[entry.Key] = &flight{role: c.Role, landed: make(chan struct{})}
		}

		c.flights[i], boarded = c.memory.flights[entry.Key], true
	}

	return boarded
}

func (c *claim) wait(ctx context.Context) error {
	for _, each := range c.flights {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-each.landed:
		}
	}

	return nil
}

// settle lands the call's own flights, whatever happens.
func (c *claim) settle(ctx context.Context, f fetcher) (err error) {
	defer func() {
		for i := range c.open {
			c.land(i, nil, cmp.Or(err, errAbandoned))
		}
	}()

	var missing []int

	for i, entry := range c.entries {
		if !c.open[i] {
			continue
		}

		value, found, err := c.memory.Get(ctx, entry.Key)
		if err != nil {
			return err
		}

		if c.paid[i] = !found; found {
			c.land(i, value, nil)
		} else {
			missing = append(missing, i)
		}
	}

	switch {
	case len(missing) == 0:
		return nil
	case c.mode == Online:
		return f.fetch(ctx, c, missing)
	case c.mode == Estimating:
		c.count(f.estimate(missing))
	}

	return c.fail(missing, &llm.Failure{
		Reason: llm.NotCached, Detail: "the lake has no answer to this request, and the run is offline",
	})
}

// land ends a flight, unless it is another's or has ended.
func (c *claim) land(i int, value []byte, err error) {
	if !c.open[i] {
		return
	}

	// An estimate stores nothing, so its flights must stay for equal requests to be counted once.
	if c.mode != Estimating || err == nil {
		c.memory.mutex.Lock()
		delete(c.memory.flights, c.entries[i].Key)
		c.memory.mutex.Unlock()
	}

	c.open[i], c.flights[i].value, c.flights[i].err = false, value, err
	close(c.flights[i].landed)
}

// pay calls send, and stores the answers that it returns, by position.
func (c *claim) pay(ctx context.Context, send func() (map[int][]byte, error)) error {
	if err := c.unstored.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer c.unstored.Release(1)

	values, err := send()
	if err != nil || len(values) == 0 {
		return err
	}

	entries := make([]answers.Entry, 0, len(values))
	for i, value := range values {
		entries = append(entries, answers.Entry{Key: c.entries[i].Key, Value: value, Rows: c.entries[i].Rows})
	}

	// They are paid for, so they are kept even if the run is stopping.
	if err := c.memory.Put(context.WithoutCancel(ctx), entries...); err != nil {
		return err
	}

	for i, value := range values {
		c.land(i, value, nil)
	}

	return nil
}

// fail ends flights with an error if that is an [llm.Failure], and returns any other.
func (c *claim) fail(positions []int, err error) error {
	failure, failed := errors.AsType[*llm.Failure](err)
	if !failed {
		return err
	}

	for _, i := range positions {
		c.land(i, nil, failure)
	}

	return nil
}

// divisible reports whether a request about several texts may have failed for the sake of only some of them.
func divisible(err error) bool {
	failure, failed := errors.AsType[*llm.Failure](err)

	return failed && failure.Reason != llm.OverBudget
}
