package jinja

import (
	"math"
	"math/big"
	"unsafe"
)

// An Origin says where text came from: 0 is the template's own, and any other number is the caller's.
type Origin int32

// A Value is a Python value. It never changes once made, so goroutines may share it. The zero Value is undefined.
//
// It is three words, so that it travels in registers. Only this file knows what p points to.
type Value struct {
	tag  kind   // with its flags
	from Origin // of a scalar, or of all of a string that is not mixed
	n    int64  // a number, or a length
	p    unsafe.Pointer
}

type kind uint8

const (
	kindUndefined kind = iota // p, n: the name that was looked for, if it is the template's text
	kindAbsent                // an argument that was not given
	kindNone                  // p, n: the name of a Null
	kindBool
	kindInt
	kindBigInt // p: a big.Int that no int64 holds
	kindFloat
	kindString // p, n: the bytes
	kindList   // p, n: the items
	kindTuple
	kindRange
	kindDict // p: keys and values by turns; n: how many pairs
	kindKeys // the three views of a dict, laid out as it is
	kindValues
	kindItems
	kindNamespace
	kindGenerator
	kindLoop
	kindMacro    // p: a closure
	kindFunction // p: a builtin
	kindMethod

	kindMask kind = 0x1f
	mixed    kind = 0x20 // a string of several origins; p: a mixedString
	markup   kind = 0x40 // a string marked as safe, which escapes what is added to it
	live     kind = 0x80 // it is or holds something that has state, and so belongs to one render
)

type mixedString struct {
	text  string
	spans []Span
}

// An Entry is a named value.
type Entry struct {
	Key   string
	Value Value
}

// String returns a string whose bytes all have one origin.
func String(s string, from Origin) Value {
	return Value{kindString, from, int64(len(s)), unsafe.Pointer(unsafe.StringData(s))}
}

// Bool returns True or False.
func Bool(b bool) Value {
	if b {
		return Value{tag: kindBool, n: 1}
	}

	return Value{tag: kindBool}
}

// Int returns an integer.
func Int(n int64) Value { return Value{tag: kindInt, n: n} }

// None returns Python's None.
func None() Value { return Value{tag: kindNone} }

// List returns a list that keeps the slice, which must never change. List(all[:n]) is how to pass a prefix.
func List(items []Value) Value { return sharing(kindList, items) }

// Dict returns a dict whose keys are the template's own text. Of two entries with one key, the first gives the place
// and the last the value.
func Dict(entries []Entry) Value { return DictFrom(entries, 0) }

// DictFrom is like Dict, with keys of the given origin.
func DictFrom(entries []Entry, from Origin) Value {
	pairs := make([]Value, 0, 2*len(entries))
	for _, entry := range entries {
		pairs = append(pairs, String(entry.Key, from), entry.Value)
	}

	return newDict(withoutRepeatedKeys(pairs))
}

func own(s string) Value { return String(s, 0) }

func integer(n int) Value { return Int(int64(n)) }

func float(f float64) Value { return Value{tag: kindFloat, n: int64(math.Float64bits(f))} }

func bigInt(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}

	return object(kindBigInt, n)
}

func undefined(name string) Value {
	return Value{n: int64(len(name)), p: unsafe.Pointer(unsafe.StringData(name))}
}

func spanned(text string, spans []Span) Value {
	return Value{tag: kindString | mixed, n: int64(len(text)), p: unsafe.Pointer(&mixedString{text, spans})}
}

// object wraps a pointer, which as gives back.
func object[T any](tag kind, p *T) Value { return Value{tag: tag, p: unsafe.Pointer(p)} }

func as[T any](v Value) *T { return (*T)(v.p) }

// sharing wraps items whose flags the caller knows.
func sharing(tag kind, items []Value) Value {
	return Value{tag: tag, n: int64(len(items)), p: unsafe.Pointer(unsafe.SliceData(items))}
}

// sequence wraps items that a template has put together.
func sequence(k kind, items []Value) Value {
	for _, item := range items {
		k |= item.tag & live
	}

	return sharing(k, items)
}

// newDict wraps keys and values by turns. No two keys may be equal.
func newDict(pairs []Value) Value {
	v := sequence(kindDict, pairs)
	v.n /= 2

	return v
}

func (v Value) kind() kind { return v.tag & kindMask }

func (v Value) isInt() bool { return v.tag == kindInt || v.tag == kindBool }

func (v Value) isNumber() bool { return kindBool <= v.tag && v.tag <= kindFloat }

func (v Value) isString() bool { return v.kind() == kindString }

func (v Value) isPlainString() bool { return v.tag&^mixed == kindString }

func (v Value) isSequence() bool { return kindList <= v.kind() && v.kind() <= kindRange }

func (v Value) isCollection() bool { return kindList <= v.kind() && v.kind() <= kindItems }

// isGiven says whether an argument is there and not None.
func (v Value) isGiven() bool { return v.tag != kindAbsent && v.tag != kindNone }

// or gives an absent argument its default.
func (v Value) or(otherwise Value) Value {
	if v.tag == kindAbsent {
		return otherwise
	}

	return v
}

// text returns the bytes of a string, or the name of an undefined value.
func (v Value) text() string {
	if v.tag&mixed != 0 {
		return as[mixedString](v).text
	}

	return unsafe.String((*byte)(v.p), int(v.n))
}

func (v Value) float() float64 { return math.Float64frombits(uint64(v.n)) }

// items returns those of a list, tuple or range.
func (v Value) items() []Value { return unsafe.Slice((*Value)(v.p), int(v.n)) }

// pairs returns the keys and values, by turns, of a dict or a view of it.
func (v Value) pairs() []Value { return unsafe.Slice((*Value)(v.p), 2*int(v.n)) }

// at returns what iterating over a collection gives at a position.
func (v Value) at(i int) Value {
	switch v.kind() {
	case kindDict, kindKeys:
		return v.pairs()[2*i]
	case kindValues:
		return v.pairs()[2*i+1]
	case kindItems:
		return sharing(kindTuple|v.tag&live, v.pairs()[2*i:2*i+2])
	}

	return v.items()[i]
}

// view returns a dict's keys, values or items.
func (v Value) view(k kind) Value {
	v.tag = k | v.tag&live
	return v
}

// derivedFrom gives a scalar the origin of the data that it was worked out from.
func (v Value) derivedFrom(source Value) Value {
	if source.tag&mixed != 0 {
		source.from = as[mixedString](source).spans[0].From
	}
	if v.from == 0 {
		v.from = source.from
	}

	return v
}

// markedLike makes a string safe if another is.
func (v Value) markedLike(other Value) Value {
	v.tag |= other.tag & markup
	return v
}

func (v Value) unmarked() Value {
	v.tag &^= markup
	return v
}

func (v Value) truth() bool {
	switch k := v.kind(); {
	case k <= kindNone:
		return false
	case k == kindFloat:
		return v.float() != 0
	case k == kindBigInt || k > kindItems:
		return true
	}

	return v.n != 0
}

// describe names a value's type for an error. Where a Null is to blame, that is the error.
func (v Value) describe() string {
	v.refuseNull()

	if v.tag == kindUndefined && v.n > 0 {
		return "the undefined " + v.text()
	}

	return [...]string{
		"an undefined value", "nothing", "none", "a boolean", "an integer", "a very large integer", "a float",
		"a string", "a list", "a tuple", "a range", "a dict", "a dict's keys", "a dict's values", "a dict's items",
		"a namespace", "a generator", "a loop", "a macro", "a function", "a method",
	}[v.kind()]
}

// mustInt returns an argument that has to be an integer.
func (v Value) mustInt() int {
	if !v.isInt() {
		fail("expected an integer, not %s", v.describe())
	}

	return int(v.n)
}

// mustText returns an argument that has to be a string.
func (v Value) mustText() string {
	if !v.isString() {
		fail("expected a string, not %s", v.describe())
	}

	return v.text()
}
