package gateway

import (
	"testing"
	"time"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

func TestAMeterCountsNoWaitForOurOwnLimits(t *testing.T) {
	run(t, Config{RequestsPerMinute: 1}, once(fake.Fail(500, "oops").After(time.Second)), func(r *rig) {
		meter := &Meter{Limit: 10 * time.Second}

		took := r.timed(func() {
			_, err := r.client.TimedChat(r.ctx, saying("row"), meter)
			equal(r.T, err, nil)
		})

		within(r.T, "the time", took, time.Minute, 2*time.Minute)
		within(r.T, "the metered time", meter.Took, time.Second, 2*time.Second)
		equal(r.T, meter.Usage.Retries, 1)
	})
}

func TestAMetersLimitIsForAllAttempts(t *testing.T) {
	run(t, Config{}, fake.Always(fake.Fail(500, "oops").After(4*time.Second)), func(r *rig) {
		meter := &Meter{Limit: 10 * time.Second}
		_, _ = r.client.TimedChat(r.ctx, saying("row"), meter)

		equal(r.T, *meter, Meter{Limit: meter.Limit, Took: meter.Limit, TimedOut: true, Usage: meter.Usage})
		equal(r.T, meter.Usage.Calls, 3)
	})
}
