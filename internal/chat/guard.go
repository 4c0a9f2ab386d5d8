package chat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/tokenizer"
)

// controlTokens returns the tokens that give a conversation its structure: the special ones, and the other added ones
// that are not blank and stand in one of the template's texts. The flag alone will not do. Qwen's <tool_call> is not
// special, and Gemma's <b> is added too, yet belongs in content.
func controlTokens(added []tokenizer.Added, written ...string) []tokenizer.Added {
	return slices.DeleteFunc(slices.Clone(added), func(token tokenizer.Added) bool {
		writes := func(text string) bool { return strings.Contains(text, token.Text) }

		return !token.Special && (trim(token.Text) == "" || !slices.ContainsFunc(written, writes))
	})
}

// guard is the control tokens that stay plain text where content spells them.
type guard struct {
	ids []int32

	// spellings is sorted. openings has the bytes that they start with, which are few.
	spellings []string
	openings  []byte
}

func newGuard(tokens []tokenizer.Added) *guard {
	g := &guard{}

	for _, token := range tokens {
		if g.ids = append(g.ids, token.ID); len(token.Text) >= 2 {
			g.spellings, g.openings = append(g.spellings, token.Text), append(g.openings, token.Text[0])
		}
	}

	slices.Sort(g.spellings)
	slices.Sort(g.openings)

	// With no spelling the start of another, a text can start only with the last one that is not above it.
	shortest := g.spellings[:0]

	for _, spelling := range g.spellings {
		if len(shortest) == 0 || !strings.HasPrefix(spelling, shortest[len(shortest)-1]) {
			shortest = append(shortest, spelling)
		}
	}

	g.spellings, g.openings = shortest, slices.Compact(g.openings)

	return g
}

// spelledIn reports whether the text holds one of the tokens.
func (g *guard) spelledIn(text []byte) bool {
	for _, opening := range g.openings {
		for rest := text; ; rest = rest[1:] {
			at := bytes.IndexByte(rest, opening)
			if at < 0 {
				break
			}

			if rest = rest[at:]; g.starts(rest) {
				return true
			}
		}
	}

	return false
}

func (g *guard) starts(text []byte) bool {
	_, found := slices.BinarySearchFunc(g.spellings, text, func(spelling string, text []byte) int {
		return strings.Compare(spelling, string(text[:min(len(text), len(spelling))]))
	})

	return found
}
