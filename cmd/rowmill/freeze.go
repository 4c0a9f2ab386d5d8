package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/freeze"
)

func (a *app) freezeCommand() *cobra.Command {
	var options freeze.Options

	command := &cobra.Command{
		Use:   "freeze NAME[@VERSION]",
		Short: "Check a version against the rules of its purpose, and freeze it",
		Long: `Check a version against the rules of its purpose, and freeze it.

Every file must match its hash. Golden, regression and validation items need an item_id, an input,
a rubric and sound evidence. Training data must not hold the text of a frozen golden or validation
item. A refusal exits with 4, gives every reason and changes nothing; --json lists all its rows.`,
		Example: "  rowmill dataset freeze support_golden@2 --note 'for the March release'",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			report, err := freeze.Version(command.Context(), past.Lake, past.Catalog, args[0], options)

			return a.showStatus(report, err)
		},
	}

	flags := command.Flags()
	flags.BoolVar(&options.AllowPartial, "allow-partial", false, "accept a version that lost rows to faults")
	flags.BoolVar(&options.AllowSuspected, "allow-suspected", false, "accept rows that hold under half of an item's text")
	flags.BoolVar(&options.AllowUnchecked, "allow-unchecked", false, "accept artifacts and text that cannot be checked")
	flags.StringVar(&options.Note, "note", "", "a `TEXT` to record with who and when")

	return command
}

func (a *app) retireCommand() *cobra.Command {
	var note string

	command := &cobra.Command{
		Use:   "retire NAME[@VERSION]",
		Short: "Take a version out of use, for good",
		Long: `Take a version out of use, for good. It stays readable, with a warning in each run that reads it.
Training data is no longer checked against it.`,
		Example: "  rowmill dataset retire support_golden@1 --note 'the refund policy has changed'",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			past, err := a.history(command)
			if err != nil {
				return err
			}

			return a.showStatus(freeze.Retire(command.Context(), past.Lake, past.Catalog, args[0], note))
		},
	}

	command.Flags().StringVar(&note, "note", "", "a `TEXT` to record with who and when")

	return command
}

// showStatus prints what came of a change of status, which has a report also when it was refused.
func (a *app) showStatus(report *freeze.Report, err error) error {
	if report == nil {
		return err
	}

	display.Findings(a.stderr, report)

	return errors.Join(err, a.show(report, func(w io.Writer) { display.StatusChange(w, report) }))
}
