package gateway

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/prices"
	"github.com/rowmill/rowmill/llm"
)

var inASecond = fake.Say("fine").After(time.Second)

// busiest returns the most requests that arrived in any stretch of that length.
func (r *rig) busiest(stretch time.Duration) (most int) {
	requests := r.Requests()

	for _, first := range requests {
		count := 0

		for _, other := range requests {
			if after := other.Time.Sub(first.Time); after >= 0 && after <= stretch {
				count++
			}
		}

		most = max(most, count)
	}

	return most
}

func (r *rig) timed(do func()) time.Duration {
	began := time.Now()

	do()

	return time.Since(began)
}

func TestConcurrencyIsUsedAndNotExceeded(t *testing.T) {
	run(t, Config{Concurrency: 20}, fake.Always(inASecond), func(r *rig) {
		equal(r.T, r.timed(func() { r.askAll(100) }), 5*time.Second)
		equal(r.T, r.peak, 20)
	})
}

func TestAWaveOf429sHalvesTheConcurrencyOnceAndItRecovers(t *testing.T) {
	run(t, Config{Concurrency: 16}, once(fake.Raw(429, "{}").After(time.Second)), func(r *rig) {
		equal(r.T, r.askAll(16), "map[ok:16]")
		r.Handle(fake.Always(inASecond))

		r.peak = 0
		r.askAll(12)
		within(r.T, "the concurrency after the wave", r.peak, 8, 10)

		r.askAll(300)
		equal(r.T, r.peak, 16)
	})
}

func TestARequestThatWaitsHoldsNoSlot(t *testing.T) {
	run(t, Config{Concurrency: 1}, once(fake.Raw(503, "").With("Retry-After", "100")), func(r *rig) {
		within(r.T, "the time", r.timed(func() { r.askAll(10) }), 100*time.Second, 110*time.Second)
	})
}

func TestOneRowThatIsAlwaysThrottledDoesNotSlowTheRest(t *testing.T) {
	run(t, Config{Concurrency: 16}, func(r fake.Request) fake.Reply {
		if r.Last() == "poison" {
			return fake.Raw(429, "{}")
		}

		return inASecond
	}, func(r *rig) {
		var poison sync.WaitGroup

		poison.Go(func() { equal(r.T, end(r.ask("poison")), llm.Unanswered) })
		within(r.T, "the time", r.timed(func() { r.askAll(480) }), 30*time.Second, 34*time.Second)
		poison.Wait()
	})
}

func TestSteady429sLoseNoRow(t *testing.T) {
	for _, wait := range []string{"", "1"} {
		var (
			mu    sync.Mutex
			taken = map[int64]int{}
		)

		run(t, Config{}, func(r fake.Request) fake.Reply {
			mu.Lock()
			defer mu.Unlock()

			if taken[r.Time.Unix()/60]++; taken[r.Time.Unix()/60] > 10 {
				return fake.Raw(429, "{}").With("Retry-After", wait)
			}

			return fake.Say("fine")
		}, func(r *rig) { equal(r.T, r.askAll(80), "map[ok:80]") })
	}
}

func TestAClosedGatewayIsSentNothingNew(t *testing.T) {
	run(t, Config{Concurrency: 32}, nil, func(r *rig) {
		opens := time.Now().Add(5 * time.Second)

		r.Handle(func(request fake.Request) fake.Reply {
			if request.Time.Before(opens) {
				return fake.Raw(429, "{}").With("Retry-After", "5").After(time.Millisecond)
			}

			return inASecond
		})

		equal(r.T, r.askAll(200), "map[ok:200]")
		equal(r.T, r.spent.Retries, 32)
	})
}

func TestA429AmongAnswersHoldsBackOnlyItsOwnRequest(t *testing.T) {
	var count atomic.Int64

	run(t, Config{Concurrency: 1}, func(r fake.Request) fake.Reply {
		if count.Add(1)%5 == 0 && r.Attempt == 0 {
			return fake.Raw(429, "{}").With("Retry-After", "100")
		}

		return inASecond
	}, func(r *rig) {
		within(r.T, "the time", r.timed(func() { r.askAll(50) }), 100*time.Second, 160*time.Second)
	})
}

func TestRequestsPerMinuteHoldInAnyMinuteRetriesIncluded(t *testing.T) {
	run(t, Config{Concurrency: 500, RequestsPerMinute: 120}, once(fake.Fail(500, "oops")), func(r *rig) {
		within(r.T, "the time", r.timed(func() { equal(r.T, r.askAll(180), "map[ok:180]") }), 0, 185*time.Second)
		equal(r.T, r.busiest(time.Minute), 120)
		within(r.T, "the busiest second", r.busiest(time.Second), 2, 3)
	})
}

func TestTokensPerMinuteGoByTheRealUsage(t *testing.T) {
	run(t, Config{TokensPerMinute: 10_000}, fake.Always(inASecond.Using(300, 700)), func(r *rig) {
		chat := func(int) llm.Chat { return saying("row") }

		within(r.T, "the time", r.timed(func() { r.askEach(40, chat) }), 0, 195*time.Second)
		equal(r.T, r.busiest(time.Minute), 10)
	})
}

func TestARequestAboveTheTokensOfAMinuteGoesAlone(t *testing.T) {
	run(t, Config{TokensPerMinute: 100}, fake.Always(inASecond.Using(1000, 5)), func(r *rig) {
		equal(r.T, r.askEach(3, func(int) llm.Chat { return saying(strings.Repeat("word ", 1000)) }), "map[ok:3]")
		equal(r.T, r.busiest(time.Minute), 1)
	})
}

func TestBudgetsAreCeilings(t *testing.T) {
	price := &prices.Price{Input: 1000, Output: 2000}

	for _, c := range []struct {
		config    Config
		maxTokens int
		want      string
	}{
		{Config{MaxCalls: new(int64(50))}, 0, "map[ok:50 over_budget:50]"},
		{Config{MaxCalls: new(int64(0))}, 0, "map[over_budget:100]"},
		{Config{MaxTokens: new(int64(0))}, 0, "map[over_budget:100]"},
		{Config{MaxTokens: new(int64(3000))}, 0, "map[ok:10 over_budget:90]"},
		{Config{MaxTokens: new(int64(3000))}, 1000, "map[ok:7 over_budget:93]"},
		{Config{MaxCost: new(10.2), Price: price}, 0, "map[ok:20 over_budget:80]"},
	} {
		c.config.Concurrency = 64

		run(t, c.config, fake.Always(inASecond.Using(100, 200)), func(r *rig) {
			chat := saying(strings.Repeat("word ", 70))
			chat.MaxTokens = c.maxTokens

			ends := r.askEach(100, func(int) llm.Chat { return chat })
			equal(r.T, ends, c.want)
			equal(r.T, r.Count(), ends["ok"])
		})
	}
}

// growing gives a number of replies of 15 tokens, and then ones of 210.
func growing(short int64) fake.Handler {
	var count atomic.Int64

	return func(fake.Request) fake.Reply {
		if count.Add(1) <= short {
			return inASecond.Using(10, 5)
		}

		return inASecond.Using(10, 200)
	}
}

func TestShortFirstRepliesOpenNoFloodgate(t *testing.T) {
	for _, short := range []int64{1, 3, 20} {
		for _, config := range []Config{
			{MaxTokens: new(int64(1000))},
			{MaxCost: new(1.0), Price: &prices.Price{Input: 1000, Output: 1000}},
			{TokensPerMinute: 1000},
		} {
			config.Concurrency = 32

			run(t, config, growing(short), func(r *rig) {
				r.cancelledAfter(time.Minute)
				r.askAll(300)
				within(r.T, "what was spent", r.spent.InputTokens+r.spent.OutputTokens, 1000-210, 1000)
			})
		}
	}
}

func TestEvenRepliesUseABudgetUp(t *testing.T) {
	run(t, Config{Concurrency: 32, MaxTokens: new(int64(750))}, fake.Always(inASecond), func(r *rig) {
		within(r.T, "the calls", r.askAll(200)["ok"], 49, 50)
	})
}

func TestALargeBudgetCostsOnlyTheFirstMoments(t *testing.T) {
	config := Config{Concurrency: 32, MaxTokens: new(int64(1e6)), TokensPerMinute: 1e6}

	run(t, config, fake.Always(inASecond.Using(100, 200)), func(r *rig) {
		equal(r.T, r.timed(func() { r.askAll(1 + 2 + 4 + 8 + 16 + 10*32) }), 15*time.Second)
	})
}

func TestRetriesCountTowardsMaxCalls(t *testing.T) {
	run(t, Config{MaxCalls: new(int64(3))}, fake.Always(fake.Fail(500, "oops")), func(r *rig) {
		mentions(r.T, r.ask("row"), llm.OverBudget, "`max_calls` of 3")
		equal(r.T, r.Count(), 3)
	})
}

func TestAPromptOfTheGatewaysOwnDoesNotInflateLongRequests(t *testing.T) {
	run(t, Config{MaxTokens: new(int64(10_000))}, fake.Always(inASecond.Using(2000, 5)), func(r *rig) {
		equal(r.T, r.ask("hi"), nil)
		equal(r.T, r.ask(strings.Repeat("word ", 1000)), nil)
	})
}
