package jinja

import (
	"slices"
	"strings"
)

// A selection picks dicts from a list by their fields, outside all loops and macros, as Mistral's templates do:
//
//	messages | rejectattr('role', 'eq', 'tool') | selectattr('tool_calls', 'undefined')
//
// Such tests cannot fail and have no effect. So where the generator goes straight into a loop or into the filter list,
// a list can take its place: each item is tested once for all renders, and a loop over the result has a trace.
type selection struct {
	index  int // of its picks
	list   evaluator
	sieves []sieve
}

// A sieve is one selectattr or rejectattr.
type sieve struct {
	passes func(dict Value) bool
	filter *builtin
	push   argumentList
}

// picks are what a selection knows about the list that it saw last.
type picks struct {
	list   Value
	items  []Value // that passed; lists share them, so they are never overwritten
	counts []int   // for each number of leading items of the list, how many of them passed
}

// iterable compiles an expression of which nothing is asked but its items, once.
func (c *compiler) iterable(e *expression) evaluator {
	if c.recorded() || sieveTest(e) == nil {
		return c.value(e)
	}

	s := &selection{index: c.template.selections}
	c.template.selections++
	for ; sieveTest(e) != nil; e = e.operands[0] {
		s.sieves = append(s.sieves, sieve{sieveTest(e), filterNamed(e.name), c.arguments(e)})
	}
	slices.Reverse(s.sieves)
	s.list = c.value(e)

	return s.run
}

// sieveTest returns nil unless an expression is a selectattr or rejectattr that only looks at one field of a dict.
func sieveTest(e *expression) func(dict Value) bool {
	if !e.isFilter("selectattr", "rejectattr") || len(e.operands) < 2 || strings.Join(e.words, "") != "" {
		return nil
	}

	var given []string
	for _, argument := range e.operands[1:] {
		if !argument.isText() {
			return nil
		}
		given = append(given, argument.value.text())
	}

	field, holds, wanted := given[0], fieldTest(given[1:]), e.name == "selectattr"
	if holds == nil || strings.ContainsAny(field, ".0123456789") || isDictAttribute(field) { // a path, or a method
		return nil
	}

	return func(dict Value) bool { return holds(dict.lookup(field).or(Value{})) == wanted }
}

// fieldTest returns the test that a name and its arguments stand for, or nil if that might fail.
func fieldTest(given []string) func(Value) bool {
	switch {
	case len(given) == 0:
		return Value.truth
	case len(given) == 1:
		return propertyNamed(given[0])
	case len(given) == 2 && slices.Contains([]string{"==", "eq", "equalto"}, given[0]):
		return func(v Value) bool { return v.isString() && v.text() == given[1] }
	case len(given) == 2 && slices.Contains([]string{"!=", "ne"}, given[0]):
		return func(v Value) bool { return !v.isString() || v.text() != given[1] }
	}

	return nil
}

func (s *selection) run(r *Renderer) Value {
	v := s.list(r)
	if picked, ok := s.pick(&r.picks[s.index], v); ok {
		r.spendOn(v)
		return picked
	}

	for _, next := range s.sieves {
		v = r.applyTo(v, next.filter, next.push)
	}

	return v
}

// pick returns the items that pass. It fails unless it is given a sequence of dicts.
func (s *selection) pick(known *picks, list Value) (_ Value, ok bool) {
	if !list.isSequence() || list.tag&live != 0 {
		return Value{}, false
	}
	if known.counts == nil {
		known.counts = []int{0}
	}

	shared := sharedItems(known.list, list, len(known.counts)-1)
	if shared < len(known.counts)-1 {
		known.items, known.counts = slices.Clip(known.items[:known.counts[shared]]), known.counts[:shared+1]
	}
	known.list = list

	for _, item := range list.items()[shared:] {
		if item.kind() != kindDict {
			return Value{}, false
		}

		if !slices.ContainsFunc(s.sieves, func(next sieve) bool { return !next.passes(item) }) {
			known.items = append(known.items, item)
		}
		known.counts = append(known.counts, len(known.items))
	}

	return List(known.items), true
}
