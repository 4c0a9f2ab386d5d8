package delimited

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/borrow"
)

// form is what a text is as a number, given the decimal mark. It is a set of the bits below.
type form uint8

const (
	number form = 1 << iota

	// fractional has a decimal mark or an exponent, and grouped has marks between its thousands.
	fractional
	grouped

	// inexact is an integer that a float would round, and long is a fraction with digits that a float would lose.
	inexact
	long

	// other is not a number, or is one whose type would change it.
	other
)

// exactDigits is the length up to which every integer is exact in a float64.
const exactDigits = 15

// formOf reads a text as a number with the decimal mark '.' or ','. The other of the two, or a no-break space, may
// stand between thousands. Codes are no numbers: those with a plus or a zero in front.
func formOf(text []byte, mark byte) form {
	rest := bytes.TrimPrefix(text, []byte("-"))
	whole := countDigits(rest)

	if whole > 1 && rest[0] == '0' {
		return other
	}

	f, mayGroup := number, whole >= 1 && whole <= 3 && rest[0] != '0'

	for rest = rest[whole:]; mayGroup; {
		length := groupLength(rest, mark)
		if mayGroup = length > 0; mayGroup {
			f, rest = f|grouped, rest[length:]
		}
	}

	if len(rest) > 1 && rest[0] == mark && countDigits(rest[1:]) > 0 {
		f, rest = f|fractional, rest[1+countDigits(rest[1:]):]
	} else if whole == 0 {
		return other
	}

	switch {
	case len(rest) > 0 && !isExponent(rest):
		return other
	case len(rest) > 0:
		return inRange(text, mark, f|fractional)
	case len(text) > exactDigits:
		return inRange(text, mark, f)
	default:
		return f
	}
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// groupLength returns the length of the mark and three digits that a text starts with, or 0.
func groupLength(text []byte, mark byte) int {
	const digits = 3

	between, size := utf8.DecodeRune(text)
	marks := between == rune(otherMark(mark)) || between == '\u00a0' || between == '\u202f'

	if !marks || countDigits(text[size:]) != digits {
		return 0
	}

	return size + digits
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}

	return n
}

func isExponent(text []byte) bool {
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return false
	}

	if text = text[1:]; text[0] == '+' || text[0] == '-' {
		text = text[1:]
	}

	return len(text) > 0 && countDigits(text) == len(text)
}

// inRange checks that a number's type holds it.
func inRange(text []byte, mark byte, f form) form {
	if f&fractional != 0 {
		digits := text
		if at := bytes.IndexAny(text, "eE"); at >= 0 {
			digits = text[:at]
		}

		switch value, ok := parseFloat(text, mark); {
		case !ok || value == 0 && bytes.ContainsAny(digits, "123456789"):
			return other
		case losesDigits(digits, value):
			return f | long
		default:
			return f
		}
	}

	switch value, ok := parseInt(text, mark); {
	case !ok:
		return other
	case float64(value) >= 1<<63 || int64(float64(value)) != value:
		return f | inexact
	default:
		return f
	}
}

// losesDigits reports whether a number has more digits than any float needs, and they are not those of its float.
func losesDigits(written []byte, value float64) bool {
	const needed = 17

	if len(bytes.TrimLeft(written, "-0.,")) <= needed+1 {
		return false
	}

	digits := significant(written)
	exact, _, _ := bytes.Cut(strconv.AppendFloat(nil, value, 'e', len(digits)-1, 64), []byte("e"))

	return len(digits) > needed && !bytes.Equal(significant(exact), digits)
}

// significant returns the digits of a text, from the first to the last that is not 0.
func significant(text []byte) []byte {
	return bytes.Trim(slices.DeleteFunc(bytes.Clone(text), func(c byte) bool { return c-'0' > 9 }), "0")
}

func parseInt(text []byte, mark byte) (int64, bool) {
	value, err := strconv.ParseInt(plainNumber(text, mark), 10, 64)

	return value, err == nil
}

func parseFloat(text []byte, mark byte) (float64, bool) {
	value, err := strconv.ParseFloat(plainNumber(text, mark), 64)

	return value, err == nil
}

// plainNumber returns a number as strconv reads it. The result may share the text's bytes.
func plainNumber(text []byte, mark byte) string {
	if !slices.ContainsFunc(text, func(c byte) bool { return c == ',' || c == otherMark(mark) || c >= utf8.RuneSelf }) {
		return borrow.String(text)
	}

	plain := make([]byte, 0, len(text))

	for _, c := range text {
		if c == mark {
			plain = append(plain, '.')
		} else if c != otherMark(mark) && c < utf8.RuneSelf {
			plain = append(plain, c)
		}
	}

	return borrow.String(plain)
}

// readsAsNumber reports whether a text is a number with either mark.
func readsAsNumber(text []byte) bool {
	text = trimSpaces(text)

	return formOf(text, '.') != other || formOf(text, ',') != other
}

// parseBool reads the spellings of JSON, Python and spreadsheets.
func parseBool(text []byte) (value, ok bool) {
	switch string(text) {
	case "true", "True", "TRUE":
		return true, true
	case "false", "False", "FALSE":
		return false, true
	default:
		return false, false
	}
}
