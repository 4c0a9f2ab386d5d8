package gateway

import (
	"context"
	"errors"
	"testing"
	"time"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

// cancelledAfter makes the rig's requests end after that long.
func (r *rig) cancelledAfter(wait time.Duration) {
	ctx, cancel := context.WithTimeout(r.Context(), wait)
	r.Cleanup(cancel)
	r.ctx = ctx
}

func TestWhatIsOnTheWireHasAGraceAndNothingNewIsSent(t *testing.T) {
	for latency, want := range map[time.Duration]struct {
		ends    string
		took    time.Duration
		guessed int
	}{
		3 * time.Second: {"map[ok:8 stop:92]", 3 * time.Second, 0},
		time.Minute:     {"map[stop:100]", 5 * time.Second, 8},
	} {
		run(t, Config{}, fake.Always(fake.Say("fine").After(latency)), func(r *rig) {
			r.cancelledAfter(time.Second)

			equal(r.T, r.timed(func() { equal(r.T, r.askAll(100), want.ends) }), want.took)
			equal(r.T, []any{r.Count(), r.spent.Calls, r.spent.EstimatedCalls}, []any{8, 8, want.guessed})
		})
	}
}

func TestARequestThatIsStillConnectingIsNeitherSentNorCounted(t *testing.T) {
	run(t, Config{}, fake.Always(inASecond), func(r *rig) {
		r.cancelledAfter(time.Second)
		r.broken = func() error {
			time.Sleep(2 * time.Second)

			return nil
		}

		equal(r.T, r.askAll(3), "map[stop:3]")
		equal(r.T, []any{r.Count(), r.spent.Calls}, "[0 0]")
	})
}

func TestNoTokensAreGuessedOnceTheKeyIsOfNoUse(t *testing.T) {
	for _, fault := range []fake.Reply{fake.Fail(401, "invalid_api_key"), fake.Fail(429, "insufficient_quota")} {
		run(t, Config{}, func(r fake.Request) fake.Reply {
			if r.Last() == "row 0" {
				return fault.After(time.Second)
			}

			return fault.After(time.Minute)
		}, func(r *rig) {
			r.cancelledAfter(2 * time.Second)

			equal(r.T, r.askAll(8), "map[stop:8]")
			equal(r.T, []any{r.spent.Calls, r.spent.InputTokens, r.spent.EstimatedCalls}, "[8 0 0]")
		})
	}
}

func TestCancellingEndsAllAndFreesTheSlots(t *testing.T) {
	run(t, Config{Concurrency: 1}, once(fake.Say("slow").After(time.Minute)), func(r *rig) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()

		errs := make(chan error)

		for range 5 {
			go func() {
				_, err := r.client.Chat(ctx, saying("row"), r.spend)
				errs <- err
			}()
		}

		for range 5 {
			equal(r.T, errors.Is(<-errs, context.DeadlineExceeded), true)
		}

		equal(r.T, r.ask("row"), nil)
	})
}
