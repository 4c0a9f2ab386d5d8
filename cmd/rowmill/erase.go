package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/adoption"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/lake"
)

func (a *app) eraseCommand() *cobra.Command {
	var (
		where   string
		options erasure.Options
	)

	command := &cobra.Command{
		Use:   "erase --where EXPR",
		Short: "Remove a person's rows, and all that was made of them, for good",
		Long: `Remove the rows for which a SQL condition is true from every version of every dataset, frozen ones too,
with all rows that were made of them. Each such version gets a clean successor, and its files are deleted,
as are the stored answers of models about those rows. Later runs drop the rows as "erased". It lists what it
cannot reach, and meta.erasures keeps that list.

This cannot be undone, so try --dry-run first. If it is cut short, run it again.`,
		Example: `  rowmill erase --where "user_id = 'u-1042'" --dry-run`,
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if where == "" {
				return exitf(exitMisused, `erase needs a condition, such as --where "user_id = 'u-1042'"`)
			}

			opened, err := lake.Open(command.Context(), a.lake())
			if err != nil {
				return err
			}

			// Nothing about experiments may stand in the way of an erasure.
			if options.Quotes, err = quotesIn(command.Context(), opened); err != nil {
				display.Warnings(a.stderr, []string{"experiments that were given an erased asset are not listed: " + err.Error()})
			}

			report, err := erasure.Erase(command.Context(), opened, where, options)
			if err != nil {
				return err
			}

			display.Warnings(a.stderr, report.Warnings)

			return a.show(report, func(w io.Writer) { display.Erasure(w, report) })
		},
	}

	command.Flags().StringVar(&where, "where", "", "the `EXPR` that is true for the rows to erase")
	command.Flags().BoolVar(&options.Aggregates, "aggregates", false,
		"also empty the results of queries and experiments that took the rows in")
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be erased, and change nothing")

	return command
}

func quotesIn(ctx context.Context, opened *lake.Lake) ([]erasure.Quote, error) {
	catalog, err := opened.Catalog(ctx)
	if err != nil {
		return nil, err
	}

	return adoption.Store{Lake: opened, Catalog: catalog}.Quotes(ctx)
}
