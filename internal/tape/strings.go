package tape

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped maps the letter after a backslash to the byte that the two stand for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const (
	unicodeEscape = len(`\u0000`)
	shortText     = 32
)

// string adds the string whose opening quote is at from, and returns where it ends.
func (t *Tape) string(from int) (int, error) {
	text, escapes := t.text, len(t.escapes)

	for at := from + 1; ; {
		// Skimming pays only for long stretches of plain text, which keys and runs of \u escapes lack.
		limit := min(at+shortText, len(text))
		if at = plainEnd(text[:limit], at); at == limit {
			at = plainEnd(text, t.skim(at))
		}

		switch {
		case at == len(text):
			return 0, errTorn
		case text[at] == '"':
			t.add(String, from, at+1, escapes)

			return at + 1, nil
		case text[at] != '\\':
			return 0, fmt.Errorf("not valid JSON: a string has an unescaped control character at byte %d", at+1)
		case unescaped[t.peek(at+1)] != 0:
			t.escapes = append(t.escapes, uint32(at))
			at += 2
		default:
			r, size := decodeEscape(text[at:])
			if size == 0 {
				return 0, t.expected("a valid escape", at+1)
			}

			if utf16.IsSurrogate(r) {
				copy(text[at:], `\ufffd`)
			}

			t.escapes = append(t.escapes, uint32(at))
			at += size
		}
	}
}

// plainEnd returns the position of the next quote, backslash or control character, or the text's length. Long strings
// are most of the bytes that Rowmill reads, so it tests eight at a time.
func plainEnd(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080

	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8])

		// Subtraction sets a byte's high bit where the byte is less. Flipping bit 1 turns the quote into the byte just
		// above the control characters, and leaves those among themselves. A borrow only spoils later bytes.
		found := ((word ^ ones*0x02 - ones*0x21) | (word ^ ones*'\\' - ones)) &^ word & highs
		if found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}

	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}

	return at
}

// decodeEscape reads a \u escape, or two that make a surrogate pair. The size is 0 if the text starts with neither.
func decodeEscape(text []byte) (r rune, size int) {
	if r = codeUnit(text); r < 0 {
		return 0, 0
	}

	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, codeUnit(text[unicodeEscape:])); pair != utf8.RuneError {
			return pair, 2 * unicodeEscape
		}
	}

	return r, unicodeEscape
}

// codeUnit returns the number in the \u escape that the text starts with, or a negative one.
func codeUnit(text []byte) rune {
	if len(text) < unicodeEscape || text[0] != '\\' || text[1] != 'u' {
		return -1
	}

	return rune(hexValues[text[2]])<<12 | rune(hexValues[text[3]])<<8 | rune(hexValues[text[4]])<<4 |
		rune(hexValues[text[5]])
}

// hexValues maps a hex digit to its value, and any other byte to -1.
var hexValues = func() (values [256]int8) {
	for c := range values {
		values[c] = -1
	}

	for value := range int8(16) {
		values["0123456789abcdef"[value]], values["0123456789ABCDEF"[value]] = value, value
	}

	return values
}()

// escaped reports whether a string has any escape.
func (t *Tape) escaped(s *token) bool {
	return int(s.escape) < len(t.escapes) && t.escapes[s.escape] < s.to
}

// appendString appends a string's text.
func (t *Tape) appendString(out []byte, s *token) []byte {
	text, from := t.text, s.from+1

	for _, at := range t.escapes[s.escape:] {
		if at >= s.to {
			break
		}

		out = append(out, text[from:at]...)

		if c := unescaped[text[at+1]]; c != 0 {
			out, from = append(out, c), at+2
		} else {
			r, size := decodeEscape(text[at:])
			out, from = utf8.AppendRune(out, r), at+uint32(size)
		}
	}

	return append(out, text[from:s.to-1]...)
}
