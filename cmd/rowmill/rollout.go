package main

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release"
	"github.com/rowmill/rowmill/internal/release/canary"
	"github.com/rowmill/rowmill/internal/release/target"
)

func (a *app) releasePromoteCommand() *cobra.Command {
	var p release.Promotion

	command := &cobra.Command{
		Use:   "promote AGENT@NUMBER --to shadow|canary|ramp|stable --approver NAME",
		Short: "Take a release one stage further, and publish the lock",
		Long: `Take a release one stage further, and publish the lock.

It needs an approver, and a passed experiment that compares these very hashes with the stable
release's on the release's own items and evaluators. A high-risk change also needs a simulation.
A refusal exits with 4 and gives every reason. Exit 3 means promoted, but not published everywhere.`,
		Example: `  rowmill release promote support@1 --adopt --approver release-manager
  rowmill release promote support@2 --to shadow --approver release-manager --simulation sandbox
  rowmill release promote support@2 --to ramp --share 25 --approver release-manager`,
		Args: cobra.MatchAll(takes(1, 1), func(*cobra.Command, []string) error { return p.Check() }),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			change, err := store.Promote(command.Context(), args[0], p)
			if err != nil {
				return a.showReasons(err)
			}

			return a.publishChange(command, store, change)
		}),
	}

	flags := command.Flags()
	flags.StringVar((*string)(&p.To), "to", "", "the next `STAGE`: shadow, canary, ramp or stable")
	flags.IntVar(&p.Share, "share", 0, "the `PERCENT` of runs for a ramp")
	flags.StringVar(&p.Approver, "approver", "", "the `NAME` of the person who has approved this")
	flags.StringVar(&p.Simulation, "simulation", "", "a second passed `EXPERIMENT` on these hashes, with other items")
	flags.BoolVar(&p.Adopt, "adopt", false, "make what runs already the agent's first stable release, on no evidence")
	flags.StringVar(&p.Note, "note", "", "a `TEXT` for the history")

	return command
}

func (a *app) releaseRollbackCommand() *cobra.Command {
	var note string

	command := &cobra.Command{
		Use:   "rollback AGENT[@NUMBER]",
		Short: "Return to the last whole release, and publish the lock",
		Long: `Withdraw the release that is on its way, or else the stable one in favour of the one before it, with
all its six parts. Writes that it has already made are not undone. With a number, no other release than
that is withdrawn. A rollback that follows another needs the number, so the command is safe to repeat.`,
		Example: "  rowmill release rollback support@2 --note 'refunds were paid twice'",
		Args:    takes(1, 1),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			change, err := store.Rollback(command.Context(), args[0], note)
			if err != nil {
				return a.showReasons(err)
			}

			return a.publishChange(command, store, change)
		}),
	}

	command.Flags().StringVar(&note, "note", "", "a `TEXT` for the history")

	return command
}

// publishChange publishes the lock after a change, which stands whatever comes of that.
func (a *app) publishChange(command *cobra.Command, store release.Store, change *release.Change) error {
	display.Warnings(a.stderr, change.Warnings)

	done, err := store.Publish(command.Context(), change.Agent, false)
	if err != nil {
		err = exitf(exitPartial, "%w\nThe lake has the change, but whoever reads the lock may not. Mend that, and run: %s",
			err, a.invocation()+" release publish "+change.Agent)
	}

	result := struct {
		*release.Change
		*release.Publication
	}{change, done}

	return errors.Join(err, a.show(result, func(w io.Writer) {
		display.ReleaseChange(w, change.Event)
		display.Publication(w, done)
	}))
}

func (a *app) releasePublishCommand() *cobra.Command {
	var (
		add, remove []string
		force       bool
	)

	command := &cobra.Command{
		Use:   "publish AGENT",
		Short: "Write the current lock to files, S3 objects or Nacos",
		Long: `Write an agent's current lock to all its targets, and read it back. The lake remembers a target, and every
promotion and rollback publishes to it. Nacos's credentials come from NACOS_USERNAME and NACOS_PASSWORD.`,
		Example: `  rowmill release publish support --to /etc/agents/support.json --to s3://config/support.json
  rowmill release publish support --to 'nacos://nacos.internal:8848/support.json?group=agents&namespace=prod'
  rowmill release publish support    # again, after a failure`,
		Args: cobra.MatchAll(takes(1, 1), func(*cobra.Command, []string) error {
			return errors.Join(spellTargets(add), spellTargets(remove))
		}),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			for _, to := range add {
				if err := store.AddTarget(command.Context(), args[0], to, force); err != nil {
					return a.showReasons(err)
				}
			}

			for _, to := range remove {
				if err := store.RemoveTarget(command.Context(), args[0], to); err != nil {
					return err
				}
			}

			// With --to, force is meant for those targets alone.
			done, err := store.Publish(command.Context(), args[0], force && len(add) == 0)
			if done == nil {
				return err
			} else if len(done.Targets)+len(remove) == 0 {
				return exitf(exitMisused, "%s has no target yet; name one with --to", args[0])
			}

			return errors.Join(err, a.show(done, func(w io.Writer) { display.Publication(w, done) }))
		}),
	}

	flags := command.Flags()
	flags.StringArrayVar(&add, "to", nil, "a further `TARGET`: a file, s3://BUCKET/KEY or nacos://HOST/DATA_ID")
	flags.StringArrayVar(&remove, "stop", nil, "a `TARGET` to publish to no longer")
	flags.BoolVar(&force, "force", false, "replace what is no earlier lock of this agent and this lake")

	return command
}

func spellTargets(targets []string) (err error) {
	for i := 0; i < len(targets) && err == nil; i++ {
		targets[i], err = target.Canonical(targets[i])
	}

	return err
}

func (a *app) releaseCheckCommand() *cobra.Command {
	options := release.CheckOptions{Limits: canary.DefaultLimits()}

	command := &cobra.Command{
		Use:   "check AGENT --trajectories DATASET",
		Short: "Compare a canary's real runs with the stable release's",
		Long: `Compare the real runs of the release that is on its way with the stable release's: verified success, cost
per success, P95 time, tool errors and timeouts, takeovers and violations. The result goes into the history.
It exits with 4 unless all pass. A failure bars the release until it has a new experiment and a passed check.`,
		Example: `  rowmill release check support --trajectories production
  rowmill release check support --trajectories production --stable-label 2.4.1 --canary-label 2.5.0`,
		Args: cobra.MatchAll(takes(1, 1), func(*cobra.Command, []string) error { return checkCheckFlags(options) }),
		RunE: a.onReleases(func(command *cobra.Command, store release.Store, args []string) error {
			checked, err := store.Check(command.Context(), args[0], options)
			if err != nil {
				return a.showReasons(err)
			}

			display.Warnings(a.stderr, checked.Warnings)

			switch ref := fmt.Sprintf("%s@%d", checked.Agent, checked.Release); checked.Check.Verdict {
			case gate.Fail:
				err = lake.Refusef("%s has failed the check, and is still served; to withdraw it, run: %s release rollback %[1]s",
					ref, a.invocation())
			case gate.Inconclusive:
				err = lake.Refusef("the check of %s is inconclusive", ref)
			}

			return errors.Join(err, a.show(checked, func(w io.Writer) { display.ReleaseCheck(w, checked.Event) }))
		}),
	}

	flags := command.Flags()
	flags.StringVar(&options.Trajectories, "trajectories", "", "the `DATASET` with the runs of both")
	flags.Float64Var(&options.Margin, "margin", options.Margin, "by how much a share, such as of successes, may be worse")
	flags.Float64Var(&options.Tolerance, "tolerance", options.Tolerance, "by what part cost and time may grow")
	flags.StringVar(&options.StableLabel, "stable-label", "", "the agent_release of the stable release's runs")
	flags.StringVar(&options.CanaryLabel, "canary-label", "", "the agent_release of the canary's runs")

	return command
}

func checkCheckFlags(options release.CheckOptions) error {
	switch {
	case options.Trajectories == "":
		return errors.New("name the dataset of real runs with --trajectories")
	case !(options.Margin > 0 && options.Margin < 1):
		return errors.New("--margin is above 0 and below 1; 0.05 is five points")
	case !(options.Tolerance > 0) || math.IsInf(options.Tolerance, 1):
		return errors.New("--tolerance is a number above 0; 0.2 is 20%")
	default:
		return nil
	}
}
