package sample_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
)

type ticket struct {
	K      string  `json:"k"`
	Topic  *string `json:"topic"`
	Task   *string `json:"task"`
	N      int     `json:"n"`
	Weight float64 `json:"sample_weight,omitempty"`
	Split  string  `json:"split,omitempty"`
}

// tickets returns 1000 rows in tasks of four. Their topics are a (700), b (250), c (44) and null (6).
func tickets() []ticket {
	rows := make([]ticket, 1000)

	for i := range rows {
		rows[i] = ticket{K: fmt.Sprint(i), Task: new(fmt.Sprint("t", i/4)), N: i}

		if at := slices.IndexFunc([]int{700, 950, 994}, func(end int) bool { return i < end }); at >= 0 {
			rows[i].Topic = new("abc"[at : at+1])
		}
	}

	return rows
}

func through(t *testing.T, rows any, steps string, options ...milltest.Option) []ticket {
	t.Helper()

	mill := milltest.New(t)
	mill.Run(mill.Around(rows, steps), options...)

	return milltest.RowsAs[ticket](mill, "out")
}

func text(value *string) string {
	if value == nil {
		return "null"
	}

	return *value
}

func tally(rows []ticket, by func(ticket) string) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		counts[by(row)]++
	}

	return counts
}

func topic(row ticket) string { return text(row.Topic) }
func task(row ticket) string  { return text(row.Task) }
func id(row ticket) string    { return row.K }

func equal(t *testing.T, want, got any) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// near checks a count of n trials with a given chance, to four standard deviations.
func near(t *testing.T, got int, n, chance float64) {
	t.Helper()

	if math.Abs(float64(got)-n*chance) > 4*math.Sqrt(n*chance*(1-chance)) {
		t.Errorf("got %d, want about %v", got, n*chance)
	}
}

func TestTheLowestHashesAreDrawnAndTheRestAccountedFor(t *testing.T) {
	hash := func(row ticket) []byte { return new(sha256.Sum256([]byte("sample row:7:" + row.K)))[:] }

	want := tickets()
	slices.SortFunc(want, func(a, b ticket) int { return bytes.Compare(hash(a), hash(b)) })
	want = want[:40]
	slices.SortFunc(want, func(a, b ticket) int { return a.N - b.N })

	for i := range want {
		want[i].Weight = 25
	}

	mill := milltest.New(t)
	run := mill.Run(mill.Around(tickets(), `- {uses: sample, with: {n: 40, seed: 7}}`))

	equal(t, want, milltest.RowsAs[ticket](mill, "out"))
	equal(t, map[string]int64{"not_sampled": 960}, run.DropReasons)
}

func TestStrata(t *testing.T) {
	sizes := tally(tickets(), topic)

	for with, want := range map[string]map[string]int{
		// The exact shares are 70, 25, 4.4 and 0.6.
		"n: 100":                            {"a": 70, "b": 25, "c": 4, "null": 1},
		"fraction: 0.1":                     {"a": 70, "b": 25, "c": 4, "null": 1},
		"n: 201, allocation: equal":         {"a": 76, "b": 75, "c": 44, "null": 6},
		"fraction: 0.02, allocation: equal": {"a": 5, "b": 5, "c": 5, "null": 5},
		"n: 5000":                           sizes,
		"n: 5000, allocation: equal":        sizes,
		"n: 0":                              {},
	} {
		t.Run(with, func(t *testing.T) {
			rows := through(t, tickets(), `- {uses: sample, with: {by: [topic], `+with+`}}`)
			equal(t, want, tally(rows, topic))

			for _, row := range rows {
				equal(t, float64(sizes[topic(row)])/float64(want[topic(row)]), row.Weight)
			}
		})
	}
}

func TestSeveralExpressionsMakeAStratum(t *testing.T) {
	rows := through(t, tickets(), `- {uses: sample, with: {n: 16, by: [topic, n % 2], allocation: equal}}`)

	counts := tally(rows, func(row ticket) string { return fmt.Sprint(topic(row), row.N%2) })
	equal(t, slices.Repeat([]int{2}, 8), slices.Collect(maps.Values(counts)))
}

func TestAStratumWithoutRowsIsAWarning(t *testing.T) {
	for n, warnings := range map[int]int{20: 1, 500: 0} {
		run, _ := milltest.New(t).Through(tickets(), fmt.Sprintf(`- {uses: sample, with: {n: %d, by: topic}}`, n))
		equal(t, warnings, len(run.Warnings))
	}
}

func TestTheFirstRuleDecidesAndDoesNotCountTowardN(t *testing.T) {
	rows := through(t, tickets(), `
		- uses: sample
		  with:
		    n: 10
		    rules:
		      - {where: n < 50, fraction: 1}
		      - {where: n < 100, fraction: 0}
		      - {where: topic = 'a', fraction: 0.25}`)

	counts := tally(rows, func(row ticket) string { return fmt.Sprint(row.N < 50, row.N < 100, row.N < 700, row.Weight) })
	near(t, counts["false false true 4"], 600, 0.25)
	delete(counts, "false false true 4")
	equal(t, map[string]int{"true true true 1": 50, "false false false 30": 10}, counts)
}

func TestAFractionKeepsItsRowsAsDataGrows(t *testing.T) {
	const step = `- {uses: sample, with: {fraction: 0.2}}`

	early, later := through(t, tickets()[:400], step), through(t, tickets(), step)

	near(t, len(later), 1000, 0.2)
	equal(t, early, slices.DeleteFunc(later, func(row ticket) bool { return row.N >= 400 }))
	equal(t, 5.0, early[0].Weight)
}

func TestGroupsStayWhole(t *testing.T) {
	counts := tally(through(t, tickets(), `- {uses: sample, with: {n: 30, group: task}}`), task)
	equal(t, slices.Repeat([]int{4}, 30), slices.Collect(maps.Values(counts)))

	counts = tally(through(t, tickets(), `- {uses: sample, with: {fraction: 0.5, group: task}}`), task)
	near(t, len(counts), 250, 0.5)
	equal(t, []int{4}, slices.Compact(slices.Collect(maps.Values(counts))))
}

func TestAGroupTakesItsFirstRuleAndLowestStratum(t *testing.T) {
	a, b := new("a"), new("b")
	rows := []ticket{
		{K: "1", Task: new("ruled"), Topic: a},
		{K: "2", Task: new("ruled"), Topic: a, N: 2},
		{K: "3", Task: new("ruled"), Topic: a, N: 1},
		{K: "4", Task: new("mixed"), Topic: b},
		{K: "5", Task: new("mixed"), Topic: a},
		{K: "mixed", Topic: b},
		{K: "7", Topic: b},
		{K: "8", Topic: b},
	}

	got := through(t, rows, `
		- uses: sample
		  with:
		    n: 2
		    by: topic
		    allocation: equal
		    group: task
		    rules: [{where: n = 1, fraction: 1}, {where: n = 2, fraction: 0}]`)

	equal(t, map[string]int{"ruled 1": 3, "mixed 1": 2, "null 3": 1},
		tally(got, func(row ticket) string { return fmt.Sprint(task(row), " ", row.Weight) }))
}

func TestRowsOfOneIDAreEachAUnit(t *testing.T) {
	for _, group := range []string{"", ", group: NULL"} {
		mill := milltest.New(t)
		mill.Run(fmt.Sprintf(`
			- {id: a, uses: read, with: {path: %[1]q, id_column: k}}
			- {id: b, uses: read, with: {path: %[1]q, id_column: k}}
			- {uses: sample, from: [a, b], with: {n: 5%s}}
			- {uses: dataset, with: {name: out}}`, mill.JSONL(tickets()[:10]), group))

		equal(t, map[string]int{"4": 5},
			tally(milltest.RowsAs[ticket](mill, "out"), func(row ticket) string { return fmt.Sprint(row.Weight) }))
	}
}

func TestOrderThreadsAndMemoryChangeNothing(t *testing.T) {
	const step = `- {uses: sample, with: {n: 333, by: n % 97, group: n // 3}}`

	rows := make([]map[string]any, 12000)
	for i := range rows {
		rows[i] = map[string]any{"k": fmt.Sprint(i), "n": i, "padding": strings.Repeat("x", 400)}
	}

	want := through(t, rows, step, milltest.Threads(2))
	equal(t, 999, len(want))

	slices.Reverse(rows)
	got := through(t, rows, step, milltest.Threads(1), milltest.Memory(1<<20))
	slices.Reverse(got)
	equal(t, want, got)
}

func TestSamplesInARowAreIndependentAndMultiplyTheirWeights(t *testing.T) {
	rows := through(t, tickets(), strings.Repeat("- {uses: sample, with: {fraction: 0.5}}\n", 3))

	near(t, len(rows), 1000, 0.125)
	equal(t, map[string]int{"8": len(rows)}, tally(rows, func(row ticket) string { return fmt.Sprint(row.Weight) }))
}

func TestWholeAndNullWeights(t *testing.T) {
	rows := through(t, []ticket{{K: "a", Weight: 3}, {K: "b"}}, `- {uses: sample, with: {n: 2}}`)

	equal(t, []ticket{{K: "a", Weight: 3}, {K: "b", Weight: 1}}, rows)
}

func TestNoRows(t *testing.T) {
	equal(t, 0, len(through(t, tickets(), `
		- {uses: filter, with: {where: n < 0}}
		- {uses: sample, with: {n: 5, by: topic, group: task}}`)))
}

func refused(t *testing.T, cases map[string]string) {
	t.Helper()

	mill := milltest.New(t)

	for steps, want := range cases {
		if _, err := mill.Try(mill.Around(tickets()[:2], steps)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", steps, err, want)
		}
	}
}

func TestSampleMistakes(t *testing.T) {
	refused(t, map[string]string{
		`- {uses: sample}`: "either n or fraction",
		`- {uses: sample, with: {n: 1, fraction: 0.5}}`:                                         "not both",
		`- {uses: sample, with: {n: 1, by: topik}}`:                                             "topik",
		"- {uses: extend, with: {columns: {sample_weight: k}}}\n- {uses: sample, with: {n: 1}}": "not a number",
	})
}
