package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/profile/desk"
	"github.com/rowmill/rowmill/pipelines"
)

// profiles is what the commands on profiles share.
type profiles struct {
	*app

	request desk.Request
}

func (a *app) profileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "profile",
		Short: "Show users' preferences, settle their conflicts and roll them back",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	p := &profiles{app: a}

	flags := command.PersistentFlags()
	flags.StringVar(&p.request.Dataset, "profiles", profile.UsualDataset, "the `DATASET` of profiles")
	flags.StringVar(&p.request.User.Tenant, "tenant", "", "the `ID` of the user's tenant, if the rows have one")

	command.AddCommand(p.listCommand(), p.showCommand(), p.historyCommand(), p.conflictsCommand(), p.confirmCommand(),
		p.rollbackCommand())

	return command
}

func (p *profiles) open(command *cobra.Command) (*desk.Desk, error) {
	past, err := p.history(command)
	if err != nil {
		return nil, err
	}

	return desk.Open(command.Context(), past, p.request.Dataset)
}

func (p *profiles) ledger(command *cobra.Command, user string) (*profile.Ledger, error) {
	d, err := p.open(command)
	if err != nil {
		return nil, err
	}

	return d.Ledger(command.Context(), profile.User{Tenant: p.request.User.Tenant, ID: user})
}

func (p *profiles) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the preferences that stand now, of one tenant's users or of all",
		Long: `List the preferences that stand now, of one tenant's users or of all.

Decisions and erasures count at once, which in the dataset's column status they do only after the next run.`,
		Example: "  rowmill profile list\n  rowmill profile list --tenant acme --json",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			d, err := p.open(command)
			if err != nil {
				return err
			}

			standing, err := d.Standing(command.Context(), p.wanted(command))
			if err != nil {
				return err
			}

			return p.show(standing, func(w io.Writer) { display.Preferences(w, standing) })
		},
	}
}

func (p *profiles) showCommand() *cobra.Command {
	var version int

	command := &cobra.Command{
		Use:     "show USER",
		Short:   "Show a user's preferences, with their channels and evidence",
		Example: "  rowmill profile show u-1042 --tenant acme\n  rowmill profile show u-1042 --version 3 --json",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ledger, err := p.ledger(command, args[0])
			if err != nil {
				return err
			}

			if !command.Flags().Changed("version") {
				version = ledger.Latest()
			}

			shown, err := ledger.Profile(version)
			if err != nil {
				return err
			}

			return p.show(shown, func(w io.Writer) { display.Profile(w, shown) })
		},
	}

	command.Flags().IntVar(&version, "version", 0, "show version `N` (default: the latest)")

	return command
}

func (p *profiles) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "history USER",
		Short:   "List the versions of a user's profile, and what each changed",
		Example: "  rowmill profile history u-1042 --tenant acme",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ledger, err := p.ledger(command, args[0])
			if err != nil {
				return err
			}

			versions := ledger.History()

			return p.show(versions, func(w io.Writer) { display.ProfileHistory(w, versions) })
		},
	}
}

func (p *profiles) conflictsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "conflicts [USER]",
		Short:   "List the preferences that wait for confirmation",
		Long:    "List the preferences that wait for confirmation: of one user, of one tenant, or of all.",
		Example: "  rowmill profile conflicts\n  rowmill profile conflicts --tenant acme --json",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			waiting, err := p.conflicts(command, args)
			if err != nil {
				return err
			}

			return p.show(waiting, func(w io.Writer) { display.ProfileConflicts(w, waiting) })
		},
	}
}

func (p *profiles) conflicts(command *cobra.Command, users []string) ([]*profile.Profile, error) {
	if len(users) > 0 {
		ledger, err := p.ledger(command, users[0])
		if err != nil {
			return nil, err
		}

		if waiting := ledger.Conflicts(); len(waiting.Entries) > 0 {
			return []*profile.Profile{waiting}, nil
		}

		return []*profile.Profile{}, nil
	}

	d, err := p.open(command)
	if err != nil {
		return nil, err
	}

	return d.Conflicts(command.Context(), p.wanted(command))
}

// wanted takes the users of the tenant that is given, or else all.
func (p *profiles) wanted(command *cobra.Command) func(profile.User) bool {
	all := !command.Flags().Changed("tenant")

	return func(u profile.User) bool { return all || u.Tenant == p.request.User.Tenant }
}

func (p *profiles) confirmCommand() *cobra.Command {
	return p.deciding(&cobra.Command{
		Use:   "confirm USER KEY VALUE",
		Short: "Choose a preference's value, among the one that stands and those that wait",
		Long: `Choose a preference's value, among the one that stands and those that wait.

The evidence for other values is set aside, so only new evidence can raise a conflict again.
Nothing but another decision replaces a confirmed value.`,
		Example: "  rowmill profile confirm u-1042 seat aisle --tenant acme --by support-lead",
		Args:    takes(3, 3),
	}, func(command *cobra.Command, config pipelines.Config, args []string) (*desk.Decided, error) {
		return desk.Confirm(command.Context(), config, p.request, args[1], args[2])
	})
}

func (p *profiles) rollbackCommand() *cobra.Command {
	var to int

	command := p.deciding(&cobra.Command{
		Use:   "rollback USER --to VERSION",
		Short: "Restore an earlier version of one user's profile, as a new one",
		Long: `Restore an earlier version of one user's profile, as a new one.

The evidence and the decisions since are set aside, and stay so when a run meets them again.
Version 0 is the empty profile. A rollback can itself be rolled back.`,
		Example: "  rowmill profile rollback u-1042 --to 3 --tenant acme --by support-lead",
		Args:    takesWithFlags(1),
	}, func(command *cobra.Command, config pipelines.Config, _ []string) (*desk.Decided, error) {
		return desk.Rollback(command.Context(), config, p.request, to)
	})

	command.Flags().IntVar(&to, "to", 0, "the `VERSION` to restore")
	_ = command.MarkFlagRequired("to") // it fails only for a flag that there is not

	return command
}

// deciding completes a command that makes a decision on the user of its first argument.
func (p *profiles) deciding(
	command *cobra.Command, decide func(*cobra.Command, pipelines.Config, []string) (*desk.Decided, error),
) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		p.request.User.ID = args[0]

		decided, err := decide(command, p.readyToRun(pipelines.Config{}), args)
		if err != nil {
			return err
		}

		return p.show(decided, func(w io.Writer) { display.ProfileDecided(w, decided) })
	}

	flags := command.Flags()
	flags.StringVar(&p.request.By, "by", "", "the `NAME` of who decides (default: $ROWMILL_USER, or yours)")
	flags.IntVar(&p.request.Seen, "seen", 0, "the `VERSION` that you looked at; later evidence stays in count")

	return command
}
