package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/llm"
)

const testKey = "sk-test-Zq81mXw40PbL7ncVd2Ty9Kfa"

// rig is a client and a gateway that meet in memory, so that a test can run on a fake clock.
type rig struct {
	*testing.T
	*fake.Server

	client *Client
	ctx    context.Context //nolint:containedctx // That of its requests.

	mu             sync.Mutex
	spent          llm.Usage
	inFlight, peak int

	// broken, if it returns an error, keeps a request from arriving.
	broken func() error
}

func run(t *testing.T, config Config, handler fake.Handler, test func(*rig)) {
	t.Helper()
	t.Setenv("JUDGE_KEY", testKey+" \n")

	config.Role, config.BaseURL, config.KeyVariable = "judge", "http://gateway.test/v1/", "JUDGE_KEY"
	config.Model = cmp.Or(config.Model, "small")

	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, Server: fake.Unstarted(handler), client: New(config), broken: func() error { return nil }}
		r.client.http.Transport, r.ctx = r, t.Context()

		test(r)
	})
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := cmp.Or(r.broken(), request.Context().Err()); err != nil {
		return nil, err
	}

	httptrace.ContextClientTrace(request.Context()).GotConn(httptrace.GotConnInfo{})

	r.fly(1)
	defer r.fly(-1)

	reply := httptest.NewRecorder()
	r.ServeHTTP(reply, request)

	if err := request.Context().Err(); err != nil {
		return nil, err
	}

	return reply.Result(), nil
}

func (r *rig) fly(more int) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.inFlight += more
	r.peak = max(r.peak, r.inFlight)
}

func (r *rig) spend(usage llm.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.spent = r.spent.Plus(usage)
}

func saying(text string) llm.Chat {
	return llm.Chat{Messages: []llm.Message{{Role: llm.User, Content: text}}}
}

func (r *rig) chat(chat llm.Chat) (llm.Reply, error) {
	return r.client.Chat(r.ctx, chat, r.spend)
}

func (r *rig) ask(text string) error {
	_, err := r.chat(saying(text))

	return err
}

// askAll asks about "row 0" and so on, all at once, and counts how they end.
func (r *rig) askAll(rows int) map[string]int {
	return r.askEach(rows, func(row int) llm.Chat { return saying(fmt.Sprintf("row %d", row)) })
}

func (r *rig) askEach(rows int, chat func(row int) llm.Chat) map[string]int {
	errs := make([]error, rows)

	var all sync.WaitGroup
	for row := range rows {
		all.Go(func() { _, errs[row] = r.chat(chat(row)) })
	}

	all.Wait()

	ends := map[string]int{}
	for _, err := range errs {
		ends[end(err)]++
	}

	return ends
}

// end returns "ok", the reason of a failure, or "stop".
func end(err error) string {
	failure, failed := errors.AsType[*llm.Failure](err)

	switch {
	case err == nil:
		return "ok"
	case failed:
		return failure.Reason
	default:
		return "stop"
	}
}

func isRow(r fake.Request) bool { return strings.HasPrefix(r.Last(), "row ") }

func equal(t testing.TB, got, want any) {
	t.Helper()

	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func within[N cmp.Ordered](t testing.TB, what string, got, least, most N) {
	t.Helper()

	if got < least || got > most {
		t.Errorf("%s is %v, want %v to %v", what, got, least, most)
	}
}

func mentions(t testing.TB, err error, parts ...string) {
	t.Helper()

	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("%q is not in: %v", part, err)
		}
	}
}
