package jinja

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	percentField = regexp.MustCompile(`^%(?:\(([^()]*)\))?([-0]?)([1-9]\d{0,5})?(?:\.(\d{1,3}))?([srdifx])`)
	braceField   = regexp.MustCompile(`^\{(\w*)(?:!([sr]))?(?::([^{}]*))?\}`)
	braceLayout  = regexp.MustCompile(`^(?:(.)?([<>^])|(0))?([1-9]\d{0,5})?(?:\.(\d{1,3}))?([sdfx]?)$`)
)

// A layout says how one field of a format is written. Fewer are supported than Python has.
type layout struct {
	verb      string
	width     string
	precision string
	fill      Value
	alignment byte
}

// percentFormat is Python's format % values.
func (r *Renderer) percentFormat(format, values Value) Value {
	if format.tag&markup != 0 {
		unsupported("formatting with a safe string")
	}

	unused := []Value{values}
	if values.kind() == kindTuple {
		unused = values.items()
	}

	result := r.substitute(format, "%", percentField, func(field []string, _ Value) Value {
		if field[0][1] == '(' {
			if values.kind() != kindDict || values.lookup(field[1]).tag == kindAbsent {
				fail("the format needs a dict with all of its keys")
			}
			unused = []Value{values.lookup(field[1])}
		}
		if len(unused) == 0 {
			fail("the format needs more values")
		}

		v := unused[0]
		unused = unused[1:]

		return r.percentValue(v, field[2], layout{field[5], field[3], field[4], own(" "), '>'})
	})

	// Python lets whatever has items, but for tuples and strings, go unused.
	if k := values.kind(); len(unused) > 0 && k != kindDict && k != kindList && k != kindRange && k != kindUndefined {
		fail("the format has no place for all of its values")
	}

	return result
}

func (r *Renderer) percentValue(v Value, flag string, l layout) Value {
	switch l.verb {
	case "s", "r":
		v, l.verb = r.convert(v, l.verb), "s"
	case "d", "i":
		v, l.verb = v.toInt(), "d"
	}

	if flag == "-" {
		l.alignment = '<'
	} else if flag == "0" && l.verb != "s" {
		l.fill, l.alignment = own("0"), '='
	}

	return r.layOut(v, l)
}

// braceFormat is the string method format.
func braceFormat(r *Renderer, format Value, a arguments) Value {
	if format.tag&markup != 0 {
		unsupported("formatting with a safe string")
	}
	next, numbered := 0, false

	return r.substitute(format, "{}", braceField, func(field []string, source Value) Value {
		v := a.keyword(field[1])
		index, err := strconv.ParseUint(field[1], 10, 31)

		if numbered = numbered || err == nil; field[1] == "" {
			index, err = uint64(next), nil
			next++
		}
		if err == nil {
			v = arguments{values: a.positional()}.at(int(index))
		}
		if v.tag == kindAbsent || numbered && next > 0 {
			fail("the format's fields do not match its arguments")
		}

		return r.braceValue(v, field[2], field[3], source)
	})
}

func (r *Renderer) braceValue(v Value, conversion, specification string, source Value) Value {
	if conversion != "" || specification == "" {
		v = r.convert(v, conversion)
	}

	parts := braceLayout.FindStringSubmatch(specification)
	if parts == nil || v.tag&markup != 0 && specification != "" {
		unsupported("that layout of a field")
	}

	l := layout{parts[6], parts[4], parts[5], own(" "), '>'}
	if v.isString() {
		l.alignment = '<'
	}

	switch {
	case parts[3] != "" && v.isString():
		l.fill = own("0")
	case parts[3] != "":
		l.fill, l.alignment = own("0"), '='
	case parts[1] != "":
		l.fill = own(parts[1]).derivedFrom(source)
		fallthrough
	case parts[2] != "":
		l.alignment = parts[2][0]
	}

	return r.layOut(v, l)
}

// substitute replaces the fields of a format. A doubled delimiter stands for itself.
func (r *Renderer) substitute(
	format Value, delimiters string, pattern *regexp.Regexp, fill func(field []string, source Value) Value,
) Value {
	text, mark, done := format.text(), r.out.len(), 0

	for {
		found := strings.IndexAny(text[done:], delimiters)
		if found < 0 {
			r.out.part(format, done, len(text))
			return r.cut(mark)
		}

		at := done + found
		if r.spend(16); at+1 < len(text) && text[at+1] == text[at] {
			r.out.part(format, done, at+1)
			done = at + 2

			continue
		}

		field := pattern.FindStringSubmatch(text[at:])
		if field == nil {
			fail("the format has a field that is malformed or not supported")
		}
		r.out.part(format, done, at)
		done = at + len(field[0])
		r.out.string(fill(field, format.substring(at, done)))
	}
}

// convert returns a value's repr if the conversion is r, and else its str.
func (r *Renderer) convert(v Value, conversion string) Value {
	if conversion != "r" {
		return r.str(v).unmarked()
	}

	r.require(v)
	mark := r.out.len()
	r.repr(v, 0)

	return r.cut(mark)
}

func (r *Renderer) layOut(v Value, l layout) Value {
	width, _ := strconv.Atoi(l.width)
	precision, err := strconv.Atoi(l.precision)
	precise, whole := err == nil, v.isInt() || v.tag == kindBigInt

	switch {
	case v.isString() && (l.verb == "s" || l.verb == ""):
		if precise {
			v = characters(v, 0, precision)
		}
	case v.isNumber() && l.verb == "f" && !v.isNaN() && !math.IsInf(v.toFloat(), 0):
		if !precise {
			precision = 6
		}
		v = String(strconv.FormatFloat(v.toFloat(), 'f', precision, 64), v.from)
	case whole && !precise && l.verb == "x":
		v = String(v.big().Text(16), v.from)
	case v.isNumber() && !precise && (l.verb == "" || whole && l.verb == "d"):
		v = r.str(signed("+", v))
	default:
		fail("the layout of a field does not fit %s, or is not supported", v.describe())
	}

	return r.pad(v, width, l.fill, l.alignment)
}
