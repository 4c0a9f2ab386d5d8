package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/hub"
	"github.com/rowmill/rowmill/internal/inspect"
)

// pipeWidth is where lines are broken for a reader that is no terminal.
const pipeWidth = 120

type inspectFlags struct {
	choice           inspect.Choice
	style            display.MaskStyle
	color, tokenizer string
}

func (a *app) inspectCommand() *cobra.Command {
	var f inspectFlags

	command := &cobra.Command{
		Use:   "inspect DATASET[@VERSION]",
		Short: "Show samples of a training export, and which of their text is trained",
		Long: `Show samples of a training export. The margin says what training does with each line:

  +  trained
  -  rejected, in a preference
  ~  a character of which only some tokens are trained
     context, which carries no loss

A line break in the text is shown as ↵.`,
		Example: "  rowmill inspect support_sft -n 1 --borders",
		Args:    takes(1, 1),
		RunE:    func(command *cobra.Command, args []string) error { return a.inspect(command, args[0], f) },
	}

	flags := command.Flags()
	flags.Int64VarP(&f.choice.Count, "count", "n", 3, "show this many samples")
	flags.Int64Var(&f.choice.Skip, "skip", 0, "pass over this many samples first")
	flags.StringVar(&f.choice.Trajectory, "id", "", "show only the samples of this `trajectory`")
	flags.StringVar(&f.choice.Split, "split", "", "show only the samples of this `split`")
	flags.BoolVar(&f.style.Full, "full", false, "do not fold long stretches of context")
	flags.BoolVar(&f.style.Borders, "borders", false, "show where each token ends")
	flags.BoolVar(&f.style.IDs, "token-ids", false, "show the id after each token")
	flags.StringVar(&f.color, "color", "auto", "`when` to use colour: auto, always or never")
	flags.StringVar(&f.tokenizer, "tokenizer", "", "a folder or a hub `name`, for an export of ids that has no tokenizer")

	return command
}

func (a *app) inspect(command *cobra.Command, ref string, f inspectFlags) error {
	switch {
	case f.choice.Count < 1 || f.choice.Skip < 0:
		return exitf(exitMisused, "--count must be at least 1, and --skip at least 0")
	case !slices.Contains([]string{"auto", "always", "never"}, f.color):
		return exitf(exitMisused, "--color is auto, always or never, not %q", f.color)
	}

	past, version, err := a.findVersion(command, ref)
	if err != nil {
		return err
	}

	export, err := inspect.Open(command.Context(), past.Lake, version)
	if err != nil {
		return err
	}

	if err := a.giveTokenizer(command.Context(), export, f.tokenizer); err != nil {
		return err
	}

	samples, err := export.Samples(command.Context(), f.choice)

	switch {
	case err != nil:
		return err
	case len(samples) == 0 && f.choice.Trajectory != "" && f.choice.Skip == 0:
		return exitf(exitMisused, "found no sample of the trajectory %q in %s; '%s why %s' says what became of it",
			f.choice.Trajectory, version.Ref(), a.invocation(), shellWord(f.choice.Trajectory))
	}

	result := map[string]any{"dataset": version.Ref(), "format": export.Format, "samples": samples}

	return a.show(result, func(w io.Writer) { display.Masks(w, version, samples, f.styleFor(w)) })
}

func (a *app) giveTokenizer(ctx context.Context, export *inspect.Export, ref string) error {
	switch lacks := export.LacksTokenizer(); {
	case ref == "" && lacks:
		display.Warnings(a.stderr, []string{"this export has no tokenizer, so ids are shown; --tokenizer gives it one"})
		return nil
	case ref == "":
		return nil
	case !lacks:
		return exitf(exitMisused, "--tokenizer is for an export of ids that has no tokenizer; this one needs none")
	}

	model, err := hub.Load(ctx, ref, hub.Options{})
	if err != nil {
		return exitError{exitMisused, err}
	}

	display.Warnings(a.stderr, model.Warnings)

	if err := export.UseTokenizer(model.Tokenizer); err != nil {
		return fmt.Errorf("tokenizer %q: %w", ref, err)
	}

	return nil
}

// styleFor adds what depends on the reader. As is the custom, --color always outranks NO_COLOR.
func (f inspectFlags) styleFor(w io.Writer) display.MaskStyle {
	style := f.style
	style.Width, style.Colour = pipeWidth, f.color == "always"

	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		style.Colour = style.Colour || f.color == "auto" && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"

		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			style.Width = width
		}
	}

	return style
}
