package words

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold passes the text through s.folded, draining that whenever it is full, and returns how many bytes are left
// there. Runs of ASCII and of Han go in bulk and most other characters come from a table, so that the normalizer sees
// only the few that depend on their neighbours.
func (s *Splitter) fold(text string, visit func([]uint64)) (filled int) {
	// The last character and its output start here. A mark that follows has both done again.
	var lastAt, lastFilled int

	for at := 0; at < len(text); {
		if text[at] < utf8.RuneSelf {
			if filled >= chunk {
				filled = s.drain(filled, visit)
			}

			n := s.foldASCII(s.folded[filled:], text[at:min(at+chunk, len(text))])
			at, filled = at+n, filled+n
			lastAt, lastFilled = at-1, filled-1

			continue
		}

		if startsWithHan(text[at:]) {
			if filled >= chunk {
				filled = s.drain(filled, visit)
			}

			n := foldHan(s.folded[filled:], text[at:min(at+chunk/2, len(text))])
			at, filled = at+3*n, filled+4*n+1
			lastAt, lastFilled = at-3, filled-5

			continue
		}

		r, size := decodeCommon(text[at:])
		if size == 0 {
			r, size = utf8.DecodeRuneInString(text[at:])
		}

		entry := foldings.lookup(r)

		if entry&(joins|irregular) != 0 {
			if entry&joins != 0 {
				at, filled = lastAt, lastFilled
			}

			at, filled = s.foldCluster(text, at, filled, visit)
			lastAt, lastFilled = at, filled

			continue
		}

		if filled >= chunk {
			filled = s.drain(filled, visit)
		}

		lastAt, lastFilled = at, filled
		binary.LittleEndian.PutUint64(s.folded[filled:], uint64(entry))
		at, filled = at+size, filled+entry.size()
	}

	return filled
}

// startsWithHan reports whether a character from U+4E00 to U+9FFF comes first, and at least a byte after it.
func startsWithHan(text string) bool {
	return len(text) >= 4 && isHan(firstFour(text))
}

func isHan(four uint32) bool {
	return bits.ReverseBytes32(four)-0xE4B880_00 < 0xEA0000_00-0xE4B880_00 && four&0xC0C000 == 0x808000
}

func firstFour(text string) uint32 {
	return uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
}

// foldHan folds the run of such characters that starts src, with one zero on each side of each, and counts them.
func foldHan(dst []byte, src string) (count int) {
	for ; startsWithHan(src); src, dst, count = src[3:], dst[4:], count+1 {
		binary.LittleEndian.PutUint32(dst, firstFour(src)<<8)
	}

	dst[0] = 0

	return count
}

// decodeCommon decodes a character from U+1000 to U+CFFF, which takes in Chinese and Japanese, or else gives size 0.
// Unlike the general decoder it is small enough to be inlined.
func decodeCommon(text string) (r rune, size int) {
	if len(text) < 3 || text[0]-0xE1 > 0xEC-0xE1 || (text[1]^0x80)|(text[2]^0x80) > 0x3F {
		return 0, 0
	}

	return rune(text[0]&0x0F)<<12 | rune(text[1]^0x80)<<6 | rune(text[2]^0x80), 3
}

// foldASCII folds src up to its first byte that is not ASCII, and returns how far that is.
func (s *Splitter) foldASCII(dst []byte, src string) int {
	at := 0
	if s.avx2 {
		at = foldASCIIAVX2(dst, src)
	}

	for dst = dst[:len(src)]; at < len(src) && src[at] < utf8.RuneSelf; at++ {
		dst[at] = foldedASCII[src[at]]
	}

	return at
}

var foldedASCII = func() (folded [utf8.RuneSelf]byte) {
	for r := range rune(utf8.RuneSelf) {
		folded[r] = appendFolded(nil, r)[0]
	}

	return folded
}()

// foldCluster folds one character with those that join it, and returns the new positions in text and in s.folded.
func (s *Splitter) foldCluster(text string, at, filled int, visit func([]uint64)) (int, int) {
	first, size := utf8.DecodeRuneInString(text[at:])

	end := at + size
	for end < len(text) && first != utf8.RuneError {
		r, size := utf8.DecodeRuneInString(text[end:])
		if foldings.lookup(r)&joins == 0 {
			break
		}

		end += size
	}

	s.normalizer.each(text[at:end], func(r rune) {
		if filled >= chunk {
			filled = s.drain(filled, visit)
		}

		if r == 'Σ' && s.normalizer.endsWord(text[:at], text[at+size:]) {
			r = 'ς'
		}

		filled = len(appendFolded(s.folded[:filled], r))
	})

	return end, filled
}

// appendFolded appends what a character of a text in NFKC adds to the folded text.
func appendFolded(dst []byte, r rune) []byte {
	switch {
	case r == 'İ':
		// The one character whose lower case is two.
		return append(dst, "i\u0307"...)
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return append(utf8.AppendRune(append(dst, 0), r), 0)
	case unicode.IsLetter(r), unicode.IsNumber(r):
		return utf8.AppendRune(dst, unicode.ToLower(r))
	case unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r):
		// A selector only picks a glyph. As a word, it would make every emoji that has one equal to the others.
		return utf8.AppendRune(dst, r)
	default:
		return append(dst, 0)
	}
}

// normalizer gives the NFKC form of a cluster. Unlike norm's simpler calls, it does not allocate.
type normalizer struct {
	segments norm.Iter
	encoded  [utf8.UTFMax]byte
}

// decompose returns the NFKD form of a character, but leaves a Hangul syllable whole. It is valid until the next call.
func (n *normalizer) decompose(r rune) []byte {
	encoded := utf8.AppendRune(n.encoded[:0], r)
	if parts := norm.NFKD.Properties(encoded).Decomposition(); parts != nil {
		return parts
	}

	return encoded
}

func (n *normalizer) each(cluster string, visit func(rune)) {
	if norm.NFKC.QuickSpanString(cluster) == len(cluster) || !utf8.ValidString(cluster) {
		for _, r := range cluster {
			visit(r)
		}

		return
	}

	for n.segments.InitString(norm.NFKC, cluster); !n.segments.Done(); {
		for segment := n.segments.Next(); len(segment) > 0; {
			r, size := utf8.DecodeRune(segment)
			visit(r)
			segment = segment[size:]
		}
	}
}
