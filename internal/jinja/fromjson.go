package jinja

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/borrow"
)

// ParseJSON reads text as Python's json.loads does: integers of any size stay exact, and NaN and Infinity are numbers.
// Its keys, strings, numbers, booleans and nulls have the given origin. Half a surrogate pair, which no UTF-8 can
// hold, is an error. The value may share memory with the text.
func ParseJSON(text string, from Origin) (_ Value, err error) {
	d := jsonReader{text: text, from: from, stack: make([]Value, 0, 16)}
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case failure:
			err = fmt.Errorf("invalid JSON at byte %d: %s", d.at, recovered.cause)
		default:
			panic(recovered)
		}
	}()

	v := d.value(0)
	if d.peek(); d.at < len(text) {
		fail("text follows the value")
	}

	return v, nil
}

type jsonReader struct {
	text  string
	at    int
	from  Origin
	stack []Value // the items of the open arrays and objects
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (d *jsonReader) peek() byte {
	for ; d.at < len(d.text); d.at++ {
		if c := d.text[d.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}

	return 0
}

func (d *jsonReader) accept(word string) bool {
	found := strings.HasPrefix(d.text[d.at:], word)
	if found {
		d.at += len(word)
	}

	return found
}

func (d *jsonReader) expect(c byte) {
	if d.peek() != c {
		fail("expected %q", c)
	}
	d.at++
}

func (d *jsonReader) value(depth int) Value {
	if depth > maxDepth {
		fail("values are nested more than %d deep", maxDepth)
	}

	switch d.peek() {
	case '"':
		return d.string()
	case '[':
		return List(d.items(']', depth))
	case '{':
		return newDict(withoutRepeatedKeys(d.items('}', depth)))
	}

	v := d.scalar()
	v.from = d.from

	return v
}

// items reads those of an array, or the keys and values of an object.
func (d *jsonReader) items(closing byte, depth int) []Value {
	base := len(d.stack)

	for d.at++; d.peek() != closing; {
		if len(d.stack) > base {
			d.expect(',')
		}
		if closing == '}' {
			d.stack = append(d.stack, d.string())
			d.expect(':')
		}
		item := d.value(depth + 1)
		d.stack = append(d.stack, item)
	}
	d.at++

	items := slices.Clone(d.stack[base:])
	d.stack = d.stack[:base]

	return items
}

func (d *jsonReader) scalar() Value {
	switch {
	case d.accept("null"):
		return None()
	case d.accept("true"):
		return Bool(true)
	case d.accept("false"):
		return Bool(false)
	case d.accept("NaN"):
		return float(math.NaN())
	case d.accept("Infinity"):
		return float(math.Inf(1))
	case d.accept("-Infinity"):
		return float(math.Inf(-1))
	}

	return d.number()
}

func (d *jsonReader) number() Value {
	start := d.at
	if d.accept("-"); !d.accept("0") {
		d.digits()
	}

	whole := d.text[start:d.at]
	if d.accept(".") {
		d.digits()
	}
	if d.accept("e") || d.accept("E") {
		_ = d.accept("+") || d.accept("-")
		d.digits()
	}

	if d.at > start+len(whole) {
		f, _ := strconv.ParseFloat(d.text[start:d.at], 64) // too large is infinite, as in Python
		return float(f)
	}

	return parseDecimal(whole)
}

// parseDecimal reads digits that may have a sign.
func parseDecimal(digits string) Value {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return Int(n)
	}
	if len(strings.TrimLeft(digits, "+-")) > maxDigits {
		fail("the integer has more than %d digits", maxDigits)
	}
	n, _ := new(big.Int).SetString(digits, 10)

	return bigInt(n)
}

func (d *jsonReader) digits() {
	start := d.at
	for d.at < len(d.text) && d.text[d.at]-'0' <= 9 {
		d.at++
	}
	if d.at == start {
		fail("expected a value or a digit")
	}
}

func (d *jsonReader) string() Value {
	d.expect('"')

	var unescaped []byte
	for {
		rest, plain := d.text[d.at:], 0
		for plain < len(rest) && rest[plain] >= ' ' && rest[plain] != '"' && rest[plain] != '\\' {
			plain++
		}
		if !utf8.ValidString(rest[:plain]) {
			fail("the string is not UTF-8")
		}

		switch d.at += plain; {
		case d.accept(`\`):
			unescaped = utf8.AppendRune(append(unescaped, rest[:plain]...), d.escape())
		case !d.accept(`"`):
			fail("the string has no end, or holds a control character")
		case unescaped == nil:
			return String(rest[:plain], d.from)
		default:
			return String(borrow.String(append(unescaped, rest[:plain]...)), d.from)
		}
	}
}

func (d *jsonReader) escape() rune {
	if d.at < len(d.text) {
		if i := strings.IndexByte(`n"\/bfrt`, d.text[d.at]); i >= 0 {
			d.at++
			return rune("\n\"\\/\b\f\r\t"[i])
		}
	}

	c := d.codeUnit()
	if !utf16.IsSurrogate(c) {
		return c
	}
	if d.accept(`\`) {
		if c = utf16.DecodeRune(c, d.codeUnit()); c != utf8.RuneError {
			return c
		}
	}

	panic(failure{cause: "the string holds half a surrogate pair"})
}

func (d *jsonReader) codeUnit() rune {
	if d.accept("u") && d.at+4 <= len(d.text) {
		if code, err := strconv.ParseUint(d.text[d.at:d.at+4], 16, 16); err == nil {
			d.at += 4
			return rune(code)
		}
	}

	panic(failure{cause: "the escape is not valid"})
}
