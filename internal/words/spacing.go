package words

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// AppendCollapsed appends a text in NFC, trimmed, and with one space for each run of white space. Case, symbols and
// bytes that are not UTF-8 stay as they are.
func AppendCollapsed(dst []byte, text string) []byte {
	if !allSteady(text) {
		text = narrowSpaces(norm.NFC.String(text))
	}

	return appendSqueezed(dst, strings.TrimSpace(text), hasAVX2())
}

// allSteady reports whether a text is sure to be in NFC, and to have no white space outside ASCII.
func allSteady(text string) bool {
	const stride, highs = 8, 0x8080808080808080

	for at := 0; at < len(text); at += stride {
		var eight [stride]byte

		if at+stride <= len(text) {
			copy(eight[:], text[at:at+stride])
		} else {
			copy(eight[:], text[at:])
		}

		// A character outside ASCII starts with a byte whose two high bits are set.
		word := binary.LittleEndian.Uint64(eight[:])

		for starts := word & (word << 1) & highs; starts != 0; starts &= starts - 1 {
			if !startsSteady(text[at+bits.TrailingZeros64(starts)/8:]) {
				return false
			}
		}
	}

	return true
}

func startsSteady(text string) bool {
	// These start the characters from U+4000 to U+9FFF, which are nearly all of a Chinese text.
	if text[0]-0xE4 <= 0xE9-0xE4 {
		return true
	}

	r, _ := utf8.DecodeRuneInString(text)

	return foldings.lookup(r)&steady != 0
}

// narrowSpaces replaces each white space outside ASCII with a space.
func narrowSpaces(text string) string {
	var narrow strings.Builder

	from := 0

	for at, r := range text {
		if r >= utf8.RuneSelf && unicode.IsSpace(r) {
			narrow.WriteString(text[from:at])
			narrow.WriteByte(' ')

			from = at + utf8.RuneLen(r)
		}
	}

	if from == 0 {
		return text
	}

	narrow.WriteString(text[from:])

	return narrow.String()
}

// appendSqueezed appends a text with one space for each run of ASCII's white space.
func appendSqueezed(dst []byte, text string, avx2 bool) []byte {
	dst = slices.Grow(dst, len(text))
	out := dst[len(dst):][:len(text)]

	var at, filled, before int

	if whole := len(text) &^ (squeezeBlock - 1); avx2 && whole > 0 {
		at, filled, before = whole, squeezeAVX2(out, text[:whole], &packings), int(spaces[text[whole-1]])
	}

	// Every byte is written and some are kept, as a branch would often be mispredicted.
	for ; at < len(text); at++ {
		b := text[at]
		space := spaces[b]

		out[filled] = b ^ (b^' ')&-space
		filled += 1 - int(space)&before
		before = int(space)
	}

	return dst[:len(dst)+filled]
}

// squeezeBlock is the number of bytes that squeezeAVX2 takes at once.
const squeezeBlock = 32

var spaces = [256]byte{'\t': 1, '\n': 1, '\v': 1, '\f': 1, '\r': 1, ' ': 1}

// packings lists, for each byte, the positions of the bits that are set in it.
var packings = func() (lists [256][8]byte) {
	for mask := range lists {
		for i, rest := 0, uint(mask); rest != 0; i, rest = i+1, rest&(rest-1) {
			lists[mask][i] = byte(bits.TrailingZeros(rest))
		}
	}

	return lists
}()
