package jinja

import "unicode/utf8"

// A generator gives its items once, and works each out only when it is asked for.
type generator struct {
	produce func(*Renderer) (Value, bool) // nil once it has run out
}

func newGenerator(produce func(*Renderer) (Value, bool)) Value {
	return object(kindGenerator|live, &generator{produce})
}

// deferred makes a generator that does nothing, and so cannot fail, until its first item is asked for.
func deferred(start func(*Renderer) func(*Renderer) (Value, bool)) Value {
	var produce func(*Renderer) (Value, bool)

	return newGenerator(func(r *Renderer) (Value, bool) {
		if produce == nil {
			produce = start(r)
		}

		return produce(r)
	})
}

func exhausted(*Renderer) (Value, bool) { return Value{}, false }

func (g *generator) next(r *Renderer) (Value, bool) {
	if g.produce == nil {
		return Value{}, false
	}

	r.descend()
	item, ok := g.produce(r)
	r.calls--
	if !ok {
		g.produce = nil
	}

	return item, ok
}

func (r *Renderer) iterator(v Value) *generator {
	at := 0

	switch {
	case v.kind() == kindGenerator:
		return as[generator](v)
	case v.tag == kindUndefined:
		r.require(v)
		return &generator{}
	case v.isString():
		return &generator{func(*Renderer) (Value, bool) {
			_, size := utf8.DecodeRuneInString(v.text()[at:])
			at += size

			return v.substring(at-size, at).unmarked(), size > 0
		}}
	case v.kind() == kindLoop:
		unsupported("iterating over loop")
	case !v.isCollection():
		fail("cannot iterate over %s", v.describe())
	}

	return &generator{func(*Renderer) (Value, bool) {
		if at == int(v.n) {
			return Value{}, false
		}
		at++

		return v.at(at - 1), true
	}}
}

// collect returns all that iterating gives. The slice may be shared, and must not be changed.
func (r *Renderer) collect(v Value) []Value {
	if v.isSequence() {
		return v.items()
	}

	var items []Value
	for source := r.iterator(v); ; {
		item, ok := source.next(r)
		if !ok {
			return items
		}
		checkItems(len(items) + 1)
		items = append(items, item)
	}
}

func checkItems(count int) {
	if count > maxItems {
		fail("a list grows beyond %d items", maxItems)
	}
}

func (r *Renderer) length(v Value) int {
	switch {
	case v.isCollection():
		return int(v.n)
	case v.isString():
		r.spendOn(v)
		return utf8.RuneCountInString(v.text())
	case v.kind() == kindLoop:
		return as[loop](v).length(r)
	case v.tag != kindUndefined:
		fail("%s has no length", v.describe())
	}
	r.require(v)

	return 0
}
