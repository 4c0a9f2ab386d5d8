package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

func (a *app) gcCommand() *cobra.Command {
	var (
		options collect.Options
		keep    uint32
		age     durationFlag

		allAnswers bool
		answersAge durationFlag
	)

	command := &cobra.Command{
		Use:   "gc",
		Short: "Delete work files, what killed and failed runs left, and expired rows",
		Long: `Delete work files, and what killed and failed runs left. It is safe beside live runs, whose work it
spares. Any other run then starts from its input. Rows that are past their dataset's retain are erased.

With --keep-drafts or --older-than it also deletes old draft versions; given both, those that
meet both. A dataset's latest version always stays, and so do frozen and retired ones.

The stored answers of models stay, unless --answers or --answers-older-than is given. Those that are
deleted must be paid for again.`,
		Example: "  rowmill gc --keep-drafts 3 --older-than 30d --dry-run",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("older-than") {
				options.Drafts = &collect.Drafts{Keep: int(keep), Before: time.Now().Add(-time.Duration(age))}
			} else if command.Flags().Changed("keep-drafts") {
				options.Drafts = &collect.Drafts{Keep: int(keep)}
			}

			switch aged := command.Flags().Changed("answers-older-than"); {
			case aged:
				options.Answers = &collect.Answers{Before: time.Now().Add(-time.Duration(answersAge))}
			case allAnswers && command.Flags().Changed("older-than"):
				return exitf(exitMisused, "--older-than is for drafts, so this would delete all answers; "+
					"use --answers-older-than, or run gc twice")
			case allAnswers:
				options.Answers = &collect.Answers{}
			}

			return a.gc(command.Context(), options)
		},
	}

	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be deleted, and change nothing")
	command.Flags().Uint32Var(&keep, "keep-drafts", 0, "delete each dataset's drafts, but for the newest `N`")
	command.Flags().Var(&age, "older-than", "delete drafts that are older than this, such as 30d")
	command.Flags().BoolVar(&allAnswers, "answers", false, "delete all stored answers of models")
	command.Flags().Var(&answersAge, "answers-older-than", "delete the stored answers that are older than this")

	return command
}

func (a *app) gc(ctx context.Context, options collect.Options) error {
	opened, err := lake.Open(ctx, a.lake())
	if err != nil {
		return err
	}

	var result struct {
		collect.Report

		Expired erasure.Report `json:"expired"`
	}

	// On a full disk, this makes the room that an expiry needs for its successors.
	if result.Report, err = collect.Run(ctx, opened, options); err != nil {
		return err
	}

	if result.Expired, err = erasure.Expire(ctx, opened, time.Now(), options.DryRun); err != nil {
		return fmt.Errorf("erasing the rows that are past their retention: %w", err)
	}

	if !options.DryRun {
		if err := answers.Tidy(ctx, opened); err != nil {
			return err
		}
	}

	display.Warnings(a.stderr, result.Expired.Warnings)

	return a.show(result, func(w io.Writer) {
		display.Expiry(w, result.Expired)
		display.Collection(w, result.Report)
	})
}

// durationFlag is a length of time as specs write it.
type durationFlag specs.Duration

func (d *durationFlag) Type() string { return "AGE" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}

	return specs.Duration(*d).String()
}

func (d *durationFlag) Set(text string) error {
	parsed, err := specs.ParseDuration(text)
	*d = durationFlag(parsed)

	return err
}
