package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"
)

type method struct {
	subject Value
	builtin *builtin
}

// attribute is v.name: Python's attribute if there is one, else the item.
func (r *Renderer) attribute(v Value, name string) Value {
	found := r.pythonAttribute(v, name)
	if found.tag == kindAbsent && v.kind() == kindDict {
		found = v.lookup(name)
	}
	if found.tag == kindAbsent || found == (Value{}) {
		return undefined(name)
	}

	return found
}

// item is v[key]: the item if there is one, else Python's attribute.
func (r *Renderer) item(v, key Value) Value {
	found := Value{tag: kindAbsent}

	switch {
	case v.isNull():
		return v
	case v.tag == kindUndefined:
		r.require(v)
		fail("cannot take an item of %s", v.describe())
	case v.isSequence() && key.isInt():
		if i, ok := position(key.n, v.n); ok {
			return v.items()[i]
		}
	case v.isString() && key.isInt():
		if i, ok := position(key.n, int64(r.length(v))); ok {
			return characters(v, i, i+1)
		}
	case v.kind() == kindDict && r.hashable(key, 0):
		r.spendOn(v)
		found = r.get(v, key)
	}

	if found.tag == kindAbsent && key.isString() {
		found = r.pythonAttribute(v, key.text())
	}

	return found.or(Value{})
}

// position resolves an index that may count from the end.
func position(index, length int64) (int, bool) {
	if index < 0 {
		index += length
	}

	return int(index), 0 <= index && index < length
}

// pythonAttribute returns what getattr finds: an undefined value if the sandbox forbids it, and an absent one if there
// is none. The name may be the caller's text.
func (r *Renderer) pythonAttribute(v Value, name string) Value {
	switch k := v.kind(); {
	case v.isNull():
		return v
	case k == kindUndefined:
		r.require(v)
		fail("cannot take an attribute of %s", v.describe())
	case isSpecialName(name):
		unsupported("an attribute whose name starts and ends with two underscores")
	case k == kindNamespace:
		return as[namespace](v).get(name)
	case k == kindLoop && loopField(name) != nil:
		return loopField(name)(r, as[loop](v))
	case k == kindDict && changesDict(name) || k == kindList && changesList(name):
		return Value{}
	case k == kindMacro || k == kindFunction || hasOtherAttribute(v, name):
		unsupported("that attribute of %s", v.describe())
	}

	if b := methodOf(v, name); b != nil {
		return object(kindMethod|live, &method{v, b})
	}

	return Value{tag: kindAbsent}
}

func methodOf(v Value, name string) *builtin {
	switch v.kind() {
	case kindString:
		return stringMethod(name)
	case kindDict:
		return dictMethod(name)
	case kindLoop:
		return loopMethod(name)
	case kindList, kindTuple, kindRange:
		return sequenceMethod(v.kind(), name)
	}

	return nil
}

// hasOtherAttribute knows the attributes that Python has and this package does not.
func hasOtherAttribute(v Value, name string) bool {
	switch name {
	case "real", "imag", "conjugate", "as_integer_ratio", "is_integer", "numerator", "denominator", "bit_length",
		"bit_count", "to_bytes", "from_bytes", "hex", "fromhex":
		return v.isNumber()
	case "start", "stop", "step":
		return v.kind() == kindRange
	case "mapping", "isdisjoint":
		return kindKeys <= v.kind() && v.kind() <= kindItems
	case "escape", "unescape", "striptags":
		return v.tag&markup != 0
	case "close", "send", "throw":
		return v.kind() == kindGenerator
	}

	return v.kind() == kindGenerator && strings.HasPrefix(name, "gi_")
}

func isSpecialName(name string) bool {
	return strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

// isDictAttribute says whether d.name and d["name"] may differ, or be other than the item.
func isDictAttribute(name string) bool {
	return dictMethod(name) != nil || changesDict(name) || isSpecialName(name)
}

func changesDict(name string) bool {
	return slices.Contains([]string{"clear", "pop", "popitem", "setdefault", "update"}, name)
}

func changesList(name string) bool {
	return slices.Contains([]string{"append", "clear", "pop", "reverse", "insert", "sort", "extend", "remove"}, name)
}

func changesCollection(name string) bool { return changesDict(name) || changesList(name) }

func sequenceMethod(k kind, name string) *builtin {
	switch {
	case name == "copy" && k == kindList:
		return define(name, "", func(_ *Renderer, v Value, _ arguments) Value { return v })
	case name == "count":
		return define(name, "value /", func(r *Renderer, v Value, a arguments) Value {
			count := 0
			for _, item := range v.items() {
				if r.equalItems(item, a.at(0), 0) {
					count++
				}
			}

			return integer(count)
		})
	case name == "index":
		return define(name, "value /", func(r *Renderer, v Value, a arguments) Value {
			i := slices.IndexFunc(v.items(), func(item Value) bool { return r.equalItems(item, a.at(0), 0) })
			if i < 0 {
				fail("index did not find the value")
			}

			return integer(i)
		})
	}

	return nil
}

// characters returns a range of a string, counted in code points.
func characters(v Value, start, end int) Value {
	first := byteOffset(v.text(), start)
	return v.substring(first, first+byteOffset(v.text()[first:], end-start))
}

// byteOffset returns where the code point with an index starts, or the length of the text.
func byteOffset(text string, index int) int {
	for offset := range text {
		if index == 0 {
			return offset
		}
		index--
	}

	return len(text)
}

func (r *Renderer) slice(v, start, stop, step Value) Value {
	if !v.isString() && !v.isSequence() {
		fail("cannot slice %s", v.describe())
	}

	stride := 1
	if step.isGiven() {
		if stride = max(-maxText, min(step.mustInt(), maxText)); stride == 0 {
			fail("the step of a slice cannot be zero")
		}
	}
	first, count := sliceBounds(r.length(v), start, stop, stride)

	switch {
	case v.isString() && stride == 1:
		return characters(v, first, first+count)
	case v.isString():
		return r.strided(v, first, count, stride)
	case stride == 1:
		return sharing(v.tag, v.items()[first:first+count])
	}

	r.spendOn(v)
	all, items := v.items(), make([]Value, count)
	for i := range items {
		items[i] = all[first+i*stride]
	}

	return sharing(v.tag, items)
}

func sliceBounds(length int, start, stop Value, stride int) (first, count int) {
	lowest, highest := 0, length
	if stride < 0 {
		lowest, highest = -1, length-1
	}

	resolve := func(bound Value, otherwise int) int {
		if !bound.isGiven() {
			return otherwise
		}
		if i := bound.mustInt(); i >= 0 {
			return min(i, highest)
		}

		return max(bound.mustInt()+length, lowest)
	}

	if stride > 0 {
		first = resolve(start, lowest)
		return first, max(0, (resolve(stop, highest)-first+stride-1)/stride)
	}
	first = resolve(start, highest)

	return first, max(0, (first-resolve(stop, lowest)-stride-1)/-stride)
}

func (r *Renderer) strided(v Value, first, count, stride int) Value {
	r.spend(int(v.n))
	offsets := make([]int32, 0, utf8.RuneCountInString(v.text())+1)
	for offset := range v.text() {
		offsets = append(offsets, int32(offset))
	}
	offsets = append(offsets, int32(v.n))

	mark := r.out.len()
	for i := range count {
		r.out.part(v, int(offsets[first+i*stride]), int(offsets[first+i*stride+1]))
	}

	return r.cut(mark).markedLike(v)
}
