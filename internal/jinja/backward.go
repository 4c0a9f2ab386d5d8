package jinja

import (
	"math"
	"slices"
)

// A backward is an outermost loop that looks for the latest item of some kind, as Qwen 3's does:
//
//	{% for m in messages[::-1] %}
//	  {% set index = messages|length - loop.index %}
//	  {% if ns.looking and m.role == 'user' %}…{% endif %}
//	{% endfor %}
//
// A trace is of no use to it, since its first item is another in every render. But an iteration whose test fails does
// nothing, and the test depends only on the item and on some outer values, not on the position. So the Renderer keeps
// the stretch of the list that the loop passed over before it first did something. While the outer values are the
// same, the loop jumps over that stretch, and is charged the steps that it took.
type backward struct {
	index    int                     // of its stretch
	line     int                     // of the test
	asked    []peeker                // the outer values that the test reads
	operands []func(*Renderer) int64 // for each operand of the sets, a bound of its magnitude
}

// A stretch is the items of a list from low on, all of which fail a test.
type stretch struct {
	list  Value
	asked []sight
	low   int
	costs []int // in steps, by index in the list
	cost  int   // of all of the stretch
}

// A sight is the value of an outer variable, or of a field of the namespace in one.
type sight struct {
	value   Value
	isField bool
}

type peeker func(*Renderer) sight

// backward returns nil unless a loop over a reversal, whose scope is the current one, is such a search.
func (c *compiler) backward(s *statement) *backward {
	if s.test != nil || s.target.form != formName || len(s.body) == 0 {
		return nil
	}

	sets, branch := s.body[:len(s.body)-1], s.body[len(s.body)-1]
	b := &backward{index: c.template.stretches, line: branch.line}
	doesMore := func(set *statement) bool {
		return set.form != formSet || set.target.form != formName || set.target.name == s.target.name ||
			!b.counts(c, set.value)
	}

	if branch.form != formIf || len(branch.otherwise) > 0 || slices.ContainsFunc(sets, doesMore) ||
		!b.asks(c, s.target.name, branch.test) {
		return nil
	}
	c.template.stretches++

	return b
}

// isReversal says whether an expression is list[::-1].
func (e *expression) isReversal() bool {
	return e.form == formSlice && e.operands[1].value == None() && e.operands[2].value == None() &&
		e.operands[3].value == Int(-1)
}

// counts says whether an expression only adds and subtracts loop's index, constants, outer variables and their lengths.
func (b *backward) counts(c *compiler, e *expression) bool {
	operand, fits := e, Value.isSmall

	switch {
	case e.isSum():
		return b.counts(c, e.operands[0]) && b.counts(c, e.operands[1])
	case e.form == formAttribute && isCounting(e, nil):
		operand = constant(Int(maxItems))
	case e.isLength():
		operand, fits = e.operands[0], Value.isCollection
	}
	if _, isOuter := c.outerSlot(operand); !isOuter && operand.form != formConstant {
		return false
	}

	value := c.value(operand)
	b.operands = append(b.operands, func(r *Renderer) int64 {
		if v := value(r); fits(v) {
			return max(v.n, -v.n)
		}

		return math.MaxInt32
	})

	return true
}

// asks says whether an expression only looks at the item and at outer values, and builds no text.
func (b *backward) asks(c *compiler, item string, e *expression) bool {
	if value := c.peek(e); value != nil {
		b.asked = append(b.asked, value)
		return true
	}
	all := func(list []*expression) bool {
		return !slices.ContainsFunc(list, func(e *expression) bool { return !b.asks(c, item, e) })
	}

	switch e.form {
	case formConstant, formList, formTuple, formAttribute, formItem, formCompare, formNot, formAnd, formOr:
		return all(e.operands)
	case formTest:
		return propertyNamed(e.name) != nil && all(e.operands)
	case formCall:
		method := e.operands[0]

		return method.form == formAttribute && slices.Contains([]string{"startswith", "endswith", "get"}, method.name) &&
			all(e.operands)
	}

	return e.isName(item) && item != "self"
}

// peek compiles an outer variable, or a field of the namespace in one, so that it cannot fail: what is not a namespace
// stands for all its attributes. It returns nil for any other expression.
func (c *compiler) peek(e *expression) peeker {
	holder := e
	if e.form == formAttribute {
		holder = e.operands[0]
	}
	slot, ok := c.outerSlot(holder)
	if !ok {
		return nil
	}

	return func(r *Renderer) sight {
		v := r.top.slots[slot]
		if holder == e || v.kind() != kindNamespace {
			return sight{value: v}
		}

		return sight{as[namespace](v).get(e.name), true}
	}
}

// suits says whether the loop can run over a value as a backward. The sets must stay among small integers, so that no
// iteration pays for them or fails in them.
func (b *backward) suits(r *Renderer, list Value) bool {
	var total int64
	for _, magnitude := range b.operands {
		total += magnitude(r)
	}

	return list.isSequence() && list.n <= maxItems && total < math.MaxInt32
}

// runBackward runs the loop from the last item of a list to the first.
func (f *forStatement) runBackward(r *Renderer, list Value) (completed bool) {
	r.spendOn(list)
	l := &loop{items: list, reversed: true}
	f.expose(r, l)

	known := f.backward.recall(r, list)
	low, high, cost := known.low, len(known.costs), known.cost
	count, passing := int(list.n), true

	// What is known is built anew as the loop goes, so that it holds even if an iteration fails.
	known.costs = slices.Grow(known.costs, count-high)[:count]
	known.low, known.cost = count, 0

	for i := count - 1; i >= 0; i-- {
		if passing && i == high-1 && low < high && r.steps+cost <= r.budget {
			r.spend(cost)
			known.low, known.cost = low, known.cost+cost
			i, completed, r.line = low, true, f.backward.line

			continue
		}

		steps, acts := r.steps, r.acts
		l.index = count - 1 - i
		next := f.step(r, list.at(i))
		completed = completed || next.completesBody()
		r.ran++

		if passing = passing && next == flowOn && r.acts == acts; passing {
			known.costs[i] = r.steps - steps
			known.low, known.cost = i, known.cost+known.costs[i]
		}
		if next.endsLoop() {
			break
		}
	}

	return completed
}

// recall returns the loop's stretch, cut down to what holds for a list and for the outer values as they now are.
func (b *backward) recall(r *Renderer, list Value) *stretch {
	s := &r.stretches[b.index]
	high := sharedItems(s.list, list, len(s.costs))

	if s.asked == nil {
		s.asked = make([]sight, len(b.asked))
	}
	for i, peek := range b.asked {
		seen := peek(r)
		if seen.isField != s.asked[i].isField || !same(seen.value, s.asked[i].value) {
			high = 0
		}
		s.asked[i] = seen
	}

	for _, cost := range s.costs[max(s.low, high):] {
		s.cost -= cost
	}
	s.list, s.low, s.costs = list, min(s.low, high), s.costs[:high]

	return s
}
