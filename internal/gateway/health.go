package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rowmill/rowmill/llm"
)

const (
	// lossesBeforeCanary is how many requests in a row are lost before the gateway itself is doubted.
	lossesBeforeCanary = 3

	canaryRetries = 2
)

// health follows whether a gateway answers at all.
type health struct {
	mu sync.Mutex

	// reached says that something has replied, and answers counts the replies that a model had a part in.
	reached bool
	answers int64

	// losses counts the requests that were given up since the last answer.
	losses int

	// canary is closed when the one that is under way ends, and passed counts those that the gateway stood.
	canary chan struct{}
	passed int
}

// isAbsence reports whether the request never arrived, so that its text cannot be to blame.
func (f *Fault) isAbsence() bool { return f.Kind == Unreachable || f.Kind == DeadProxy }

// neverLeft reports whether there is a fault, and the gateway saw nothing of its request.
func (f *Fault) neverLeft() bool { return f != nil && (f.isAbsence() || f.Kind == badTLS) }

// isAnswer reports whether the gateway works, although the request got nothing usable.
func (f *Fault) isAnswer() bool { return f.Kind == cutOff || f.Kind == refusal }

func (h *health) note(f *Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()

	h.reached = h.reached || f == nil || !f.isAbsence()

	if f == nil || f.isAnswer() {
		h.answers++
		h.losses = 0
	}
}

func (h *health) progress() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()

	return h.answers
}

func (h *health) wasReached() bool {
	h.mu.Lock()
	defer h.mu.Unlock()

	return h.reached
}

// lose counts a request that was given up, and reports whether the gateway is now in doubt. Each canary that it has
// stood makes that rarer.
func (h *health) lose(f *Fault) bool {
	h.mu.Lock()
	defer h.mu.Unlock()

	h.losses++

	return h.losses >= lossesBeforeCanary<<min(h.passed, 5) || f.isAbsence() || f.suspect && h.passed == 0
}

// beginCanary returns nil, or else the end of the canary that is under way.
func (h *health) beginCanary() (underWay <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()

	if underWay = h.canary; underWay == nil {
		h.canary = make(chan struct{})
	}

	return underWay
}

func (h *health) endCanary() {
	h.mu.Lock()
	defer h.mu.Unlock()

	close(h.canary)
	h.canary = nil
	h.passed++
}

// examine returns an error if the gateway is to blame for a lost request, and not the request itself.
func (c *Client) examine(ctx context.Context, lost *errand, f *Fault) error {
	// Only its limit for the reply can make every request too long.
	ownFault := f.isAnswer() || f.Kind == tooLong && lost.size.output == 0

	switch {
	case f.isAbsence() && !c.health.wasReached():
		return c.gate.stop(fmt.Errorf("%s: %w", c, f))
	case ownFault || !c.health.lose(f):
		return c.gate.cause()
	default:
		return c.sendCanary(ctx, lost, canaryRetries)
	}
}

// sendCanary sends a request with the settings of another and a trivial text, and stops the run if that fails too. No
// count of losses could decide, as a rerun sends only the rows that failed before.
func (c *Client) sendCanary(ctx context.Context, like *errand, retries int) error {
	if underWay := c.health.beginCanary(); underWay != nil {
		return await(ctx, c.gate, underWay)
	}
	defer c.health.endCanary()

	canary := c.newErrand(like.trivial(), retries, like.spend)
	canary.turn, canary.isCanary = 0, true

	before := c.health.progress()
	_, err := c.persist(ctx, canary)

	fault, failed := lastFault(err)
	_, overBudget := errors.AsType[*llm.Failure](err)

	switch {
	case overBudget || failed && c.health.progress() > before:
		return nil
	case failed:
		return c.gate.stop(fmt.Errorf("%s: every request fails, even a trivial one: %w", c, fault))
	default:
		return err
	}
}
