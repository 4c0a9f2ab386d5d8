package engine_test

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/pipelines"
)

func (m askingMill) trial(t *testing.T, spec string, limit int64) *pipelines.Trial {
	t.Helper()

	trial, err := pipelines.Try(t.Context(), m.Spec(spec), m.Config(), limit)
	if err != nil {
		t.Fatal(err)
	}

	return trial
}

// lakeHolds returns the files and the folders with files at the top of the lake.
func (m askingMill) lakeHolds() (names []string) {
	_ = filepath.WalkDir(m.Lake, func(path string, entry fs.DirEntry, err error) error {
		if below, _ := filepath.Rel(m.Lake, path); err == nil && !entry.IsDir() {
			top, _, _ := strings.Cut(filepath.ToSlash(below), "/")
			names = append(names, top)
		}

		return nil
	})

	return slices.Compact(names)
}

func TestATrialReadsLittleAndLeavesOnlyItsAnswers(t *testing.T) {
	source := &numbers{splits: 5, perSplit: 4}
	m := newAskingMill(t, source)

	trial := m.trial(t, m.spec(doubling+"\nuses: assert, with: {totals: count(*) > 10}"), 6)
	check(t, "splits read", source.reads.Load(), 2)
	check(t, "input and calls", [2]int64{trial.InputCount, trial.Models[0].Calls}, [2]int64{6, 6})
	check(t, "the lake", m.lakeHolds(), []string{"answers", "lake.json"})
	check(t, "rows", trial.Previews[0].Count, 6)

	if last := string(trial.Previews[0].Rows[5]); !strings.HasSuffix(last, `"said":"10"}`) {
		t.Errorf("the last row is %s", last)
	}

	if len(trial.Warnings) != 1 || !strings.Contains(trial.Warnings[0], "assert: a run of only these rows would fail") {
		t.Errorf("the warnings are %q", trial.Warnings)
	}

	check(t, "calls of the real run", m.Run(m.spec(doubling)).Models[0].Calls, 14)
	wantDoubles(t, m, 20)
}

func TestATrialLimitsRowsWhereTheyAreWhole(t *testing.T) {
	const out = "\nuses: dataset, with: {name: out}"

	for name, c := range map[string]struct {
		steps    string
		read     int64
		limitsAt string
	}{
		"after a group":         {"uses: numbers\nuses: sums" + out, 70, "sums"},
		"after a query":         {"uses: numbers\nuses: sql, with: {query: from numbers}\nuses: doubles" + out, 70, "sql"},
		"before a model":        {"uses: numbers\nuses: doubles\nuses: sql, with: {query: from doubles}" + out, 3, "numbers"},
		"beside a sink of each": {"uses: numbers\nuses: dataset, with: {name: all}\nuses: sums" + out, 70, "sums"},
		"after a filter":        {"uses: numbers\nuses: filter, with: {where: n > 18}\nuses: doubles" + out, 30, "filter"},
		"a group, filtered":     {"uses: numbers\nuses: sums\nuses: filter, with: {where: _id <> 'r0'}" + out, 70, "filter"},
		"before a sample":       {"uses: numbers\nuses: sample, with: {n: 50}" + out, 3, "numbers"},
		"not in a side input": {
			"id: side, uses: numbers\nuses: numbers, id: main\nuses: without, with: {other: side}" + out, 73, "main",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newAskingMill(t, &numbers{splits: 7, perSplit: 10})
			trial := m.trial(t, m.spec(c.steps), 3)

			check(t, "rows read", trial.InputCount, c.read)
			check(t, "rows out of "+c.limitsAt, counts(&trial.Record, c.limitsAt)[4], 3)
		})
	}
}

func TestATrialReadsTheLakeAndChangesNothingInIt(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 2, perSplit: 5})
	m.Run(m.spec("uses: numbers\nuses: dataset, with: {name: out}"))

	trial := m.trial(t, m.spec(`
		uses: read, with: {dataset: out}
		uses: filter, with: {where: n <> 1}
		uses: dataset, with: {name: out}`), 3)

	check(t, "rows", trial.Previews[0].Count, 3)
	check(t, "drops", trial.Drops, []pipelines.TrialDrop{{Step: "filter", RowID: "r1", Reason: "filtered"}})
	check(t, "versions", m.Versions(), []string{"out@1"})
	check(t, "runs", m.SQL("select count(*) as n from meta.runs"), []map[string]any{{"n": 1.0}})
}
