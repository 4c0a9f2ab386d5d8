package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) checkCommand() *cobra.Command {
	set, window := params{}, windowText("")

	command := &cobra.Command{
		Use:     "check SPEC",
		Short:   "Find the mistakes in a spec, and show its plan",
		Long:    "Find the mistakes in a spec, and show each step's columns and how the steps would run. Writes nothing.",
		Example: "  rowmill check traces.yaml --set traces=./december",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			config := pipelines.Config{Modules: a.modules, Lake: a.lake(), Params: set, Window: string(window)}

			plan, err := pipelines.Check(command.Context(), args[0], config)
			if err != nil {
				return a.showMistakes(err)
			}

			defer display.Warnings(a.stderr, plan.Warnings)

			return a.show(plan, func(w io.Writer) { display.Plan(w, plan) })
		},
	}

	command.Flags().Var(set, "set", "replace a param's default; may be repeated")
	command.Flags().Var(&window, "window", "check with this window and its files (default: a stand-in, and any files)")

	return command
}
