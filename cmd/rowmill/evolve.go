package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/evolve"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) evolveCommand() *cobra.Command {
	var options evolve.Options

	command := &cobra.Command{
		Use:   "evolve FILE",
		Short: "Have a model improve a prompt or a routine on tuning items",
		Long: `Have a model read an agent's failures and rewrite its prompt or routine, and try each child on tuning items.

It keeps to the file's max_calls over all its runs. Run it again to go on after an interruption,
or after raising that budget: nothing is paid twice. The lineage becomes the dataset NAME_lineage.
If a child beats the seed, its texts are written with the plan of an experiment. No agent is changed.

Exits with 0 whether or not there is a winner, 1 if it stopped, 2 if the file is wrong, and 4 if
the items may not be tuned on.`,
		Example: `  rowmill init evolve
  rowmill evolve evolve.yaml
  rowmill sql 'SELECT candidate, parent, mean, status, why FROM triage_lineage'`,
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			file, err := evolve.Load(args[0])
			if err != nil {
				return a.showMistakes(err)
			}

			options.Settled = func(c evolve.Row, calls int64) {
				fmt.Fprintln(a.stderr, display.Settled(c, calls, file.MaxCalls))
			}

			config := a.readyToRun(pipelines.Config{Spent: func([]pipelines.Spend) {}})

			report, err := evolve.Run(command.Context(), file, config, options)
			if report == nil {
				return a.showMistakes(err)
			}

			if err != nil {
				return errors.Join(errors.New("the lineage is published, but the winner's files are not written"), err)
			}

			defer display.Warnings(a.stderr, report.Warnings)

			return a.show(report, func(w io.Writer) { display.Evolution(w, report, a.invocation()) })
		},
	}

	command.Flags().StringVar(&options.Folder, "out", "evolved", "the `FOLDER` in which each winner gets one of its own")

	return command
}
