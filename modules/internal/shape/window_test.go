package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

const firstOfMarch = "2026-03-01..2026-03-02"

func windowing(path, time, sink string) string {
	return fmt.Sprintf("- {uses: read, with: {path: %q, id_column: k}}\n- {uses: window, with: {time: %q}}\n"+
		"- {uses: dataset, with: {name: out%s}}", path, time, sink)
}

func ids(mill *milltest.Mill) string {
	var all []string
	for _, row := range mill.Rows("out") {
		all = append(all, row["_id"].(string))
	}

	return strings.Join(all, " ")
}

func TestWindowKeepsItsStartButNotItsEnd(t *testing.T) {
	mill := milltest.New(t)
	path := mill.JSONL([]row{
		{"k": "before", "t": "2026-02-28T23:59:59.999Z"},
		{"k": "first", "t": "2026-03-01T00:00:00Z"},
		{"k": "last", "t": "2026-03-01 23:59:59.999"},
		{"k": "after", "t": "2026-03-02T00:00:00Z"},
		{"k": "east", "t": "2026-03-02T08:00:00+09:00"},
		{"k": "west", "t": "2026-03-01T20:00:00-05:00"},
	})

	for _, time := range []string{"t", "t::TIMESTAMPTZ", "t::TIMESTAMPTZ::TIMESTAMP_MS", "t::TIMESTAMPTZ::DATE"} {
		run := mill.Run(windowing(path, time, ", mode: replace"), milltest.Window(firstOfMarch))

		check(t, "first last east", ids(mill))
		check(t, map[string]int64{"outside_window": 3}, run.DropReasons)
		check(t, pipelines.Completed, run.Status)
	}

	// Only the window differs from the last run, whose work must not be taken for this one's.
	mill.Run(windowing(path, "t::TIMESTAMPTZ::DATE", ", mode: replace"), milltest.Window("2026-03-02..2026-03-03"))
	check(t, "after west", ids(mill))
}

func TestWindowReadsDatesInTheZoneAndTimesInUTC(t *testing.T) {
	mill := milltest.New(t)
	path := mill.JSONL([]row{
		{"k": "date", "t": "2026-03-01"},
		{"k": "next", "t": "2026-03-02"},
		{"k": "early", "t": "2026-03-01T04:00:00"},
		{"k": "late", "t": "2026-03-02T04:00:00"},
	})

	for time, want := range map[string]string{"t": "date late", "t::DATE": "date early"} {
		steps := windowing(path, time, ", mode: replace") + "\nschedule: {cron: '@daily', timezone: America/New_York}"
		mill.Run(steps, milltest.Window(firstOfMarch))
		check(t, want, ids(mill))
	}
}

func TestWindowLosesRowsWithoutATime(t *testing.T) {
	mill := milltest.New(t)
	path := mill.JSONL([]row{{"k": "a", "t": nil}, {"k": "b", "t": "last Tuesday"}, {"k": "c", "t": "2026-03-01"}})

	run := mill.Run(windowing(path, "t", ", mode: append"), milltest.Window(firstOfMarch))

	check(t, pipelines.Partial, run.Status)
	check(t, []milltest.Drop{
		{Step: "window", RowID: "a", Reason: "no_time", Detail: "the time is null"},
		{Step: "window", RowID: "b", Reason: "no_time", Detail: "the time is not in ISO 8601"},
	}, mill.Drops(run))
}

func TestMistakesAboutWindows(t *testing.T) {
	mill := milltest.New(t)
	path := mill.JSONL([]row{{"k": "a", "t": "2026-03-01", "n": 1}})
	filtering := strings.Replace(windowing(path, "t < '${window.to}'", ", mode: append"), "window, with: {time",
		"filter, with: {where", 1)

	for _, c := range []struct{ steps, window, want string }{
		{windowing(path, "t", ", mode: append"), "", "5:10: this needs a window"},
		{filtering, "", "5:32: this needs a window"},
		{windowing(path, "t", ""), firstOfMarch, "6:3: in a run with a window, dataset must state its `mode`"},
		{windowing(path, "n", ", mode: append"), firstOfMarch, "5:31: `time` must be a timestamp"},
		{windowing(path, "", ", mode: append"), firstOfMarch, "5:31: \"time\" is empty"},
		{mill.Around(sales(), "- {uses: window}"), firstOfMarch, "5:3: window needs `time`"},
	} {
		if _, err := mill.Try(c.steps, milltest.Window(c.window)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}

	if _, err := pipelines.Check(t.Context(), mill.Spec(filtering), mill.Config()); err != nil {
		t.Errorf("a check without a window: %v", err)
	}
}

func TestAppendingAllInputInAWindowIsWarnedOf(t *testing.T) {
	mill := milltest.New(t)
	path := mill.JSONL([]row{{"k": "a", "t": "2026-03-01"}})

	run := mill.Run(windowing(path, "t", ", mode: append")+
		"\n- {id: all, uses: dataset, from: read, with: {name: everything, mode: append}}", milltest.Window(firstOfMarch))

	if len(run.Warnings) != 1 || !strings.HasPrefix(run.Warnings[0], "all: nothing above it keeps rows to the window") {
		t.Errorf("got %q", run.Warnings)
	}
}
