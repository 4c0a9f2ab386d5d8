package contamination

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxNesting is how many layers of JSON inside JSON strings are looked through.
const maxNesting = 4

// ScanEscaped is Scan for a text that may be JSON, in which `\n` would glue an n to the next word. The text is
// scanned as it stands too, as it may just as well be LaTeX or a Windows path.
func (s *Scanner) ScanEscaped(text string) {
	s.Scan(text)

	for range maxNesting {
		plain := unescape(text)
		if len(plain) == len(text) {
			return
		}

		s.Scan(plain)
		text = plain
	}
}

// unescape replaces JSON's escapes wherever they are, and leaves other backslashes. A JSON parser would refuse a
// result that was cut short or has prose around it.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}

	var plain strings.Builder

	plain.Grow(len(text))

	for {
		before, after, found := strings.Cut(text, `\`)
		if plain.WriteString(before); !found {
			return plain.String()
		}

		r, size := escaped(after)
		plain.WriteRune(r)
		text = after[size:]
	}
}

// escaped reads what follows a backslash, and returns the character meant and how many bytes spell it.
func escaped(text string) (r rune, size int) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

	if text != "" {
		if at := strings.IndexByte(letters, text[0]); at >= 0 {
			return rune(meanings[at]), 1
		}
	}

	first, ok := codeUnit(text, "u")
	if !ok {
		return '\\', 0
	}

	size = len("u0000")
	if second, ok := codeUnit(text[size:], `\u`); ok {
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, size + len(`\u0000`)
		}
	}

	return first, size
}

func codeUnit(text, prefix string) (rune, bool) {
	digits, ok := strings.CutPrefix(text, prefix)
	if !ok || len(digits) < 4 {
		return 0, false
	}

	unit, err := strconv.ParseUint(digits[:4], 16, 16)

	return rune(unit), err == nil
}
