package erasure_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/pull"
	"github.com/rowmill/rowmill/internal/spantest"
	"github.com/rowmill/rowmill/pipelines"
)

const ann = "who = 'annabel'"

func chat(trace int, user, said string) string {
	root := spantest.Attributes{
		"user.id": user, "task_id": fmt.Sprint("T", trace), "outcome": "accepted", "outcome_source": "verifier",
	}

	return spantest.Lines(spantest.Root(trace, root),
		spantest.GenAI.Chat(trace, 2, []spantest.Message{spantest.Said("user", said)}, spantest.Said("assistant", "Noted.")))
}

func TestNothingOfAPersonIsLeftInAnythingMadeOfTheirTraces(t *testing.T) {
	m := newMill(t)
	path := m.Write("traces.jsonl", chat(1, "annabel", "I live in Larkspur Lane")+chat(2, "bo", "Where is my parcel"))

	first := fmt.Sprintf(`
- {uses: read_traces, with: {path: %q}}
- {id: raw, uses: dataset, with: {name: spans}}
- uses: assemble
- uses: dedup_minhash
- {uses: dataset, with: {name: runs}}
- {uses: sft, with: {name: lines, format: openai}}`, path)

	m.Run(first)
	m.Run("- {uses: read, with: {dataset: runs}}\n- {uses: project, with: {columns: [input]}}\n" + into("questions"))

	past := m.History()
	_, err := freeze.Version(t.Context(), past.Lake, past.Catalog, "lines", freeze.Options{})
	m.must(err)

	folder := filepath.Join(m.Dir, "pulled")
	m.must(pull.Version(t.Context(), past, m.Version("lines"), folder, pull.Options{}))

	id := m.SQL("SELECT trajectory_id FROM runs WHERE user_id = 'annabel'")[0]["trajectory_id"].(string)

	if len(m.traces("Larkspur")) < 5 {
		t.Fatal("the search does not see the text in four datasets and the work files")
	}

	report := m.erase("user_id = 'annabel'")
	m.forgets("Larkspur", "annabel", id)
	m.has("meta.datasets", "concat_ws(':', name, version, status, item_count)", "lines:1:erased:2 lines:2:frozen:1 "+
		"questions:1:erased:2 questions:2:draft:1 runs:1:erased:2 runs:2:draft:1 spans:1:erased:4 spans:2:draft:2")
	m.has("questions", "input", "Where is my parcel")
	m.check("counts", [2]int64{report.Matched, report.Removed}, [2]int64{1, 5})

	if u := report.Unreached; len(u) != 1 || u[0].Kind != erasure.Pulled || u[0].Dataset != "lines@1" ||
		u[0].Where != folder {
		t.Errorf("out of reach: %+v", u)
	}

	// The successors are what a run without the person makes, so the rerun finds nothing new.
	again := m.Run(first)
	m.check("the rerun", again.DropReasons, map[string]int64{"erased": 2})
	m.check("its status", again.Status, pipelines.Completed)

	for _, output := range again.Outputs {
		m.check(output.Dataset+" is unchanged", output.Unchanged, true)
	}

	m.forgets("Larkspur", "annabel", id)
}

func TestEveryVersionGetsASuccessorAndTheLatestStaysLatest(t *testing.T) {
	m := newMill(t)

	for _, rows := range [][]string{{"annabel:one", "bo:two"}, {"annabel:one", "bo:three"}, {"bo:four"}} {
		m.Run(m.people("in.jsonl", "id_column: k", rows...) + into("out"))
	}

	report := m.erase(ann)
	m.check("versions", report.Datasets[0].Versions, []erasure.Change{
		{Version: 1, Status: lake.Draft, Removed: 1, Successor: 4},
		{Version: 2, Status: lake.Draft, Removed: 1, Successor: 5},
	})

	for table, want := range map[string]string{`"out@3"`: "four", `"out@4"`: "two", `"out@5"`: "three", "out": "four"} {
		m.has(table, "text", want)
	}

	if _, err := m.History().Catalog.Find(t.Context(), "out@1"); !errors.Is(err, lake.ErrGone) {
		t.Errorf("an erased version gives %v", err)
	}

	m.forgets("annabel")
}

func TestOnlyTheSegmentsThatHoldTheRowsAreWrittenAgain(t *testing.T) {
	m := newMill(t)

	for day, rows := range [][]string{{"bo:one"}, {"annabel:two", "bo:three"}, {"annabel:four"}} {
		m.Run(m.people(fmt.Sprint(day, ".jsonl"), "", rows...)+into("out", "mode: append"),
			milltest.Window(fmt.Sprintf("2026-03-0%d..2026-03-0%d", day+1, day+2)))
	}

	before := m.Version("out").Shards()

	m.erase(ann)
	m.has("out", "text", "one three")
	m.check("the first day's file", m.Version("out").Shards()[0], before[0])

	m.Run(m.people("1.jsonl", "", "annabel:two", "bo:three", "bo:late")+into("out", "mode: append"),
		milltest.Window("2026-03-02..2026-03-03"))
	m.has("out", "text", "one three late")
	m.forgets("annabel")
}

func TestWorkIsDeletedEvenIfNoDatasetHasThePerson(t *testing.T) {
	m := newMill(t)
	m.Run(m.people("in.jsonl", "", "bo:same", "annabel:same") + "- {uses: dedup_exact, with: {text: text}}\n" +
		into("out"))

	if len(m.traces("annabel")) == 0 || m.erase(ann).Removed > 0 {
		t.Fatal("the person should be in work files alone")
	}

	m.forgets("annabel")
}

func TestErasuresAddUp(t *testing.T) {
	m := newMill(t)
	steps := m.people("in.jsonl", "id_column: k", "annabel:one", "bo:two", "cy:three") + into("out")

	m.Run(steps)
	m.erase(ann)
	m.erase("who = 'bo'")

	if before, report := m.contents(), m.erase(ann); report.Removes() || len(m.contents()) != len(before) {
		t.Errorf("a repeat gives %+v", report)
	}

	m.check("drops", m.Run(steps).DropReasons, map[string]int64{"erased": 2})
	m.has("out", "who", "cy")
}

func TestADryRunOrAMistakeChangesNothing(t *testing.T) {
	m := newMill(t)
	m.Run(m.people("in.jsonl", "", "annabel:one", "bo:two") + into("out"))

	before := m.contents()

	report, err := erasure.Erase(t.Context(), m.History().Lake, ann, erasure.Options{DryRun: true})
	m.must(err)
	m.check("versions", report.Datasets[0].Versions, []erasure.Change{{Version: 1, Status: lake.Draft, Removed: 1}})

	for where, want := range map[string]string{
		"whom = 'annabel'": `did you mean "who"`,
		"true":             "names no column",
		"who = ":           "syntax",
		"who":              "condition",
		"random() < 0.5":   "random",
		"who::INT = 7":     "TRY_CAST",
	} {
		_, err := erasure.Erase(t.Context(), m.History().Lake, where, erasure.Options{})
		if _, ok := errors.AsType[*duck.Mistake](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", where, err, want)
		}
	}

	m.check("files", m.contents(), before)
}

func TestADamagedFileStopsAnErasure(t *testing.T) {
	m := newMill(t)
	m.Run(m.people("in.jsonl", "", "annabel:one") + into("out"))
	m.Write(filepath.Join("lake", m.Version("out").Shards()[0].Path), "torn")

	if _, err := erasure.Erase(t.Context(), m.History().Lake, ann, erasure.Options{}); !errors.Is(err, lake.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// interlude is a module that calls a function in the middle of a run.
type interlude struct{ during *func() }

func (i *interlude) Plan(context.Context, dag.Planner) (dag.Shape, error) {
	return &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		(*i.during)()

		return in.Rows(), nil
	}}, nil
}

func TestARunThatAnErasureOvertakesStartsOver(t *testing.T) {
	var during func()

	m := newMill(t, dag.Module{Name: "meanwhile", Options: func() dag.Options { return &interlude{&during} }})
	read := m.people("in.jsonl", "id_column: k", "annabel:one", "bo:two")
	m.Run(read + into("out"))

	during = sync.OnceFunc(func() {
		if _, err := erasure.Erase(t.Context(), m.History().Lake, ann, erasure.Options{}); err != nil {
			t.Error(err)
		}
	})

	m.Run(read + "- uses: meanwhile\n- {uses: dedup_exact, with: {text: text}}\n" + into("copy"))
	m.has("copy", "who", "bo")
	m.forgets("annabel")
}

func TestWhyAnswersAfterAnErasure(t *testing.T) {
	m := newMill(t)
	steps := m.people("in.jsonl", "id_column: k", "annabel:one", "bo:two") + into("out", "mode: append")
	first := m.Run(steps)

	m.erase(ann)

	for _, record := range []*pipelines.Record{first, m.Run(steps)} {
		past := m.History()
		run, err := past.Find(t.Context(), record.RunID)
		m.must(err)

		gone, err := past.Why(t.Context(), run, "annabel-one")
		m.must(err)

		kept, err := past.Why(t.Context(), run, "bo-two")
		m.must(err)

		if !gone.Erased || len(gone.Reached) > 0 || kept.Erased || len(kept.Reached) != 1 || kept.Reached[0].Version != 2 {
			t.Errorf("got %+v and %+v", gone, kept)
		}
	}
}
