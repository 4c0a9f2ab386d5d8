package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

func TestStepsFuseUntilTheyMustWait(t *testing.T) {
	mill := newMill(t, &numbers{splits: 2, perSplit: 2})

	plan, err := pipelines.Check(t.Context(), mill.Spec(`
		- {id: src, uses: numbers}
		- {id: few, uses: filter, with: {where: n < 2}}
		- {id: a, uses: dataset, with: {name: a}}
		- {id: fused, uses: without, from: src, with: {other: ref}}
		- {id: waits, uses: without, with: {other: few}}
		- uses: sums
		- uses: lasts
		- {id: b, uses: dataset, with: {name: b}}
		- {id: ref, uses: numbers}
		- {id: idle, uses: loses}`), mill.Config())
	if err != nil {
		t.Fatal(err)
	}

	check(t, "stages", plan.Stages, []string{
		"ref, idle",
		"src, few, a, fused",
		"waits, sums (shuffle)",
		"sums (group)",
		"sums, lasts (summarize)",
		"lasts (round 1)",
		"lasts (round 2)",
		"lasts (round 3)",
		"lasts, b",
	})
	check(t, "warnings", plan.Warnings, []string{"idle: no step takes its rows, so they are not published"})

	if _, err := os.Stat(mill.Lake); err == nil {
		t.Error("the check made the lake")
	}
}

func TestAllMistakesAreReportedAtOnce(t *testing.T) {
	mill := newMill(t, &numbers{splits: 1, perSplit: 1})

	record, err := mill.Try(`
		- uses: loses
		- {uses: numbers, from: loses}
		- {id: src, uses: numbers}
		- {uses: project, with: {columns: [txet, n]}}
		- {uses: filter, with: {where: size > 1}}
		- {uses: dataset, with: {name: out}}
		- {uses: dataset, with: {name: out}}
		- {uses: fitler}
		- {uses: dataset, with: {nane: x}}
		- {id: a, uses: without, from: src, with: {other: b}}
		- {id: b, uses: loses}
		- {uses: loses, from: [scr, src, src]}
		- {id: words, uses: extend, from: src, with: {columns: {n: text}}}
		- {uses: loses, from: [src, words]}`)

	got := strings.Split(strings.ReplaceAll(fmt.Sprint(err), filepath.Join(mill.Dir, "spec.yaml:"), ""), "\n")
	want := []string{
		"4:3: loses needs rows, but no step is above it",
		"5:25: numbers is a source",
		`7:36: no column "txet"; did you mean "text"?`,
		`8:32: no column "size"`,
		`10:32: step dataset writes the dataset "out" too`,
		`11:10: no module "fitler"; did you mean "filter"?`,
		`12:26: `,
		"14:3: these steps form a cycle: a reads b, b reads a",
		`15:24: no step "scr"; did you mean "src"?`,
		`15:34: step "src" is in ` + "`from` twice",
		`17:29: column "n" is string in words, but int64 in the steps before it`,
	}

	for i := range min(len(got), len(want)) {
		got[i] = got[i][:min(len(got[i]), len(want[i]))]
	}

	check(t, "problems", got, want)

	if _, err := os.Stat(mill.Lake); record != nil || err == nil {
		t.Error("something ran")
	}
}

func TestACheckSurveysOnlyUntilItHasSeenTheColumns(t *testing.T) {
	var looks atomic.Int64

	// Piece i is the first to have the column ci.
	drifting := module("drifting", dag.None, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		found, _ := p.Survey(context.Background(), 100, func(_ context.Context, piece int) ([]byte, error) {
			looks.Add(1)

			return fmt.Append(nil, "c", piece), nil
		})

		schema := numberSchema
		for _, name := range found {
			schema = columns.Extend(schema, columns.Field(string(name), arrow.Null))
		}

		return &dag.Source{Schema: schema}
	})

	for column, want := range map[string]int64{"c0": 1, "c9": 16, "c99": 100, "c100": 100} {
		looks.Store(0)

		mill := milltest.New(t, drifting)
		spec := mill.Spec("- uses: drifting\n- {uses: project, with: {columns: [" + column + "]}}")

		_, err := pipelines.Check(t.Context(), spec, mill.Config(milltest.Threads(1)))
		check(t, column+" is refused", err != nil, column == "c100")
		check(t, column+" takes", looks.Load(), want)
	}
}

func TestAModuleThatBreaksItsPromisesFailsTheRun(t *testing.T) {
	mapping := func(apply func(in dag.Batch) arrow.RecordBatch) dag.Shape {
		return &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) { return apply(in), nil }}
	}

	summarizing := func(summarize func(in dag.PlacedBatch, out dag.Outbox)) dag.Shape {
		return &dag.Select{
			Summarize: func(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error { summarize(in, out); return nil },
			Apply:     func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) { return in.Rows(), nil },
		}
	}

	writeLine := func(_ context.Context, _ dag.Batch, out dag.Shards) error { return out.WriteLine(dag.Train, nil) }

	for want, shape := range map[string]dag.Shape{
		"returned 1 rows for 3": mapping(func(in dag.Batch) arrow.RecordBatch { return in.Rows().NewSlice(0, 1) }),
		"changed _id": mapping(func(in dag.Batch) arrow.RecordBatch {
			return columns.Take(in.Rows(), []int{2, 1, 0})
		}),
		"is no reason":         mapping(func(in dag.Batch) arrow.RecordBatch { in.Drop(0, dag.Drop{}); return in.Rows() }),
		"plan_test.go":         mapping(func(dag.Batch) arrow.RecordBatch { panic("oops") }),
		"before Apply":         summarizing(func(in dag.PlacedBatch, _ dag.Outbox) { in.Drop(0, dag.Drop{Reason: "x"}) }),
		"no round with Decide": summarizing(func(_ dag.PlacedBatch, out dag.Outbox) { out.Send(nil, nil) }),
		"that no row has":      summarizing(func(in dag.PlacedBatch, out dag.Outbox) { out.Tell(in.Place(2)+1, nil) }),
		"told the row r1 two things": summarizing(func(in dag.PlacedBatch, out dag.Outbox) {
			out.Tell(in.Place(1), nil)
			out.Tell(in.Place(1), nil)
		}),
		"made nothing of the row r0": &dag.Group{
			Keys:   func(_ context.Context, in dag.Batch) ([][]byte, error) { return make([][]byte, in.Len()), nil },
			Reduce: func(context.Context, dag.Members, *array.RecordBuilder) error { return nil },
		},
		"need a text column _id": &dag.Map{Schema: arrow.NewSchema(nil, nil)},
		"a Source goes with":     &dag.Source{Schema: numberSchema},
		"a Sink in a Chain":      dag.Chain{&dag.Sink{Dataset: "d", Schema: numberSchema}},
		"either Write, or Keys":  &dag.Sink{Dataset: "d", Schema: numberSchema},
		"needs a relative path": &dag.Sink{
			Dataset: "d", Schema: numberSchema, Write: writeLine,
			Attachments: map[string][]byte{"../x": nil},
		},
		"takes rows, not lines": &dag.Sink{
			Dataset: "d", Schema: numberSchema, Write: writeLine, Packing: dag.Packing{Rows: 1},
		},
		"it is empty": nil,
	} {
		mill := newMill(t, &numbers{splits: 1, perSplit: 3}, shaped("bad", shape))

		_, err := mill.Try("- uses: numbers\n- uses: bad\n- {uses: dataset, with: {name: out}}")
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "step bad: ") || !strings.Contains(text, want) {
			t.Errorf("got %v, want %q", err, want)
		}

		check(t, "datasets", mill.Versions(), nil)
	}
}
