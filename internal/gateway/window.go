package gateway

import "time"

const (
	// minute has a second to spare, as a gateway counts a request when it arrives and not when it is sent.
	minute = time.Minute + time.Second

	// slack is how much of a delay is made up for. It is small, as gateways enforce their limits over seconds too.
	slack = 50 * time.Millisecond
)

// window keeps the requests and the tokens of any minute within their limits, of which 0 is none.
type window struct {
	maxRequests, maxTokens int64

	// entries are the requests of the last minute, the oldest first, and tokens is their sum.
	entries []*entry
	tokens  int64

	// next is the earliest time for another request.
	next time.Time
}

type entry struct {
	expires time.Time
	tokens  int64
	expired bool
}

// wait returns how long it takes at least until a request of that many tokens fits. One that is above the limit by
// itself goes when it has the minute to itself.
func (w *window) wait(now time.Time, tokens int64) time.Duration {
	for len(w.entries) > 0 && !w.entries[0].expires.After(now) {
		w.tokens -= w.entries[0].tokens
		w.entries[0].expired = true
		w.entries = w.entries[1:]
	}

	full := w.maxRequests > 0 && int64(len(w.entries)) >= w.maxRequests ||
		w.maxTokens > 0 && w.tokens+tokens > w.maxTokens

	if full && len(w.entries) > 0 {
		return w.entries[0].expires.Sub(now)
	}

	return w.next.Sub(now)
}

// add counts a request that is sent now. It returns nil if there are no limits.
func (w *window) add(now time.Time, tokens int64) *entry {
	if w.maxRequests == 0 && w.maxTokens == 0 {
		return nil
	}

	if w.maxRequests > 0 {
		w.holdUntil(now.Add(-slack))
		w.next = w.next.Add(time.Minute / time.Duration(w.maxRequests))
	}

	e := &entry{expires: now.Add(minute), tokens: tokens}
	w.entries = append(w.entries, e)
	w.tokens += tokens

	return e
}

func (w *window) holdUntil(earliest time.Time) {
	if w.next.Before(earliest) {
		w.next = earliest
	}
}

// correct replaces the tokens that were reserved for a request.
func (w *window) correct(e *entry, tokens int64) {
	if e != nil && !e.expired {
		w.tokens += tokens - e.tokens
		e.tokens = tokens
	}
}
