package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/rounds"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// ran lists the steps that were not wholly reused.
func ran(run *pipelines.Record) string {
	var steps []string

	for _, step := range run.Steps {
		if !step.Reused {
			steps = append(steps, step.ID)
		}
	}

	return strings.Join(steps, " ")
}

// costly is a Map that counts its rows. It adds a copy of n as the column twin, and drops the multiples of 5.
func costly(rows *atomic.Int64) dag.Module {
	return module("costly", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		schema := columns.Extend(p.Schema(), columns.Field("twin", arrow.PrimitiveTypes.Int64))

		apply := func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
			all := make([]int, in.Len())

			for row := range all {
				if all[row] = row; nOf(in.Rows(), row)%5 == 0 {
					in.Drop(row, dag.Drop{Reason: "fifth"})
				}
			}

			rows.Add(int64(in.Len()))

			copied := columns.Take(in.Rows(), all)

			return columns.Assemble(schema, in.Rows(), map[string]arrow.Array{"twin": columns.Named(copied, "n")}), nil
		}

		return &dag.Map{Schema: schema, Reads: []string{"n"}, Apply: apply}
	})
}

func TestALateChangeRunsOnlyTheStepsFromThereOn(t *testing.T) {
	const (
		sink  = "\n- {uses: dataset, with: {name: out}}"
		moved = "\n- {uses: dataset, with: {name: elsewhere}}"
	)

	sample := func(fraction string) string { return "\n- {uses: sample, with: {fraction: " + fraction + "}}" }
	filter := func(least string) string { return "\n- {uses: filter, with: {where: n > " + least + "}}" }
	project := func(names string) string { return "\n- {uses: project, with: {columns: " + names + "}}" }

	for _, c := range []struct{ same, before, after, want string }{
		{"", sink, moved, "dataset"},
		{"\n- uses: costly", filter("3") + sink, filter("3") + moved, "dataset"},
		{"\n- uses: costly", filter("3") + sink, filter("9") + sink, "filter dataset"},
		{"\n- uses: costly\n- uses: lasts", sample("0.5") + sink, sample("0.6") + sink, "sample dataset"},
		{"\n- uses: lasts\n- uses: costly" + sample("0.5"), sink, moved, "dataset"},
		{"\n- uses: lasts\n- uses: costly" + sink, "", moved, "dataset_2"},
		{"\n- uses: sums\n- uses: costly" + sink, filter("3") + moved, filter("90") + moved, "filter dataset_2"},
		{"\n- uses: costly", sink, "\n- uses: lasts" + sink, "lasts dataset"},
		{"\n- uses: costly\n- {uses: sql, with: {query: from costly}}", sink, moved, "dataset"},

		// The source must now read a column that it left out, but nothing between looks at that.
		{"\n- uses: costly\n- uses: lasts", project("[n]") + sink, project("[text]") + sink, "numbers project dataset"},
	} {
		var rows atomic.Int64

		source := &numbers{splits: 3, perSplit: 400}
		mill, steps := newMill(t, source, costly(&rows)), "- uses: numbers"+c.same+c.after
		mill.Run("- uses: numbers" + c.same + c.before)

		rows.Store(0)
		source.reads.Store(0)

		run := mill.Run(steps)
		check(t, steps, ran(run), c.want)
		check(t, steps+": rows given to the Map", rows.Load(), 0)
		check(t, steps+": the source was read", source.reads.Load() > 0, strings.HasPrefix(c.want, "numbers"))
		sameAsFresh(t, steps, mill, run, newMill(t, source, costly(&rows)))
	}
}

// sameAsFresh compares a run with one of the same steps in an empty lake.
func sameAsFresh(t *testing.T, steps string, mill *milltest.Mill, run *pipelines.Record, fresh *milltest.Mill) {
	t.Helper()

	want := fresh.Run(steps)
	check(t, steps, funnel(run), funnel(want))
	check(t, steps, run.Warnings, want.Warnings)

	for i, output := range want.Outputs {
		check(t, steps, run.Outputs[i].ContentSHA256, output.ContentSHA256)
	}

	check(t, steps, mill.Drops(run), fresh.Drops(want))
}

func TestALargeInputIsReadAgainRatherThanStored(t *testing.T) {
	var rows atomic.Int64

	source := &numbers{splits: 16, perSplit: 10, claimed: 128 << 20}
	mill := newMill(t, source, costly(&rows))
	mill.Run("- uses: numbers\n- uses: costly\n- {uses: dataset, with: {name: out}}")

	for path := range files(t, mill, "work") {
		if strings.HasSuffix(path, ".arrows") {
			t.Errorf("rows are stored in %s", path)
		}
	}

	run := mill.Run("- uses: numbers\n- uses: costly\n- {uses: dataset, with: {name: other}}")
	check(t, "steps", ran(run), "numbers dataset")
	check(t, "rows given to the Map", rows.Load(), 160)
}

func TestAFileBeforeTheOthersLeavesTheirTasksDone(t *testing.T) {
	mill := milltest.New(t)
	steps := fmt.Sprintf(`
		- {uses: read, with: {path: %s}}
		- {uses: filter, with: {where: n > 0}}
		- {uses: dataset, with: {name: out}}`, filepath.Join(mill.Dir, "in"))

	// Each is large enough to be a task.
	write := func(name string, n int) {
		mill.Write("in/"+name, fmt.Sprintf("{\"n\": %d, \"text\": %q}\n", n, strings.Repeat("x", 3<<19)))
	}

	write("b.jsonl", 2)
	write("c.jsonl", 3)
	mill.Run(steps)
	write("a.jsonl", 1)

	for _, step := range mill.Run(steps).Steps {
		check(t, step.ID, [2]int{step.TasksReused, step.Tasks}, [2]int{2, 3})
	}

	check(t, "rows", ids(mill, "out"), "a.jsonl:1 b.jsonl:1 c.jsonl:1")
}

func TestEqualSplitsGetFilesOfTheirOwn(t *testing.T) {
	twins := module("twins", dag.None, func(dag.Planner, specs.StepRef) dag.Shape {
		split := dag.Split{Read: func(_ context.Context, out dag.Feed) error { return (&numbers{perSplit: 2}).read(0, out) }}

		return &dag.Source{Schema: numberSchema, Splits: []dag.Split{split, split}}
	})

	mill := milltest.New(t, twins)
	run := mill.Run("- uses: twins\n- {uses: dataset, with: {name: out}}", milltest.Threads(1))
	shards := mill.Version("out").Shards()

	if run.TasksReused > 0 || shards[0].Path == shards[1].Path {
		t.Errorf("%d tasks were reused, and the shards are %v", run.TasksReused, shards)
	}
}

// randomStep returns a step that takes and leaves the columns n and text.
func randomStep(random *rand.Rand, position int) string {
	k := random.IntN(3) + 2

	choices := []string{
		fmt.Sprintf("uses: filter, with: {where: n %% %d > 0}", k),
		fmt.Sprintf("uses: filter, with: {where: n > %d}", 700*k-1400),
		fmt.Sprintf("uses: extend, with: {columns: {n: n + %d}}", k),
		fmt.Sprintf("uses: extend, with: {columns: {text: \"'t' || n %% %d\"}}", 100*k),
		"uses: extend, with: {columns: {other: text}}",
		"uses: project, with: {columns: [n, text]}",
		"uses: project, with: {columns: {n: n, text: n::varchar}}",
		fmt.Sprintf("uses: sample, with: {fraction: 0.9, seed: %d}", k),
		"uses: dedup_exact, with: {text: n // 2}",
		"uses: costly",
		"uses: copier",
		"uses: lasts",
		"uses: loses",
		"uses: redact",
		"uses: without, with: {other: side}",
		fmt.Sprintf("uses: sql, with: {query: \"select _id, n, text from s%d where n %% 11 > 0\"}", position-1),
		fmt.Sprintf("uses: lasts, from: [s%d, side]", position-1),
		fmt.Sprintf("uses: dataset, with: {name: d%d_%d}", position, k),
	}

	return fmt.Sprintf("- {id: s%d, %s}", position, choices[random.IntN(len(choices))])
}

// copier is a Map that passes on copies of all its columns, and looks at none.
func copier() dag.Module {
	return shaped("copier", &dag.Map{Reads: []string{}, Apply: func(
		_ context.Context, in dag.Batch,
	) (arrow.RecordBatch, error) {
		all := make([]int, in.Len())
		for row := range all {
			all[row] = row
		}

		return columns.Take(in.Rows(), all), nil
	}})
}

func TestRandomEditsGiveWhatAFreshLakeGives(t *testing.T) {
	const seeds, length = 4, 4

	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()

			random, source := rand.New(rand.NewPCG(seed, 0)), &numbers{splits: 2, perSplit: 600, fussy: seed%2 == 1}
			if seed%4 >= 2 {
				source.claimed = 1 << 30
			}

			newLake := func() *milltest.Mill { return newMill(t, source, costly(new(atomic.Int64)), copier()) }
			mill, chain := newLake(), make([]string, length)

			side := mill.JSONL([]row{{"x", 7, textOf(3)}})

			for i := range chain {
				chain[i] = randomStep(random, i+1)
			}

			// The first round only fills the lake.
			for range 1 + rounds.Of(7) {
				switch at := max(random.IntN(length), random.IntN(length)); random.IntN(6) {
				case 0:
					source.splits = 1 + random.IntN(3)
				case 1:
					loseSomeWork(t, random, mill)
				case 2:
				default:
					chain[at] = randomStep(random, at+1)
				}

				steps := strings.Join(slices.Concat([]string{
					"- {id: side, uses: read, with: {path: " + side + "}}", "- {id: s0, uses: numbers}",
				}, chain, []string{
					"- {uses: project, with: {columns: " + []string{"[n]", "[text]", "[n, text]"}[random.IntN(3)] + "}}",
					"- {uses: dataset, with: {name: out}}",
				}), "\n")

				sameAsFresh(t, steps, mill, mill.Run(steps), newLake())
			}
		})
	}
}

// loseSomeWork deletes a fifth of the markers and work files.
func loseSomeWork(t *testing.T, random *rand.Rand, mill *milltest.Mill) {
	t.Helper()

	paths, _ := filepath.Glob(filepath.Join(mill.Lake, "work/shared/*"))

	for _, path := range paths {
		if random.IntN(5) == 0 {
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
		}
	}
}
