package jinja

import (
	"slices"
	"strconv"
	"strings"
)

func sequenceFilter(name string) *builtin {
	switch name {
	case "length", "count":
		return define(name, "", func(r *Renderer, v Value, _ arguments) Value { return integer(r.length(v)) })
	case "list":
		return define(name, "", listFilter)
	case "first":
		return define(name, "", func(r *Renderer, v Value, _ arguments) Value { return r.first(v) })
	case "last":
		return define(name, "", lastFilter)
	case "reverse":
		return define(name, "", reverseFilter)
	case "items":
		return define(name, "", itemsFilter)
	case "join":
		return define(name, "d? attribute?", joinFilter)
	case "sum":
		return define(name, "attribute? start?", sumFilter)
	case "min":
		return define(name, "case_sensitive? attribute?", extreme(below))
	case "max":
		return define(name, "case_sensitive? attribute?", extreme(above))
	case "sort":
		return define(name, "reverse? case_sensitive? attribute?", sortFilter)
	case "dictsort":
		return define(name, "case_sensitive? by? reverse?", dictSort)
	case "unique":
		return define(name, "case_sensitive? attribute?", uniqueFilter)
	case "batch":
		return define(name, "linecount fill_with?", batchFilter)
	case "map":
		return define(name, "*", mapFilter)
	case "select", "reject", "selectattr", "rejectattr":
		return define(name, "*", selecting(name[0] == 's', strings.HasSuffix(name, "attr")))
	}

	return nil
}

func listFilter(r *Renderer, v Value, _ arguments) Value {
	if v.isSequence() {
		return sharing(kindList|v.tag&live, v.items())
	}

	return sequence(kindList, r.collect(v))
}

func (r *Renderer) first(v Value) Value {
	if item, ok := r.iterator(v).next(r); ok {
		return item
	}

	return Value{}
}

func lastFilter(r *Renderer, v Value, _ arguments) Value {
	switch {
	case v.isString():
		return r.item(v, Int(-1))
	case v.tag != kindUndefined && !v.isCollection():
		fail("cannot take the last item of %s", v.describe())
	case !v.truth():
		return Value{}
	}

	return v.at(int(v.n) - 1)
}

func reverseFilter(r *Renderer, v Value, _ arguments) Value {
	if v.isString() {
		return r.slice(v, None(), None(), Int(-1))
	}

	reversed := r.slice(listFilter(r, v, arguments{}), None(), None(), Int(-1))
	if v.kind() == kindGenerator {
		return reversed
	}

	return object(kindGenerator|live, r.iterator(reversed))
}

func itemsFilter(_ *Renderer, v Value, _ arguments) Value {
	return deferred(func(r *Renderer) func(*Renderer) (Value, bool) {
		if v.tag == kindUndefined {
			return exhausted
		}
		if v.kind() != kindDict {
			fail("items needs a dict, not %s", v.describe())
		}

		return r.iterator(v.view(kindItems)).produce
	})
}

// getter follows an attribute argument, such as "function.name", from an item.
func (r *Renderer) getter(attribute, otherwise Value) func(Value) Value {
	var path []Value

	switch {
	case attribute.isString():
		for part := range strings.SplitSeq(attribute.text(), ".") {
			if index, err := strconv.ParseUint(part, 10, 62); err == nil {
				path = append(path, Int(int64(index)))
			} else {
				path = append(path, own(part))
			}
		}
	case attribute.isGiven():
		path = []Value{attribute}
	}

	return func(v Value) Value {
		for _, key := range path {
			if v = r.item(v, key); (v.tag == kindUndefined || v.isNull()) && otherwise.isGiven() {
				v = otherwise
			}
		}

		return v
	}
}

// keyGetter is getter for comparing items, by default without regard to case.
func (r *Renderer) keyGetter(attribute, caseSensitive Value) func(Value) Value {
	get := r.getter(attribute, None())

	return func(v Value) Value {
		if v = get(v); v.isString() && !caseSensitive.truth() {
			return r.recase(v, "lower")
		}

		return v
	}
}

func joinFilter(r *Renderer, v Value, a arguments) Value {
	separator, get := r.str(a.at(0).or(own(""))), r.getter(a.at(1), None())
	items := r.collect(v)

	mark := r.out.len()
	for i, item := range items {
		if i > 0 {
			r.out.string(separator)
		}
		r.print(get(item))
	}

	return r.cut(mark)
}

func sumFilter(r *Renderer, v Value, a arguments) Value {
	get, total := r.getter(a.at(0), None()), a.at(1).or(Int(0))
	if total.isString() {
		fail("sum cannot add strings")
	}

	for _, item := range r.collect(v) {
		if total = r.calculate("+", total, get(item)); total.tag == kindFloat {
			unsupported("a sum of floats") // Python's versions round it differently
		}
	}

	return total
}

func extreme(wanted order) builtinFunc {
	return func(r *Renderer, v Value, a arguments) (best Value) {
		var bestKey Value

		key := r.keyGetter(a.at(1), a.at(0))
		for i, item := range r.collect(v) {
			if k := key(item); i == 0 || r.compare(k, bestKey, 0) == wanted {
				best, bestKey = item, k
			}
		}

		return best
	}
}

// sorted returns a copy in stable order.
func (r *Renderer) sorted(items []Value, reverse bool, key func(Value) Value) []Value {
	keyed := make([][2]Value, len(items))
	for i, item := range items {
		keyed[i] = [2]Value{key(item), item}
	}

	slices.SortStableFunc(keyed, func(a, b [2]Value) int {
		r.spend(1)
		found := r.compare(a[0], b[0], 0)

		switch {
		case found == unordered:
			unsupported("sorting NaN")
		case reverse:
			return -int(found)
		}

		return int(found)
	})

	items = make([]Value, len(items))
	for i := range items {
		items[i] = keyed[i][1]
	}

	return items
}

func sortFilter(r *Renderer, v Value, a arguments) Value {
	attributes := []Value{a.at(2)}
	if a.at(2).isString() {
		attributes = split(r, a.at(2), arguments{values: []Value{own(",")}}).items()
	}

	getters := make([]func(Value) Value, len(attributes))
	for i, attribute := range attributes {
		getters[i] = r.keyGetter(attribute, a.at(1))
	}

	return sequence(kindList, r.sorted(r.collect(v), a.at(0).or(Int(0)).mustInt() != 0, func(item Value) Value {
		keys := make([]Value, len(getters))
		for i, get := range getters {
			keys[i] = get(item)
		}

		return List(keys)
	}))
}

func dictSort(r *Renderer, v Value, a arguments) Value {
	by := slices.Index([]string{"key", "value"}, a.at(1).or(own("key")).mustText())
	if by < 0 || v.kind() != kindDict {
		fail("dictsort sorts a dict by key or by value, and was given %s", v.describe())
	}
	reverse := a.at(2).or(Int(0)).mustInt() != 0

	return sequence(kindList, r.sorted(r.collect(v.view(kindItems)), reverse, r.keyGetter(integer(by), a.at(0))))
}

// keeping is a generator's step that passes over the items that fail a test.
func keeping(source *generator, keep func(Value) bool) func(*Renderer) (Value, bool) {
	return func(r *Renderer) (Value, bool) {
		for {
			if item, ok := source.next(r); !ok || keep(item) {
				return item, ok
			}
		}
	}
}

func uniqueFilter(r *Renderer, v Value, a arguments) Value {
	key := r.keyGetter(a.at(1), a.at(0))
	var seen []Value

	return deferred(func(r *Renderer) func(*Renderer) (Value, bool) {
		return keeping(r.iterator(v), func(item Value) bool {
			k := key(item)
			if r.mustHash(k); r.isIn(k, List(seen)) {
				return false
			}
			seen = append(seen, k)

			return true
		})
	})
}

func batchFilter(_ *Renderer, v Value, a arguments) Value {
	size, fill := a.at(0).mustInt(), a.at(1)
	if checkItems(size); size < 1 {
		unsupported("a batch of no items")
	}

	return deferred(func(r *Renderer) func(*Renderer) (Value, bool) {
		rest := r.collect(v)

		return func(r *Renderer) (Value, bool) {
			batch := slices.Clone(rest[:min(size, len(rest))])
			rest = rest[len(batch):]
			for fill.isGiven() && 0 < len(batch) && len(batch) < size {
				batch = append(batch, fill)
			}
			r.spend(len(batch))

			return sequence(kindList, batch), len(batch) > 0
		}
	})
}

// byName returns the filter or test that a first argument names, ready for a subject.
func (r *Renderer) byName(what string, find func(string) *builtin, a arguments) func(Value) Value {
	if len(a.positional()) == 0 {
		fail("the name of a %s is missing", what)
	}
	name, rest := a.at(0), a.after(1)
	b := find(name.mustText())

	return func(subject Value) Value {
		if b == nil {
			fail("there is no %s named %s", what, name.withheld())
		}
		r.spendOn(subject)

		return b.call(r, subject, rest)
	}
}

func mapFilter(_ *Renderer, v Value, given arguments) Value {
	a := given.after(0)

	return deferred(func(r *Renderer) func(*Renderer) (Value, bool) {
		if r.require(v); !v.truth() {
			return exhausted
		}
		change, source := r.mapping(a), r.iterator(v)

		return func(r *Renderer) (Value, bool) {
			item, ok := source.next(r)
			if ok {
				item = change(item)
			}

			return item, ok
		}
	})
}

func (r *Renderer) mapping(a arguments) func(Value) Value {
	if len(a.positional()) > 0 || a.keyword("attribute").tag == kindAbsent {
		return r.byName("filter", r.template.filterNamed, a)
	}
	if slices.ContainsFunc(a.keywords, func(k Value) bool { return k.text() != "attribute" && k.text() != "default" }) {
		fail("map takes only default beside attribute")
	}

	return r.getter(a.keyword("attribute"), a.keyword("default"))
}

func selecting(wanted, byAttribute bool) builtinFunc {
	return func(_ *Renderer, v Value, given arguments) Value {
		a := given.after(0)

		return deferred(func(r *Renderer) func(*Renderer) (Value, bool) {
			if r.require(v); !v.truth() {
				return exhausted
			}

			get, test := r.getter(None(), None()), func(v Value) Value { return v }
			if byAttribute {
				if len(a.positional()) == 0 {
					fail("the name of an attribute is missing")
				}
				get, a = r.getter(a.at(0), None()), a.after(1)
			}
			if len(a.positional()) > 0 {
				test = r.byName("test", testNamed, a)
			}

			return keeping(r.iterator(v), func(item Value) bool { return test(get(item)).truth() == wanted })
		})
	}
}
