package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) checkCommand() *cobra.Command {
	set, window, noEstimate := params{}, windowText(""), false

	command := &cobra.Command{
		Use:   "check SPEC",
		Short: "Find the mistakes in a spec, and show its plan",
		Long: `Find the mistakes in a spec, and show each step's columns, how the steps would run, and what they
would ask of models. Writes nothing, and asks no model.`,
		Example: "  rowmill check traces.yaml --set traces=./december",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			progress := display.NewBars(a.stderr)

			plan, err := pipelines.Check(command.Context(), args[0], pipelines.Config{
				Modules: a.modules, Lake: a.lake(), Params: set, Window: string(window), NoEstimate: noEstimate,
				Progress: progress.Report,
			})
			if progress.Close(); err != nil {
				return a.showMistakes(err)
			}

			defer display.Warnings(a.stderr, plan.Warnings)

			return a.show(plan, func(w io.Writer) { display.Plan(w, plan) })
		},
	}

	command.Flags().Var(set, "set", "replace a param's default; may be repeated")
	command.Flags().Var(&window, "window", "check with this window and its files (default: a stand-in, and any files)")
	command.Flags().BoolVar(&noEstimate, "no-estimate", false, "do not read the input to estimate calls and tokens")

	return command
}
