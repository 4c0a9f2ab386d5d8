package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) pipelineCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pipeline",
		Short: "List, show and promote the versions of pipelines",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}

	command.AddCommand(a.pipelineListCommand(), a.pipelineShowCommand(), a.pipelinePromoteCommand())

	return command
}

func (a *app) pipelineListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List every version that has been run or promoted",
		Args:  takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			versions, err := pipelines.Versions(command.Context(), pipelines.Config{Lake: a.lake()})
			if err != nil {
				return err
			}

			return a.show(versions, func(w io.Writer) { display.Pipelines(w, versions) })
		},
	}
}

func (a *app) pipelineShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show NAME[@VERSION]",
		Short: "Print the spec that a version was promoted with",
		Long: `Print the spec that a version was promoted with. Its history and params go to standard error.
NAME alone is the online version, or else the highest that was promoted.`,
		Example: "  rowmill pipeline show nightly@3 > nightly.yaml",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			version, err := pipelines.FindVersion(command.Context(), args[0], pipelines.Config{Lake: a.lake()})
			if err != nil {
				return err
			}

			shown := struct {
				pipelines.Version
				Text string `json:"text,omitempty"`
			}{version, version.PlainText()}

			if a.json {
				return a.show(shown, nil)
			}

			if display.Pipeline(a.stderr, version); version.Status == pipelines.Draft {
				return exitf(exitMisused, "%s is a draft, and the lake keeps a spec's text once it is promoted", version.Ref())
			}

			return display.Spec(a.stdout, version)
		},
	}
}

func (a *app) pipelinePromoteCommand() *cobra.Command {
	var (
		options pipelines.PromoteOptions
		set     = params{}
	)

	command := &cobra.Command{
		Use:   "promote SPEC --to reviewing|online|offline",
		Short: "Give a spec's version a status, which fixes its meaning",
		Long: `Check a spec, keep it in the lake and give its version a status. From then on, other text under that
number is refused. A version that goes online takes the one before it offline. For a version that was promoted
before, NAME@VERSION can stand for SPEC.`,
		Example: `  rowmill pipeline promote nightly.yaml --to online --set traces=s3://logs/traces
  rowmill pipeline promote nightly@2 --to online --note "version 3 drops too much"`,
		Args: func(command *cobra.Command, args []string) error {
			statuses := []pipelines.VersionStatus{pipelines.Reviewing, pipelines.Online, pipelines.Offline}
			if options.To == "" {
				return errors.New("say --to reviewing, --to online or --to offline")
			} else if !slices.Contains(statuses, options.To) {
				return fmt.Errorf("--to is reviewing, online or offline, not %q", options.To)
			}

			return takes(1, 1)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			config := pipelines.Config{Modules: a.modules, Lake: a.lake(), Params: set}

			promoted, err := pipelines.Promote(command.Context(), args[0], config, options)
			if errors.Is(err, lake.ErrRefused) {
				return a.showRefusal(err)
			} else if err != nil {
				return a.showMistakes(err)
			}

			display.Warnings(a.stderr, promoted.Warnings)

			return a.show(promoted, func(w io.Writer) { display.Promoted(w, promoted) })
		},
	}

	flags := command.Flags()
	flags.StringVar((*string)(&options.To), "to", "", "the new `status`: reviewing, online or offline")
	flags.StringVar(&options.Note, "note", "", "why, for the version's history")
	flags.Var(set, "set", "replace a param's default in scheduled runs; may be repeated")
	flags.BoolVar(&options.AllowSecrets, "allow-secrets", false, "store the spec even if it seems to hold credentials")

	return command
}

// showRefusal prints the JSON that stands for a result when a promotion is refused, and returns err.
func (a *app) showRefusal(err error) error {
	refusal := map[string]any{"status": "refused", "errors": []map[string]string{{"message": err.Error()}}}

	return errors.Join(err, a.show(refusal, func(io.Writer) {}))
}
