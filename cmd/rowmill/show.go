package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/overview"
)

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show NAME[@VERSION]",
		Short: "Show a version's status, origin, coverage, columns and files",
		Args:  takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			version, err := overview.Of(command.Context(), past.Lake, past.Catalog, args[0])
			if err != nil {
				return err
			}

			display.Warnings(a.stderr, version.Warnings)

			return a.show(version, func(w io.Writer) { display.Version(w, version) })
		},
	}
}
