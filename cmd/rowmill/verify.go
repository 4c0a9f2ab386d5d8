package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check every published file against its hash",
		Long: `Check the log and every published file against their hashes. Exits with 4 if any is damaged.
It only warns of damage to the stored answers of models, since a run asks for those again.`,
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			opened, err := lake.Open(command.Context(), a.lake())
			if err != nil {
				return err
			}

			var found struct {
				lake.Verification

				DamagedAnswers []string `json:"damaged_answers,omitempty"`
			}

			if found.Verification, err = opened.Verify(command.Context()); err != nil {
				return err
			}

			if found.DamagedAnswers, err = answers.Verify(command.Context(), opened); err != nil {
				return err
			}

			for _, file := range found.DamagedAnswers {
				display.Warnings(a.stderr, []string{file + " is damaged; the answers that it has lost will be asked for again"})
			}

			err = a.show(found, func(w io.Writer) { display.Verification(w, found.Verification) })
			if err == nil && len(found.Damaged) > 0 {
				return exitf(exitRefused, "the lake is damaged")
			}

			return err
		},
	}
}
