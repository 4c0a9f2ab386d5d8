package engine_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// files returns the content of each file below a folder of the lake, by path.
func files(t *testing.T, mill *milltest.Mill, folder string) map[string][]byte {
	t.Helper()

	found := map[string][]byte{}

	err := filepath.WalkDir(filepath.Join(mill.Lake, folder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[path], err = os.ReadFile(path)
		}

		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	return found
}

func TestAStoppedRunPublishesNothingAndResumes(t *testing.T) {
	want := newMill(t, &numbers{splits: 8, perSplit: 50}).Run(everyShape).Outputs
	stopped := errors.New("stopped")
	ctx, stop := context.WithCancelCause(t.Context())

	source := &numbers{splits: 8, perSplit: 50, before: func(split int) error {
		if split == 5 {
			stop(stopped)
		}

		return nil
	}}
	mill := newMill(t, source)

	record, err := pipelines.Run(ctx, mill.Spec(everyShape), mill.Config(milltest.Threads(1)))
	if !errors.Is(err, stopped) || record.Status != pipelines.Failed {
		t.Fatalf("got %+v, %v", record, err)
	}

	check(t, "datasets", mill.Versions(), nil)
	check(t, "runs", mill.SQL("select status, error from meta.runs"),
		[]map[string]any{{"status": "failed", "error": "stopped"}})
	check(t, "unfinished files", len(files(t, mill, "work/unfinished")), 0)

	source.reads.Store(0)
	check(t, "outputs", mill.Run(everyShape).Outputs, want)
	check(t, "splits read again", source.reads.Load(), 3)
}

func TestOnlyChangedWorkIsDoneAgain(t *testing.T) {
	source := &numbers{splits: 4, perSplit: 400}
	mill := newMill(t, source)
	steps := `
		- uses: numbers
		- uses: lasts
		- {uses: filter, with: {where: n > 1000}}
		- {uses: dataset, with: {name: out}}`

	first, again := mill.Run(steps), mill.Run(steps, milltest.Threads(1))
	check(t, "tasks reused", again.TasksReused, first.Tasks)
	check(t, "steps", funnel(again), funnel(first))
	check(t, "drops", mill.Drops(again), mill.Drops(first))
	check(t, "unchanged", again.Outputs[0].Unchanged, true)

	changed := mill.Run(strings.Replace(steps, "1000", "1590", 1))
	check(t, "tasks done", changed.Tasks-changed.TasksReused, 4)
	check(t, "rows", changed.Outputs[0].Rows, 9)
	check(t, "splits read", source.reads.Load(), 4)

	source.perSplit = 401

	check(t, "rows of the new input", mill.Run(steps).Outputs[0].Rows, 603)
}

func TestDamagedWorkIsDoneAgain(t *testing.T) {
	mill := newMill(t, &numbers{splits: 3, perSplit: 500})
	want := mill.Run(everyShape)

	for _, suffix := range []string{".arrows", ".notes", ".digests", ".json"} {
		for path, content := range files(t, mill, "work") {
			if strings.HasSuffix(path, suffix) {
				content[len(content)/2] ^= 1

				if err := os.WriteFile(path, content, 0o666); err != nil {
					t.Fatal(err)
				}
			}
		}

		run := mill.Run(everyShape)
		check(t, suffix, funnel(run), funnel(want))

		for i, output := range run.Outputs {
			check(t, suffix, output.ContentSHA256, want.Outputs[i].ContentSHA256)
		}

		if run.TasksReused == run.Tasks {
			t.Errorf("with damaged %s files, every task was used again", suffix)
		}
	}
}

func TestRowsAboveAStepThatHoldsSecretsDoNotOutliveTheRun(t *testing.T) {
	for _, failure := range []error{nil, errBroken} {
		var (
			mill    *milltest.Mill
			written bool
		)

		inLake := func() (found bool) {
			for _, content := range files(t, mill, "") {
				found = found || bytes.Contains(content, []byte(textOf(3)))
			}

			return found
		}

		blank := module("blank", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
			p.HoldsSecrets()

			return &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
				written = inLake()
				nulls := map[string]arrow.Array{"text": columns.Nulls(arrow.BinaryTypes.String, in.Len())}

				return columns.Assemble(p.Schema(), in.Rows(), nulls), failure
			}}
		})

		mill = newMill(t, &numbers{splits: 2, perSplit: 600}, blank)
		_, err := mill.Try(`
			- uses: numbers
			- uses: lasts
			- uses: blank
			- uses: lasts
			- {uses: dataset, with: {name: out}}`, milltest.Threads(1))

		if !errors.Is(err, failure) || !written || inLake() {
			t.Errorf("error %v; in the lake during the run: %t, and after it: %t", err, written, inLake())
		}
	}
}
