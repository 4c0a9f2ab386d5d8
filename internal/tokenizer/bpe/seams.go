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

func newSeams() seams { return make(seams, seamBits/64) }

// seamBit keeps the pairs of ASCII characters close together.
func seamBit(before, after rune) uint32 { return uint32(before*257+after) % seamBits }

func (s seams) add(left, right []byte) {
	before, _ := utf8.DecodeLastRune(left)
	after, _ := utf8.DecodeRune(right)
	bit := seamBit(before, after)
	s[bit/64] |= 1 << (bit % 64)
}

// cut appends the parts of a piece between which nothing merges.
func (s seams) cut(dst []split.Range, text []byte, piece split.Range) []split.Range {
	text = text[:piece.End]
	before, size := utf8.DecodeRune(text[piece.Start:])

	for at := piece.Start + size; at < len(text); at += size {
		var after rune

		after, size = utf8.DecodeRune(text[at:])
		if bit := seamBit(before, after); s[bit/64]&(1<<(bit%64)) == 0 {
			dst = append(dst, split.Range{Start: piece.Start, End: at})
			piece.Start = at
		}

		before = after
	}

	return append(dst, piece)
}
