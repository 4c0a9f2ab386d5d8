package pipelines_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/internal/spantest"
	"github.com/rowmill/rowmill/pipelines"
)

// once runs what is due, and checks which windows those were.
func (n *nights) once(want ...string) *pipelines.Round {
	n.t.Helper()

	round, err := pipelines.RunDue(n.t.Context(), n.Config(), pipelines.ScheduleOptions{})
	n.must(err)
	n.expect(byDay(round.Windows), want...)

	return round
}

func TestMissedWindowsAreCaughtUp(t *testing.T) {
	overNights(t, "2026-03-02 09:00", func(n *nights) {
		for day := 1; day <= 5; day++ {
			n.happen(fmt.Sprint(day), fmt.Sprintf("2026-03-0%dT12:00:00Z", day), "")
		}

		spec := n.spec("out", 1, daily)
		n.promote(spec, pipelines.Reviewing)
		n.once()
		n.promote(spec, pipelines.Online)

		n.waitUntil("2026-03-03 23:59")
		n.once("1 missing completed", "2 missing completed")
		n.once()

		// A new version owes nothing that an old one has published.
		n.promote(n.spec("out", 2, daily), pipelines.Online)
		n.waitUntil("2026-03-04 00:00")
		n.once("3 missing completed")

		n.promote("out@2", pipelines.Offline)
		n.waitUntil("2026-03-06 00:00")
		n.once()

		n.promote("out@1", pipelines.Online)
		n.once("4 missing completed", "5 missing completed")
		n.holds("out", "1", "2", "3", "4", "5")
	})
}

func TestSinceAndUntilBoundARound(t *testing.T) {
	overNights(t, "2026-03-02 09:00", func(n *nights) {
		n.promote(n.spec("out", 1, daily+", timezone: America/New_York"), pipelines.Online)
		n.waitUntil("2026-03-07 04:00")

		round, err := pipelines.RunDue(n.t.Context(), n.Config(),
			pipelines.ScheduleOptions{Since: "2026-03-03", Until: "2026-03-05"})
		n.must(err)
		n.expect(byDay(round.Windows), "3 missing completed", "4 missing completed")

		_, err = pipelines.RunDue(n.t.Context(), n.Config(), pipelines.ScheduleOptions{Until: "2026-03-07"})
		if !errors.Is(err, pipelines.ErrFuture) {
			n.t.Errorf("an hour before midnight in New York, got %v", err)
		}

		n.once("1 missing completed", "2 missing completed", "5 missing completed")
	})
}

func TestLookbackRunsOnceForEachTick(t *testing.T) {
	overNights(t, "2026-03-03 00:00", func(n *nights) {
		n.happen("a2", "2026-03-02T12:00:00Z", "ant")
		n.promote(n.spec("out", 1, daily+", lookback: 2d", dedupsSeen), pipelines.Online)
		n.once("1 missing completed", "2 missing completed")

		n.waitUntil("2026-03-03 23:00")
		n.happen("a1", "2026-03-01T23:59:00Z", "ant")
		n.happen("b2", "2026-03-02T13:00:00Z", "bee")
		n.once()
		n.holds("out", "a2")

		n.waitUntil("2026-03-04 00:00")
		n.once("1 lookback completed", "2 lookback completed", "3 missing completed")
		n.once()
		n.holds("out", "a1", "b2")

		// Both come while no scheduler runs, and the first too late in any case.
		n.happen("c1", "2026-03-01T12:00:00Z", "cat")
		n.happen("d2", "2026-03-02T14:00:00Z", "dog")
		n.waitUntil("2026-03-07 00:00")
		n.once("2 lookback completed", "3 lookback completed",
			"4 missing completed", "5 missing completed", "6 missing completed")
		n.once()
		n.holds("out", "a1", "b2", "d2")

		n.promote(n.spec("out", 2, daily+", lookback: 2d", dedupsSeen), pipelines.Online)
		n.once("5 lookback completed", "6 lookback completed")
		n.once()
	})
}

func TestAPartialRunIsTriedAgainButReplacesNothingComplete(t *testing.T) {
	overNights(t, "2026-03-02 00:00", func(n *nights) {
		n.happen("a", "2026-03-01T12:00:00Z", "")
		n.promote(n.spec("out", 1, daily+", lookback: 1d"), pipelines.Online)
		n.once("1 missing completed")

		n.waitUntil("2026-03-03 00:00")
		n.happen("b", "2026-03-01T13:00:00Z", "")
		n.tear()
		n.once("1 lookback failed", "2 missing partial")
		n.holds("out", "a")

		n.happen("c", "2026-03-02T12:00:00Z", "")
		n.once("1 lookback completed", "2 partial completed")
		n.holds("out", "a", "b", "c")
	})
}

func TestATaskAcrossMidnightLandsWholeInOneWindow(t *testing.T) {
	overNights(t, "2026-03-02 00:00", func(n *nights) {
		// Trace 86 starts 400 seconds before the 2nd of March.
		const trace = 86

		ask, first := spantest.Said("user", "Hi"), spantest.Said("assistant", "Hello")
		n.Write("traces/2026-03-01.jsonl", spantest.Lines(spantest.Root(trace, spantest.Attributes{"task_id": "T"}),
			spantest.GenAI.Chat(trace, 399, []spantest.Message{ask}, first)))
		n.Write("ledger.jsonl", `{"task_id": "other", "outcome": "failed", "outcome_source": "human"}`)

		n.promote(n.Write("tasks.yaml", fmt.Sprintf(`
name: tasks
schedule: {cron: "@daily", lookback: 2d}
steps:
  - {id: ledger, uses: read, with: {path: '%s/ledger.jsonl'}}
  - {uses: read_traces, with: {path: '%[1]s/traces/${window.dates margin=1d}.jsonl'}}
  - uses: assemble
  - {uses: outcomes, with: {ledger: ledger}}
  - uses: window
  - {uses: dataset, with: {name: tasks, mode: append}}
`, n.Dir)), pipelines.Online)

		night := func(end, want string) {
			n.waitUntil(end)
			_, err := pipelines.RunDue(n.t.Context(), n.Config(), pipelines.ScheduleOptions{Since: "2026-03-01"})
			n.must(err)
			n.expect([]string{fmt.Sprint(n.SQL("SELECT model_calls, outcome, output FROM tasks"))}, want)
		}

		night("2026-03-02 00:00", "[map[model_calls:1 outcome:unknown output:Hello]]")

		n.Write("traces/2026-03-02.jsonl", spantest.Lines(spantest.GenAI.Chat(trace, 401,
			[]spantest.Message{ask, first, spantest.Said("user", "Bye")}, spantest.Said("assistant", "Good night"))))
		night("2026-03-03 00:00", "[map[model_calls:2 outcome:unknown output:Good night]]")

		n.Write("ledger.jsonl", `{"task_id": "T", "outcome": "accepted", "outcome_source": "business_system"}`)
		night("2026-03-04 00:00", "[map[model_calls:2 outcome:accepted output:Good night]]")
	})
}

func TestSchedulersAtOncePublishEachWindowOnce(t *testing.T) {
	overNights(t, "2026-03-02 00:00", func(n *nights) {
		for day := 1; day <= 4; day++ {
			n.happen(fmt.Sprint(day), fmt.Sprintf("2026-03-0%dT12:00:00Z", day), fmt.Sprint(day%3))
		}

		n.promote(n.spec("out", 1, daily+", lookback: 1d", "{uses: meanwhile}", dedupsSeen), pipelines.Online)
		n.once("1 missing completed")
		n.waitUntil("2026-03-05 00:00")

		// The clock moves once all are in the middle of the first window, so they race from there.
		n.meanwhile = func() { time.Sleep(time.Second) }
		n.happen("late", "2026-03-01T13:00:00Z", "late")

		var (
			schedulers sync.WaitGroup
			rounds     [3]*pipelines.Round
			errs       [3]error
			published  []string
		)

		for i := range rounds {
			schedulers.Go(func() {
				rounds[i], errs[i] = pipelines.RunDue(n.t.Context(), n.Config(), pipelines.ScheduleOptions{})
			})
		}

		schedulers.Wait()
		n.must(errors.Join(errs[:]...))

		for _, round := range rounds {
			published = append(published, byDay(slices.DeleteFunc(round.Windows, func(r pipelines.WindowResult) bool {
				return r.Status == pipelines.Superseded
			}))...)
		}

		slices.Sort(published)
		n.expect(published, "1 lookback completed", "2 missing completed", "3 missing completed", "4 missing completed")
		n.holds("out", "1", "late", "2", "3")

		runs := n.SQL("SELECT status, count(*) AS n FROM meta.runs WHERE day(window_from) = 1 GROUP BY ALL ORDER BY ALL")
		n.expect([]string{fmt.Sprint(runs)}, "[map[n:2 status:completed] map[n:2 status:superseded]]")
	})
}

func TestAVersionThatGoesOfflineInMidRunPublishesNothing(t *testing.T) {
	overNights(t, "2026-03-02 00:00", func(n *nights) {
		n.happen("a", "2026-03-01T12:00:00Z", "")
		n.promote(n.spec("out", 1, daily, "{uses: meanwhile}"), pipelines.Online)

		n.meanwhile = func() { n.promote("out@1", pipelines.Offline) }
		n.once("1 missing superseded")
		n.expect(n.Versions())
	})
}

func TestASchedulerKeepsGoing(t *testing.T) {
	overNights(t, "2026-03-01 23:50", func(n *nights) {
		var (
			mutex sync.Mutex
			ran   []string
			last  []pipelines.Standing
		)

		options := pipelines.ScheduleOptions{
			Ran: func(r pipelines.WindowResult) {
				mutex.Lock()
				defer mutex.Unlock()

				ran = append(ran, fmt.Sprint(time.Now().UTC().Format("15:04 "),
					r.Pipeline, " ", r.Window.From.Day(), " ", r.Status))
			},
			Looked: func(all []pipelines.Standing, _ error) {
				mutex.Lock()
				defer mutex.Unlock()

				last = all
			},
		}

		until := func(moment, behind string, want ...string) {
			n.t.Helper()
			n.waitUntil(moment)
			synctest.Wait()

			mutex.Lock()
			defer mutex.Unlock()

			n.expect(ran, want...)
			n.expect([]string{fmt.Sprint(last[0].Behind, last[1].Behind)}, behind)
			ran = nil
		}

		ctx, stop := context.WithCancel(n.t.Context())
		stopped := make(chan error, 1)

		go func() { stopped <- pipelines.Schedule(ctx, n.Config(), options) }()

		synctest.Wait()
		n.happen("a", "2026-03-01T12:00:00Z", "")
		n.promote(n.spec("fussy", 1, daily, `{uses: assert, with: {totals: "count(*) <> 1"}}`), pipelines.Online)
		n.promote(n.spec("out", 1, daily), pipelines.Online)

		until("2026-03-01 23:59", "0 0", "23:50 fussy 28 completed", "23:50 out 28 completed")
		until("2026-03-02 00:05", "1 0",
			"00:00 fussy 1 failed", "00:00 out 1 completed", "00:01 fussy 1 failed", "00:03 fussy 1 failed")

		n.happen("b", "2026-03-01T13:00:00Z", "")
		until("2026-03-02 01:30", "0 0", "00:07 fussy 1 completed")
		n.holds("fussy", "a", "b")

		stop()
		n.must(<-stopped)
	})
}
