package jinja

import "slices"

type macro struct {
	name       string
	function   *function
	parameters []string    // which have the first slots
	defaults   []evaluator // one for each parameter
	enter      func(*Renderer)
	body       action

	// The slots of the variables that a macro has only if it reads them, or else -1.
	caller, kwargs, varargs int
}

// A closure is a macro with the frame in which it was defined. One that is defined outside all loops and macros needs
// none, and so is the same in every render.
type closure struct {
	*macro
	parent *frame
}

func (c *compiler) macro(s *statement) evaluator {
	m := c.macroBody(s)
	if c.scope.outer {
		return always(object(kindMacro, &closure{macro: m}))
	}
	c.scope.function.captured = true

	return func(r *Renderer) Value { return object(kindMacro|live, &closure{m, r.frame}) }
}

func (c *compiler) macroBody(s *statement) *macro {
	defer c.keepPlace()()
	c.breakable, c.lenient = false, false

	m := &macro{name: s.name, function: &function{depth: c.scope.function.depth + 1}, parameters: s.parameters}
	if s.form == formCallBlock {
		m.name = "caller"
	}
	c.open(m.function, false)
	defer c.close()

	for _, name := range s.parameters {
		c.scope.declare(name)
	}
	onDemand := func(name string) int {
		if slices.Contains(s.parameters, name) || !reads(s.body, name) {
			return -1
		}

		return c.scope.declare(name).slot
	}
	m.caller, m.kwargs, m.varargs = onDemand("caller"), onDemand("kwargs"), onDemand("varargs")

	for _, e := range s.defaults {
		c.surveyReads(e)
	}
	c.survey(s.body, false)

	for _, name := range s.parameters[:len(s.parameters)-len(s.defaults)] {
		m.defaults = append(m.defaults, always(undefined(name)))
	}
	m.defaults = append(m.defaults, c.values(s.defaults)...)
	m.enter, m.body = c.entry(s.body, s.defaults), c.statements(s.body)

	return m
}

// callBlock compiles a call that passes its block as the macro named caller.
func (c *compiler) callBlock(s *statement) action {
	caller, push := c.macro(s), c.arguments(s.value)
	callee := c.value(s.value.operands[0])

	withCaller := func(r *Renderer) arguments {
		a := push(r)
		if a.keyword("caller").tag != kindAbsent {
			fail("the argument caller is given twice")
		}
		r.stack = append(r.stack, caller(r))

		return arguments{r.stack[len(r.stack)-len(a.values)-1:], append(slices.Clip(a.keywords), own("caller"))}
	}

	return func(r *Renderer) flow {
		r.line = s.line
		text := r.call(callee(r), withCaller)
		text.mustText()
		r.out.string(text)

		return flowOn
	}
}

// runMacro writes a macro's text to the output.
func (r *Renderer) runMacro(m *closure, push argumentList) {
	a := push(r)
	r.descend()
	callersFrame, callersLine := r.frame, r.line

	r.frame = r.newFrame(m)
	missing := m.bind(r.frame.slots, a)
	r.pop(a)
	m.enter(r)
	for _, slot := range missing {
		v := m.defaults[slot](r)
		r.frame.slots[slot] = v
	}
	m.body(r)

	r.frame, r.line = callersFrame, callersLine
	r.calls--
}

func (r *Renderer) newFrame(m *closure) *frame {
	size := m.function.slots
	if m.function.captured {
		return &frame{make([]Value, size), m.parent}
	}

	for len(r.frames) <= r.calls {
		r.frames = append(r.frames, &frame{})
	}
	f := r.frames[r.calls]
	f.slots, f.parent = slices.Grow(f.slots[:0], size)[:size], m.parent

	return f
}

// bind puts arguments into their slots, and returns the slots of the parameters that got none.
func (m *macro) bind(slots []Value, a arguments) (missing []int) {
	given := a.positional()
	count := copy(slots[:len(m.parameters)], given)

	for slot := count; slot < len(m.parameters); slot++ {
		if slots[slot] = a.keyword(m.parameters[slot]); slots[slot].tag == kindAbsent {
			slots[slot] = Value{}
			missing = append(missing, slot)
		}
	}

	if m.varargs >= 0 {
		slots[m.varargs] = sequence(kindTuple, slices.Clone(given[count:]))
	} else if len(given) > count {
		fail("the macro %s takes at most %d arguments", m.name, count)
	}

	if m.caller >= 0 {
		if slots[m.caller] = a.keyword("caller"); !slots[m.caller].isGiven() {
			slots[m.caller] = undefined("caller")
		}
	}
	m.bindOtherKeywords(slots, a, m.parameters[count:])

	return missing
}

func (m *macro) bindOtherKeywords(slots []Value, a arguments, taken []string) {
	var pairs []Value
	for i, keyword := range a.keywords {
		if slices.Contains(taken, keyword.text()) || keyword.text() == "caller" && m.caller >= 0 {
			continue
		}
		if m.kwargs < 0 {
			fail("the macro %s takes no argument %s, or has it already", m.name, keyword.withheld())
		}
		pairs = append(pairs, keyword, a.named()[i])
	}

	if m.kwargs >= 0 {
		slots[m.kwargs] = newDict(pairs)
	}
}
