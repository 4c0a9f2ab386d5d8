package jinja

import (
	"slices"
	"strings"
)

// lookup returns a dict's value for a string, or else an absent one.
func (v Value) lookup(key string) Value {
	pairs := v.pairs()
	for i := 0; i+1 < len(pairs); i += 2 {
		if k := &pairs[i]; k.n == int64(len(key)) && k.isString() && k.text() == key {
			return pairs[i+1]
		}
	}

	return Value{tag: kindAbsent}
}

// find returns the index of a key in a dict's pairs, or -1.
func (r *Renderer) find(pairs []Value, key Value) int {
	for i := 0; i < len(pairs); i += 2 {
		if r.equal(pairs[i], key) {
			return i
		}
	}

	return -1
}

// get returns a dict's value for any key, or else an absent one.
func (r *Renderer) get(dict, key Value) Value {
	if key.isString() {
		return dict.lookup(key.text())
	}

	r.mustHash(key)
	if i := r.find(dict.pairs(), key); i >= 0 {
		return dict.pairs()[i+1]
	}

	return Value{tag: kindAbsent}
}

func (r *Renderer) hashable(v Value, depth int) bool {
	r.visit(depth)

	switch v.kind() {
	case kindList, kindDict, kindKeys, kindItems:
		return false
	case kindTuple:
		return !slices.ContainsFunc(v.items(), func(item Value) bool { return !r.hashable(item, depth+1) })
	}

	return true
}

func (r *Renderer) mustHash(key Value) {
	if !r.hashable(key, 0) {
		fail("%s cannot be a key", key.describe())
	}
}

// dictOf makes a dict of keys and values by turns, whose slice it takes over.
func (r *Renderer) dictOf(pairs []Value) Value {
	kept := pairs[:0]
	for pair := range slices.Chunk(pairs, 2) {
		r.mustHash(pair[0])
		if i := r.find(kept, pair[0]); i >= 0 {
			kept[i+1] = pair[1]
		} else {
			kept = append(kept, pair...)
		}
	}

	return newDict(kept)
}

// withoutRepeatedKeys is dictOf for the caller's pairs, whose keys are strings and may be very many.
func withoutRepeatedKeys(pairs []Value) []Value {
	const fewPairs = 16

	var places map[string]int
	if len(pairs) > 2*fewPairs {
		places = make(map[string]int, len(pairs)/2)
	}

	kept := pairs[:0]
	for i := 0; i < len(pairs); i += 2 {
		key := pairs[i].text()
		place, repeated := places[key]
		for j := 0; places == nil && !repeated && j < len(kept); j += 2 {
			place, repeated = j, kept[j].text() == key
		}

		if repeated {
			kept[place+1] = pairs[i+1]
			continue
		}
		if places != nil {
			places[key] = len(kept)
		}
		kept = append(kept, pairs[i], pairs[i+1])
	}

	return kept
}

func dictMethod(name string) *builtin {
	viewing := func(k kind) *builtin {
		return define(name, "", func(_ *Renderer, dict Value, _ arguments) Value { return dict.view(k) })
	}

	switch name {
	case "items":
		return viewing(kindItems)
	case "keys":
		return viewing(kindKeys)
	case "values":
		return viewing(kindValues)
	case "copy":
		return viewing(kindDict)
	case "get":
		return define(name, "key default? /", func(r *Renderer, dict Value, a arguments) Value {
			return r.get(dict, a.at(0)).or(a.at(1)).or(None())
		})
	case "fromkeys":
		return refusing("method", name)
	}

	return nil
}

// A namespace is the one thing that a template can change.
type namespace struct {
	fields []Entry
	via    int // 1 + the slot of the outer variable through which traces have reached it, or 0
}

func mustNamespace(v Value) *namespace {
	if v.kind() != kindNamespace {
		fail("cannot assign to an attribute of %s, only of a namespace", v.describe())
	}

	return as[namespace](v)
}

func (n *namespace) get(name string) Value {
	for i := range n.fields {
		if field := &n.fields[i]; field.Key == name {
			return field.Value
		}
	}

	return Value{}
}

func (n *namespace) set(name string, v Value) {
	for i := range n.fields {
		if n.fields[i].Key == name {
			n.fields[i].Value = v
			return
		}
	}

	if strings.HasPrefix(name, "_") { // transformers either refuses such a field or hides it, by version
		fail("the name of a namespace's field cannot start with an underscore")
	}
	n.fields = append(n.fields, Entry{name, v})
}
