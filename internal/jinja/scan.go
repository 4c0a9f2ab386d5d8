package jinja

import "slices"

// Templates often scan the messages for the first one of some kind. Two rules keep such a scan from costing, or
// depending on, the messages after that one.

// untilIdle ends a loop once its iterations can do nothing any more. For want of break, templates write
//
//	{% for … %}{% if not ns.found and … %}…{% endif %}{% endfor %}
//
// An iteration that finds the field set does nothing, so that the next finds it set too.
func (c *compiler) untilIdle(s *statement, body action) action {
	flag, idleIf := c.idleFlag(s)
	if flag == nil {
		return body
	}
	holds := c.condition(flag)

	return func(r *Renderer) flow {
		idle := holds(r) == idleIf
		if next := body(r); !idle {
			return next
		}

		return flowIdle
	}
}

// idleFlag returns the field, if there is one, whose truth alone can make a loop's body do nothing.
func (c *compiler) idleFlag(s *statement) (flag *expression, idleIf bool) {
	setsCount := func(s *statement) bool {
		return s.form == formSet && s.target.form == formName && isCounting(s.value, c.isFixed)
	}

	body := s.body
	for len(body) > 0 && setsCount(body[0]) {
		body = body[1:]
	}
	if s.test != nil || s.target.form != formName || len(body) != 1 || body[0].form != formIf {
		return nil, false
	}

	flag, idleIf = body[0].test, len(body[0].body) == 0
	if !idleIf && len(body[0].otherwise) > 0 {
		return nil, false
	}

	for flag.form == formNot || flag.form == formOr && idleIf || flag.form == formAnd && !idleIf {
		flag, idleIf = flag.operands[0], idleIf != (flag.form == formNot)
	}
	if flag.form != formAttribute || !c.isFixed(flag.operands[0]) {
		return nil, false
	}

	return flag, idleIf
}

// isFixed says whether an expression is a variable that the current scope does not assign.
func (c *compiler) isFixed(e *expression) bool { return e.form == formName && !c.scope.own[e.name] }

// isCounting says whether an expression only adds and subtracts loop's index and what is fixed, so that it has no
// effect, and fails in every iteration or in none.
func isCounting(e *expression, isFixed func(*expression) bool) bool {
	switch {
	case e.form == formAttribute:
		return e.operands[0].isName("loop") && (e.name == "index" || e.name == "index0")
	case e.isSum() || e.isLength():
		return !slices.ContainsFunc(e.operands, func(e *expression) bool { return !isCounting(e, isFixed) })
	}

	return e.form == formConstant || isFixed(e)
}

// A tail is what an inner loop runs over, if that reaches to the end of an outer list: messages[i:], or
// range(i, messages|length). A loop that stops early needs only as much of the list as it has seen.
type tail struct {
	items   Value
	input   *input // nil if all that there is to note has been noted
	first   int64  // the index in the input at which the tail starts
	indexes bool   // it holds indexes, not the input's items
}

func (t tail) noteSeen(count int, stoppedEarly bool) {
	switch last := t.first + int64(count) - 1; {
	case stoppedEarly && t.indexes:
		t.input.needOrder(last)
	case stoppedEarly:
		t.input.needItem(int(last))
	case t.indexes:
		t.input.needLength()
	default:
		t.input.needAll()
	}
}

// tail returns nil unless the loop may run over a tail.
func (c *compiler) tail(s *statement) func(*Renderer) tail {
	switch e := s.value; {
	case !c.recorded() || reads(s.body, "loop"):
		return nil
	case e.isTail():
		return c.sliceTail(e)
	case e.form == formCall && e.operands[0].isName("range") && slices.Equal(e.words, []string{"", ""}):
		return c.rangeTail(e)
	}

	return nil
}

// isTail says whether an expression is list[i:].
func (e *expression) isTail() bool {
	return e.form == formSlice && e.operands[2].value.tag == kindNone && e.operands[3].value.tag == kindNone
}

func (c *compiler) sliceTail(e *expression) func(*Renderer) tail {
	watch := c.outsideSequence(e.operands[0])
	if watch == nil {
		return nil
	}
	from := c.value(e.operands[1])

	return func(r *Renderer) tail {
		list, in := watch(r)
		start := from(r)
		if !start.isSmall() || start.n < 0 {
			in.needAll()
		}

		return tail{items: r.slice(list, start, None(), None()), input: in, first: start.n}
	}
}

func (c *compiler) rangeTail(e *expression) func(*Renderer) tail {
	callee, from, to := c.value(e.operands[0]), c.value(e.operands[1]), c.measure(e.operands[2])

	return func(r *Renderer) tail {
		function, start := callee(r), from(r)
		stop, in := to(r)
		items := r.call(function, func(r *Renderer) arguments {
			r.stack = append(r.stack, start, stop)
			return arguments{values: r.stack[len(r.stack)-2:]}
		})

		// Any other range may fail, or cost steps, by its length.
		isRange := function.kind() == kindFunction && items.tag == kindRange
		if in == nil || !isRange || start.n < 0 || start.from != 0 || stop.n >= maxRange {
			in.needAll()
			return tail{items: items}
		}
		shift := in.value.n - stop.n
		in.needOrder(maxRange + shift)

		return tail{items, in, start.n + shift, true}
	}
}
