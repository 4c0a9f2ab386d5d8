package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/history"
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
meta.runs, meta.steps, meta.spend, meta.drops, meta.merges, meta.datasets, meta.pipelines and meta.erasures
describe the lake, and meta.experiments, meta.judgements and meta.validation_uses its experiments.
On S3, the files that a query reads are first copied to a cache of $ROWMILL_CACHE_SIZE (default: 10GiB).`,
		Example: `  rowmill sql "select outcome, count(*) from trajectories group by all"
  rowmill sql "select name, status, count(*) from tool_calls.trajectories group by all"
  rowmill sql "from meta.drops" --format csv > drops.csv
  rowmill sql --views > views.sql && duckdb -init views.sql
  rowmill sql --views trajectories@3 meta.runs`,
		Args: func(command *cobra.Command, args []string) error {
			if !slices.Contains([]duck.Format{duck.FormatTable, duck.FormatCSV, duck.FormatJSONL}, duck.Format(format)) {
				return fmt.Errorf("--format is table, csv or jsonl, not %q", format)
			}

			if views {
				return nil
			}

			return takes(1, 1)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			if views {
				return a.showViews(command.Context(), past, args)
			}

			past.Waiting = func() { fmt.Fprintln(a.stderr, "Waiting for other queries to leave room in the cache.") }

			if a.json {
				format = string(duck.FormatJSON)
			}

			return past.Query(command.Context(), a.stdout, duck.Format(format), args[0])
		},
	}

	command.Flags().StringVar(&format, "format", string(duck.FormatTable), "table, csv or jsonl")
	command.Flags().BoolVar(&views, "views", false, "print the definitions of all or some tables, for a stock DuckDB")

	return command
}

const secretHint = `These views read from S3. Before them, give DuckDB the same credentials:
  CREATE SECRET (TYPE s3, PROVIDER credential_chain);
For a store other than AWS, add ENDPOINT 'HOST:PORT' and URL_STYLE 'path', and for http:// also USE_SSL false.`

func (a *app) showViews(ctx context.Context, past *history.History, names []string) error {
	statements, err := past.Views(ctx, names...)
	if err != nil {
		return err
	}

	if past.Lake.Remote() {
		defer fmt.Fprintln(a.stderr, secretHint)
	}

	return a.show(statements, func(w io.Writer) {
		for _, statement := range statements {
			fmt.Fprintln(w, statement+";")
		}
	})
}
