package bpe

import (
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// seams is a set of pairs of characters: the last of a merge's left token and the first of its right. Between any
// other two characters nothing ever merges, so a text can be cut there. That turns the whole paragraphs which a
// tokenizer without a split pattern hands to its model into words, which the cache knows.
//
// Pairs may share a bit, which only loses a cut.
type seams []uint64

const seamBits = 1 << 22

// seamBit keeps the pairs of ASCII characters close together.
func seamBit(before, after rune) uint32 { return uint32(before*257+after) % seamBits }

// findSeams returns nil if the text does not show which tokens are neighbours, or if whole pieces matter.
func (m *Model) findSeams(rules []rule) seams {
	if m.byteLevel || m.ignoreMerges || !m.coversEveryCharacter() {
		return nil
	}

	s := make(seams, seamBits/64)

	for _, r := range rules {
		left, _ := m.vocabulary.token(r.left)
		right, _ := m.vocabulary.token(r.right)

		if m.fallbackByte(left, r.left) >= 0 || m.fallbackByte(right, r.right) >= 0 {
			return nil
		}

		before, _ := utf8.DecodeLastRune(left)
		after, _ := utf8.DecodeRune(right)
		bit := seamBit(before, after)
		s[bit/64] |= 1 << (bit % 64)
	}

	return s
}

func (m *Model) coversEveryCharacter() bool {
	for b, id := range m.fallback {
		if id == none && (b >= utf8.RuneSelf || m.single[b] == none) {
			return false
		}
	}

	return true
}

// cut appends the parts of a piece between which nothing merges.
func (s seams) cut(dst []split.Range, text []byte, piece split.Range) []split.Range {
	before, at := utf8.DecodeRune(text[piece.Start:])
	at += piece.Start

	for at < piece.End {
		// Each place is noted, and kept only if it is a cut: a branch on that would often be mispredicted.
		var cuts [128]int

		count := 0

		for stop := min(at+len(cuts), piece.End); at < stop; {
			after, size := utf8.DecodeRune(text[at:])
			bit := seamBit(before, after)
			cuts[count] = at
			count += int(^s[bit/64] >> (bit % 64) & 1)
			before, at = after, at+size
		}

		for _, end := range cuts[:count] {
			dst, piece.Start = append(dst, split.Range{Start: piece.Start, End: end}), end
		}
	}

	return append(dst, piece)
}
