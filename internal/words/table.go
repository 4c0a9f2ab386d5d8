package words

import (
	"encoding/binary"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// folding says what becomes of a character that no mark follows. From the low end, it holds up to six folded bytes,
// a byte for their number, and flags.
type folding uint64

const (
	maxFolded = 6

	// joins is set where NFKC may combine or reorder the character with what is before it.
	joins folding = 1 << 62

	// irregular is set where the folded bytes are not given.
	irregular folding = 1 << 63
)

func (f folding) size() int { return int(uint8(f >> (8 * maxFolded))) }

// foldTable covers the Basic Multilingual Plane.
type foldTable [1 << 16]folding

// sharedTable is built on first use, which spares a process that sees only ASCII some milliseconds.
var sharedTable = sync.OnceValue(func() *foldTable {
	var (
		table foldTable
		n     normalizer
	)

	for r := range rune(len(table)) {
		table[r] = n.describe(r)
	}

	return &table
})

func (t *foldTable) lookup(r rune, n *normalizer) folding {
	if uint(r) < uint(len(t)) {
		return t[r]
	}

	return n.flags(r)
}

func (n *normalizer) describe(r rune) folding {
	var buffer [64]byte

	flags, folded := n.flags(r)&joins, buffer[:0]

	n.each(string(r), func(normal rune) {
		// A sigma depends on its neighbours, and RuneError may stand for a stray byte.
		if normal == 'Σ' || normal == utf8.RuneError {
			flags |= irregular
		}

		folded = appendFolded(folded, normal)
	})

	if len(folded) > maxFolded {
		return flags | irregular
	}

	return flags | folding(len(folded))<<(8*maxFolded) | folding(binary.LittleEndian.Uint64(buffer[:]))
}

// flags describes a character without its bytes. It looks at the decomposition: a compatibility jamo stands alone,
// but what it stands for can end a syllable.
func (n *normalizer) flags(r rune) folding {
	if norm.NFKC.Properties(n.decompose(r)).BoundaryBefore() {
		return irregular
	}

	return irregular | joins
}
