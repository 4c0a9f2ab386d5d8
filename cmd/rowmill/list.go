package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/lake"
)

// page is how much of a list that grows with the lake's history is shown.
type page struct {
	limit uint32
	all   bool
}

func (p *page) addFlags(command *cobra.Command, things string) {
	command.Flags().Uint32Var(&p.limit, "limit", 50, "list the newest `N` "+things)
	command.Flags().BoolVar(&p.all, "all", false, "list all "+things)
	command.MarkFlagsMutuallyExclusive("limit", "all")
}

// wanted returns how many items to fetch, or 0 for all. One more than are shown tells whether there are more.
func (p *page) wanted() int {
	if p.all {
		return 0
	}

	return int(p.limit) + 1
}

// shown returns the items to show, and tells the user if there are more.
func shown[T any](a *app, p page, items []T) []T {
	if p.all || len(items) <= int(p.limit) {
		return items
	}

	fmt.Fprintf(a.stderr, "These are the newest %d; --all lists the rest too.\n", p.limit)

	return items[:p.limit]
}

func (a *app) listCommand() *cobra.Command {
	var p page

	command := &cobra.Command{
		Use:   "list [NAME]",
		Short: "List the latest version of each dataset, or one dataset's versions",
		Args:  takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			versions, err := a.listVersions(command, p, args)
			if err != nil {
				return err
			}

			return a.show(versions, func(w io.Writer) { display.Versions(w, versions) })
		},
	}

	p.addFlags(command, "versions")

	return command
}

func (a *app) listVersions(command *cobra.Command, p page, args []string) ([]*lake.Summary, error) {
	ctx := command.Context()

	past, err := a.history(command)

	switch {
	case err != nil:
		return nil, err
	case len(args) == 0 && p.all:
		return lake.Collect(past.Catalog.Versions(ctx, ""), 0)
	case len(args) == 0:
		return past.Catalog.Datasets(ctx)
	}

	named, err := past.Catalog.Describe(ctx, args[0])
	if err != nil {
		return nil, err
	}

	versions, err := lake.Collect(past.Catalog.Newest(ctx, named.Name), p.wanted())

	return shown(a, p, versions), err
}
