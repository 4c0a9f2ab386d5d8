package engine_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

type row struct {
	ID   string `json:"_id"`
	N    int    `json:"n"`
	Text string `json:"text"`
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// funnel returns a run's steps without their tasks, which depend on the splits and on earlier runs.
func funnel(run *pipelines.Record) []pipelines.Step {
	steps := slices.Clone(run.Steps)
	for i := range steps {
		steps[i].Tasks, steps[i].TasksReused, steps[i].Reused = 0, 0, false
	}

	return steps
}

func ids(mill *milltest.Mill, dataset string) string {
	var all []string
	for _, r := range milltest.RowsAs[row](mill, dataset) {
		all = append(all, r.ID)
	}

	return strings.Join(all, " ")
}

// counts returns a step's rows in, dropped, merged, made and out.
func counts(run *pipelines.Record, id string) [5]int64 {
	s := run.Steps[slices.IndexFunc(run.Steps, func(s pipelines.Step) bool { return s.ID == id })]

	return [5]int64{s.RowsIn, s.Dropped, s.Merged, s.Made, s.RowsOut}
}

func TestGroupsAreWholeOrderedAndAccountedFor(t *testing.T) {
	mill := newMill(t, &numbers{splits: 9, perSplit: 333})
	run := mill.Run(`
		- uses: numbers
		- uses: sums
		- {uses: dataset, with: {name: out}}`)

	var want []row

	for n := range 9 * 333 {
		if n%4 == 0 || n/10 == 3 {
			continue
		}

		if id := fmt.Sprint("g", n/10); len(want) == 0 || want[len(want)-1].ID != id {
			want = append(want, row{ID: id})
		}

		want[len(want)-1].N += n
		want[len(want)-1].Text += fmt.Sprint("r", n)
	}

	check(t, "rows", milltest.RowsAs[row](mill, "out"), want)
	check(t, "counts", counts(run, "sums"), [5]int64{2997, 758, 2239, 299, 299})
	check(t, "reasons", run.DropReasons, map[string]int64{"fourth": 750, "third": 8})
	check(t, "merges", mill.SQL("select related_id from meta.merges where row_id = 'r333'"),
		[]map[string]any{{"related_id": "g33"}})
}

func TestASelectSeesAcrossSplits(t *testing.T) {
	mill := newMill(t, &numbers{splits: 5, perSplit: 300})
	run := mill.Run(`
		- uses: numbers
		- {uses: filter, with: {where: n not between 300 and 599}}
		- uses: lasts
		- {uses: dataset, with: {name: out}}`)

	var want []row
	for n := 600; n < 1500; n++ {
		want = append(want, row{fmt.Sprint("r", n), n, textOf(n)})
	}

	check(t, "rows", milltest.RowsAs[row](mill, "out"), want)
	check(t, "counts", counts(run, "lasts"), [5]int64{1200, 300, 0, 0, 900})
	check(t, "a drop", mill.Drops(run)[300],
		milltest.Drop{Step: "lasts", RowID: "r0", Reason: "earlier", RelatedID: "r1000"})
}

func TestWhatASelectKeepsIsNotStoredForTheNext(t *testing.T) {
	const steps = `
		- uses: numbers
		- uses: lasts
		- {id: again, uses: lasts}
		- {uses: dataset, with: {name: out}}`

	mill := newMill(t, &numbers{splits: 5, perSplit: 300})
	run := mill.Run(steps)

	check(t, "the first's counts", counts(run, "lasts"), [5]int64{1500, 500, 0, 0, 1000})
	check(t, "the second's counts", counts(run, "again"), [5]int64{1000, 0, 0, 0, 1000})
	check(t, "drops", len(mill.Drops(run)), 500)
	check(t, "the first row", milltest.RowsAs[row](mill, "out")[0], row{"r500", 500, textOf(500)})

	parts, _ := filepath.Glob(filepath.Join(mill.Lake, "work/shared/*.arrows"))
	check(t, "stored parts, one for each split", len(parts), 5)

	// Parts that are made again get other names.
	for _, path := range parts {
		check(t, "removing a part", os.Remove(path), nil)
	}

	moved := mill.Run(strings.Replace(steps, "name: out", "name: moved", 1))
	check(t, "content", moved.Outputs[0].ContentSHA256, run.Outputs[0].ContentSHA256)
}

func TestASideInputMayComeFromTheSameSource(t *testing.T) {
	mill := newMill(t, &numbers{splits: 3, perSplit: 4})
	mill.Run(`
		- uses: numbers
		- {uses: without, with: {other: late}}
		- {uses: dataset, with: {name: out}}
		- {id: late, uses: filter, from: numbers, with: {where: n > 8}}`)

	check(t, "rows", ids(mill, "out"), "r0 r1 r5 r6 r7 r8")
}

func TestSeveralInputsAreStackedByName(t *testing.T) {
	mill := newMill(t, &numbers{splits: 2, perSplit: 2})
	mill.Run(`
		- uses: numbers
		- {id: low, uses: filter, with: {where: n < 2}}
		- {id: narrow, uses: project, with: {columns: [n]}}
		- {id: high, uses: filter, from: numbers, with: {where: n = 3}}
		- {uses: dataset, from: [high, narrow], with: {name: out}}`)

	check(t, "rows", milltest.RowsAs[row](mill, "out"), []row{{"r3", 3, textOf(3)}, {"r0", 0, ""}, {"r1", 1, ""}})
}

func TestAQuerysRowsAreAccountedForByTheirIDs(t *testing.T) {
	for query, want := range map[string]struct {
		ids    string
		counts [5]int64
	}{
		"select * from numbers where n > 3":                          {"r4 r5", [5]int64{7, 4, 1, 0, 2}},
		"select * from numbers where false":                          {"", [5]int64{7, 7, 0, 0, 0}},
		"select n from numbers where n > 3":                          {"sql:1 sql:2", [5]int64{7, 4, 3, 2, 2}},
		"select -n as n from numbers t order by 1 limit 1":           {"sql:1", [5]int64{7, 5, 2, 1, 1}},
		"select n * 2 as m from numbers where m < 3":                 {"sql:1 sql:2", [5]int64{7, 4, 3, 2, 2}},
		"select max(n) as n from numbers where n > 1 limit 1":        {"sql:1", [5]int64{7, 2, 5, 1, 1}},
		"select distinct n % 2 as n from numbers where n > 0":        {"sql:1 sql:2", [5]int64{7, 1, 6, 2, 2}},
		"select n from numbers a join top using (n)":                 {"sql:1", [5]int64{7, 5, 2, 1, 1}},
		"select n from numbers qualify rank() over (order by n) = 1": {"sql:1", [5]int64{7, 5, 2, 1, 1}},
		"select n from (from numbers where n = 0)":                   {"sql:1", [5]int64{7, 0, 7, 1, 1}},
		"select numbers._id from numbers join top using (n)":         {"r5", [5]int64{7, 5, 1, 0, 1}},
		"select _id, unnest([1, 2]) as n from numbers where n = 1":   {"r1 r1", [5]int64{7, 5, 1, 1, 2}},
		"select n % 2 as n from numbers group by all":                {"sql:1 sql:2", [5]int64{7, 0, 7, 2, 2}},
		"select null::text as _id from top":                          {"sql:1", [5]int64{7, 0, 7, 1, 1}},
	} {
		mill := newMill(t, &numbers{splits: 2, perSplit: 3})
		run := mill.Run(fmt.Sprintf(`
			- uses: numbers
			- {id: one, uses: filter, with: {where: n = 5}}
			- {id: top, uses: sql, with: {query: select n from one}}
			- {id: sql, uses: sql, from: [numbers, top], with: {query: %q}}
			- {uses: dataset, with: {name: out}}`, query))

		check(t, query, ids(mill, "out"), want.ids)
		check(t, query, counts(run, "sql"), want.counts)
	}
}

// everyShape branches, joins, groups and selects, into three datasets, and shuffles and packs one.
const everyShape = `
	- uses: numbers
	- {id: odd, uses: filter, with: {where: n % 3 > 0}}
	- uses: sums
	- {id: a, uses: dataset, with: {name: a, shuffle: true, shard_rows: 1000}}
	- {uses: lasts, from: [odd, sums]}
	- {id: b, uses: dataset, with: {name: b}}
	- {uses: sql, from: [odd, b], with: {query: "select odd.text, b._id as other from odd left join b using (n)"}}
	- {id: c, uses: dataset, with: {name: c}}`

func TestNeitherThreadsNorMemoryNorSplitsChangeTheResult(t *testing.T) {
	var first *pipelines.Record

	for _, c := range []struct {
		splits, threads int
		memory          int64
		inShort         bool
	}{
		{12, 1, 1 << 30, true},
		{12, 7, 8 << 30, false},
		{12, 3, 256 << 10, true},
		{2, 2, 1 << 20, false},
		{1, 4, 1 << 30, true}, // so large that it is cut again
	} {
		if testing.Short() && !c.inShort {
			continue
		}

		mill := newMill(t, &numbers{splits: c.splits, perSplit: 90_000 / c.splits})
		run := mill.Run(everyShape, milltest.Threads(c.threads), milltest.Memory(c.memory))

		if first == nil {
			first = run
		}

		check(t, fmt.Sprint(c), run.Outputs, first.Outputs)
		check(t, fmt.Sprint(c), funnel(run), funnel(first))

		recorded := map[string]int64{}
		for _, r := range mill.SQL("select reason, count(*) as n from meta.drops group by all") {
			recorded[r["reason"].(string)] = int64(r["n"].(float64))
		}

		if !maps.Equal(recorded, run.DropReasons) {
			t.Errorf("%v: the lake has the drops %v, and the record %v", c, recorded, run.DropReasons)
		}

		if shards := len(mill.Version("b").Shards()); shards < 2 {
			t.Errorf("%v: one task wrote all of b", c)
		}
	}
}

func TestNoRowsMakeEmptyDatasets(t *testing.T) {
	mill := newMill(t, &numbers{})
	run := mill.Run(everyShape)

	check(t, "outputs", len(run.Outputs), 3)
	check(t, "columns", mill.SQL("select count(a.n) + count(c.other) as n from a, c"), []map[string]any{{"n": 0.0}})
}

func TestAColumnThatNoStepReadsIsNotWanted(t *testing.T) {
	for columns, want := range map[string]bool{"[n]": false, "[text]": true, "{size: length(text)}": true} {
		source := &numbers{splits: 1, perSplit: 5}
		newMill(t, source).Run(`
			- uses: numbers
			- {uses: filter, with: {where: n > 1}}
			- uses: lasts
			- {uses: project, with: {columns: ` + columns + `}}
			- {uses: dataset, with: {name: out}}`)

		check(t, columns, source.withText.Load(), want)
	}
}

func TestAFaultMakesARunPartialOrFailsIt(t *testing.T) {
	mill := newMill(t, &numbers{splits: 2, perSplit: 3})
	steps := `
		- uses: numbers
		- {uses: loses, on_error: %s}
		- {uses: dataset, with: {name: out}}`

	failed, err := mill.Try(fmt.Sprintf(steps, "fail"))
	check(t, "error", fmt.Sprint(err), "step loses: row r3: broken: it fell (the step has on_error: fail)")
	check(t, "status", failed.Status, pipelines.Failed)
	check(t, "datasets", mill.Versions(), nil)

	run := mill.Run(fmt.Sprintf(steps, "drop"))
	check(t, "status", run.Status, pipelines.Partial)
	check(t, "warnings", run.Warnings, []string{"loses: faults lost 1 of its rows. The first: it fell", "loses: careful"})
	check(t, "version", mill.SQL("select partial, item_count from meta.datasets"),
		[]map[string]any{{"partial": true, "item_count": 5.0}})

	derived := mill.Run(`
		- {uses: read, with: {dataset: out}}
		- {uses: dataset, with: {name: derived}}`)
	check(t, "what it read", derived.DatasetsRead, []string{"out@1"})
	check(t, "the derived version is partial", mill.Version("derived").Partial, true)
}

func TestADatasetCanBeReadAgain(t *testing.T) {
	mill := newMill(t, &numbers{splits: 3, perSplit: 5})
	made := mill.Run(`
		- uses: numbers
		- {uses: dataset, with: {name: first}}`)
	copied := mill.Run(`
		- {uses: read, with: {dataset: first@1}}
		- {uses: dataset, with: {name: second}}`)

	check(t, "content", copied.Outputs[0].ContentSHA256, made.Outputs[0].ContentSHA256)
}

func TestIDsThatRepeatGetAWarning(t *testing.T) {
	mill := newMill(t, &numbers{splits: 2, perSplit: 3})
	rows := mill.JSONL([]row{{"a", 1, ""}, {"b", 2, ""}, {"a", 2, ""}, {"a", 3, ""}})

	for steps, want := range map[string]string{
		"- {uses: read, with: {path: " + rows + "}}":                                        "read: 2 of its rows repeat",
		"- {uses: read, with: {path: " + rows + ", id_column: n}}":                          "read: 1 of its rows repeat",
		"- uses: numbers\n- uses: numbers\n- {uses: lasts, from: [numbers, numbers_2]}":     "lasts: 6 of its rows repeat",
		"- uses: numbers\n- {uses: sql, with: {query: \"select 'x' as _id from numbers\"}}": "sql: 5 of its rows repeat",
		"- uses: numbers\n- uses: sums\n- {uses: lasts, from: [numbers, sums]}":             "",
	} {
		warnings := strings.Join(mill.Run(steps+"\n- {uses: dataset, with: {name: out}}").Warnings, "\n")
		if !strings.Contains(warnings, want) || want == "" && warnings != "" {
			t.Errorf("%s\nwarns %q, want %q", steps, warnings, want)
		}
	}
}
