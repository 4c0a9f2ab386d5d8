package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/lake"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check every published file against its hash",
		Long:  "Check the log and every published file against their hashes. Exits with 4 if any is damaged.",
		Args:  takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			opened, err := lake.Open(command.Context(), a.lake())
			if err != nil {
				return err
			}

			found, err := opened.Verify(command.Context())
			if err != nil {
				return err
			}

			err = a.show(found, func(w io.Writer) { display.Verification(w, found) })
			if err == nil && len(found.Damaged) > 0 {
				return exitf(exitRefused, "the lake is damaged")
			}

			return err
		},
	}
}
