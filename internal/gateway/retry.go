package gateway

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/rowmill/rowmill/llm"
)

// The pauses between attempts, which double. Those after a 429 add up to a minute, which is how long most limits last.
const (
	firstPause, longestPause                   = 500 * time.Millisecond, 8 * time.Second
	firstThrottledPause, longestThrottledPause = time.Second, 32 * time.Second
	shortestPause                              = 50 * time.Millisecond
)

// firstContactRetries is the most retries for an address at which nothing has ever answered.
const firstContactRetries = 3

// errand is a request on its way through its attempts.
type errand struct {
	request

	size  size
	spend func(llm.Usage)

	// turn is its place in the gate's queue, which a retry keeps.
	turn int64

	// attempts counts what was sent, and faults those of them that use up its retries.
	attempts, faults, retries int

	// progress is how many answers the gateway had given when this one last met a fault.
	progress int64
}

func (c *Client) newErrand(asked request, retries int, spend func(llm.Usage)) *errand {
	return &errand{
		request: asked, size: asked.size(), spend: spend, retries: retries,
		turn: c.gate.turns.Add(1), progress: c.health.progress(),
	}
}

// do sees a request through to an answer, a failure, or an error that stops the run.
func (c *Client) do(ctx context.Context, asked request, spend func(llm.Usage)) (answer, error) {
	if err := c.Ready(); err != nil {
		return answer{}, err
	}

	e := c.newErrand(asked, c.retries, spend)
	got, err := c.persist(ctx, e)

	fault, lost := err.(*Fault) //nolint:errorlint // One that is wrapped has stopped the run.
	if !lost {
		return got, err
	}

	if err := c.examine(ctx, e, fault); err != nil {
		return answer{}, err
	}

	return answer{}, fault.failure(e.attempts)
}

// persist repeats a request while that may help. If it gives up, its error is the last fault.
func (c *Client) persist(ctx context.Context, e *errand) (answer, error) {
	for {
		o, adapted, err := c.send(ctx, e)

		switch {
		case err != nil:
			return answer{}, err
		case o.fault == nil:
			return o.answer, nil
		case adapted:
			continue
		case !c.mayRetry(e, o.fault):
			return answer{}, o.fault
		}

		if err := c.gate.sleep(ctx, pause(o.fault, e.faults)); err != nil {
			return answer{}, err
		}
	}
}

// send makes one attempt within the limits. adapted says that the next will be in another style.
func (c *Client) send(ctx context.Context, e *errand) (o outcome, adapted bool, err error) {
	pass, err := c.gate.enter(ctx, e.turn, e.size)
	if err != nil {
		return outcome{}, false, err
	}

	// The slot is held until all is learnt, so that the next request does not make the same mistake.
	defer func() { c.gate.leave(pass, o) }()

	sent := e.narrow(c.dialect.current())

	body, err := e.body(c.config.Model, sent).encode()
	if err != nil {
		return outcome{}, false, c.gate.stop(fmt.Errorf("%s: a request cannot be written as JSON: %w", c, err))
	}

	o = c.attempt(ctx, e.request, e.size, body)
	e.attempts++

	if e.spend != nil {
		e.spend(c.usage(o.used, e.attempts > 1))
	}

	c.health.note(o.fault)

	switch {
	case o.fault == nil:
		return o, false, nil
	case ctx.Err() != nil:
		return o, false, context.Cause(ctx)
	case c.dialect.adapt(sent, o.fault):
		return o, true, nil
	case o.fault.lasts():
		return o, false, c.gate.stop(fmt.Errorf("%s: %w", c, o.fault))
	default:
		return o, false, nil
	}
}

// mayRetry counts a fault against a request's retries. A 429 does not count while other requests are answered.
func (c *Client) mayRetry(e *errand, f *Fault) bool {
	before := e.progress
	e.progress = c.health.progress()

	if f.Kind != Throttled || e.progress == before {
		e.faults++
	}

	if f.isAbsence() && !c.health.wasReached() && e.faults > firstContactRetries {
		return false
	}

	return f.passes() && e.retries > 0 && e.faults <= e.retries
}

// pause returns how long to wait after that many faults. It is never less than the gateway asks for.
func pause(f *Fault, faults int) time.Duration {
	first, longest, doublings := firstPause, longestPause, faults-1

	switch {
	case f.wait != nil:
		first, longest, doublings = max(*f.wait, shortestPause), max(*f.wait, longestThrottledPause), faults-2
	case f.Kind == Throttled:
		first, longest = firstThrottledPause, longestThrottledPause
	}

	wait := min(first<<min(max(doublings, 0), 16), longest)

	return wait + rand.N(min(wait/4, longestPause))
}

// isFailure reports whether an error costs only its own request.
func isFailure(err error) bool {
	_, is := errors.AsType[*llm.Failure](err)

	return is
}
