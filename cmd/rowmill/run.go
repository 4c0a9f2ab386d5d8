package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) runCommand() *cobra.Command {
	var (
		set    = params{}
		window windowText
		limits limits
		trial  uint32
	)

	command := &cobra.Command{
		Use:   "run SPEC",
		Short: "Run a spec and publish its datasets",
		Long: `Run a spec and publish its datasets, all at once or not at all.

Exits with 0 if the run completed, 1 if it failed and published nothing, 2 if the spec has a
mistake, and 3 if it published but lost rows to faults, such as lines that could not be read.`,
		Example: `  rowmill run traces.yaml --set traces=./december --memory 4GiB
  rowmill run label.yaml --limit 10`,
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			config := limits.on(pipelines.Config{Params: set, Window: string(window)})

			if command.Flags().Changed("limit") {
				return a.try(command.Context(), args[0], config, int64(trial))
			}

			return a.run(command.Context(), args[0], config)
		},
	}

	command.Flags().Var(set, "set", "replace a param's default; may be repeated")
	command.Flags().Var(&window, "window", "run for this time, such as 2026-03-01..2026-03-02; TO is not part of it")
	command.Flags().Uint32Var(&trial, "limit", 0, "try the spec on its first `N` rows, show them, and publish nothing")
	limits.addFlags(command)

	return command
}

// run runs a spec, and prints its progress and its record.
func (a *app) run(ctx context.Context, spec string, config pipelines.Config) error {
	progress := display.NewProgress(a.stderr)
	config.Progress, config.Spent, config.Log = progress.Report, progress.Spent, progress.Log

	record, err := pipelines.Run(ctx, spec, a.readyToRun(config))
	progress.Close()

	if record == nil {
		return a.showMistakes(err)
	}

	unprinted := a.show(record, func(w io.Writer) { display.Run(w, record) })
	display.Warnings(a.stderr, slices.Concat(record.Warnings, record.Complaints))

	return a.verdictOn(record, err, unprinted)
}

// verdictOn returns an error whose exit code says what a run has published, even if its record could not be printed.
func (a *app) verdictOn(record *pipelines.Record, err, unprinted error) error {
	switch {
	case err != nil:
		return errors.Join(err, unprinted)
	case record.Status == pipelines.Partial && record.Error != "":
		return errors.Join(exitf(exitPartial, "the run is partial: %s\nRunning it again repairs that", record.Error),
			unprinted)
	case record.Status == pipelines.Partial && !slices.ContainsFunc(record.Steps, lostRows):
		return errors.Join(exitf(exitPartial, "the run is partial: a step went without some answer of a model"), unprinted)
	case record.Status == pipelines.Partial:
		return errors.Join(exitf(exitPartial, "the run is partial: rows were lost to faults. To see them:\n  %s sql %q",
			a.invocation(), display.LostRowsQuery(record)), unprinted)
	case unprinted != nil:
		return exitf(exitCompleted, "the run completed, but its record could not be printed: %w", unprinted)
	default:
		return nil
	}
}

func lostRows(step pipelines.Step) bool { return step.Lost > 0 }

// try runs a spec on a few rows, and prints what comes of them.
func (a *app) try(ctx context.Context, spec string, config pipelines.Config, limit int64) error {
	if limit == 0 {
		return exitf(exitMisused, "--limit needs 1 row or more; to run nothing, use check")
	}

	progress := display.NewProgress(a.stderr)
	config.Progress, config.Spent, config.Log = progress.Report, progress.Spent, progress.Log

	trial, err := pipelines.Try(ctx, spec, a.readyToRun(config), limit)
	progress.Close()

	if trial == nil {
		return a.showMistakes(err)
	}

	err = errors.Join(err, a.show(trial, func(w io.Writer) { display.Trial(w, trial) }))
	display.Warnings(a.stderr, slices.Concat(trial.Warnings, trial.Complaints))

	if err == nil && trial.Status == pipelines.Partial {
		return exitf(exitPartial, "the trial is partial: rows or answers were lost to faults")
	}

	return err
}

// readyToRun completes the config of a command that runs specs, and fits the process to it.
func (a *app) readyToRun(config pipelines.Config) pipelines.Config {
	config.Modules, config.Lake, config.Started = a.modules, a.lake(), a.logAboutRun
	config.Memory = cmp.Or(config.Memory, pipelines.DefaultMemory())
	fitRuntime(config)

	if config.Spent == nil {
		config.Spent = display.NewLines(a.stderr).Spent
	}

	return config
}
