package main

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/calibration"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/review"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) evaluatorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "evaluator",
		Short: "Calibrate model judges, and see how they stand",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	command.AddCommand(a.calibrateCommand(), a.evaluatorListCommand(), a.evaluatorShowCommand())

	return command
}

func (a *app) calibrateCommand() *cobra.Command {
	set := params{}
	request := calibration.Request{Params: set}

	command := &cobra.Command{
		Use:   "calibrate FILE DATASET",
		Short: "Try a model judge on rows whose verdicts are known, and record its agreement",
		Long: `Try a model judge on rows whose verdicts are known, and record its agreement.

The judge goes online if it gives three samples pass, fail and undeterminable, and agrees with the
labels as well as its file demands. Otherwise this exits with 4. Either way the attempt is
recorded, and fixes what the version means. The model is asked anew each time, and sees no label.`,
		Example: `  rowmill evaluator calibrate helpful.yaml runs --models judge.yaml \
    --label 'reward = 1' --labelled-by program --good run-3 --bad run-8 --incomplete run-41
  rowmill evaluator calibrate helpful.yaml judged --models judge.yaml \
    --decisions-of spot-check --labelled-by people --good run-3 --bad run-8 --incomplete run-41`,
		Args: takesWithFlags(2),
		RunE: func(command *cobra.Command, args []string) error {
			e, err := loadEvaluator(args[0])
			if err != nil {
				return a.showMistakes(err)
			}

			progress := display.NewProgress(a.stderr)
			config := a.readyToRun(pipelines.Config{Progress: progress.Report, Spent: progress.Spent})

			request.Dataset = args[1]
			outcome, err := calibration.Run(command.Context(), config, e, request)

			if progress.Close(); outcome.Run != nil {
				display.Warnings(a.stderr, slices.Concat(outcome.Run.Warnings, outcome.Run.Complaints))
			}

			if outcome.Attempt == nil {
				return a.showMistakes(err)
			}

			return errors.Join(err, a.show(outcome.Attempt, func(w io.Writer) { display.Calibration(w, outcome) }))
		},
	}

	flags := command.Flags()
	flags.StringVar(&request.Models, "models", "", "a spec, or another `FILE`, whose models have the judge's role")
	flags.Var(set, "set", "replace the default of a param in that file; may be repeated")
	flags.StringVar(&request.Label, "label", "", "an `EXPR` that gives each row's verdict, true or false, or null")
	flags.StringVar(&request.DecisionsOf, "decisions-of", "", "take the labels from the reviews of this human `EVALUATOR`")
	flags.StringVar(&request.Reviews, "reviews", review.UsualDataset, "the `DATASET` that has those")
	flags.StringVar(&request.LabelledBy, "labelled-by", "", "`WHO` made the labels: people, model or program")
	flags.StringVar(&request.Samples.Good, "good", "", "the `ID` of a row that must pass")
	flags.StringVar(&request.Samples.Bad, "bad", "", "the `ID` of a row that must fail")
	flags.StringVar(&request.Samples.Incomplete, "incomplete", "", "the `ID` of a row that must be undeterminable")

	for _, name := range []string{"models", "labelled-by", "good", "bad", "incomplete"} {
		_ = command.MarkFlagRequired(name) // it fails only for a flag that there is not
	}

	command.MarkFlagsOneRequired("label", "decisions-of")
	command.MarkFlagsMutuallyExclusive("label", "decisions-of")

	return command
}

// takesWithFlags is like takes, and checks the required flags too. Cobra does that only once the command has started.
func takesWithFlags(n int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		return errors.Join(takes(n, n)(command, args), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
	}
}

func loadEvaluator(file string) (*evaluator.Evaluator, error) {
	e, err := evaluator.Load(file)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, exitError{exitMisused, err}
	}

	return e, err
}

func (a *app) evaluatorListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the judges that have been calibrated, and how they stand today",
		Example: "  rowmill evaluator list",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			versions, err := calibration.Versions(command.Context(), past, time.Now())
			if err != nil {
				return err
			}

			return a.show(versions, func(w io.Writer) { display.Evaluators(w, versions) })
		},
	}
}

func (a *app) evaluatorShowCommand() *cobra.Command {
	var results string

	command := &cobra.Command{
		Use:   "show NAME[@VERSION]",
		Short: "Show a judge's standing, its last calibration and its history",
		Example: `  rowmill evaluator show helpful@2
  rowmill evaluator show helpful --results judged`,
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			versions, err := calibration.Versions(command.Context(), past, time.Now())
			if err != nil {
				return err
			}

			version, err := calibration.Find(versions, args[0])
			if err == nil && results != "" {
				err = version.Correct(command.Context(), past, results)
			}

			if err != nil {
				return err
			}

			return a.show(version, func(w io.Writer) { display.Evaluator(w, version) })
		},
	}

	command.Flags().StringVar(&results, "results", "", "also give its corrected pass rate in this `DATASET`")

	return command
}
