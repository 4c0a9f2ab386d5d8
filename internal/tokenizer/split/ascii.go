package split

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// The lowest and the highest bit of each of eight bytes.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainWord returns the end of the commonest kind of match, on which all the scanners agree, or at if there is none:
// a space or a letter, then small letters, then something that cannot go on with a word, and all of it ASCII. It looks
// at eight letters at once, since a loop over them would end where the processor did not expect.
func plainWord(text []byte, at int) int {
	first := text[at]
	if first != ' ' && !isLetter(first) {
		return at
	}

	for end := at + 1; end+8 <= len(text); end += 8 {
		// A byte that is not ASCII may carry into later ones, but it ends the run before them.
		eight := binary.LittleEndian.Uint64(text[end:])
		others := (eight | ^(eight + (0x80-'a')*ones) | (eight + (0x7f-'z')*ones)) & highs

		if others != 0 {
			end += bits.TrailingZeros64(others) / 8
			if next := text[end]; next >= utf8.RuneSelf || next == '\'' || isLetter(next) || text[end-1] == ' ' {
				return at
			}

			return end
		}
	}

	return at
}

func isLetter(b byte) bool { return b|('a'-'A')-'a' < 26 }

// skipToNumber returns the next place that holds a digit or is not ASCII, or the length of the text.
func skipToNumber(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		eight := binary.LittleEndian.Uint64(text[at:])
		if found := (eight | (eight+(0x80-'0')*ones)&^(eight+(0x7f-'9')*ones)) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}

	for at < len(text) && text[at] < utf8.RuneSelf && text[at]-'0' > 9 {
		at++
	}

	return at
}
