package gateway

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/rowmill/rowmill/internal/toll"
	"github.com/rowmill/rowmill/llm"
)

// The pauses between attempts, which double. Those after a 429 add up to a minute, which is how long most limits last.
const (
	firstPause, longestPause                   = 500 * time.Millisecond, 8 * time.Second
	firstThrottledPause, longestThrottledPause = time.Second, 32 * time.Second
	shortestPause                              = 20 * time.Millisecond
)

// firstContactRetries is the most retries for an address at which nothing has ever answered.
const firstContactRetries = 3

// errand is a request on its way through its attempts.
type errand struct {
	request

	size     size
	spend    func(llm.Usage)
	isCanary bool

	// meter is nil unless the request is timed.
	meter *Meter

	// turn is its place in the gate's queue, which a retry keeps, and format the best that is left for it to try.
	turn   int64
	format string

	// attempts counts what was sent. faults and throttles, which are the 429s, use up the retries.
	attempts, faults, throttles, retries int

	// throttled says that it has met a 429, and progress is how many answers the gateway had given at its last fault.
	throttled bool
	progress  int64
}

func (c *Client) newErrand(asked request, retries int, spend func(llm.Usage)) *errand {
	return &errand{
		request: asked, size: asked.size(), spend: spend, retries: retries,
		turn: c.gate.turns.Add(1), progress: c.health.progress(),
	}
}

// do sees a request through to an answer, a failure, or an error that stops the run.
func (c *Client) do(ctx context.Context, asked request, spend func(llm.Usage)) (answer, error) {
	return c.run(ctx, c.newErrand(asked, c.retries, spend))
}

func (c *Client) run(ctx context.Context, e *errand) (answer, error) {
	if err := c.Ready(); err != nil {
		return answer{}, err
	}

	got, err := c.persist(ctx, e)

	fault, lost := lastFault(err)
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
		o, err := c.send(ctx, e)

		switch {
		case err != nil:
			return answer{}, err
		case o.fault == nil:
			return o.answer, nil
		case o.restyled:
			continue
		}

		silent := c.count(e, o.fault)
		if e.meter.ranOut(o.fault) || !c.mayRetry(e, o.fault) {
			return answer{}, o.fault
		}

		// A gateway that hangs would take hours to use up the retries.
		if o.fault.Kind == timedOut && silent && !e.isCanary && c.config.Timeout > time.Minute {
			if err := c.sendCanary(ctx, e, 0); err != nil {
				return answer{}, err
			}
		}

		wait := pause(o.fault, max(e.faults+e.throttles, e.attempts/4))
		if err := await(ctx, c.gate, time.After(wait)); err != nil {
			return answer{}, err
		}
	}
}

// lastFault returns the fault at which [Client.persist] gave up.
func lastFault(err error) (*Fault, bool) {
	fault, is := err.(*Fault) //nolint:errorlint // One that is wrapped has stopped the run.

	return fault, is
}

// send makes one attempt within the limits.
func (c *Client) send(ctx context.Context, e *errand) (o outcome, err error) {
	pass, err := c.gate.enter(ctx, e.turn, e.size)
	if err != nil {
		return outcome{}, err
	}

	// The slot is held until all is learnt, so that the next request does not make the same mistake. Only a request's
	// first 429 slows the others down, as one that meets nothing else would keep them at a crawl.
	defer func() { c.gate.leave(pass, o, !e.throttled) }()

	booth := toll.Of(ctx)
	if err := booth.Pay(ctx); err != nil {
		return o, err
	}

	lingering, release := linger(ctx)
	defer release()

	timed, stop := e.meter.start(lingering)

	o, err = c.attempt(timed, e)
	if stop(); err != nil {
		return o, c.gate.stop(fmt.Errorf("%s: %w", c, err))
	}

	if o.fault.neverLeft() {
		booth.Refund()
	} else {
		e.charge(c.usage(o.used, e.attempts > 1), o.restyled)
	}

	c.health.note(o.fault)

	switch {
	case o.fault != nil && ctx.Err() != nil:
		return o, context.Cause(ctx)
	case o.fault != nil && o.fault.lasts() && !o.restyled:
		return o, c.gate.stop(fmt.Errorf("%s: %w", c, o.fault))
	default:
		return o, nil
	}
}

// charge counts what one attempt has used.
func (e *errand) charge(used llm.Usage, restyled bool) {
	if e.spend != nil {
		e.spend(used)
	}

	if e.meter != nil {
		e.meter.add(used, restyled)
	}
}

// count holds a fault against a request, and reports whether the gateway has answered nothing since its last one. 429s
// are forgiven whenever it has.
func (c *Client) count(e *errand, f *Fault) (silent bool) {
	progress := c.health.progress()
	silent, e.progress = progress == e.progress, progress

	if !silent {
		e.throttles = 0
	}

	if f.Kind == Throttled {
		e.throttles++
		e.throttled = true
	} else {
		e.faults++
	}

	return silent
}

func (c *Client) mayRetry(e *errand, f *Fault) bool {
	if f.isAbsence() && !c.health.wasReached() && e.faults > firstContactRetries {
		return false
	}

	return f.passes() && e.faults+e.throttles <= e.retries
}

// pause returns how long to wait after that many faults. It is never less than the gateway asks for.
func pause(f *Fault, faults int) time.Duration {
	first, longest := firstPause, longestPause

	switch {
	case f.wait != nil:
		first, longest = max(*f.wait, shortestPause), max(*f.wait, longestThrottledPause)
	case f.Kind == Throttled:
		first, longest = firstThrottledPause, longestThrottledPause
	}

	wait := min(first<<min(faults-1, 16), longest)

	return wait + rand.N(min(wait/4, longestPause))
}
