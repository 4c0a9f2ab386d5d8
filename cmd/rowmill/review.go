package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/review"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) reviewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "review",
		Short: "Hand people the rows that wait for them, and take their decisions back",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	command.AddCommand(a.reviewExportCommand(), a.reviewImportCommand())

	return command
}

func (a *app) reviewExportCommand() *cobra.Command {
	var (
		evaluatorFile, reviews string

		limit      uint32
		semicolons bool
	)

	command := &cobra.Command{
		Use:   "export DATASET FILE.csv",
		Short: "Write the rows that wait for a human evaluator as CSV, riskiest first",
		Long: `Write the rows that wait for a human evaluator as CSV, riskiest first.

Reviewers fill in verdict, reason and reviewer. Other evaluators' verdicts are left out, so that
the decisions can calibrate them. A file that exists is never overwritten.`,
		Example: "  rowmill review export judged queue.csv --evaluator spot-check.yaml --limit 50",
		Args:    takesWithFlags(2),
		RunE: func(command *cobra.Command, args []string) error {
			e, err := loadEvaluator(evaluatorFile)
			if err != nil {
				return a.showMistakes(err)
			}

			past, err := a.history(command)
			if err != nil {
				return err
			}

			queue, err := review.Waiting(command.Context(), past, args[0], e, reviews, int(limit))
			if err != nil {
				return err
			}

			exported, err := queue.Export(command.Context(), past, args[1], semicolons)
			if err != nil {
				return err
			}

			display.Warnings(a.stderr, exported.Warnings)

			return a.show(exported, func(w io.Writer) { display.Exported(w, exported) })
		},
	}

	flags := command.Flags()
	flags.StringVar(&evaluatorFile, "evaluator", "", "the human evaluator's `FILE`")
	flags.StringVar(&reviews, "reviews", review.UsualDataset, "leave out the rows that this `DATASET` has decisions on")
	flags.Uint32Var(&limit, "limit", 0, "write only the first `N` rows")
	flags.BoolVar(&semicolons, "semicolons", false, "separate by semicolons, for an Excel that writes 1,5 for 1.5")
	_ = command.MarkFlagRequired("evaluator") // it fails only for a flag that there is not

	return command
}

func (a *app) reviewImportCommand() *cobra.Command {
	var reviews, by string

	command := &cobra.Command{
		Use:   "import FILE.csv",
		Short: "Append the decisions in an exported file to the dataset of reviews",
		Long: `Append the decisions in an exported file to the dataset of reviews, all or none.

A line without a verdict stays in the queue. A wrong line exits with 2, and nothing is imported.
A later decision on a row takes the place of the earlier one, which stays in the dataset.`,
		Example: "  rowmill review import queue.csv --by support-lead",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			imported, err := review.Import(command.Context(), a.readyToRun(pipelines.Config{}), args[0], reviews, by)
			if err != nil {
				return err
			}

			display.Warnings(a.stderr, imported.Warnings)

			return a.show(imported, func(w io.Writer) { display.Imported(w, imported) })
		},
	}

	flags := command.Flags()
	flags.StringVar(&reviews, "reviews", review.UsualDataset, "the `DATASET` to append to")
	flags.StringVar(&by, "by", "", "the reviewer's `NAME`, for lines without one (default: $ROWMILL_USER, or yours)")

	return command
}
