package jinja

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/borrow"
)

// print writes Python's str of a value.
func (r *Renderer) print(v Value) {
	switch {
	case v.isString():
		r.out.string(v)
	case r.template.strict != nil:
		r.printStrictly(v)
	case v.tag != kindUndefined:
		r.repr(v, 0)
	}
}

// str returns Python's str of a value, or the value if it is a string, safe or not.
func (r *Renderer) str(v Value) Value {
	if v.isString() {
		return v
	}

	mark := r.out.len()
	r.print(v)

	return r.cut(mark)
}

// repr writes Python's repr of a value. Quotes, brackets and commas are the template's.
func (r *Renderer) repr(v Value, depth int) {
	r.visit(depth)

	switch v.kind() {
	case kindUndefined:
		r.out.own("Undefined")
	case kindNone:
		r.out.write("None", v.from)
	case kindBool:
		r.out.write([...]string{"False", "True"}[v.n], v.from)
	case kindInt, kindBigInt, kindFloat:
		r.out.number(v)
	case kindString:
		r.reprString(v)
	case kindList:
		r.reprItems("[", v, "]", depth)
	case kindTuple:
		if v.n == 1 {
			r.reprItems("(", v, ",)", depth)
		} else {
			r.reprItems("(", v, ")", depth)
		}
	case kindDict:
		r.reprItems("{", v, "}", depth)
	case kindKeys:
		r.reprItems("dict_keys([", v, "])", depth)
	case kindValues:
		r.reprItems("dict_values([", v, "])", depth)
	case kindItems:
		r.reprItems("dict_items([", v, "])", depth)
	default:
		unsupported("printing %s", v.describe())
	}
}

func (r *Renderer) reprItems(opening string, v Value, closing string, depth int) {
	r.out.own(opening)
	for i := range int(v.n) {
		if i > 0 {
			r.out.own(", ")
		}

		r.repr(v.at(i), depth+1)
		if v.kind() == kindDict {
			r.out.own(": ")
			r.repr(v.pairs()[2*i+1], depth+1)
		}
	}
	r.out.own(closing)
}

func (r *Renderer) reprString(v Value) {
	if v.tag&markup != 0 {
		r.out.own("Markup(")
		defer r.out.own(")")
	}

	quote := '\''
	if strings.Contains(v.text(), "'") && !strings.Contains(v.text(), `"`) {
		quote = '"'
	}

	r.out.own(string(quote))
	r.writeReplacing(v, func(c rune) string {
		switch {
		case c == quote || c == '\\':
			return `\` + string(c)
		case unicode.IsPrint(c):
			return ""
		case c == '\n':
			return `\n`
		case c == '\r':
			return `\r`
		case c == '\t':
			return `\t`
		}

		return codeEscape(c)
	})
	r.out.own(string(quote))
}

// writeReplacing writes a string with some characters replaced by text of the same origin. For the others,
// replacement gives "".
func (r *Renderer) writeReplacing(v Value, replacement func(rune) string) {
	r.spend(int(v.n) / itemsPerStep)

	for text, from := range v.runs() {
		done := 0
		for i, c := range text {
			if replaced := replacement(c); replaced != "" {
				_, size := utf8.DecodeRuneInString(text[i:])
				r.out.write(text[done:i], from)
				r.out.write(replaced, from)
				done = i + size
			}
		}
		r.out.write(text[done:], from)
	}
}

// escaped makes a value safe for HTML, unless it is marked as safe already.
func (r *Renderer) escaped(v Value) Value {
	if v.tag&markup != 0 {
		return v
	}

	v = r.str(v)
	mark := r.out.len()
	r.writeReplacing(v, func(c rune) string {
		if i := strings.IndexRune(`&<>'"`, c); i >= 0 {
			return [...]string{"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"}[i]
		}

		return ""
	})

	return r.cut(mark).markedLike(Value{tag: markup})
}

func (b *buffer) number(v Value) {
	var space [32]byte

	switch v.tag {
	case kindFloat:
		b.write(borrow.String(appendFloat(space[:0], v.float())), v.from)
	case kindBigInt:
		digits := v.big().String()
		if len(strings.TrimPrefix(digits, "-")) > maxDigits {
			fail("the integer has more than %d digits", maxDigits)
		}
		b.write(digits, v.from)
	default:
		b.write(borrow.String(strconv.AppendInt(space[:0], v.n, 10)), v.from)
	}
}

// appendFloat gives the shortest digits that read back the same, laid out as by Python's repr.
func appendFloat(empty []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(empty, "nan"...)
	case math.IsInf(f, 1):
		return append(empty, "inf"...)
	case math.IsInf(f, -1):
		return append(empty, "-inf"...)
	case size >= 1e16 || size < 1e-4 && f != 0:
		return strconv.AppendFloat(empty, f, 'e', -1, 64)
	}

	text := strconv.AppendFloat(empty, f, 'f', -1, 64)
	if bytes.IndexByte(text, '.') < 0 {
		text = append(text, ".0"...)
	}

	return text
}
