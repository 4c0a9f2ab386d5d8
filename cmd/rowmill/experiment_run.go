package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/experiment/runner"
	"github.com/rowmill/rowmill/internal/review"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) experimentRunCommand() *cobra.Command {
	var (
		results, reviews string
		limits           limits
	)

	command := &cobra.Command{
		Use:   "run NAME",
		Short: "Run an experiment's arms on its items, and publish the results",
		Long: `Run an experiment's arms on its items, have its evaluators judge each trial, and publish the results.

Run it in the folder where the plan was registered. Each trial is stored as it ends and is never
made twice, so run it again to go on after an interruption, or to take in imported reviews.

Exits with 0 if every trial has a result, 1 if the run stopped and published nothing, 2 if the
plan cannot be run, 3 if it published but some trials could not be had, and 4 if a file has
changed since the plan was registered.`,
		Example: `  rowmill experiment run shorter-prompt
  rowmill experiment judge shorter-prompt`,
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			job, err := runner.Registered(command.Context(), past.Catalog, args[0])
			if err != nil {
				return a.showMistakes(err)
			}

			job.Results, job.Reviews = cmp.Or(results, job.Results), reviews

			return a.runJob(command.Context(), job, limits.on(pipelines.Config{}))
		},
	}

	command.Flags().StringVar(&results, "results", "", "the `DATASET` to publish (default: NAME_results)")
	command.Flags().StringVar(&reviews, "reviews", review.UsualDataset, "the `DATASET` of reviewers' decisions")
	limits.addResourceFlags(command)

	return command
}

// runJob runs a job, and prints its progress and its report.
func (a *app) runJob(ctx context.Context, job *runner.Job, config pipelines.Config) error {
	progress := display.NewProgress(a.stderr)
	config.Progress, config.Spent, config.Log = progress.Report, progress.Spent, progress.Log

	report, err := runner.Run(ctx, job, a.readyToRun(config))
	progress.Close()

	if report == nil {
		return a.showMistakes(err)
	}

	unprinted := a.show(report, func(w io.Writer) { display.Trials(w, report) })
	if report.Run == nil {
		return errors.Join(err, unprinted)
	}

	display.Warnings(a.stderr, slices.Concat(report.Warnings, report.Run.Warnings, report.Run.Complaints))

	return a.verdictOn(report.Run, err, unprinted)
}
