package pipelines_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

func (n *nights) backfill(spec, window string, force bool, options ...milltest.Option) *pipelines.Backfilled {
	n.t.Helper()

	config := n.Config(append(options, milltest.Window(window))...)
	account, err := pipelines.Backfill(n.t.Context(), spec, config, pipelines.BackfillOptions{Force: force})
	n.must(err)

	return account
}

func TestBackfillRunsWhatThisVersionHasNotCompleted(t *testing.T) {
	overNights(t, "2026-03-03 12:00", func(n *nights) {
		const days = "2026-03-01..2026-03-05"

		n.happen("a", "2026-03-01T00:00:00Z", "")
		n.happen("c", "2026-03-03T01:00:00Z", "")

		spec := n.spec("out", 1, daily)
		n.runWindow(spec, "2026-03-01..2026-03-02")
		n.runWindow(spec, "2026-03-03..2026-03-04")
		n.tear()

		account := n.backfill(spec, days, false)
		n.expect(byDay(account.Windows), "2 missing partial")
		n.expect(account.Warnings,
			"2026-03-03T00:00:00Z..2026-03-04T00:00:00Z has not ended, so it is left out, as are any after it")

		n.waitUntil("2026-03-05 00:00")
		n.happen("d", "2026-03-03T23:59:59Z", "")
		n.expect(byDay(n.backfill(spec, days, false).Windows),
			"2 partial completed", "3 early completed", "4 missing completed")
		n.expect(byDay(n.backfill(spec, days, false).Windows))

		n.happen("b", "2026-03-01T05:00:00Z", "")
		n.expect(byDay(n.backfill(spec, "2026-03-01..2026-03-02", true).Windows), "1 forced completed")
		n.holds("out", "a", "b", "c", "d")

		n.Write("copy.jsonl", n.events.String())

		ofCopy := func(c *pipelines.Config) { c.Params = map[string]string{"file": "copy"} }
		n.expect(byDay(n.backfill(spec, "2026-03-01..2026-03-02", false, ofCopy).Windows), "1 changed completed")

		spec = n.spec("out", 2, daily, `{uses: filter, with: {where: "k <> 'c'"}}`)
		n.expect(byDay(n.backfill(spec, "2026-03-03..2026-03-04", false).Windows), "3 changed completed")
		n.holds("out", "a", "b", "d")
	})
}

func TestWindowsHoldEachRowOnceWhenTheClocksChange(t *testing.T) {
	// Berlin skips 02:00 to 03:00 on 29 March 2026, and repeats it on 25 October. The counts are of half hours.
	for _, c := range []struct {
		cron, window string
		want         []string
	}{
		{"0 0 * * *", "2026-03-29..2026-03-31", []string{"46", "48"}},
		{"0 0 * * *", "2026-10-25..2026-10-27", []string{"50", "48"}},
		{"30 2 * * *", "2026-03-28T02:30..2026-03-30T02:30", []string{"47", "47"}},
		{"30 2 * * *", "2026-10-24T02:30..2026-10-26T02:30", []string{"48", "50"}},
		{"0 * * * *", "2026-10-25T01:00..2026-10-25T03:00", []string{"2", "2", "2"}},
	} {
		t.Run(c.window, func(t *testing.T) {
			overNights(t, "2026-11-01 00:00", func(n *nights) {
				first, err := time.Parse(time.DateOnly, c.window[:len(time.DateOnly)])
				n.must(err)

				for half := -10; half < 110; half++ {
					n.happen(fmt.Sprint(half), first.Add(time.Duration(half)*time.Hour/2).Format(time.RFC3339), "")
				}

				var (
					counts []string
					total  int64
				)

				spec := n.spec("out", 1, fmt.Sprintf("cron: %q, timezone: Europe/Berlin", c.cron))
				for _, result := range n.backfill(spec, c.window, false).Windows {
					counts, total = append(counts, fmt.Sprint(result.Run.OutputCount)), total+result.Run.OutputCount
				}

				n.expect(counts, c.want...)

				spread := n.SQL("SELECT count(DISTINCT k) || ' ' || (max(k::INT) - min(k::INT) + 1) AS s FROM out")[0]["s"]
				n.expect([]string{fmt.Sprint(spread)}, fmt.Sprint(total, total))
			})
		})
	}
}

func TestOnlyWindowsThatBuildOnAFailedOneWaitForIt(t *testing.T) {
	overNights(t, "2026-03-04 00:00", func(n *nights) {
		const days = "2026-03-01..2026-03-04"

		n.happen("a", "2026-03-02T00:00:00Z", "bad")

		n.expect(byDay(n.backfill(n.spec("plain", 1, daily, refusesBad), days, false).Windows),
			"1 missing completed", "2 missing failed", "3 missing completed")
		n.expect(byDay(n.backfill(n.spec("out", 1, daily, refusesBad, dedupsSeen), days, false).Windows),
			"1 missing completed", "2 missing failed", "3 missing held")
	})
}

func TestOnlyLaterWindowsThatDoNotRunNextAreWarnedOf(t *testing.T) {
	overNights(t, "2026-03-04 00:00", func(n *nights) {
		spec := n.spec("out", 1, daily, dedupsSeen)
		warns := func(window string) []string {
			return []string{fmt.Sprint(slices.ContainsFunc(n.backfill(spec, window, true).Windows[0].Run.Warnings,
				func(warning string) bool { return strings.Contains(warning, "later windows") }))}
		}

		n.happen("a3", "2026-03-03T00:00:00Z", "ant")
		n.happen("b3", "2026-03-03T00:00:00Z", "bee")
		n.backfill(spec, "2026-03-01..2026-03-04", false)

		n.happen("a1", "2026-03-01T00:00:00Z", "ant")
		n.expect(warns("2026-03-01..2026-03-03"), "true")
		n.holds("out", "a1", "a3", "b3")

		n.happen("c1", "2026-03-01T00:00:00Z", "cat")
		n.expect(warns("2026-03-01..2026-03-04"), "false")
		n.holds("out", "a1", "c1", "b3")
	})
}

func TestAnOutageLeavesACompletedWindowCompleted(t *testing.T) {
	t.Parallel()

	down := false
	mill := milltest.New(t, dag.Module{
		Name: "ledger", Inputs: dag.None, Options: func() dag.Options { return &flaky{&down} },
	})

	const steps = "- uses: ledger\n- {uses: dataset, with: {name: out, mode: append}}"

	window := milltest.Window("2026-03-01..2026-03-02")
	mill.Run(steps, window)

	down = true

	if _, err := mill.Try(steps, window); !errors.Is(err, pipelines.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

// flaky is a source without rows, which may be down.
type flaky struct{ down *bool }

func (f *flaky) Plan(context.Context, dag.Planner) (dag.Shape, error) {
	if *f.down {
		return &dag.Outage{Cause: "it is down"}, nil
	}

	id := arrow.Field{Name: dag.ID, Type: arrow.BinaryTypes.String, Nullable: true}

	return &dag.Source{Schema: arrow.NewSchema([]arrow.Field{id}, nil)}, nil
}

func TestReplacingALaterWindowWarns(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	steps := fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: out, mode: replace}}",
		mill.Write("in.jsonl", `{"n": 1}`))

	mill.Run(steps, milltest.Window("2026-03-02..2026-03-03"))

	for window, warnings := range map[string]int{"2026-03-01..2026-03-02": 1, "2026-03-03..2026-03-04": 0} {
		if got := mill.Run(steps, milltest.Window(window)).Warnings; len(got) != warnings {
			t.Errorf("%s: the warnings are %q", window, got)
		}
	}
}

func TestARunWaitsForAnErasureButNotForEver(t *testing.T) {
	overNights(t, "2026-03-02 00:00", func(n *nights) {
		spec := n.spec("out", 1, daily)

		for ends, want := range map[time.Duration]time.Duration{5 * time.Second: 5 * time.Second, time.Hour: time.Minute} {
			erasing, err := n.History().Lake.AnnounceErasure(n.t.Context())
			n.must(err)

			began, ending := time.Now(), time.AfterFunc(ends, func() { erasing.Close(n.t.Context()) })
			n.runWindow(spec, "2026-03-01..2026-03-02")

			if got := time.Since(began).Round(time.Second); got != want {
				n.t.Errorf("it waited for %s, want %s", got, want)
			}

			if ending.Stop() {
				erasing.Close(n.t.Context())
			}
		}
	})
}
