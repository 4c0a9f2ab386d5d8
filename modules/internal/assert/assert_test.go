package assert_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

var scores = []map[string]any{
	{"k": "a", "n": 1.0, "é": "secret"},
	{"k": "b", "n": nil, "é": "secret"},
	{"k": "c", "n": -4.0, "é": "secret"},
}

func TestRowsPassUnchanged(t *testing.T) {
	m := milltest.New(t)
	m.Through(scores, "- {uses: filter, with: {where: true}}")

	record, rows := m.Through(scores, "- {uses: assert, with: {rows: k != '', totals: [count(*) = 3, true]}}")
	if len(rows) != 3 || !record.Outputs[0].Unchanged || record.Warnings != nil {
		t.Errorf("got %v, %+v", rows, record)
	}
}

func TestBrokenConditionsStopTheRun(t *testing.T) {
	for with, want := range map[string]string{
		"rows: n > 0":              "`n > 0` does not hold for 2 of 3 rows (it is null for 1): \"b\", \"c\"",
		"totals: count(*) > 100":   "`count(*) > 100` does not hold: count(*) is 3",
		"totals: max(é) = 'other'": "`max(é) = 'other'` does not hold",

		"totals: count(distinct é) = count(*)": "`count(distinct é) = count(*)` does not hold: count(distinct é) is 1, " +
			"count(*) is 3",
		"totals: avg(n) FILTER (n > 5) > 0": "`avg(n) FILTER (n > 5) > 0` does not hold: avg(n) FILTER (n > 5) is null",

		"rows: [true, k < 'c'], warn: {totals: avg(n) > 0}": "2 conditions are broken:\n" +
			"  `k < 'c'` does not hold for 1 of 3 rows: \"c\"\n" +
			"  `avg(n) > 0` does not hold: avg(n) is -1.5 (only a warning)",
	} {
		m := milltest.New(t)

		record, err := m.Try(m.Around(scores, "- {uses: assert, with: {"+with+"}}"))
		if err == nil || record == nil {
			t.Fatalf("%s: %v", with, err)
		}

		if err.Error() != "step assert: "+want || record.Status != pipelines.Failed {
			t.Errorf("%s: the run is %s with\n%v\nwant\n%s", with, record.Status, err, want)
		}

		if published := m.SQL("SELECT name FROM meta.datasets"); published != nil {
			t.Errorf("%s: it published %v", with, published)
		}
	}
}

func TestALeafFiresOnNoRows(t *testing.T) {
	const steps = `
		- {id: none, uses: filter, with: {where: false}}
		- {uses: assert, with: {rows: false, totals: count(*) > 0, warn: %t}}
		- {uses: filter, from: rows, with: {where: true}}`

	m, broken := milltest.New(t), "assert: `count(*) > 0` does not hold: count(*) is 0"

	if _, err := m.Try(m.Around(scores, fmt.Sprintf(steps, false))); err == nil || err.Error() != "step "+broken {
		t.Errorf("got %v", err)
	}

	if record, rows := m.Through(scores, fmt.Sprintf(steps, true)); len(rows) != 3 ||
		!slices.Equal(record.Warnings, []string{broken}) {
		t.Errorf("got %v, and the warnings %q", rows, record.Warnings)
	}
}

func TestWarningsAreTheSameWhateverTheThreadsOrReuse(t *testing.T) {
	want := []string{
		"assert: `n % 7 != 0` does not hold for 28 of 200 rows: \"7\", \"14\", \"21\", \"28\", \"35\", …",
		"assert: `sum(n) < 0` does not hold: sum(n) is 20100",
	}

	for _, threads := range []int{1, 4} {
		m := milltest.New(t)

		for file := range 20 {
			var text strings.Builder
			for row := range 10 {
				fmt.Fprintf(&text, "{\"n\": %d}\n", 10*file+row+1)
			}

			m.Write(fmt.Sprintf("in/%02d.jsonl", file), text.String())
		}

		for _, again := range []bool{false, true} {
			record := m.Run(fmt.Sprintf(`
				- {uses: read, with: {path: %q, id_column: n}}
				- {uses: assert, with: {warn: {rows: n %% 7 != 0, totals: sum(n) < 0}}}`, m.Dir+"/in"), milltest.Threads(threads))

			if diff := cmp.Diff(want, record.Warnings); diff != "" || again != (record.TasksReused == record.Tasks) {
				t.Errorf("%d threads, %d of %d tasks reused: %s", threads, record.TasksReused, record.Tasks, diff)
			}
		}
	}
}

func TestMistakesHavePositions(t *testing.T) {
	m := milltest.New(t)

	_, err := m.Try(m.Around(scores, `
		- uses: assert
		  with:
		    rows: count(*) > 1
		    totals:
		      - n > 0
		      - sum(n)
		      - min(m) > 0
		      - max(random()) > 0
		      - sum(n) OVER () > 0
		- uses: assert`))

	want := []string{
		"7:11: an expression gives one value for one row, so it cannot use aggregates",
		`9:9: a total is of all rows together, so the column "n" must be inside an aggregate`,
		"10:9: expected a condition",
		`11:9: no column "m"`,
		"12:9: random() draws random numbers",
		"13:9: a total must name its columns, and cannot use OVER",
		"14:3: assert needs a condition",
	}

	problems, _ := errors.AsType[specs.Problems](err)
	if len(problems) != len(want) {
		t.Fatal(err)
	}

	for i, problem := range problems {
		if !strings.Contains(problem.String(), want[i]) {
			t.Errorf("got %s, want %s", problem, want[i])
		}
	}
}
