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
	for text = skipASCII(text); text != ""; text = skipASCII(text) {
		for startsWithHan(text) {
			text = text[3:]
		}

		r, size := utf8.DecodeRuneInString(text)
		if r >= utf8.RuneSelf && foldings.lookup(r)&steady == 0 {
			return false
		}

		text = text[size:]
	}

	return true
}

// skipASCII returns a text from its first byte that is not ASCII.
func skipASCII(text string) string {
	const highs = 0x8080808080808080

	eight := func(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:8])) }

	for len(text) >= 32 && (eight(text)|eight(text[8:])|eight(text[16:])|eight(text[24:]))&highs == 0 {
		text = text[32:]
	}

	for text != "" && text[0] < utf8.RuneSelf {
		text = text[1:]
	}

	return text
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
