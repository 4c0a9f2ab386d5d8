package bpe

import (
	"encoding/binary"

	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// joints is the places before a wide character, one of three bytes or more, that lie within some token of a byte-level
// vocabulary. Nothing merges across any other such place, so a piece can be cut there. That turns the clauses of
// Chinese or Japanese, which seldom come twice, into words and short phrases, which the cache knows.
//
// A place is known by the two bytes before it and the three after, or by one on each side if the token has fewer.
// Places may share a bit, which only loses a cut.
type joints [1 << jointBits / 64]uint64

const (
	jointBits = 20

	// leastWide is the lowest first byte of a wide character.
	leastWide = 0xe0
)

func fullJoint(text []byte, at int) uint64 {
	return (uint64(binary.LittleEndian.Uint32(text[at-2:]))<<8 | uint64(text[at+2])) * golden >> (64 - jointBits)
}

func narrowJoint(text []byte, at int) uint64 { return uint64(text[at])<<8 | uint64(text[at-1]) }

func (j *joints) add(bit uint64)          { j[bit/64] |= 1 << (bit % 64) }
func (j *joints) lacks(bit uint64) uint64 { return ^j[bit/64] >> (bit % 64) & 1 }

func (m *Model) findJoints() *joints {
	var (
		j     joints
		token []byte
	)

	for id := range int32(len(m.vocabulary.extents)) {
		token, _ = m.Decode(token[:0], id)

		for at := 1; at < len(token); at++ {
			switch {
			case token[at] < leastWide:
			case at >= 2 && at+2 < len(token):
				j.add(fullJoint(token, at))
			default:
				j.add(narrowJoint(token, at))
			}
		}
	}

	return &j
}

// cut appends the parts of a piece between which nothing merges.
func (j *joints) cut(dst []split.Range, piece []byte) []split.Range {
	start := 0

	for at := 2; at < len(piece); at++ {
		if piece[at] < leastWide {
			continue
		}

		// The part is kept only if this is a cut: a branch on that would often be mispredicted.
		cuts := int(j.lacks(fullJoint(piece, at)) & j.lacks(narrowJoint(piece, at)))
		dst = append(dst, split.Range{Start: start, End: at})[:len(dst)+cuts]
		start += (at - start) & -cuts
		at += 2
	}

	return append(dst, split.Range{Start: start, End: len(piece)})
}
