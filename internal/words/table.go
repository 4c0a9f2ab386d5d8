package words

import (
	"encoding/binary"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// folding says what becomes of a character that no mark follows. From the low end, it holds up to six folded bytes,
// a byte for their number, and flags.
type folding uint64

const (
	maxFolded = 6

	// steady is set where NFC leaves the character as it is, among others of its kind, and it is no white space.
	steady folding = 1 << 61

	// joins is set where NFKC may combine or reorder the character with what is before it.
	joins folding = 1 << 62

	// irregular is set where the folded bytes are not given.
	irregular folding = 1 << 63
)

func (f folding) size() int { return int(uint8(f >> (8 * maxFolded))) }

// foldTable has pages of 256 characters. Each is filled on first use, as a text needs few and all would take long.
type foldTable [unicode.MaxRune>>8 + 1]atomic.Pointer[[256]folding]

var foldings foldTable

func (t *foldTable) lookup(r rune) folding {
	if page := t[r>>8].Load(); page != nil {
		return page[byte(r)]
	}

	return t.fill(r)
}

// fill may run twice at once for one page, with the same result.
func (t *foldTable) fill(r rune) folding {
	var (
		page [256]folding
		n    normalizer
	)

	for i := range page {
		page[i] = n.describe(r&^0xFF | rune(i))
	}

	t[r>>8].Store(&page)

	return page[byte(r)]
}

func (n *normalizer) describe(r rune) folding {
	var buffer [64]byte

	flags, folded := n.flags(r)&joins, buffer[:0]

	if flags == 0 && !unicode.IsSpace(r) && norm.NFC.QuickSpanString(string(r)) > 0 {
		flags = steady
	}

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
