package jinja

import "slices"

// A search is an inner loop that only asks whether any later item of an outer list is of some kind, as gpt-oss's does:
//
//	{% for m in messages[i:] %}{% if m.role == 'assistant' %}{% set ns.found = true %}{% endif %}{% endfor %}
//
// Its answer is whether the last such item stands at i or after. So each item is tested once for all renders, and the
// index of the last match is an input of the trace in place of the list.
type search struct {
	index   int // of its findings
	list    int // the slot of the outer variable
	item    int // the slot of the loop's own
	matches condition
}

// findings are what a search knows about the list that it saw last.
type findings struct {
	list Value
	last []Value // for each item, the index of the last match up to it: -1 for none, None after what is not a dict
}

// search compiles a loop, in its own scope, as a search if it is one. Otherwise it returns the ordinary action.
func (c *compiler) search(s *statement, start evaluator, ordinary action) action {
	if start == nil || !c.isSearch(s) {
		return ordinary
	}

	found := c.statements(s.body[0].body)
	q := &search{
		index:   c.template.searches,
		list:    c.resolve(s.value.operands[0].name).slot,
		item:    c.resolve(s.target.name).slot,
		matches: c.condition(s.body[0].test),
	}
	c.template.searches++

	return func(r *Renderer) flow {
		r.line = s.line
		first, last := start(r), q.lastMatch(r)
		if !first.isSmall() || first.n < 0 || last.tag != kindInt {
			return ordinary(r)
		}

		if q.input(r, last).needOrder(first.n); last.n >= first.n {
			found(r)
		}

		return flowOn
	}
}

// searchStart compiles the i of an inner loop over list[i:], if it can be worked out twice without harm.
func (c *compiler) searchStart(s *statement) evaluator {
	if !s.value.isTail() || c.scope.function != c.top {
		return nil
	}

	_, isOuter := c.outerSlot(s.value.operands[0])
	if start := s.value.operands[1]; isOuter && isCounting(start, func(e *expression) bool { return e.form == formName }) {
		return c.value(start)
	}

	return nil
}

func (c *compiler) isSearch(s *statement) bool {
	if s.target.form != formName || !c.isFixed(s.value.operands[0]) || s.test != nil || len(s.otherwise) > 0 ||
		len(s.body) != 1 || s.body[0].form != formIf {
		return false
	}

	branch := s.body[0]
	doesMore := func(s *statement) bool {
		return s.form != formSet || s.value.form != formConstant ||
			s.target.form != formAttribute || !c.isFixed(s.target.operands[0])
	}

	return len(branch.otherwise) == 0 && !slices.ContainsFunc(branch.body, doesMore) &&
		asksOnlyAbout(s.target.name, branch.test) && !reads(s.body, "loop")
}

// asksOnlyAbout says whether an expression depends on nothing but a variable, and cannot fail if that is a dict.
func asksOnlyAbout(name string, e *expression) bool {
	switch {
	case e.form == formAttribute:
		return e.operands[0].isName(name) && !isDictAttribute(e.name)
	case e.form == formItem:
		return e.operands[0].isName(name) && e.operands[1].isText() && !isDictAttribute(e.operands[1].value.text())
	case e.form == formCompare && len(e.operands) == 2 && (e.words[0] == "in" || e.words[0] == "not in"):
		return e.operands[0].isText() && e.operands[1].isName(name)
	case e.form == formCompare && len(e.operands) == 2 && (e.words[0] == "==" || e.words[0] == "!="):
		return asksOnlyAbout(name, e.operands[0]) && e.operands[1].isText()
	case e.form == formNot || e.form == formAnd || e.form == formOr:
		return !slices.ContainsFunc(e.operands, func(e *expression) bool { return !asksOnlyAbout(name, e) })
	}

	return false
}

// lastMatch returns the index of the last item that matches, or -1. It is None unless all items are dicts.
func (q *search) lastMatch(r *Renderer) Value {
	list, known := r.top.slots[q.list], &r.findings[q.index]
	if !list.isSequence() || list.tag&live != 0 {
		return None()
	}
	known.list, known.last = list, known.last[:sharedItems(known.list, list, len(known.last))]

	last, steps := Int(-1), r.steps
	if len(known.last) > 0 {
		last = known.last[len(known.last)-1]
	}

	for i := len(known.last); i < int(list.n); i++ {
		r.top.slots[q.item], r.steps = list.at(i), 0 // a fresh Renderer tests more items, so that none may count

		if list.at(i).kind() != kindDict {
			last = None()
		} else if last.tag == kindInt && q.matches(r) {
			last = integer(i)
		}
		known.last = append(known.last, last)
	}
	r.steps = steps

	return last
}

// input returns the one that stands for the search's last match, or nil if no trace is being recorded.
func (q *search) input(r *Renderer, last Value) *input {
	t := r.trace
	if t == nil {
		return nil
	}

	if i := slices.IndexFunc(t.inputs, func(in *input) bool { return in.search == q }); i >= 0 {
		return t.inputs[i]
	}
	t.inputs = append(t.inputs, &input{trace: t, search: q, value: last})

	return t.inputs[len(t.inputs)-1]
}
