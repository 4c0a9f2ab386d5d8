package erasure_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/milltest"
)

func (m mill) expire(now time.Time) erasure.Report {
	m.t.Helper()

	report, err := erasure.Expire(m.t.Context(), m.History().Lake, now, false)
	m.must(err)
	m.verify()

	return report
}

func march(day, hour int) time.Time { return time.Date(2026, 3, day, hour, 0, 0, 0, time.UTC) }

func TestAWindowExpiresWithAllThatWasMadeOfIt(t *testing.T) {
	m := newMill(t)

	for day, row := range []string{"annabel:one", "bo:two"} {
		m.Run(m.people(fmt.Sprint(day, ".jsonl"), "", row)+into("out", "mode: append", "retain: 10d"),
			milltest.Window(fmt.Sprintf("2026-03-0%d..2026-03-0%d", day+1, day+2)))
	}

	m.Run("- {uses: read, with: {dataset: out}}\n- {uses: dedup_exact, with: {text: text}}\n" + into("copy"))

	before := m.contents()
	m.check("an hour early", m.expire(march(11, 23)).Removed, int64(0))

	dry, err := erasure.Expire(t.Context(), m.History().Lake, march(12, 0), true)
	m.must(err)
	m.check("in a dry run", dry.Removed, int64(2))
	m.check("files", m.contents(), before)

	m.check("on time", m.expire(march(12, 0)).Removed, int64(2))
	m.has("out", "who", "bo")
	m.has("copy", "who", "bo")
	m.forgets("annabel")
	m.check("again", m.expire(march(12, 0)).Removed, int64(0))

	m.expire(march(13, 0))
	m.has("out", "count(*)", "0")
	m.has("copy", "count(*)", "0")
}

func TestRowsExpireByTheirOwnTimes(t *testing.T) {
	m := newMill(t)
	path := m.Write("in.jsonl", `{"who": "annabel", "day": "2026-03-01 00:00"}
		{"who": "bo", "day": "2026-03-05 00:00"}
		{"who": "cy"}`)

	read := fmt.Sprintf("- {uses: read, with: {path: %q}}\n", path)
	sink := into("out", "retain: 10d", "retain_by: day", "mode: append")

	if _, err := m.Try(read + sink); err == nil || !strings.Contains(err.Error(), "not a timestamp or a date") {
		t.Errorf("with text for a time, got %v", err)
	}

	for range 2 {
		m.Run(read + "- {uses: extend, with: {columns: {day: 'day::TIMESTAMP'}}}\n" + sink)
		m.expire(march(11, 0))
	}

	m.has("out", "who", "bo cy")
	m.forgets("annabel")

	// A row without a time is as old as its run.
	m.expire(time.Now().AddDate(0, 0, 9))
	m.has("out", "who", "cy")
	m.expire(time.Now().AddDate(0, 0, 11))
	m.has("out", "count(*)", "0")
}

func TestTheLatestRetentionHoldsForAllVersions(t *testing.T) {
	m, later := newMill(t), time.Now().AddDate(0, 0, 2)
	read := m.people("in.jsonl", "", "annabel:one")

	m.Run(read + into("out", "retain: 1d"))
	m.check("warnings", m.Run(read+into("out")).Warnings, []string{
		"to_out: out keeps its rows for 1d, and from this run on for good. That holds for all its versions, frozen ones too",
	})
	m.check("without retain", m.expire(later).Removed, int64(0))

	m.Run(read + into("out", "retain: 1d"))
	m.expire(later)
	m.forgets("annabel")
}

func TestOnlyTheVersionsThatAreNeededGetSuccessors(t *testing.T) {
	m := newMill(t)

	for i, day := range []int{1, 2, 3, 4, 4, 5} {
		m.Run(m.people("in.jsonl", "", fmt.Sprint("bo:", i+1))+into("out", "mode: append", "retain: 10d"),
			milltest.Window(fmt.Sprintf("2026-03-0%d..2026-03-0%d", day, day+1)))
	}

	past := m.History()
	_, err := freeze.Version(t.Context(), past.Lake, past.Catalog, "out@2", freeze.Options{})
	m.must(err)

	m.expire(march(12, 0))
	m.has("meta.datasets WHERE status <> 'erased'", "version || status", "7frozen 8draft 9draft")
	m.has(`"out@7"`, "text", "2")
	m.has(`"out@8"`, "text", "2 3 4")
	m.has("out", "text", "2 3 5 6")
}

func TestGCLeavesTheDraftsThatAnExpiryMustFollow(t *testing.T) {
	m := newMill(t)

	for _, row := range []string{"annabel:one", "bo:two", "cy:three"} {
		if m.Run(m.people("in.jsonl", "", row) + into("out", "retain: 1d")); row == "annabel:one" {
			m.Run("- {uses: read, with: {dataset: out}}\n" + into("copy"))
		}
	}

	report, err := collect.Run(t.Context(), m.History().Lake, collect.Options{Drafts: &collect.Drafts{}})
	m.must(err)
	m.check("deleted", report.DeletedVersions, []string{"out@2"})

	m.expire(time.Now().AddDate(0, 0, 2))
	m.forgets("annabel")
}

func TestRowsThatCannotBeToldFromYoungerOnesWaitForThose(t *testing.T) {
	m := newMill(t)

	for day, row := range []string{"annabel:one", "bo:two"} {
		m.Run(m.people("today.jsonl", "", row)+into("out", "mode: append", "retain: 10d"),
			milltest.Window(fmt.Sprintf("2026-03-0%d..2026-03-0%d", day+1, day+2)))
	}

	m.Run("- {uses: read, with: {dataset: out}}\n" + into("copy"))

	if got := m.expire(march(12, 0)).Warnings; len(got) != 1 || !strings.HasPrefix(got[0], "copy has rows whose id") {
		t.Errorf("the warnings are %q", got)
	}

	m.has("copy", "who", "annabel bo")
	m.expire(march(13, 0))
	m.forgets("annabel")
}
