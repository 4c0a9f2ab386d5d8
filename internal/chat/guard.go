package chat

import (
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

	// spellings is sorted. openings has a bit for the first two bytes of each, so that most text costs one test a byte.
	spellings []string
	openings  [1 << 16 / 64]uint64
}

func newGuard(tokens []tokenizer.Added) *guard {
	g := &guard{}

	for _, token := range tokens {
		if g.ids = append(g.ids, token.ID); len(token.Text) >= 2 {
			pair := pairOf(token.Text[0], token.Text[1])
			g.openings[pair/64] |= 1 << (pair % 64)
			g.spellings = append(g.spellings, token.Text)
		}
	}

	slices.Sort(g.spellings)

	// With no spelling the start of another, a text can start only with the last one that is not above it.
	shortest := g.spellings[:0]

	for _, spelling := range g.spellings {
		if len(shortest) == 0 || !strings.HasPrefix(spelling, shortest[len(shortest)-1]) {
			shortest = append(shortest, spelling)
		}
	}

	g.spellings = shortest

	return g
}

func pairOf(first, second byte) uint16 { return uint16(first)<<8 | uint16(second) }

// spelledIn reports whether the text holds one of the tokens.
func (g *guard) spelledIn(text []byte) bool {
	for at := 0; at+1 < len(text); at++ {
		if pair := pairOf(text[at], text[at+1]); g.openings[pair/64]&(1<<(pair%64)) != 0 && g.starts(text[at:]) {
			return true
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
