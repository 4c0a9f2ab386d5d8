package words

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// AppendCollapsed appends a text in NFC, trimmed, and with one space for each run of white space. Case, symbols and
// bytes that are not UTF-8 stay as they are.
func AppendCollapsed(dst []byte, text string) []byte {
	text = strings.TrimSpace(norm.NFC.String(text))

	start := len(dst)
	dst = append(dst, text...)

	return dst[:start+collapse(dst[start:])]
}

// collapse works in place on a trimmed text, and returns its new length.
func collapse(text []byte) int {
	// Bytes from kept to at are right, and have yet to be moved down to filled.
	filled, kept := 0, 0

	for at := 0; at < len(text); {
		at += plainPrefix(text[at:])

		end, size := at, 0
		for end < len(text) {
			var r rune
			if r, size = utf8.DecodeRune(text[end:]); !unicode.IsSpace(r) {
				break
			}

			end += size
		}

		if end > at {
			text[at] = ' '
		}

		if end > at+1 {
			filled += copy(text[filled:], text[kept:at+1])
			kept = end
		}

		at = end + size
	}

	return filled + copy(text[filled:], text[kept:])
}

// plainPrefix returns the length of a prefix that is printable ASCII, with a visible character after each space.
// It looks at eight bytes at once.
func plainPrefix(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080

	at := 0

	for ; at+8 < len(text); at += 8 {
		here, next := binary.LittleEndian.Uint64(text[at:]), binary.LittleEndian.Uint64(text[at+1:])

		// Adding 0x80-c to seven bits sets the eighth where they are c or more.
		printable := (here&^highs + (0x80-' ')*ones) &^ here
		solid := here&^highs + (0x80-'!')*ones
		solidNext := (next&^highs + (0x80-'!')*ones) &^ next

		if odd := ^(printable & (solid | solidNext)) & highs; odd != 0 {
			return at + bits.TrailingZeros64(odd)/8
		}
	}

	return at
}
