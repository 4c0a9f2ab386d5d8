package jinja

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// filterNamed returns nil if Jinja has no such filter.
func filterNamed(name string) *builtin {
	switch name {
	case "default", "d":
		return define(name, "default_value? boolean?", func(_ *Renderer, v Value, a arguments) Value {
			if v.tag == kindUndefined || v.isNull() || a.at(1).truth() && !v.truth() {
				return a.at(0).or(own(""))
			}

			return v
		})
	case "tojson":
		write := jsonWriter()

		return define(name, "*", func(r *Renderer, v Value, a arguments) Value {
			mark := r.out.len()
			write.call(r, v, a)

			return r.cut(mark)
		})
	case "attr":
		return define(name, "name", func(r *Renderer, v Value, a arguments) Value {
			return r.pythonAttribute(v, a.at(0).mustText()).or(Value{})
		})
	case "int":
		return define(name, "default? base?", intFilter)
	case "float":
		return define(name, "default?", floatFilter)
	case "round":
		return define(name, "precision? method?", roundFilter)
	case "abs":
		return define(name, "", absFilter)
	case "filesizeformat", "groupby", "pprint", "random", "slice", "striptags", "urlencode", "urlize", "wordwrap",
		"xmlattr":
		return refusing("filter", name)
	}

	if b := textFilter(name); b != nil {
		return b
	}

	return sequenceFilter(name)
}

func textFilter(name string) *builtin {
	onText := func(signature string, run builtinFunc) *builtin {
		return define(name, signature, func(r *Renderer, v Value, a arguments) Value { return run(r, r.str(v), a) })
	}

	switch name {
	case "string":
		return onText("", func(_ *Renderer, v Value, _ arguments) Value { return v })
	case "safe":
		return onText("", func(_ *Renderer, v Value, _ arguments) Value { return v.markedLike(Value{tag: markup}) })
	case "e", "escape":
		return onText("", func(r *Renderer, v Value, _ arguments) Value { return r.escaped(v) })
	case "forceescape":
		return onText("", func(r *Renderer, v Value, _ arguments) Value { return r.escaped(v.unmarked()) })
	case "trim":
		return onText("chars?", stripping(true, true))
	case "upper", "lower", "capitalize":
		return onText("", stringMethod(name).run)
	case "title":
		return onText("", titleFilter)
	case "replace":
		return onText("old new count?", replaceFilter)
	case "format":
		return onText("*", formatFilter)
	case "center":
		return onText("width?", func(r *Renderer, v Value, a arguments) Value {
			return r.pad(v, a.at(0).or(Int(80)).mustInt(), own(" "), 'c')
		})
	case "wordcount":
		return onText("", wordCount)
	case "indent":
		return define(name, "width? first? blank?", indentFilter)
	case "truncate":
		return define(name, "length? killwords? end? leeway?", truncateFilter)
	}

	return nil
}

func titleFilter(r *Renderer, v Value, _ arguments) Value {
	separates := func(c rune) bool { return IsSpace(c) || strings.ContainsRune("-({[<", c) }
	text, mark := v.text(), r.out.len()

	for start := 0; start < len(text); {
		first, size := utf8.DecodeRuneInString(text[start:])
		end := len(text) - len(strings.TrimLeftFunc(text[start:], func(c rune) bool {
			return separates(c) == separates(first)
		}))

		r.spend(1)
		r.out.string(r.recase(v.substring(start, start+size), "upper"))
		r.out.string(r.recase(v.substring(start+size, end), "lower"))
		start = end
	}

	return r.cut(mark)
}

func replaceFilter(r *Renderer, v Value, a arguments) Value {
	count := a.at(2)
	if !count.isGiven() {
		count = Int(-1)
	}

	return replace(r, v.unmarked(), arguments{values: []Value{r.str(a.at(0)), r.str(a.at(1)), count}})
}

func formatFilter(r *Renderer, v Value, a arguments) Value {
	switch {
	case len(a.keywords) == 0:
		return r.percentFormat(v, sequence(kindTuple, slices.Clone(a.values)))
	case len(a.positional()) > 0:
		fail("format takes its values either by position or by keyword")
	}

	return r.percentFormat(v, newDictFrom(r, Value{}, a))
}

func wordCount(r *Renderer, v Value, _ arguments) Value {
	r.spend(int(v.n) / itemsPerStep)

	count, separates := 0, func(c rune) bool { return c != '_' && !unicode.In(c, unicode.L, unicode.N) }
	for range strings.FieldsFuncSeq(v.text(), separates) {
		count++
	}

	return integer(count)
}

func indentFilter(r *Renderer, v Value, a arguments) Value {
	v.mustText()
	indentation, first, blank := r.indentation(a.at(0).or(Int(4))), a.at(1).truth(), a.at(2).truth()
	lines := r.lines(r.addStrings(v, own("\n")), false)

	mark := r.out.len()
	for i, line := range lines {
		if i > 0 {
			r.out.own("\n")
		}
		if i == 0 && first || i > 0 && (blank || line.n > 0) {
			r.out.string(indentation)
		}
		r.out.string(line)
	}

	return r.cut(mark).markedLike(v)
}

func truncateFilter(r *Renderer, v Value, a arguments) Value {
	length, end, leeway := a.at(0).or(Int(255)).mustInt(), a.at(2).or(own("...")), 5
	if a.at(3).isGiven() {
		leeway = a.at(3).mustInt()
	}
	if length < r.length(end) || leeway < 0 {
		fail("truncate needs room for its end, and a leeway that is not negative")
	}
	if r.length(v)-leeway <= length {
		return v
	}

	v.mustText()
	v = characters(v, 0, length-r.length(end))
	if space := strings.LastIndexByte(v.text(), ' '); space >= 0 && !a.at(1).truth() {
		v = v.substring(0, space)
	}

	return r.calculate("+", v, end)
}

var (
	decimalText = regexp.MustCompile(`^[-+]?\d(_?\d)*$`)
	floatText   = regexp.MustCompile(
		`^(?i)[-+]?((\d(_?\d)*\.?|(\d(_?\d)*)?\.\d(_?\d)*)(e[-+]?\d(_?\d)*)?|inf|infinity|nan)$`)
)

// readNumber returns a number, or the one that a string spells, or else an absent value.
func readNumber(v Value, asFloat bool) Value {
	switch {
	case v.tag == kindUndefined:
		fail("%s is not a number", v.describe())
	case v.isNumber():
		return v
	case !v.isString():
		return Value{tag: kindAbsent}
	}

	text := strings.TrimSpace(v.text())
	digits := strings.ReplaceAll(text, "_", "")

	switch {
	case !asFloat && decimalText.MatchString(text):
		return parseDecimal(digits).derivedFrom(v)
	case floatText.MatchString(text):
		f, err := strconv.ParseFloat(digits, 64)
		if err != nil && f == 0 { // Go reads no sign before nan
			f = math.NaN()
		}

		return float(f).derivedFrom(v)
	case strings.ContainsFunc(text, func(c rune) bool { return c > '9' && unicode.IsDigit(c) }):
		unsupported("reading a number in digits other than 0 to 9")
	}

	return Value{tag: kindAbsent}
}

func intFilter(_ *Renderer, v Value, a arguments) Value {
	if v.isString() && a.at(1).or(Int(10)).mustInt() != 10 {
		unsupported("a base other than 10")
	}

	if !a.at(0).isGiven() {
		v.refuseNull()
	}

	n := readNumber(v, false)
	if n.tag == kindAbsent || n.isNaN() || v.isString() && n.tag == kindFloat && math.IsInf(n.float(), 0) {
		return a.at(0).or(Int(0))
	}

	return n.toInt()
}

func floatFilter(_ *Renderer, v Value, a arguments) Value {
	if !a.at(0).isGiven() {
		v.refuseNull()
	}

	n := readNumber(v, true)
	if n.tag == kindAbsent {
		return a.at(0).or(float(0))
	}

	return float(n.toFloat()).derivedFrom(n)
}

func absFilter(_ *Renderer, v Value, _ arguments) Value {
	if v.isNumber() && (v.tag == kindFloat && math.Signbit(v.float()) || compareNumbers(v, Int(0)) == below) {
		return signed("-", v)
	}

	return signed("+", v)
}

func roundFilter(r *Renderer, v Value, a arguments) Value {
	precision, how := a.at(0).or(Int(0)).mustInt(), a.at(1).or(own("common")).mustText()
	if v = signed("+", v); precision < 0 || precision > 300 {
		unsupported("that precision")
	}

	switch {
	case how == "common" && v.tag == kindFloat:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v.float(), 'f', precision, 64), 64)
		return float(rounded).derivedFrom(v)
	case how == "common":
		return v
	case how != "floor" && how != "ceil":
		fail("round's method must be common, ceil or floor")
	}

	scale := r.calculate("**", Int(10), integer(precision))
	if v = r.calculate("*", v, scale); v.tag == kindFloat && how == "floor" {
		v = float(math.Floor(v.float())).derivedFrom(v)
	} else if v.tag == kindFloat {
		v = float(math.Ceil(v.float())).derivedFrom(v)
	}

	return r.calculate("/", v.toInt(), scale)
}
