package dedup_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

// nightly is a pipeline that appends to "out" what that does not hold yet.
type nightly struct {
	*milltest.Mill
	t          *testing.T
	name, kind string

	// extra is any further steps.
	extra string
}

func newNightly(t *testing.T, kind string, modules ...dag.Module) nightly {
	return nightly{Mill: milltest.New(t, modules...), t: t, name: "nightly", kind: kind}
}

// run runs texts as the window of one day, or without a window if that is 0. A row's id is DAY-TEXT.
func (n nightly) run(day int, texts ...string) *pipelines.Record {
	n.t.Helper()

	var rows []row
	for _, text := range texts {
		rows = append(rows, row{K: fmt.Sprintf("%d-%s", day, text), Text: text})
	}

	spec := fmt.Sprintf("name: %s\nversion: 1\nsteps:\n%s- {uses: %s, with: {text: text, seen: out}}\n%s"+
		"- {uses: dataset, with: {name: out, mode: append}}\n", n.name, read(n.Mill, rows), n.kind, n.extra)

	config := n.Config()
	if day > 0 {
		config.Window = fmt.Sprintf("2026-03-%02d..2026-03-%02d", day, day+1)
	}

	record, err := pipelines.Run(n.t.Context(), n.Write("nightly.yaml", spec), config)
	if err != nil {
		n.t.Fatal(err)
	}

	return record
}

func (n nightly) holds(ids ...any) {
	n.t.Helper()

	expect(n.t, column(n.Rows("out"), "k"), ids...)
}

func (n nightly) warns(run *pipelines.Record, of string, want bool) {
	n.t.Helper()

	if slices.ContainsFunc(run.Warnings, func(warning string) bool { return strings.Contains(warning, of) }) != want {
		n.t.Errorf("a warning of %q is due: %v; got %q", of, want, run.Warnings)
	}
}

func TestAWindowSeesOnlyEarlierOnes(t *testing.T) {
	const later = "later windows of out, in 2026-03-03"

	for _, kind := range bothKinds {
		n := newNightly(t, kind)

		n.run(1, "ant", "bee")
		n.warns(n.run(3, "bee", "cat", "dog"), "later windows", false)
		n.holds("1-ant", "1-bee", "3-cat", "3-dog")

		n.warns(n.run(1, "ant", "bee"), later, false)
		n.run(3, "bee", "cat", "dog")
		n.holds("1-ant", "1-bee", "3-cat", "3-dog")

		n.warns(n.run(2, "ant"), later, false)
		n.warns(n.run(2, "ant", "cat"), later, true)
		n.holds("1-ant", "1-bee", "2-cat", "3-cat", "3-dog")

		n.warns(n.run(1, "ant"), "later windows of out, in 2026-03-02", true)
		n.run(3, "bee", "cat", "dog")
		n.holds("1-ant", "2-cat", "3-bee", "3-dog")
	}
}

func TestRowsWithoutAWindowAndOfOtherPipelines(t *testing.T) {
	n := newNightly(t, "dedup_exact")
	other := n
	other.name = "other"

	n.run(0, "ant")
	other.run(1, "bee")
	other.run(2, "cat")
	n.run(2, "ant", "bee", "cat", "dog")
	n.run(0, "dog", "eel")
	n.holds("0-ant", "0-eel", "1-bee", "2-cat", "2-dog", "2-cat")
}

func TestRunningAgainWithoutAWindowAddsNothing(t *testing.T) {
	for _, kind := range bothKinds {
		n := newNightly(t, kind)
		n.run(0, "ant", "bee")

		if again := n.run(0, "ant", "bee"); again.DroppedCount != 2 || again.Outputs[0].Version != 1 {
			t.Errorf("%s: dropped %d and made %+v", kind, again.DroppedCount, again.Outputs)
		}

		n.run(0, "ant", "bee", "cat")
		n.holds("0-ant", "0-bee", "0-cat")
	}

	n := newNightly(t, "dedup_minhash")
	n.warns(n.run(1, "?!"), "rows without text", false)
	n.warns(n.run(0, "?!"), "rows without text", true)
}

// meanwhile is a module that does something in the middle of the first run that uses it.
type meanwhile struct{ do func() }

func (m *meanwhile) Plan(context.Context, dag.Planner) (dag.Shape, error) {
	return &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		m.do()

		return in.Rows(), nil
	}}, nil
}

func TestTwoRunsAtOnceCannotBothAddAText(t *testing.T) {
	for _, c := range []struct {
		day, otherDay int
		want          []any
		warns         bool
	}{
		{0, 0, []any{"0-ant", "0-cat", "0-bee"}, false},
		{2, 1, []any{"1-ant", "1-cat", "2-bee"}, false},
		{1, 2, []any{"1-ant", "1-bee", "2-ant", "2-cat"}, true},
	} {
		var other nightly

		overtake := sync.OnceFunc(func() { other.run(c.otherDay, "ant", "cat") })
		other = newNightly(t, "dedup_minhash",
			dag.Module{Name: "meanwhile", Options: func() dag.Options { return &meanwhile{overtake} }})

		n := other
		n.extra = "- {uses: meanwhile}\n"

		run := n.run(c.day, "ant", "bee")
		n.holds(c.want...)
		n.warns(run, "later windows", c.warns)

		if !slices.Equal(run.DatasetsRead, []string{"out@1"}) {
			t.Errorf("%+v: it read %v", c, run.DatasetsRead)
		}
	}
}

func TestAPartialSeenDatasetMakesNothingPartial(t *testing.T) {
	mill := milltest.New(t)
	torn := mill.Write("torn.jsonl", "{\"text\": \"one\"}\n{\"text\": ")
	mill.Run(fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: old}}", torn))

	_, out := mill.Through(rowsOf("one", "two"), "- {uses: dedup_exact, with: {text: text, seen: old}}")
	expect(t, column(out, "text"), "two")
	expect(t, column(mill.SQL("SELECT partial FROM meta.datasets ORDER BY name"), "partial"), true, false)
}
