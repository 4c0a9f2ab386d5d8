package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/pull"
	"github.com/rowmill/rowmill/internal/visible"
)

func (a *app) datasetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "dataset",
		Short: "List, show, compare, freeze, retire and pull datasets",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	command.AddCommand(
		a.listCommand(), a.showCommand(), a.diffCommand(), a.freezeCommand(), a.retireCommand(), a.pullCommand())

	return command
}

func (a *app) pullCommand() *cobra.Command {
	var options pull.Options

	command := &cobra.Command{
		Use:   "pull NAME[@VERSION] DIR",
		Short: "Write a checked copy of a version to a new folder",
		Long: `Write a checked copy of a version to a new folder, which Hugging Face's load_dataset(DIR) opens.
Its README.md says where the rows came from and, for an export, how to train on them.`,
		Example: "  rowmill dataset pull support_sft@3 ./train",
		Args:    takes(2, 2),
		RunE: func(command *cobra.Command, args []string) error {
			return a.pullDataset(command, args[0], args[1], options)
		},
	}

	command.Flags().BoolVar(&options.Arrow, "arrow", false,
		"for a tokens export, also write DIR/arrow, which LLaMA-Factory's tokenized_path reads")

	return command
}

func (a *app) findVersion(command *cobra.Command, ref string) (*history.History, *lake.Version, error) {
	past, err := a.history(command)
	if err != nil {
		return nil, nil, err
	}

	version, err := past.Catalog.Find(command.Context(), ref)

	return past, version, err
}

func (a *app) pullDataset(command *cobra.Command, ref, folder string, options pull.Options) error {
	past, version, err := a.findVersion(command, ref)
	if err != nil {
		return err
	}

	options.Unrecorded = a.warnUnrecorded

	if err := pull.Version(command.Context(), past, version, folder, options); err != nil {
		return fmt.Errorf("pulling %s: %w", version.Ref(), err)
	}

	return a.show(version, func(w io.Writer) {
		fmt.Fprintf(w, "Pulled %s to %s: %s.\n", version.Ref(), visible.Text(folder), display.Extent(version))
	})
}

func (a *app) warnUnrecorded(cause error) {
	display.Warnings(a.stderr,
		[]string{"the lake has no record of this pull, so erase will not list it: " + cause.Error()})
}
