package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/gate"
)

func (a *app) experimentCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "experiment",
		Short: "Fix a plan, run its arms, and judge its results by five gates",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	command.AddCommand(a.registerCommand(), a.experimentRunCommand(), a.judgeCommand(), a.experimentListCommand(),
		a.experimentShowCommand())

	return command
}

func (a *app) registerCommand() *cobra.Command {
	var options experiment.Options

	command := &cobra.Command{
		Use:   "register PLAN",
		Short: "Fix a plan's items, evaluators, arms, trials and thresholds for good",
		Long: `Fix a plan's items, evaluators, arms, trials and thresholds for good, before any result exists.

  name: shorter-prompt
  items: golden@1               # must be frozen
  trials: 4
  arms:
    baseline: {model: m1, harness: h1}
    candidate: {model: m1, harness: h2}
  gates:
    gain: {min: 0.02}
    regression: {margin: 0.05}
    budget: {max_cost_per_success: 0.6, max_p95_ms: 9000}

The same plan again changes nothing. A changed one under the same name exits with 4, and so does
one whose validation items are spent.`,
		Example: "  rowmill experiment register shorter-prompt.yaml",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			plan, err := experiment.Load(args[0])
			if err != nil {
				return a.showMistakes(err)
			}

			past, err := a.history(command)
			if err != nil {
				return err
			}

			receipt, err := experiment.Register(command.Context(), past.Lake, past.Catalog, plan, options)
			if err != nil {
				return a.showMistakes(err)
			}

			display.Warnings(a.stderr, receipt.Warnings)

			return a.show(receipt, func(w io.Writer) { display.Registered(w, receipt) })
		},
	}

	command.Flags().BoolVar(&options.AllowSecrets, "allow-secrets", false, "accept text that only looks like a credential")

	return command
}

func (a *app) judgeCommand() *cobra.Command {
	var (
		results  string
		markdown bool
	)

	command := &cobra.Command{
		Use:   "judge NAME",
		Short: "Apply an experiment's five gates to its results",
		Long: `Apply an experiment's five gates to its results: interface, gain, regression, budget and safety.

Results have a row for each trial, with item_id, arm, trial, verdict, cost, duration_ms and
violations. They must have been published after the plan was registered. Whatever is missing or
unknown helps no gate. Every set of results that is judged stays on record.

It exits with 0 only if all five gates pass, and otherwise with 4.`,
		Example: `  rowmill experiment judge shorter-prompt
  rowmill experiment judge shorter-prompt --results my_results --markdown > comment.md`,
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if markdown && a.json {
				return exitf(exitMisused, "choose either --markdown or --json")
			}

			past, err := a.history(command)
			if err != nil {
				return err
			}

			report, err := experiment.Judge(command.Context(), past.Lake, past.Catalog, args[0], results)
			if err != nil {
				return err
			}

			return a.showJudgement(report, markdown)
		},
	}

	command.Flags().StringVar(&results, "results", "", "the results, as `NAME[@VERSION]` (default: what run published)")
	command.Flags().BoolVar(&markdown, "markdown", false, "print Markdown for a pull request")

	return command
}

// showJudgement prints a report, and returns an error unless it is a pass.
func (a *app) showJudgement(report *experiment.Report, markdown bool) error {
	text := display.Judgement
	if markdown {
		text = display.JudgementMarkdown
	}

	display.Warnings(a.stderr, report.Warnings)

	if err := a.show(report, func(w io.Writer) { text(w, report) }); err != nil || report.Verdict == gate.Pass {
		return err
	}

	var unmet []string

	for _, result := range report.Gates.All() {
		if result.Verdict != gate.Pass {
			unmet = append(unmet, result.Name+" ("+string(result.Verdict)+")")
		}
	}

	return exitf(exitRefused, "%s has not passed: %s", report.Experiment, strings.Join(unmet, ", "))
}

func (a *app) experimentListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the experiments, each with its latest verdict",
		Example: "  rowmill experiment list",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			all, err := experiment.All(command.Context(), past.Catalog)
			if err != nil {
				return err
			}

			return a.show(all, func(w io.Writer) { display.Experiments(w, all) })
		},
	}
}

func (a *app) experimentShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Show what a plan has fixed, and every judgement of it",
		Example: "  rowmill experiment show shorter-prompt",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			overview, err := experiment.Describe(command.Context(), past.Lake, past.Catalog, args[0])
			if err != nil {
				return err
			}

			return a.show(overview, func(w io.Writer) { display.Experiment(w, overview) })
		},
	}
}
