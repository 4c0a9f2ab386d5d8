package main

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/diff"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) diffCommand() *cobra.Command {
	var (
		key    []string
		limit  uint32
		memory memoryLimit
	)

	command := &cobra.Command{
		Use:   "diff [FROM] TO",
		Short: "Show the rows that were added, removed and changed between two versions",
		Long: `Show the rows that were added, removed and changed between two versions, each NAME or NAME@VERSION.
Without FROM, a version is compared with the one before it. Rows are matched by a key, and --key ''
matches whole rows instead, so that none counts as changed.`,
		Example: `  rowmill dataset diff support_golden
  rowmill dataset diff tickets@1 tickets@4 --key tenant_id,ticket`,
		Args: takes(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			options := diff.Options{Key: key, Limit: int(limit), Memory: cmp.Or(int64(memory), pipelines.DefaultMemory())}
			if len(args) == 2 {
				options.From = args[0]
			}

			fitRuntime(pipelines.Config{Memory: options.Memory})

			result, err := diff.Compare(command.Context(), past.Lake, past.Catalog, args[len(args)-1], options)
			if err != nil {
				return err
			}

			return a.show(result, func(w io.Writer) { display.Diff(w, result) })
		},
	}

	flags := command.Flags()
	flags.StringSliceVar(&key, "key", nil, "the `COLUMNS` that identify a row (default: item_id, _id or trajectory_id)")
	flags.Uint32Var(&limit, "limit", 20, "list up to `N` rows of each kind")
	flags.Var(&memory, "memory", "spill to disk past this, such as 1GiB (default: half of the machine's)")

	return command
}
