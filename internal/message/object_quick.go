package message

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/borrow"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/tape"
)

// fillQuickly is [object.fillAny] for an object without oddities, and reports false for any other. Most of a message
// is in long strings, which gjson goes through byte by byte, and again for each level that they are nested in.
func (o object) fillQuickly(text string) (_ object, ok bool) {
	for opener := byte('{'); ; opener = ',' {
		if text = skipSpace(text); text == "" || text[0] != opener {
			return o, text == "}"
		}

		var key, value gjson.Result

		if key, text = cutValue(text[1:]); key.Type != gjson.String || !strings.HasPrefix(text, ":") {
			return o, false
		}

		if value, text = cutValue(text[1:]); value.Raw == "" {
			return o, false
		}

		if value.Type != gjson.Null {
			o = append(o, field{snakeCase(key.Str), value})
		}
	}
}

func skipSpace(text string) string {
	for text != "" && text[0] <= ' ' {
		text = text[1:]
	}

	return text
}

// cutValue returns the value that a text starts with, and the rest. The value has no Raw if it is odd.
func cutValue(text string) (value gjson.Result, rest string) {
	switch text = skipSpace(text); {
	case text == "":
	case text[0] == '"':
		value = readString(text[:max(0, jsontext.StringEnd(borrow.Bytes(text), 0))])
	case text[0] == '{' || text[0] == '[':
		value = gjson.Result{Type: gjson.JSON, Raw: text[:nestedEnd(text)]}
	default:
		if raw := text[:strings.IndexAny(text, ", \t\r\n}")+1]; raw != "" && jsontext.Valid(raw[:len(raw)-1]) {
			value = gjson.Parse(raw[:len(raw)-1])
		}
	}

	return value, text[len(value.Raw):]
}

func readString(raw string) gjson.Result {
	if raw == "" {
		return gjson.Result{}
	}

	body := raw[1 : len(raw)-1]

	if strings.IndexByte(body, '\\') >= 0 {
		text, size := tape.AppendUnescaped(make([]byte, 0, len(body)+8), borrow.Bytes(body))
		if size < len(body) {
			return gjson.Result{}
		}

		body = borrow.String(text)
	}

	return gjson.Result{Type: gjson.String, Raw: raw, Str: body}
}

// nestedEnd returns the end of the object or array that a text starts with, or 0 if it has none.
func nestedEnd(text string) int {
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '{', '[', '(':
			depth++
		case '}', ']', ')':
			if depth--; depth == 0 {
				return at + 1
			}
		case '"':
			if at = jsontext.StringEnd(borrow.Bytes(text), at) - 1; at < 0 {
				return 0
			}
		}
	}

	return 0
}
