package split

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

//go:generate go run -tags generate ./gen -out avx2_amd64.s

// A scanner takes a branch at the end of each match, which no processor can predict. In ASCII, the patterns of GPT-4's
// family depend so little on context that all the matches in a window follow from arithmetic on bits, one for each
// byte. The lowest is the first byte's, so x<<1 has the bytes that come after one of x, and x>>1 those before one.

const windowBytes = 64

// window says which of its bytes are of each kind.
type window struct {
	letters, digits, symbols, white uint64
	spaces, breaks, apostrophes     uint64

	// settled is the bytes of which nothing later in the text can change whether a match starts there. The text's end
	// counts as such a byte, and as a start.
	settled, end uint64
}

// read classifies the start of a text, up to the first byte that is not ASCII.
func (w *window) read(text []byte) {
	var marks [7]uint64

	if len(text) >= windowBytes {
		classifyAVX2((*[windowBytes]byte)(text), &marks)
	} else {
		var padded [windowBytes]byte

		copy(padded[:], text)
		classifyAVX2(&padded, &marks)
	}

	length := min(bits.TrailingZeros64(marks[6]), len(text))
	known := uint64(1)<<length - 1

	w.letters, w.digits, w.spaces, w.white = marks[0]&known, marks[1]&known, marks[2], marks[2]|marks[3]
	w.breaks, w.apostrophes, w.symbols = marks[4], marks[5], known&^(w.letters|w.digits|w.white)

	if length == len(text) && length < windowBytes {
		w.settled, w.end = known<<1|1, known+1
	} else {
		// How white space is cut depends on what follows it.
		w.settled, w.end = 1<<bits.Len64(known&^w.white)-1, 0
	}
}

// firsts returns the first byte of each run.
func firsts(runs uint64) uint64 { return runs &^ (runs << 1) }

// wordStarts returns where the matches of letters and of symbols start, unless that is in white space.
func (w *window) wordStarts() uint64 {
	symbols := firsts(w.symbols) &^ (w.spaces << 1)
	openers := symbols | w.white&^w.breaks

	return symbols | firsts(w.letters)&^(openers<<1)
}

// numberStarts returns where the matches of digits start, if each has at most one or three.
func (w *window) numberStarts(most int) (starts uint64) {
	if most == 1 {
		return w.digits
	}

	fourths := w.digits & (w.digits << 1) & (w.digits << 2) & (w.digits << 3)
	for next := firsts(w.digits); next != 0; next = next << 3 & fourths {
		starts |= next
	}

	return starts
}

// whiteStarts returns where matches start in white space: at its beginning, after its last line break, and at its last
// byte if something follows. Line breaks right after a symbol are part of the symbol's match.
func (w *window) whiteStarts() uint64 {
	taken := w.breaks &^ (w.breaks + w.symbols<<1&w.breaks)
	blanks := w.white &^ w.breaks

	indents := blanks
	for trailing := blanks & (w.breaks >> 1); trailing != 0; trailing = blanks & (trailing >> 1) {
		indents &^= trailing
	}

	return firsts(w.white&^taken) | firsts(indents) | blanks&((w.letters|w.digits|w.symbols)>>1)
}

// starts returns where the matches in a text's first window start, as far as that is settled.
func (g *gpt4) starts(text []byte) uint64 {
	var w window

	w.read(text)
	starts := w.wordStarts() | w.numberStarts(g.digits) | w.whiteStarts() | w.end

	for left := starts & w.apostrophes & (w.letters >> 1); left != 0; left &= left - 1 {
		starts |= 1 << contraction(text, bits.TrailingZeros64(left), true)
	}

	return starts & w.settled
}

// matchesByWindow is the [Pattern] that g.scan gives, for a processor with AVX2.
func (g *gpt4) matchesByWindow(dst []Range, text []byte, at int) ([]Range, error) {
	for at < len(text) {
		var ends uint64
		if at+8 <= len(text) && binary.LittleEndian.Uint64(text[at:])&highs == 0 {
			ends = g.starts(text[at:]) &^ 1
		}

		if ends == 0 {
			end := g.scan(text, at)
			dst, at = append(dst, Range{at, end}), end

			continue
		}

		dst = appendRanges(dst, at, ends)
		at += bits.Len64(ends) - 1
	}

	return dst, nil
}

// appendRanges cuts the window at a place into ranges, with one end at each bit.
func appendRanges(dst []Range, at int, ends uint64) []Range {
	dst = slices.Grow(dst, windowBytes)
	room := (*[windowBytes]Range)(dst[len(dst) : len(dst)+windowBytes])

	count := uint(0)

	for start := at; ends != 0; ends &= ends - 1 {
		end := at + bits.TrailingZeros64(ends)
		room[count%windowBytes], start = Range{start, end}, end
		count++
	}

	return dst[:len(dst)+int(count)]
}
