package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsSpace is Python's idea of white space.
func IsSpace(c rune) bool { return unicode.IsSpace(c) || 0x1c <= c && c <= 0x1f }

func stringMethod(name string) *builtin {
	switch name {
	case "strip", "lstrip", "rstrip":
		return define(name, "chars? /", stripping(name != "rstrip", name != "lstrip"))
	case "startswith":
		return define(name, "prefix start? end? /", matching(strings.HasPrefix))
	case "endswith":
		return define(name, "suffix start? end? /", matching(strings.HasSuffix))
	case "split":
		return define(name, "sep? maxsplit?", split)
	case "rsplit":
		return define(name, "sep? maxsplit?", splitFromRight)
	case "splitlines":
		return define(name, "keepends?", func(r *Renderer, v Value, a arguments) Value {
			return List(r.lines(v, a.at(0).or(Int(0)).mustInt() != 0))
		})
	case "partition", "rpartition":
		return define(name, "sep /", partitioning(name == "rpartition"))
	case "replace":
		return define(name, "old new count? /", replace)
	case "join":
		return define(name, "iterable /", joinStrings)
	case "format":
		return define(name, "*", braceFormat)
	case "find", "rfind", "index", "rindex":
		return define(name, "sub start? end? /", finding(name[0] == 'r', strings.HasSuffix(name, "index")))
	case "count":
		return define(name, "sub start? end? /", countSubstring)
	case "removeprefix", "removesuffix":
		return define(name, "affix /", removing(name == "removeprefix"))
	case "ljust", "rjust", "center":
		return define(name, "width fillchar? /", justifying(name))
	case "zfill":
		return define(name, "width /", func(r *Renderer, v Value, a arguments) Value {
			return r.pad(v, a.at(0).mustInt(), own("0"), '=')
		})
	case "upper", "lower", "capitalize", "title":
		return define(name, "", func(r *Renderer, v Value, _ arguments) Value { return r.recase(v, name) })
	case "isspace", "isalpha", "isdecimal", "isdigit", "isnumeric", "isalnum", "isascii", "islower", "isupper":
		return define(name, "", func(_ *Renderer, v Value, _ arguments) Value { return Bool(isAll(name, v.text())) })
	case "casefold", "encode", "expandtabs", "format_map", "isidentifier", "isprintable", "istitle", "maketrans",
		"swapcase", "translate":
		return refusing("method", name)
	}

	return nil
}

func stripping(left, right bool) builtinFunc {
	return func(_ *Renderer, v Value, a arguments) Value {
		stripped := IsSpace
		if a.at(0).isGiven() {
			set := a.at(0).mustText()
			stripped = func(c rune) bool { return strings.ContainsRune(set, c) }
		}

		text, start := v.text(), 0
		if right {
			text = strings.TrimRightFunc(text, stripped)
		}
		if left {
			start = len(text) - len(strings.TrimLeftFunc(text, stripped))
		}

		return v.substring(start, len(text))
	}
}

// window returns the part of a string that a method's second and third arguments choose, and the index of its first
// character. There is none if it would start after its end.
func window(v Value, a arguments) (text string, first int, ok bool) {
	if len(a.values) == 1 {
		return v.text(), 0, true
	}

	length := utf8.RuneCountInString(v.text())
	first, count := sliceBounds(length, a.at(1), a.at(2), 1)
	end, _ := sliceBounds(length, a.at(2).or(None()), None(), 1)
	ok = (!a.at(2).isGiven() || first <= end) && (!a.at(1).isGiven() || a.at(1).mustInt() <= length)

	return characters(v, first, first+count).text(), first, ok
}

func matching(has func(text, affix string) bool) builtinFunc {
	return func(_ *Renderer, v Value, a arguments) Value {
		text, _, ok := window(v, a)
		affixes := a.values[:1]
		if a.at(0).kind() == kindTuple {
			affixes = a.at(0).items()
		}

		return Bool(slices.ContainsFunc(affixes, func(affix Value) bool { return has(text, affix.mustText()) && ok }))
	}
}

func finding(last, insisting bool) builtinFunc {
	return func(_ *Renderer, v Value, a arguments) Value {
		text, first, ok := window(v, a)
		if at := indexOf(text, a.at(0).mustText(), last); ok && at >= 0 {
			return integer(first + utf8.RuneCountInString(text[:at]))
		}
		if insisting {
			fail("index did not find the text")
		}

		return Int(-1)
	}
}

func indexOf(text, part string, last bool) int {
	if last {
		return strings.LastIndex(text, part)
	}

	return strings.Index(text, part)
}

func countSubstring(_ *Renderer, v Value, a arguments) Value {
	text, _, ok := window(v, a)
	if count := strings.Count(text, a.at(0).mustText()); ok {
		return integer(count)
	}

	return Int(0)
}

func removing(prefix bool) builtinFunc {
	return func(_ *Renderer, v Value, a arguments) Value {
		if prefix {
			return v.substring(int(v.n)-len(strings.TrimPrefix(v.text(), a.at(0).mustText())), int(v.n))
		}

		return v.substring(0, len(strings.TrimSuffix(v.text(), a.at(0).mustText())))
	}
}

func mustSeparator(v Value) string {
	if v.mustText() == "" {
		fail("the separator is empty")
	}

	return v.text()
}

func partitioning(last bool) builtinFunc {
	return func(_ *Renderer, v Value, a arguments) Value {
		separator := mustSeparator(a.at(0))
		start := indexOf(v.text(), separator, last)
		end := start + len(separator)

		switch {
		case start < 0 && last:
			start, end = 0, 0
		case start < 0:
			start, end = int(v.n), int(v.n)
		}

		return sharing(kindTuple, []Value{v.substring(0, start), v.substring(start, end), v.substring(end, int(v.n))})
	}
}

func (r *Renderer) appendPiece(pieces []Value, v Value, start, end int) []Value {
	r.spend(1)
	checkItems(len(pieces) + 1)

	return append(pieces, v.substring(start, end))
}

func split(r *Renderer, v Value, a arguments) Value {
	text, splits := v.text(), a.at(1).or(Int(-1)).mustInt()
	var pieces []Value

	for start := 0; ; splits-- {
		var length, gap int
		if a.at(0).isGiven() {
			length, gap = strings.Index(text[start:], mustSeparator(a.at(0))), int(a.at(0).n)
		} else {
			if start = len(text) - len(strings.TrimLeftFunc(text[start:], IsSpace)); start == len(text) {
				return List(pieces)
			}
			length = strings.IndexFunc(text[start:], IsSpace)
		}

		if length < 0 || splits == 0 {
			return List(r.appendPiece(pieces, v, start, len(text)))
		}
		pieces = r.appendPiece(pieces, v, start, start+length)
		start += length + gap
	}
}

func splitFromRight(r *Renderer, v Value, a arguments) Value {
	text, splits := v.text(), a.at(1).or(Int(-1)).mustInt()
	var pieces []Value

	for ; ; splits-- {
		var at, gap int
		if a.at(0).isGiven() {
			at, gap = strings.LastIndex(text, mustSeparator(a.at(0))), int(a.at(0).n)
		} else {
			if text = strings.TrimRightFunc(text, IsSpace); text == "" {
				break
			}
			at = strings.LastIndexFunc(text, IsSpace)
			_, gap = utf8.DecodeRuneInString(text[max(at, 0):])
		}

		if at < 0 || splits == 0 {
			pieces = r.appendPiece(pieces, v, 0, len(text))
			break
		}
		pieces, text = r.appendPiece(pieces, v, at+gap, len(text)), text[:at]
	}
	slices.Reverse(pieces)

	return List(pieces)
}

func (r *Renderer) lines(v Value, keepEnds bool) (lines []Value) {
	for text, start := v.text(), 0; start < len(text); {
		end, next := len(text), len(text)
		if length := strings.IndexAny(text[start:], "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"); length >= 0 {
			_, size := utf8.DecodeRuneInString(text[start+length:])
			if end = start + length; strings.HasPrefix(text[end:], "\r\n") {
				size = 2
			}
			next = end + size
		}

		if keepEnds {
			end = next
		}
		lines, start = r.appendPiece(lines, v, start, end), next
	}

	return lines
}

// operand returns a string that goes into the result of a method: escaped, if the method is a safe string's.
func (r *Renderer) operand(subject, v Value) Value {
	if subject.tag&markup != 0 {
		return r.escaped(v)
	}
	v.mustText()

	return v
}

func replace(r *Renderer, v Value, a arguments) Value {
	text, old, replacement := v.text(), a.at(0).mustText(), r.operand(v, a.at(1))
	mark, done, from := r.out.len(), 0, 0

	for count := a.at(2).or(Int(-1)).mustInt(); count != 0 && from <= len(text); count-- {
		found := strings.Index(text[from:], old)
		if found < 0 {
			break
		}

		r.spend(1)
		r.out.part(v, done, from+found)
		r.out.string(replacement)
		done = from + found + len(old)

		if from = done; old == "" {
			_, size := utf8.DecodeRuneInString(text[from:])
			from += max(size, 1)
		}
	}

	if done == 0 && r.out.len() == mark {
		return v
	}
	r.out.part(v, done, len(text))

	return r.cut(mark).markedLike(v)
}

func joinStrings(r *Renderer, separator Value, a arguments) Value {
	items := r.collect(a.at(0))
	r.spend(len(items))

	mark := r.out.len()
	for i, item := range items {
		if i > 0 {
			r.out.string(separator)
		}
		r.out.string(r.operand(separator, item))
	}

	return r.cut(mark).markedLike(separator)
}

func justifying(name string) builtinFunc {
	return func(r *Renderer, v Value, a arguments) Value {
		fill := r.operand(v, a.at(1).or(own(" ")))
		if r.length(fill) != 1 {
			fail("%s fills with one character", name)
		}

		return r.pad(v, a.at(0).mustInt(), fill, "<>c"[strings.IndexByte("lrc", name[0])])
	}
}

// pad fills a string up to a width. The alignments are those of format, and c is that of center.
func (r *Renderer) pad(v Value, width int, fill Value, alignment byte) Value {
	missing := max(width, 0) - r.length(v)
	if missing <= 0 {
		return v
	}

	before, sign := missing, 0
	switch {
	case alignment == '<':
		before = 0
	case alignment == '^':
		before = missing / 2
	case alignment == 'c':
		before = missing/2 + missing&width&1
	case alignment == '=' && v.n > 0 && (v.text()[0] == '-' || v.text()[0] == '+'):
		sign = 1
	}

	mark := r.out.len()
	r.out.part(v, 0, sign)
	r.out.repeat(fill.text(), fill.from, before)
	r.out.part(v, sign, int(v.n))
	r.out.repeat(fill.text(), fill.from, missing-before)

	return r.cut(mark).markedLike(v)
}
