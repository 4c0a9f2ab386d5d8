package sample_test

import (
	"fmt"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func split(row ticket) string { return row.Split }

// Python's hashlib puts the groups at the points in the comments. These answers must never change.
func TestSplitVectors(t *testing.T) {
	rows := []ticket{
		{K: "a", Task: new("task-1")}, // 0.582 with seed 0, and 0.137 with seed 5
		{K: "b", Task: new("task-3")}, // 0.233, 0.414
		{K: "c", Task: new("task-4")}, // 0.242, 0.864
		{K: "d", Task: new("task-5")}, // 0.736, 0.234
		{K: "r1"},                     // 0.404, 0.062
	}

	for seed, want := range map[int]string{0: "baacb", 5: "abcaa"} {
		var got []byte
		for _, row := range through(t, rows, fmt.Sprintf(
			`- {uses: split, with: {group: task, seed: %d, fractions: {c: 0.3, a: 0.25, none: 0, b: 0.45}}}`, seed)) {
			got = append(got, row.Split...)
		}

		equal(t, want, string(got))
	}
}

func TestANumberAndItsTextAndAnIDAgree(t *testing.T) {
	with := func(group string) []ticket {
		return through(t, tickets(), `- {uses: split, with: {fractions: {x: 0.7, y: 0.3}`+group+`}}`)
	}

	want := with(", group: k")
	near(t, tally(want, split)["y"], 1000, 0.3)
	equal(t, want, with(", group: n"))
	equal(t, want, with(""))
}

func TestSampleAndSplitAreIndependentUnderOneSeed(t *testing.T) {
	for _, group := range []string{"", ", group: k"} {
		rows := through(t, tickets(), `
			- {uses: sample, with: {n: 400`+group+`}}
			- {uses: split, with: {fractions: {x: 0.5, y: 0.5}`+group+`}}`)

		equal(t, 400, len(tally(rows, id)))
		near(t, tally(rows, split)["x"], 400, 0.5)
	}
}

func TestTrialsOfATaskStayTogether(t *testing.T) {
	var chats []map[string]any
	for i := range 200 {
		chats = append(chats, map[string]any{
			"task_id": i / 10, "messages": []map[string]string{{"role": "user", "content": "hello"}},
		})
	}

	mill := milltest.New(t)
	mill.Run(fmt.Sprintf(`
		- {uses: read_chats, with: {path: %q}}
		- {uses: split, with: {fractions: {x: 0.5, y: 0.5}}}
		- {uses: dataset, with: {name: out}}`, mill.JSONL(chats)))

	equal(t, []map[string]any{{"pairs": 20.0, "splits": 2.0}},
		mill.SQL(`SELECT count(DISTINCT (task_id, split)) AS pairs, count(DISTINCT split) AS splits FROM "out"`))
}

func TestSplitMistakes(t *testing.T) {
	refused(t, map[string]string{
		`- {uses: split, with: {fractions: {a: 0.8, b: 0.1}}}`: "add up to 0.9, not 1",
		`- {uses: split, with: {fractions: {a: 0}}}`:           "add up to 0, not 1",
		`- {uses: split, with: {fractions: {a/b: 1}}}`:         "goes into file names",
		`- {uses: split, with: {fractions: {a: 0.5, A: 0.5}}}`: "differ only in case",
		`- {uses: split}`: "fractions",
	})
}

func TestReplacingASplitIsWarnedOf(t *testing.T) {
	for column, want := range map[string]int{"split": 1, "other": 0} {
		run, _ := milltest.New(t).Through([]map[string]string{{"k": "a", column: "test"}},
			`- {uses: split, with: {fractions: {tune: 1}}}`)
		equal(t, want, len(run.Warnings))
	}
}
