package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/internal/duck"
)

func (a *app) sqlCommand() *cobra.Command {
	var (
		format string
		views  bool
	)

	command := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Query the lake with DuckDB",
		Long: `Query the lake with DuckDB. NAME is a dataset's latest version, and "NAME@2" a given one.
steps.NAME, tool_calls.NAME and messages.NAME have a row for each item of a dataset of trajectories.
meta.runs, meta.steps, meta.drops, meta.merges and meta.datasets describe the lake itself.`,
		Example: `  rowmill sql "select outcome, count(*) from trajectories group by all"
  rowmill sql "select name, status, count(*) from tool_calls.trajectories group by all"
  rowmill sql "from meta.drops" --format csv > drops.csv
  rowmill sql --views > views.sql && duckdb -init views.sql`,
		Args: func(command *cobra.Command, args []string) error {
			if !slices.Contains([]duck.Format{duck.FormatTable, duck.FormatCSV, duck.FormatJSONL}, duck.Format(format)) {
				return fmt.Errorf("--format is table, csv or jsonl, not %q", format)
			}

			if views {
				return takes(0, 0)(command, args)
			}

			return takes(1, 1)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			if views {
				return a.showViews(past.Views(command.Context()))
			}

			if a.json {
				format = string(duck.FormatJSON)
			}

			return past.Query(command.Context(), a.stdout, duck.Format(format), args[0])
		},
	}

	command.Flags().StringVar(&format, "format", string(duck.FormatTable), "table, csv or jsonl")
	command.Flags().BoolVar(&views, "views", false, "print view definitions for a stock DuckDB, in place of a query")

	return command
}

func (a *app) showViews(statements []string, err error) error {
	if err != nil {
		return err
	}

	return a.show(statements, func(w io.Writer) {
		for _, statement := range statements {
			fmt.Fprintln(w, statement+";")
		}
	})
}
