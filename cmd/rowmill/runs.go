package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) runsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "runs [RUN]",
		Short: "List the runs, latest first, or show one run's funnel",
		Args:  takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			if len(args) == 1 {
				run, err := past.Find(args[0])
				if err != nil {
					return err
				}

				return a.show(run.Record, func(w io.Writer) { display.PastRun(w, &run.Record) })
			}

			records := []pipelines.Record{}
			for _, run := range slices.Backward(past.Runs) {
				records = append(records, run.Record)
			}

			return a.show(records, func(w io.Writer) { display.Runs(w, records) })
		},
	}
}
