package gateway

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/llm"
)

const spentQuota = "You exceeded your current quota, please check your plan and billing details."

// once answers a request's first attempt with a fault.
func once(fault fake.Reply) fake.Handler {
	return func(r fake.Request) fake.Reply {
		if r.Attempt == 0 {
			return fault
		}

		return fake.Say("fine")
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]fake.Reply{
		"408": fake.Fail(408, "timeout"), "409": fake.Fail(409, "conflict"), "529": fake.Fail(529, "overloaded_error"),
		"429":                  fake.Complain(429, "rate_limit_exceeded", "Quota exceeded for requests per minute"),
		"a quota with a wait":  fake.Raw(429, `{"error":"`+spentQuota+`"}`).With("Retry-After", "3"),
		"a quota with a delay": fake.Raw(429, `[{"error":{"message":"`+spentQuota+`","details":[{"retryDelay":"7s"}]}}]`),
		"a minute's quota":     fake.Raw(429, `{"error":"`+spentQuota+` Limit: 15 per minute"}`),
		"a page":               fake.Raw(502, "<html>Bad gateway</html>"),
		"a page as 200":        fake.Raw(200, "<html>Sign in</html>"),
		"half a body":          fake.Raw(200, `{"choices":[{"message":{"content":"a"}}`),
		"no choices":           fake.Raw(200, `{"model":"other","choices":[]}`),
		"an empty reply":       fake.Say(" \n"),
		"a broken reply":       {Content: "half", Finish: "error"},
		"an error in 200":      fake.Raw(200, `{"error":{"message":"upstream failed","code":502}}`),
		"told to":              fake.Fail(400, "odd").With("x-should-retry", "true"),
		"too slow":             fake.Say("late").After(time.Hour),
	} {
		t.Run(name, func(t *testing.T) {
			run(t, Config{Timeout: time.Minute}, once(fault), func(r *rig) {
				reply, err := r.chat(saying("row"))
				equal(r.T, []any{reply.Content, err, r.spent.Calls, r.spent.Retries}, "[fine <nil> 2 1]")
			})
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	busy := fake.Raw(429, "{}")
	skewed := time.Date(2031, 5, 6, 7, 8, 9, 0, time.UTC)

	for want, fault := range map[time.Duration]fake.Reply{
		90 * time.Second:        busy.With("Retry-After", "90"),
		2500 * time.Millisecond: busy.With("Retry-After", "2.5"),
		300 * time.Millisecond:  busy.With("Retry-After", "90").With("Retry-After-Ms", "300"),
		time.Second:             busy.With("Retry-After", "NaN"),
		20 * time.Second: busy.With("Date", skewed.Format(http.TimeFormat)).
			With("Retry-After", skewed.Add(20*time.Second).Format(http.TimeFormat)),
	} {
		run(t, Config{}, once(fault), func(r *rig) {
			began := time.Now()

			equal(r.T, r.ask("row"), nil)
			within(r.T, "the wait", time.Since(began), want, want*5/4)
		})
	}
}

func TestAFaultOfOneRowCostsOnlyThatRowAndIsNotQuoted(t *testing.T) {
	const echo = "about Ada Lovelace, no such model, quota, " + testKey

	for _, c := range []struct {
		fault    fake.Reply
		reason   string
		attempts int
	}{
		{fake.CutOff(echo), llm.Truncated, 1},
		{fake.CutOff(""), llm.Truncated, 1},
		{fake.Reply{Refusal: echo}, llm.Refused, 1},
		{fake.Reply{Finish: "content_filter"}, llm.Refused, 1},
		{fake.Complain(400, "content_filter", echo), llm.Refused, 1},
		{fake.Complain(403, "", "Your input was flagged for "+echo), llm.Refused, 1},
		{fake.Complain(400, "context_length_exceeded", echo), llm.TooLong, 1},
		{fake.Raw(400, `{"object":"error","message":"This model's maximum context length is 8 tokens"}`), llm.TooLong, 1},
		{fake.Complain(500, "server_error", "input (3002 tokens) is too large to process"), llm.TooLong, 1},
		{fake.Complain(429, "rate_limit_exceeded", "Request too large for small"), llm.TooLong, 1},
		{fake.Raw(413, "<html>"), llm.TooLong, 1},
		{fake.Complain(400, echo, echo), llm.Rejected, 1},
		{fake.Raw(403, "<html>Blocked</html>"), llm.Rejected, 1},
		{fake.Complain(500, "server_error", echo), llm.Unanswered, 7},
		{fake.Fail(429, "rate_limit_exceeded"), llm.Unanswered, 7},
		{fake.Fail(500, "fatal").With("x-should-retry", "false"), llm.Unanswered, 1},
	} {
		attempts := 0

		run(t, Config{}, func(r fake.Request) fake.Reply {
			if r.Last() != "poison" {
				return fake.Say("fine")
			}

			attempts++

			return c.fault
		}, func(r *rig) {
			err := r.ask("poison")
			if end(err) != c.reason || attempts != c.attempts || strings.Contains(err.Error(), "Ada") {
				r.Errorf("%+v gave %v after %d attempts", c.fault, err, attempts)
			}

			equal(r.T, r.ask("row"), nil)
			equal(r.T, r.spent.Calls, r.Count())
		})
	}
}

func TestALastingFaultStopsAllAtOnce(t *testing.T) {
	for want, fault := range map[string]fake.Reply{
		"refused the key in JUDGE_KEY (HTTP 401": fake.Complain(401, "invalid_api_key", "Wrong key "+testKey),
		"refused the key in JUDGE_KEY (HTTP 403": fake.Raw(403, `{"detail":"Forbidden"}`),
		"quota is spent (HTTP 429":               fake.Raw(429, `{"error":{"type":"insufficient_quota"}}`),
		`spent (HTTP 429): "insufficient_quota"`: fake.Raw(429, `{"error":"insufficient_quota"}`),
		`spent (HTTP 429): "You exceeded`:        fake.Raw(429, `{"error":{"message":"`+spentQuota+`"}}`),
		"quota is spent (HTTP 200":               fake.Raw(200, `{"error":{"code":"insufficient_quota"}}`),
		"quota is spent (HTTP 402":               fake.Raw(402, "Pay up"),
		`no model "small" (HTTP 400`:             fake.Fail(400, "model_not_found"),
		`no model "small" (HTTP 404`:             fake.Raw(404, `{"error":"model 'small' not found"}`),
		"ends in /v1":                            fake.Raw(404, "404 page not found"),
		"redirects to https://other.test/x (":    fake.Raw(307, "").With("Location", "https://other.test/x?token=1"),
		"a wait of 24h0m0s":                      fake.Raw(429, "{}").With("Retry-After", "86400"),
		`"small-mini", where "small" was asked`:  fake.Say("hi").From("small-mini"),
		"`answers_as`":                           fake.CutOff("hi").From("tiny"),
	} {
		run(t, Config{}, fake.Always(fault.After(time.Second)), func(r *rig) {
			equal(r.T, r.askAll(100), "map[stop:100]")

			err := r.ask("later")
			mentions(r.T, err, `model "judge"`, want)
			equal(r.T, r.Count(), DefaultConcurrency)

			if strings.Contains(fmt.Sprintf("%v %+v", err, r.client), testKey[:12]) {
				r.Errorf("the key is in %v", err)
			}
		})
	}
}

func TestAStopWakesThoseThatWait(t *testing.T) {
	run(t, Config{}, func(r fake.Request) fake.Reply {
		if r.Last() == "row 0" {
			return fake.Fail(401, "invalid_api_key").After(time.Second)
		}

		return fake.Raw(503, "").With("Retry-After", "600")
	}, func(r *rig) {
		began := time.Now()

		equal(r.T, r.askAll(5), "map[stop:5]")
		equal(r.T, time.Since(began), time.Second)
	})
}

func TestAGatewayThatFailsEveryRequestStopsTheRunSoon(t *testing.T) {
	for _, c := range []struct {
		fault fake.Reply
		says  string
		limit time.Duration
	}{
		{fake.Raw(500, `{"error":"CUDA is out of memory"}`), "CUDA is out of memory", time.Minute},
		{fake.Raw(400, `[{"error":{"message":"API key not valid."}}]`), "API key not valid", time.Second},
		{fake.Complain(400, "unknown_parameter", "top_q is unknown"), "top_q is unknown", time.Second},
		{fake.Raw(200, `{"choices":[]}`), "empty `choices`", time.Minute},
		{fake.Raw(429, "{}"), "rate limit", 2 * time.Minute},
		{fake.Say("never").After(24 * time.Hour), "no reply came within 10m", 41 * time.Minute},
	} {
		run(t, Config{}, fake.Always(c.fault.After(c.fault.Delay+50*time.Millisecond)), func(r *rig) {
			began := time.Now()

			within(r.T, "what was stopped", r.askAll(200)["stop"], 198, 200)
			within(r.T, "the time", time.Since(began), 0, c.limit)
			mentions(r.T, r.ask("later"), "every request fails", c.says)
		})
	}
}

func TestARerunOfNothingButPoisonousRowsGoesOn(t *testing.T) {
	for status, want := range map[int]string{400: "map[rejected:200]", 500: "map[unanswered:200]"} {
		run(t, Config{Retries: new(1)}, func(r fake.Request) fake.Reply {
			if isRow(r) {
				return fake.Fail(status, "poison").After(time.Second)
			}

			return fake.Say("{}")
		}, func(r *rig) {
			equal(r.T, r.askAll(200), want)
			within(r.T, "the number of canaries", r.spent.OutputTokens/fake.OutputTokens, 1, 6)
		})
	}
}

func TestAnAbsentGateway(t *testing.T) {
	downUntil := func(end time.Time) func() error {
		return func() error {
			if time.Now().Before(end) {
				return &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
			}

			return nil
		}
	}

	run(t, Config{}, fake.Always(fake.Say("fine")), func(r *rig) {
		began := time.Now()
		r.broken = downUntil(began.Add(time.Hour))

		mentions(r.T, r.ask("row"), "could not be reached", "connection refused", "http://gateway.test/v1")
		within(r.T, "the time", time.Since(began), 0, 5*time.Second)
		equal(r.T, r.spent.Calls, 0)
	})

	run(t, Config{MaxCalls: new(int64(5))}, fake.Always(fake.Say("fine")), func(r *rig) {
		equal(r.T, r.ask("row"), nil)

		r.broken = downUntil(time.Now().Add(20 * time.Second))
		equal(r.T, r.askAll(3), "map[ok:3]")

		r.broken = downUntil(time.Now().Add(time.Hour))
		equal(r.T, end(r.ask("row")), "stop")
	})
}
