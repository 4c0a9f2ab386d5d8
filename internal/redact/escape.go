package redact

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapeTriggers make the sieve stop at the escapes that can hide part of a literal, so that their string is decoded.
func escapeTriggers() []trigger {
	triggers := []trigger{{literal: `:\/`}, {literal: `:\\`}, {literal: `/\/`}, {literal: `/\\`}, {literal: colourStart}}

	for _, high := range "1234567" {
		triggers = append(triggers, trigger{literal: `\u00` + string(high)}, trigger{literal: `\x` + string(high)})
	}

	return triggers
}

func hasEscape(body string) bool { return strings.IndexByte(body, '\\') >= 0 }

// unescape reads the JSON or Python escape that s starts with. An unknown one leaves its backslash as it is.
func unescape(s string) (r rune, size int) {
	const letters, meanings = `"\/'nrtbf`, "\"\\/'\n\r\t\b\f"

	if i := strings.IndexByte(letters, byteAt(s, 1)); i >= 0 {
		return rune(meanings[i]), 2
	}

	if r, ok := hexEscape(s, `\x`, 2); ok {
		return r, 4
	}

	r, ok := hexEscape(s, `\u`, 4)
	if !ok {
		return '\\', 1
	}

	if !utf16.IsSurrogate(r) {
		return r, 6
	}

	low, _ := hexEscape(s[6:], `\u`, 4)
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, 6
	}

	return r, 12
}

func hexEscape(s, prefix string, digits int) (r rune, ok bool) {
	if !strings.HasPrefix(s, prefix) || len(s) < len(prefix)+digits {
		return 0, false
	}

	for i := range digits {
		value := strings.IndexByte("0123456789abcdef", toLower(s[len(prefix)+i]))
		if value < 0 {
			return 0, false
		}

		r = r<<4 | rune(value)
	}

	return r, true
}

func appendUnescaped(text []byte, body string) []byte {
	for {
		at := strings.IndexByte(body, '\\')
		if at < 0 {
			return append(text, body...)
		}

		r, size := unescape(body[at:])
		text = utf8.AppendRune(append(text, body[:at]...), r)
		body = body[at+size:]
	}
}

// relocate turns ordered findings in a string's decoded text into findings in the text around it, where its body
// starts at offset, after the quote mark.
func relocate(found []Finding, body string, offset int, mark byte) {
	raw, decoded := 0, 0

	advance := func(to int) int {
		for decoded < to {
			size, stands := 1, 1

			if body[raw] == '\\' {
				var r rune

				r, size = unescape(body[raw:])
				stands = utf8.RuneLen(r)
			}

			raw, decoded = raw+size, decoded+stands
		}

		return offset + raw
	}

	for i := range found {
		f := &found[i]
		f.Start = advance(f.Start)
		f.End = advance(f.End)
		f.quote = strings.ReplaceAll(strings.ReplaceAll(f.quote, `\`, `\\`), string(mark), `\`+string(mark))
	}
}
