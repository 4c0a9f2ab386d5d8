package gateway

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// closedAfter is how many requests in a row must be told to wait before that is taken to be meant for all.
const closedAfter = 3

// gate lets requests out, the oldest first, as the concurrency, the rates and the budgets allow.
type gate struct {
	turns atomic.Int64

	// stopped is closed once err is set.
	stopped chan struct{}

	mu    sync.Mutex
	err   error
	queue []*pass
	timer *time.Timer

	// slots is how many requests may be in flight now, and is never above most. wave counts how often it was halved.
	slots, most    float64
	inFlight, wave int

	// turnedAway counts the requests that were told to wait since the last answer.
	turnedAway int

	// metered says that some limit counts tokens.
	metered  bool
	forecast forecast
	window   window
	budget   budget
}

// pass is one attempt's place in the queue, and then its leave to be sent.
type pass struct {
	turn int64
	size size

	// decided gets nil when it may go, or else why not.
	decided chan error

	wave     int
	reserved tokens
	entry    *entry
}

func newGate(config Config) *gate {
	return &gate{
		stopped: make(chan struct{}),
		slots:   float64(config.Concurrency),
		most:    float64(config.Concurrency),
		metered: config.TokensPerMinute > 0 || config.MaxTokens != nil || config.MaxCost != nil,
		window:  window{maxRequests: config.RequestsPerMinute, maxTokens: config.TokensPerMinute},
		budget:  budget{config: config},
	}
}

// enter waits until a request may be sent. The caller must then send it, and leave.
func (g *gate) enter(ctx context.Context, turn int64, s size) (*pass, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	p := &pass{turn: turn, size: s, decided: make(chan error, 1)}

	g.change(func() {
		at, _ := slices.BinarySearchFunc(g.queue, turn, func(p *pass, turn int64) int { return cmp.Compare(p.turn, turn) })
		g.queue = slices.Insert(g.queue, at, p)
	})

	defer context.AfterFunc(ctx, func() { g.withdraw(p, context.Cause(ctx)) })()

	return p, <-p.decided
}

func (g *gate) withdraw(p *pass, why error) {
	g.change(func() {
		if at := slices.Index(g.queue, p); at >= 0 {
			g.queue = slices.Delete(g.queue, at, at+1)
			p.decided <- why
		}
	})
}

// leave gives back a slot, and replaces what was reserved by what was used. A 429 slows all down only if it is telling.
func (g *gate) leave(p *pass, o outcome, telling bool) {
	g.change(func() {
		g.inFlight--
		g.budget.settle(p.reserved, o.used)

		if o.fault.neverLeft() {
			g.budget.calls--
		}

		// Gateways count a request that failed towards their limits too.
		g.window.correct(p.entry, cmp.Or(o.used.total(), p.reserved.input))

		switch {
		case o.fault == nil || o.fault.isAnswer() && o.used.output > 0:
			g.forecast.learn(p.size, o.used)
			g.slots, g.turnedAway = min(g.slots+1/g.slots, g.most), 0
		case o.fault.Kind == Throttled:
			g.slowDown(p, o.fault.wait, telling)
		}
	})
}

func (g *gate) slowDown(p *pass, wait *time.Duration, telling bool) {
	// Those that are in flight now were sent at the old pace, and say nothing of the new one.
	if telling && p.wave == g.wave {
		g.slots = max(g.slots/2, 1)
		g.wave++
	}

	if wait != nil && telling {
		g.turnedAway++
	}

	if wait != nil && g.turnedAway >= closedAfter {
		g.window.holdUntil(time.Now().Add(*wait))
	}
}

// stop refuses every request from now on. It returns the first error that it was given.
func (g *gate) stop(err error) error {
	g.change(func() {
		if g.err == nil {
			g.err = err
			close(g.stopped)
		}
	})

	return g.cause()
}

// await waits for an event, unless the run ends first. It returns why the run has ended, if it has.
func await[T any](ctx context.Context, g *gate, event <-chan T) error {
	select {
	case <-event:
	case <-g.stopped:
	case <-ctx.Done():
	}

	return cmp.Or(g.cause(), context.Cause(ctx))
}

// cause returns why it was stopped, or nil.
func (g *gate) cause() error {
	g.mu.Lock()
	defer g.mu.Unlock()

	return g.err
}

// change alters the gate's state, and then decides on all that wait and can be decided on.
func (g *gate) change(alter func()) {
	g.mu.Lock()
	defer g.mu.Unlock()

	alter()

	if g.timer != nil {
		g.timer.Stop()
	}

	for len(g.queue) > 0 {
		decided, err := g.decide(g.queue[0])
		if !decided {
			return
		}

		g.queue[0].decided <- err
		g.queue[0], g.queue = nil, g.queue[1:]
	}
}

// decide lets the first in the queue go, or refuses it, or has it wait for the next change.
func (g *gate) decide(p *pass) (decided bool, err error) {
	if g.err != nil {
		return true, g.err
	}

	if failure := g.budget.refusesCall(); failure != nil {
		return true, failure
	}

	// Only replies show what such a request takes, so 1, 2, 4 and so on go at once.
	if g.inFlight >= int(g.slots) || g.metered && g.inFlight > g.forecast.evidence(p.size) {
		return false, nil
	}

	p.reserved = g.forecast.guess(p.size)

	// The others may take more than they have reserved, or less. So near a ceiling a request waits until it is alone.
	others := int64(g.inFlight)
	margin := others * g.forecast.margin(p.size)
	feared := tokens{input: (1 + others) * p.reserved.input, output: (1+others)*p.reserved.output + margin}

	if failure := g.budget.refuses(feared); failure != nil {
		return g.inFlight == 0, failure
	}

	now := time.Now()

	if wait := g.window.wait(now, p.reserved.total()+margin); wait > 0 {
		g.timer = time.AfterFunc(wait, func() { g.change(func() {}) })

		return false, nil
	}

	g.inFlight++
	g.budget.reserve(p.reserved)
	p.wave, p.entry = g.wave, g.window.add(now, p.reserved.total())

	return true, nil
}
