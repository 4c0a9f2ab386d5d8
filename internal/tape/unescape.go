package tape

import (
	"unicode/utf16"
	"unicode/utf8"
)

// AppendUnescaped appends the characters at the start of a string's body, and returns how many bytes they took. It
// stops at the closing quote, at the end of the text, at a mistake, and at half of a surrogate pair.
func AppendUnescaped(out, body []byte) (_ []byte, size int) {
	for at := 0; ; {
		end := plainEnd(body, at)
		if out = append(out, body[at:end]...); end+1 >= len(body) || body[end] != '\\' {
			return out, end
		}

		if c := unescaped[body[end+1]]; c != 0 {
			out, at = append(out, c), end+2

			continue
		}

		r, size := decodeEscape(body[end:])
		if size == 0 || utf16.IsSurrogate(r) {
			return out, end
		}

		out, at = utf8.AppendRune(out, r), end+size
	}
}
