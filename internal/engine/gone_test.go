package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/rounds"
	"github.com/rowmill/rowmill/pipelines"
)

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func openLake(t *testing.T, mill *milltest.Mill) *lake.Lake {
	t.Helper()

	opened, err := lake.Open(t.Context(), mill.Lake)
	must(t, err)

	return opened
}

// atProgress calls a function once, when a run reports progress for the nth time. The counter counts the reports.
func atProgress(n int, reports *int, call func()) milltest.Option {
	return func(c *pipelines.Config) {
		c.Threads, c.Progress = 1, func(pipelines.Progress) {
			if *reports++; *reports == n {
				call()
			}
		}
	}
}

func TestARunStartsOverWhenItsFilesAreTaken(t *testing.T) {
	t.Parallel()

	source := &numbers{splits: 2, perSplit: 30}

	var moments int

	want := newMill(t, source).Run(everyShape, atProgress(0, &moments, nil))

	for moment := 1; moment <= moments; moment += 1 + rounds.Stride() {
		mill := newMill(t, source)

		// Without its heartbeat the run is taken for dead, and gc spares nothing.
		run := mill.Run(everyShape, atProgress(moment, new(int), func() {
			must(t, os.RemoveAll(filepath.Join(mill.Lake, "work/live")))

			report, err := collect.Run(t.Context(), openLake(t, mill), collect.Options{})
			must(t, err)
			check(t, "runs taken for dead", len(report.AbandonedRuns), 1)
		}))

		check(t, "outputs", run.Outputs, want.Outputs)
		check(t, "steps", funnel(run), funnel(want))

		found, err := openLake(t, mill).Verify(t.Context())
		must(t, err)
		check(t, "damage", found.Damaged, []lake.Damage{})
	}
}

func TestGCSparesTheOldWorkThatALiveRunUses(t *testing.T) {
	source := &numbers{splits: 4, perSplit: 30}
	mill := newMill(t, source)
	mill.Run(everyShape)
	mill.Run("- {id: unrelated, uses: numbers}\n- {uses: dataset, with: {name: unrelated}}")

	var report collect.Report

	run := mill.Run(everyShape, atProgress(1, new(int), func() {
		var err error

		report, err = collect.Run(t.Context(), openLake(t, mill), collect.Options{})
		must(t, err)
	}))

	check(t, "steps that ran", ran(run), "")
	check(t, "live runs", report.LiveRuns, []string{run.RunID})

	if report.Work.Files == 0 {
		t.Error("the unrelated work was spared too")
	}
}

func TestARunTakesOverThePrivateWorkOfADeadOne(t *testing.T) {
	const steps = `
		- uses: numbers
		- uses: lasts
		- uses: redact
		- {uses: dataset, with: {name: out}}`

	var (
		mill  *milltest.Mill
		saved map[string][]byte
		dying atomic.Bool
	)

	ctx, stop := context.WithCancel(t.Context())
	source := &numbers{splits: 8, perSplit: 200, before: func(split int) error {
		if split == 5 && dying.CompareAndSwap(false, true) {
			saved = files(t, mill, "work/private")

			stop()
		}

		return nil
	}}
	mill = newMill(t, source)

	// A run that is killed leaves what this one had when it was stopped.
	if _, err := pipelines.Run(ctx, mill.Spec(steps), mill.Config(milltest.Threads(1))); err == nil {
		t.Fatal("the run was not stopped")
	}

	for path, content := range saved {
		must(t, os.WriteFile(path, content, 0o666))
	}

	source.reads.Store(0)

	run := mill.Run(steps)
	check(t, "splits read again", source.reads.Load(), 3)
	check(t, "private files", len(files(t, mill, "work/private")), 0)
	sameAsFresh(t, steps, mill, run, newMill(t, source))

	check(t, "after a change", ran(mill.Run(strings.Replace(steps, "out", "other", 1))), "numbers lasts dataset")
}
