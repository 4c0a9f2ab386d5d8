package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) runsCommand() *cobra.Command {
	var p page

	command := &cobra.Command{
		Use:   "runs [RUN]",
		Short: "List the runs, latest first, or show one run's funnel",
		Args:  takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			if len(args) == 1 {
				run, err := past.Find(command.Context(), args[0])
				if err != nil {
					return err
				}

				return a.show(run.Record, func(w io.Writer) { display.PastRun(w, &run.Record) })
			}

			runs, err := lake.Collect(past.Started(command.Context()), p.wanted())
			if err != nil {
				return err
			}

			records := []pipelines.Record{}
			for _, run := range shown(a, p, runs) {
				records = append(records, run.Record)
			}

			return a.show(records, func(w io.Writer) { display.Runs(w, records) })
		},
	}

	p.addFlags(command, "runs")

	return command
}
