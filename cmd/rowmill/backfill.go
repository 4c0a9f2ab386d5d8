package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) backfillCommand() *cobra.Command {
	var (
		set     = params{}
		window  windowText
		limits  limits
		options = pipelines.BackfillOptions{Ran: a.logWindow}
	)

	command := &cobra.Command{
		Use:   "backfill SPEC --window FROM..TO",
		Short: "Run the windows of a range that a spec has not completed",
		Long: `Cut a range at the ticks of the spec's schedule, and run the windows that this version of the
spec has not completed, oldest first. Each window is a run of its own, and is published by itself.

Exits with 0 if all are complete, 1 if any failed, 2 if the spec has a mistake, 3 if any is
partial, and 4 if the lake refused to publish any, as it does a partial run of a completed window.`,
		Example: "  rowmill backfill nightly.yaml --window 2026-03-01..2026-04-01",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if window == "" {
				return exitf(exitMisused, "backfill needs --window FROM..TO")
			}

			config := a.readyToRun(limits.on(pipelines.Config{Params: set, Window: string(window)}))

			account, err := pipelines.Backfill(command.Context(), args[0], config, options)
			if err != nil {
				return a.showMistakes(err)
			}

			a.logAbout("pipeline", account.Pipeline, "version", account.Version)
			unprinted := a.show(account, func(w io.Writer) { display.Backfill(w, account) })
			display.Warnings(a.stderr, account.Warnings)

			return errors.Join(verdictOn(command.Context(), account.Windows), unprinted)
		},
	}

	command.Flags().Var(&window, "window", "the range, such as 2026-03-01..2026-04-01 for March")
	command.Flags().BoolVar(&options.Force, "force", false, "run completed windows too")
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "list the windows, and run none")
	command.Flags().Var(set, "set", "replace a param's default; may be repeated")
	limits.addFlags(command)

	return command
}

// logWindow says what became of a window.
func (a *app) logWindow(result pipelines.WindowResult) {
	level, runID := slog.LevelInfo, ""
	fields := []any{"status", result.Status, "reason", result.Reason}

	switch result.Status {
	case pipelines.Failed:
		level = slog.LevelError
	case pipelines.Partial:
		level = slog.LevelWarn
	}

	var warnings []string

	if run := result.Run; run != nil {
		runID, warnings = run.RunID, slices.Concat(run.Warnings, run.Complaints)
		fields = append(fields, "input_count", run.InputCount, "output_count", run.OutputCount,
			"dropped_count", run.DroppedCount, "seconds", run.FinishedAt.Sub(run.StartedAt).Seconds())
	}

	a.logAbout(runFields(result.Pipeline, result.Version, result.Window, runID)...)
	defer a.logAbout()

	a.log(level, display.WindowOutcome(result), fields...)
	display.Warnings(a.stderr, warnings)
}

// verdictOn returns the error, if any, whose exit code stands for several windows. A failure outranks a refusal.
func verdictOn(ctx context.Context, results []pipelines.WindowResult) error {
	counts, code := map[pipelines.Status]int{}, exitRefused

	for _, result := range results {
		if counts[result.Status]++; result.Err != nil && exitCode(result.Err) != exitRefused {
			code = exitFailed
		}
	}

	switch failed, held := counts[pipelines.Failed], counts[pipelines.Held]; {
	case failed+held > 0 && ctx.Err() != nil:
		return exitf(exitFailed, "%w, with %d of %d windows still to run", context.Cause(ctx), failed+held, len(results))
	case held > 0:
		return exitf(code, "%d of %d windows failed, and %d more wait for them, as `seen` compares each with those "+
			"before it", failed, len(results), held)
	case failed > 0:
		return exitf(code, "%d of %d windows failed, and published nothing", failed, len(results))
	case counts[pipelines.Partial] > 0:
		return exitf(exitPartial, "%d of %d windows are partial: rows were lost to faults, which meta.drops lists",
			counts[pipelines.Partial], len(results))
	default:
		return nil
	}
}
