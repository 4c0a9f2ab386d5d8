package gateway

import (
	"context"
	"fmt"
	"sync"
)

const (
	// lossesBeforeTrial is how many requests in a row are lost before the gateway itself is doubted.
	lossesBeforeTrial = 3

	trialRetries = 2
)

// health follows whether a gateway answers at all.
type health struct {
	mu sync.Mutex

	// reached says that something has replied, and answers counts the replies that a model had a part in.
	reached bool
	answers int64

	// losses counts the requests that were given up since the last answer.
	losses int

	// onTrial says that a trial is under way, and passed counts those that the gateway stood.
	onTrial bool
	passed  int
}

// isAbsence reports whether the request never arrived, so that its text cannot be to blame.
func (f *Fault) isAbsence() bool { return f.Kind == Unreachable || f.Kind == DeadProxy }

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

// lose counts a request that was given up, and reports whether its caller is to hold a trial, and then end it. Each
// trial that is passed makes the next one rarer.
func (h *health) lose(f *Fault) bool {
	h.mu.Lock()
	defer h.mu.Unlock()

	h.losses++

	due := h.losses >= lossesBeforeTrial<<min(h.passed, 5) || f.isAbsence() || f.suspect && h.passed == 0
	if !due || h.onTrial {
		return false
	}

	h.onTrial = true

	return true
}

func (h *health) endTrial() {
	h.mu.Lock()
	defer h.mu.Unlock()

	h.onTrial = false
	h.passed++
}

// examine decides whether a lost request or the gateway is to blame, and returns an error if it is the gateway.
//
// No count of losses can tell, as a rerun sends only the rows that failed before. So it holds a trial: a request with
// the same settings and a trivial text.
func (c *Client) examine(ctx context.Context, lost *errand, f *Fault) error {
	if f.isAbsence() && !c.health.wasReached() {
		return c.gate.stop(fmt.Errorf("%s: %w", c, f))
	}

	if f.isAnswer() || f.Kind == tooLong || !c.health.lose(f) {
		return nil
	}
	defer c.health.endTrial()

	before := c.health.progress()

	trial := c.newErrand(lost.trivial(), trialRetries, lost.spend)
	trial.turn = 0

	_, err := c.persist(ctx, trial)
	fault, failed := err.(*Fault) //nolint:errorlint // One that is wrapped has stopped the run.

	switch {
	case isFailure(err) || failed && c.health.progress() > before:
		return nil
	case failed:
		return c.gate.stop(fmt.Errorf("%s: every request fails, even a trivial one: %w", c, fault))
	default:
		return err
	}
}
