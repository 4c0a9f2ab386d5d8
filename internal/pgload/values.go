package pgload

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
)

const replacement = "\uFFFD"

// appendValue appends a value that is not null, in the text form of a column's type.
func appendValue(dst []byte, sqlType string, values arrow.Array, row int) []byte {
	if sqlType == jsonb {
		return columns.AppendJSON(dst, values, row)
	}

	switch values := values.(type) {
	case *array.String:
		return append(dst, values.Value(row)...)
	case *array.Float64:
		return strconv.AppendFloat(dst, values.Value(row), 'g', -1, 64)
	case *array.List:
		return appendArray(dst, values, row)
	default:
		return append(dst, bytes.Trim(columns.AppendJSON(nil, values, row), `"`)...)
	}
}

func appendArray(dst []byte, values *array.List, row int) []byte {
	from, to := values.ValueOffsets(row)
	dst = append(dst, '{')

	for at := int(from); at < int(to); at++ {
		if at > int(from) {
			dst = append(dst, ',')
		}

		if columns.IsNull(values.ListValues(), at) {
			dst = append(dst, "NULL"...)

			continue
		}

		dst = append(dst, '"')

		for _, c := range appendValue(nil, text, values.ListValues(), at) {
			if c == '"' || c == '\\' {
				dst = append(dst, '\\')
			}

			dst = append(dst, c)
		}

		dst = append(dst, '"')
	}

	return append(dst, '}')
}

// storable replaces what PostgreSQL cannot store: NUL, and bytes that are not UTF-8. It may change value.
func storable(value []byte, sqlType string) (stored []byte, altered bool) {
	if !utf8.Valid(value) || bytes.IndexByte(value, 0) >= 0 {
		value = bytes.ReplaceAll(bytes.ToValidUTF8(value, []byte(replacement)), []byte{0}, []byte(replacement))
		altered = true
	}

	if sqlType != jsonb || !bytes.Contains(value, []byte(`\u0000`)) {
		return value, altered
	}

	for at := 0; at < len(value); at++ {
		if value[at] != '\\' {
			continue
		}

		if at++; bytes.HasPrefix(value[at:], []byte("u0000")) {
			copy(value[at:], "ufffd")

			altered = true
		}
	}

	return value, altered
}

// The server's own limits depend on its settings, and are well above these.
const (
	mostDepth  = 200
	mostDigits = 1000
)

var hugeExponent = regexp.MustCompile(`^[eE][-+]?0*[1-9]\d{3}`)

// fitsJSONB reports whether jsonb takes a text. Beyond JSON's syntax, it refuses \u0000, half a surrogate pair, huge
// numbers and deep nesting.
func fitsJSONB(value []byte) bool {
	if !utf8.Valid(value) || !json.Valid(value) {
		return false
	}

	depth, digits := 0, 0

	for at := 0; at < len(value); at++ {
		c := value[at]
		if digits++; c < '0' || c > '9' {
			digits = 0
		}

		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '"':
			if at = stringEnd(value, at+1); at < 0 {
				return false
			}
		}

		if depth > mostDepth || digits > mostDigits || (c == 'e' || c == 'E') && hugeExponent.Match(value[at:]) {
			return false
		}
	}

	return true
}

// stringEnd returns the position of a valid string's closing quote, or -1 if jsonb refuses one of its escapes.
func stringEnd(value []byte, at int) int {
	const escapeBytes = len(`\u0000`)

	for ; value[at] != '"'; at++ {
		switch unit := escapeAt(value[at:]); {
		case unit == 0:
			return -1
		case utf16.IsSurrogate(unit):
			if at += escapeBytes; utf16.DecodeRune(unit, escapeAt(value[at:])) == utf8.RuneError {
				return -1
			}

			at++
		case value[at] == '\\':
			at++
		}
	}

	return at
}

// escapeAt returns the code unit of the \u escape that starts the text, or -1.
func escapeAt(value []byte) rune {
	if value[0] != '\\' || value[1] != 'u' {
		return -1
	}

	unit, _ := strconv.ParseUint(string(value[2:6]), 16, 16)

	return rune(unit)
}

// appendField appends a value as a field of COPY's text format.
func appendField(dst, value []byte) []byte {
	for _, c := range value {
		switch c {
		case '\\':
			dst = append(dst, `\\`...)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, c)
		}
	}

	return dst
}
