package display_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/inspect"
	"github.com/rowmill/rowmill/internal/lake"
)

// printed returns the lines between a sample's heading and the blank line after it.
func printed(style display.MaskStyle, stretches ...inspect.Stretch) []string {
	var out strings.Builder

	display.Masks(&out, &lake.Version{}, []inspect.Sample{{Split: "s", Stretches: stretches}}, style)

	sample, _, _ := strings.Cut(out.String(), "\n\n")

	return strings.Split(sample, "\n")[1:]
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTokens(t *testing.T) {
	reply := inspect.Stretch{Loss: inspect.Trained, Pieces: []inspect.Piece{
		{IDs: []int32{1}, Text: "a\n"}, {IDs: []int32{2, 3}, Text: "é"}, {IDs: []int32{4}, Text: "<end>", Added: true},
	}}

	wantLines(t, printed(display.MaskStyle{Width: 80}, reply), "+ │ a↵", "+ │ é<end>")
	wantLines(t, printed(display.MaskStyle{Width: 80, Borders: true}, reply), "+ │ a↵¦", "+ │ é¦<end>¦")
	wantLines(t, printed(display.MaskStyle{Width: 16, IDs: true}, reply), "+ │ a↵⟨1⟩", "+ │ é⟨2 3⟩<end>", "+ │ ⟨4⟩")
	wantLines(t, printed(display.MaskStyle{Width: 80, Colour: true}, reply),
		"\x1b[32m+ │ \x1b[0m\x1b[0;32ma\x1b[0;2m↵\x1b[0m", "\x1b[32m+ │ \x1b[0m\x1b[0;32mé\x1b[0;32;1m<end>\x1b[0m")
}

func TestOnlyContextIsFolded(t *testing.T) {
	long := inspect.Stretch{Loss: inspect.Context, Text: "a\nb\nc\nd\ne\nf\ng\nh\ni\nj"}

	wantLines(t, printed(display.MaskStyle{Width: 80}, long), "  │ a↵", "  │ b↵", "  │ c↵", "  │ d↵",
		"  ┆ 2 lines folded; --full shows them", "  │ g↵", "  │ h↵", "  │ i↵", "  │ j")

	full := printed(display.MaskStyle{Width: 80, Full: true}, long)
	long.Loss = inspect.Rejected

	if rejected := printed(display.MaskStyle{Width: 80}, long); len(full) != 10 || len(rejected) != 10 {
		t.Errorf("got %q and %q", full, rejected)
	}
}

func TestTextCannotReachTheMargin(t *testing.T) {
	parts := []string{"\n", "\r", "+ │ ", "     ", "\t", "\b", "\x1b[32m", "\u009b", "\u202e", "\u2028", "你", "\xff", "x"}
	random, margin := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`^  [│┌┆] `)

	for range 300 {
		var text strings.Builder
		for range 1 + random.IntN(60) {
			text.WriteString(parts[random.IntN(len(parts))])
		}

		style := display.MaskStyle{Width: 12 + random.IntN(40)}
		stretch := inspect.Stretch{Loss: inspect.Context, Label: text.String(), Text: text.String()}

		for _, line := range printed(style, stretch) {
			obeyed := strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) })
			if obeyed || !margin.MatchString(line) || runewidth.StringWidth(line) > style.Width {
				t.Fatalf("%q at width %d gave the line %q", text.String(), style.Width, line)
			}
		}
	}
}
