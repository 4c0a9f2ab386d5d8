package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/adoption"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/pull"
)

func (a *app) assetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "asset",
		Short: "Look at mined candidates, adopt one on four proofs, and withdraw it",
		Long: `Look at mined candidates, adopt one on four proofs, and withdraw it.

An ASSET is an asset_id or a name. DATASET: or DATASET@VERSION: before it says where to find it.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	command.AddCommand(a.assetListCommand(), a.assetShowCommand(), a.assetPullCommand(), a.assetCheckCommand(),
		a.assetAdoptCommand(), a.assetUsageCommand(), a.assetWithdrawCommand())

	return command
}

// onAssets returns what runs a command on the lake's assets.
func (a *app) onAssets(
	run func(command *cobra.Command, store adoption.Store, args []string) error,
) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		past, err := a.history(command)
		if err != nil {
			return err
		}

		return run(command, adoption.Store{Lake: past.Lake, Catalog: past.Catalog}, args)
	}
}

func (a *app) assetListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list [DATASET[@VERSION]]",
		Short:   "List the adopted assets and the latest candidates, or those of one dataset",
		Example: "  rowmill asset list\n  rowmill asset list candidates@1",
		Args:    takes(0, 1),
		RunE: a.onAssets(func(command *cobra.Command, store adoption.Store, args []string) error {
			all, err := store.List(command.Context(), append(args, "")[0])
			if err != nil {
				return err
			}

			return a.show(all, func(w io.Writer) { display.Assets(w, all) })
		}),
	}
}

func (a *app) assetShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ASSET",
		Short:   "Print an asset's content and its history",
		Example: "  rowmill asset show check-the-order",
		Args:    takes(1, 1),
		RunE: a.onAssets(func(command *cobra.Command, store adoption.Store, args []string) error {
			details, err := store.Show(command.Context(), args[0])
			if err != nil {
				return err
			}

			return a.show(details, func(w io.Writer) { display.Asset(w, details) })
		}),
	}
}

func (a *app) assetPullCommand() *cobra.Command {
	var force bool

	command := &cobra.Command{
		Use:     "pull ASSET [FOLDER]",
		Short:   "Write an asset as its file, such as NAME/SKILL.md",
		Example: "  rowmill asset pull check-the-order skills",
		Args:    takes(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, folder := command.Context(), append(args, ".")[1]

			past, err := a.history(command)
			if err != nil {
				return err
			}

			found, err := adoption.Store{Lake: past.Lake, Catalog: past.Catalog}.Find(ctx, args[0])
			if err != nil {
				return err
			}

			source, err := past.Catalog.Find(ctx, found.Source)
			if err != nil {
				return err
			}

			if err := pull.Record(ctx, past, source, folder, pull.Options{Unrecorded: a.warnUnrecorded}); err != nil {
				return err
			}

			path, err := adoption.Write(found, folder, force)
			if err != nil {
				return a.showReasons(err)
			}

			return a.show(map[string]any{"asset_id": found.ID, "content_sha256": found.SHA256(), "file": path},
				func(w io.Writer) { fmt.Fprintf(w, "Wrote %s.\n", path) })
		},
	}

	command.Flags().BoolVar(&force, "force", false, "replace a file that has another content")

	return command
}

func (a *app) assetCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check ASSET",
		Short: "Say which of the four proofs a candidate has",
		Long: `Say which of the four proofs a candidate has: its target cases improved, independent cases did not get
worse, the cost is acceptable, and traces show that it was used. It changes nothing, and exits with 4
unless the candidate could be adopted.`,
		Example: "  rowmill asset check check-the-order",
		Args:    takes(1, 1),
		RunE: a.onAssets(func(command *cobra.Command, store adoption.Store, args []string) error {
			report, err := store.Check(command.Context(), args[0])
			if err != nil {
				return err
			}

			if !report.Ready {
				err = lake.Refusef("%s cannot be adopted", report.ID)
			}

			return errors.Join(err, a.show(report, func(w io.Writer) { display.Proofs(w, report) }))
		}),
	}
}

func (a *app) assetAdoptCommand() *cobra.Command {
	var approver, note string

	command := &cobra.Command{
		Use:     "adopt ASSET",
		Short:   "Have recall serve a candidate that has its four proofs",
		Long:    "Have recall serve a candidate that has its four proofs, or else list what is missing and exit with 4.",
		Example: "  rowmill asset adopt check-the-order --approver support-lead",
		Args:    takes(1, 1),
		RunE: a.onAssets(func(command *cobra.Command, store adoption.Store, args []string) error {
			report, err := store.Adopt(command.Context(), args[0], approver, note)

			switch {
			case err == nil:
				return a.show(report, func(w io.Writer) { display.Adoption(w, report) })
			case report != nil && errors.Is(err, lake.ErrRefused):
				return errors.Join(err, a.show(report, func(io.Writer) {}))
			default:
				return err
			}
		}),
	}

	command.Flags().StringVar(&approver, "approver", "", "the `NAME` of the person who adopts it")
	command.Flags().StringVar(&note, "note", "", "a `TEXT` for the history")

	return command
}

func (a *app) assetUsageCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "usage ASSET TRAJECTORIES[@VERSION]",
		Short: "Count the runs that used an asset, and say why the others did not",
		Example: `  rowmill asset usage check-the-order runs
  rowmill asset usage check-the-order runs --json    # with the verdict on each run`,
		Args: takes(2, 2),
		RunE: a.onAssets(func(command *cobra.Command, store adoption.Store, args []string) error {
			usage, err := store.Usage(command.Context(), args[0], args[1])
			if err != nil {
				return a.showReasons(err)
			}

			return a.show(usage, func(w io.Writer) { display.AssetUsage(w, usage) })
		}),
	}
}

func (a *app) assetWithdrawCommand() *cobra.Command {
	var note string

	command := &cobra.Command{
		Use:     "withdraw ASSET",
		Short:   "Stop recall from serving an asset, until a new experiment proves it again",
		Example: `  rowmill asset withdraw check-the-order --note "the refund rules have changed"`,
		Args:    takes(1, 1),
		RunE: a.onAssets(func(command *cobra.Command, store adoption.Store, args []string) error {
			event, err := store.Withdraw(command.Context(), args[0], note)
			if err != nil {
				return a.showReasons(err)
			}

			return a.show(event, func(w io.Writer) {
				fmt.Fprintf(w, "%s is withdrawn. Files that were pulled stay where they are.\n", event.ID)
			})
		}),
	}

	command.Flags().StringVar(&note, "note", "", "a `TEXT` for the history")

	return command
}
