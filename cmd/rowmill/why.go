package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/history"
)

func (a *app) whyCommand() *cobra.Command {
	var runID string

	command := &cobra.Command{
		Use:     "why ROW_ID",
		Short:   "Say what became of a row",
		Long:    "Say what became of a row: the steps that dropped it and why, and the datasets that it reached.",
		Example: "  rowmill why chats.jsonl:17",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			run, err := past.Find(command.Context(), runID)
			if err != nil {
				return err
			}

			fate, err := past.Why(command.Context(), run, args[0])
			if err != nil {
				return err
			}

			result := struct {
				RunID string `json:"run_id"`
				*history.Fate
			}{run.RunID, fate}

			return a.show(result, func(w io.Writer) { display.Fate(w, &run.Record, fate) })
		},
	}

	command.Flags().StringVar(&runID, "run", "", "the run's `id` (default: the last run)")

	return command
}
