package gateway

import (
	"context"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/llm"
)

// Meter measures one request over all its attempts. Its clock runs only while one of them is out, so waiting for the
// role's own limits, or between attempts, does not count.
type Meter struct {
	// Limit is the most that Took may reach. An attempt that times out, by this or by the role's timeout, is the last.
	Limit time.Duration

	Took     time.Duration
	TimedOut bool

	// Usage does not count it as a retry where a request was sent again in a style that the gateway asked for.
	Usage llm.Usage
}

// TimedChat is [Client.Chat] under a meter.
func (c *Client) TimedChat(ctx context.Context, chat llm.Chat, meter *Meter) (llm.Reply, error) {
	request, err := newChatRequest(chat)
	if err != nil {
		return llm.Reply{}, fmt.Errorf("%s: %w", c, err)
	}

	e := c.newErrand(request, c.retries, nil)
	e.meter = meter

	got, err := c.run(ctx, e)

	return llm.Reply{Content: got.content, Calls: got.calls, Model: got.model}, err
}

// start runs the clock of a meter, which may be nil, for one attempt.
func (m *Meter) start(ctx context.Context) (_ context.Context, stop func()) {
	if m == nil {
		return ctx, func() {}
	}

	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, m.Limit-m.Took)

	return ctx, func() {
		m.Took += time.Since(began)

		cancel()
	}
}

func (m *Meter) add(used llm.Usage, restyled bool) {
	if restyled {
		used.Retries--
	}

	m.Usage = m.Usage.Plus(used)
}

// ranOut takes in a fault, and reports whether a meter, which may be nil, allows no further attempt.
func (m *Meter) ranOut(f *Fault) bool {
	if m == nil {
		return false
	}

	m.TimedOut = f.Kind == timedOut

	return m.TimedOut || m.Took >= m.Limit
}
