package jinja

import (
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// A jsonStyle holds the options of json.dumps.
type jsonStyle struct {
	ascii, sorted bool
	indent        Value // a string, or else all goes on one line
	comma, colon  Value
}

// jsonWriter is the tojson filter, except that it writes its result to the output.
func jsonWriter() *builtin {
	return define("tojson", "ensure_ascii? indent? separators? sort_keys?", func(r *Renderer, v Value, a arguments) Value {
		style := jsonStyle{ascii: a.at(0).truth(), sorted: a.at(3).truth(), comma: own(", "), colon: own(": ")}

		if indent := a.at(1); indent.isGiven() && !v.isString() {
			style.indent, style.comma = r.indentation(indent), own(",")
		}
		if separators := a.at(2); separators.isGiven() {
			pair := r.collect(separators)
			if len(pair) != 2 || !pair[0].isPlainString() || !pair[1].isPlainString() {
				fail("separators must be two strings")
			}
			style.comma, style.colon = pair[0], pair[1]
		}
		v.refuseNull()
		r.writeJSON(v, &style, 0)

		return Value{}
	})
}

// indentation reads an argument that is a string or a number of spaces.
func (r *Renderer) indentation(width Value) Value {
	switch {
	case width.tag&markup != 0:
		unsupported("indenting by a safe string")
	case !width.isString():
		return r.repeated(own(" "), int64(width.mustInt()))
	}

	return width
}

func (r *Renderer) writeJSON(v Value, style *jsonStyle, depth int) {
	r.visit(depth)

	switch v.kind() {
	case kindString:
		r.writeJSONString(v, style.ascii)
	case kindList, kindTuple:
		r.out.own("[")
		for i, item := range v.items() {
			r.beforeJSONItem(i, style, depth+1)
			r.writeJSON(item, style, depth+1)
		}
		r.closeJSON(v, "]", style, depth)
	case kindDict:
		r.writeJSONObject(v, style, depth)
	default:
		r.writeJSONScalar(v)
	}
}

func (r *Renderer) writeJSONObject(v Value, style *jsonStyle, depth int) {
	members := v.view(kindItems)
	if style.sorted {
		members = sequence(kindList, r.sorted(r.collect(members), false, func(pair Value) Value { return pair.at(0) }))
	}

	r.out.own("{")
	for i := range int(v.n) {
		member := members.at(i).items()
		r.beforeJSONItem(i, style, depth+1)

		if key := member[0]; key.isString() {
			r.writeJSONString(key, style.ascii)
		} else {
			r.out.own(`"`)
			r.writeJSONScalar(key)
			r.out.own(`"`)
		}
		r.out.string(style.colon)
		r.writeJSON(member[1], style, depth+1)
	}
	r.closeJSON(v, "}", style, depth)
}

func (r *Renderer) beforeJSONItem(index int, style *jsonStyle, depth int) {
	if index > 0 {
		r.out.string(style.comma)
	}
	if style.indent.isString() {
		r.out.own("\n")
		for range depth {
			r.out.string(style.indent)
		}
	}
}

func (r *Renderer) closeJSON(v Value, bracket string, style *jsonStyle, depth int) {
	if v.n > 0 {
		r.beforeJSONItem(0, style, depth)
	}
	r.out.own(bracket)
}

func (r *Renderer) writeJSONScalar(v Value) {
	switch {
	case v.tag == kindNone:
		r.out.write("null", v.from)
	case v.tag == kindBool:
		r.out.write([...]string{"false", "true"}[v.n], v.from)
	case !v.isNumber():
		fail("%s cannot be written as JSON", v.describe())
	case v.isNaN():
		r.out.write("NaN", v.from)
	case v.tag == kindFloat && math.IsInf(v.float(), 1):
		r.out.write("Infinity", v.from)
	case v.tag == kindFloat && math.IsInf(v.float(), -1):
		r.out.write("-Infinity", v.from)
	default:
		r.out.number(v)
	}
}

func (r *Renderer) writeJSONString(v Value, ascii bool) {
	r.spendOn(v)
	b := r.out

	b.own(`"`)
	for text, from := range v.runs() {
		start := b.len()
		b.text = appendJSONText(b.text, text, ascii)
		b.attribute(start, b.len(), from)
	}
	b.own(`"`)
}

func appendJSONText(out []byte, text string, ascii bool) []byte {
	highest := byte(0xff)
	if ascii {
		highest = '~'
	}

	out = slices.Grow(out, len(text))
	for {
		plain := 0
		for plain < len(text) && text[plain]-' ' <= highest-' ' && text[plain] != '"' && text[plain] != '\\' {
			plain++
		}
		if out = append(out, text[:plain]...); plain == len(text) {
			return out
		}

		c, size := utf8.DecodeRuneInString(text[plain:])
		out, text = appendJSONEscape(out, c), text[plain+size:]
	}
}

func appendJSONEscape(out []byte, c rune) []byte {
	const hex = "0123456789abcdef"

	switch {
	case c == '"' || c == '\\':
		return append(out, '\\', byte(c))
	case '\b' <= c && c <= '\r' && c != '\v':
		return append(out, '\\', "btnvfr"[c-'\b'])
	case c > 0xffff:
		high, low := utf16.EncodeRune(c)
		return appendJSONEscape(appendJSONEscape(out, high), low)
	}

	return append(out, '\\', 'u', hex[c>>12], hex[c>>8&15], hex[c>>4&15], hex[c&15])
}
