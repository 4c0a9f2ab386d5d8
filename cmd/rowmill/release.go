package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release"
	"github.com/rowmill/rowmill/internal/release/lock"
)

func (a *app) releaseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "release",
		Short: "Lock a version of an agent, take it to users in stages, and roll it back",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	command.AddCommand(a.releaseCreateCommand(), a.releaseListCommand(), a.releaseShowCommand(), a.releaseDiffCommand(),
		a.releasePromoteCommand(), a.releaseCheckCommand(), a.releaseRollbackCommand(), a.releasePublishCommand(),
		a.releaseHistoryCommand())

	return command
}

// onReleases returns what runs a command on the lake's releases.
func (a *app) onReleases(
	run func(command *cobra.Command, store release.Store, args []string) error,
) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		past, err := a.history(command)
		if err != nil {
			return err
		}

		return run(command, release.Store{Lake: past.Lake, Catalog: past.Catalog}, args)
	}
}

// showReasons prints the JSON that stands for a result when there is none, and returns err.
func (a *app) showReasons(err error) error {
	refusal, hasReasons := errors.AsType[*release.Refusal](err)

	switch {
	case hasReasons:
		var messages []map[string]string
		for _, reason := range refusal.Reasons {
			messages = append(messages, map[string]string{"message": reason})
		}

		return errors.Join(err, a.show(map[string]any{"status": "refused", "errors": messages}, func(io.Writer) {}))
	case errors.Is(err, lake.ErrRefused):
		return a.showRefusal(err)
	default:
		return a.showMistakes(err)
	}
}

func (a *app) releaseCreateCommand() *cobra.Command {
	var options release.CreateOptions

	command := &cobra.Command{
		Use:   "create FILE",
		Short: "Hash the six parts that a file names, and give them a number",
		Long: `Hash the six parts that a release's file names, and give them the agent's next number. Content that
has a number already keeps it. The lake keeps hashes, values and frozen datasets, but no file's content.`,
		Example: `  rowmill release create release.yaml --revision "$(git rev-parse HEAD)"`,
		Args:    takes(1, 1),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			made, err := store.Create(command.Context(), args[0], options)
			if err != nil {
				return a.showReasons(err)
			}

			return a.show(made, func(w io.Writer) { display.ReleaseCreated(w, made) })
		}),
	}

	flags := command.Flags()
	flags.StringVar(&options.Revision, "revision", "", "where its files are kept, such as a `COMMIT`")
	flags.StringVar(&options.Note, "note", "", "a `TEXT` for the history")
	flags.BoolVar(&options.AllowSecrets, "allow-secrets", false, "store values even if they seem to be credentials")

	return command
}

// agents returns the one that is named, or else all.
func agents(command *cobra.Command, store release.Store, names []string) ([]*release.Agent, error) {
	if len(names) == 0 {
		return release.Agents(command.Context(), store.Catalog)
	}

	agent, err := release.Find(command.Context(), store.Catalog, names[0])

	return []*release.Agent{agent}, err
}

func (a *app) releaseListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list [AGENT]",
		Short:   "List releases, with their stages and shares",
		Example: "  rowmill release list support",
		Args:    takes(0, 1),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			found, err := agents(command, store, args)
			if err != nil {
				return err
			}

			releases := []release.Release{}
			for _, agent := range found {
				releases = append(releases, agent.Summaries()...)
			}

			return a.show(releases, func(w io.Writer) { display.Releases(w, releases) })
		}),
	}
}

func (a *app) releaseShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show AGENT[@NUMBER]",
		Short:   "Print all that a release locks, or an agent's current lock",
		Example: "  rowmill release show support@2\n  rowmill release show support --json    # the lock, as it is published",
		Args:    takes(1, 1),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			if _, _, isRef := lock.ParseRef(args[0]); isRef {
				_, r, err := release.FindRelease(command.Context(), store.Catalog, args[0])
				if err != nil {
					return err
				}

				return a.show(r, func(w io.Writer) { display.Release(w, r) })
			}

			agent, err := release.Find(command.Context(), store.Catalog, args[0])
			if err != nil {
				return err
			}

			return a.show(agent.Current(), func(w io.Writer) { display.Agent(w, agent) })
		}),
	}
}

func (a *app) releaseDiffCommand() *cobra.Command {
	var mustMatch bool

	command := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say which of the six parts differ, and what in them",
		Long:  "Say which of the six parts differ, and what in them. Each side is AGENT@NUMBER or a release's file.",
		Example: `  rowmill release diff support@1 support@2
  rowmill release diff support@1 release.yaml --exit-code    # is this checkout support@1?`,
		Args: takes(2, 2),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) (err error) {
			var locks [2]*lock.Lock

			for i, arg := range args {
				if locks[i], err = lock.Resolve(command.Context(), store.Catalog, arg); err != nil {
					return a.showMistakes(err)
				}
			}

			difference := release.Diff(locks[0], locks[1])
			if mustMatch && !difference.Same {
				err = lake.Refusef("%s and %s are not the same release", args[0], args[1])
			}

			return errors.Join(err, a.show(difference, func(w io.Writer) { display.ReleaseDifference(w, difference) }))
		}),
	}

	command.Flags().BoolVar(&mustMatch, "exit-code", false, "exit with 4 if they differ")

	return command
}

func (a *app) releaseHistoryCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "history [AGENT]",
		Short:   "List every creation, promotion, check and rollback, oldest first",
		Example: "  rowmill release history support",
		Args:    takes(0, 1),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			found, err := agents(command, store, args)
			if err != nil {
				return err
			}

			events := release.History(found)

			return a.show(events, func(w io.Writer) { display.ReleaseHistory(w, events) })
		}),
	}
}
