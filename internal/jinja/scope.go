package jinja

import "slices"

// A frame holds the variables of one run of a macro, or of the template.
type frame struct {
	slots  []Value
	parent *frame // where the macro was defined
}

// A function is the layout of a frame: each variable of each scope in it has a slot of its own.
type function struct {
	depth    int // 0 for the template
	slots    int
	captured bool // its frames may outlive their runs, in a macro or a filtered loop that it makes
}

type variable struct {
	function *function
	slot     int
	outer    bool // it lives outside all loops and macros
}

// A scope is the body of the template, of a loop or of a block; an if has none. As in Jinja, a name that is assigned
// anywhere in a scope is that scope's own throughout, and starts with the value that it has outside.
type scope struct {
	parent   *scope
	function *function
	outer    bool
	names    map[string]*variable // all that the scope itself reads or assigns
	own      map[string]bool
	starts   []start
}

// A start gives a variable its value on entering the scope.
type start struct {
	name     string
	to, from *variable // from is nil if it starts undefined
}

func (f *function) newSlot() int {
	f.slots++
	return f.slots - 1
}

func (s *scope) find(name string) *variable {
	for ; s != nil; s = s.parent {
		if v := s.names[name]; v != nil {
			return v
		}
	}

	return nil
}

// declare gives the scope a variable that its owner sets.
func (s *scope) declare(name string) *variable {
	if !s.own[name] {
		s.own[name] = true
		s.names[name] = &variable{s.function, s.function.newSlot(), s.outer}
	}

	return s.names[name]
}

func (s *scope) declareAll(target *expression) {
	target.walk(func(e *expression) {
		if e.form == formName {
			s.declare(e.name)
		}
	})
}

// open starts a scope within the current one.
func (c *compiler) open(f *function, outer bool) {
	c.scope = &scope{parent: c.scope, function: f, outer: outer, names: map[string]*variable{}, own: map[string]bool{}}
}

func (c *compiler) close() { c.scope = c.scope.parent }

// resolve returns the variable that a name means here.
func (c *compiler) resolve(name string) *variable {
	if v := c.scope.find(name); v != nil {
		return v
	}

	return c.input(name)
}

// input returns the variable that the caller, or else the set of global functions, fills.
func (c *compiler) input(name string) *variable {
	slot, ok := c.template.inputs[name]
	if !ok {
		slot = c.top.newSlot()
		c.template.inputs[name] = slot
	}

	return &variable{c.top, slot, true}
}

// survey finds the names of the current scope, before any of it is compiled.
func (c *compiler) survey(body []*statement, conditional bool) {
	for _, s := range body {
		switch s.form {
		case formIf:
			c.surveyReads(s.test)
			c.survey(s.body, true)
			c.survey(s.otherwise, true)
		case formSet:
			c.surveyReads(s.value)
			c.surveyTarget(s.target, conditional)
		case formSetBlock:
			c.surveyTarget(s.target, conditional)
		case formMacro:
			c.surveyAssignment(s.name, conditional)
		default:
			c.surveyReads(s.value)
		}
	}
}

func (c *compiler) surveyReads(e *expression) {
	e.walk(func(e *expression) {
		if e.form == formName {
			c.scope.names[e.name] = c.resolve(e.name)
		}
	})
}

func (c *compiler) surveyTarget(target *expression, conditional bool) {
	switch target.form {
	case formName:
		c.surveyAssignment(target.name, conditional)
	case formAttribute:
		c.surveyReads(target)
	default:
		for _, item := range target.operands {
			c.surveyTarget(item, conditional)
		}
	}
}

func (c *compiler) surveyAssignment(name string, conditional bool) {
	if c.scope.own[name] {
		return
	}

	from := c.scope.find(name)
	if from == nil && conditional {
		from = c.input(name)
	}
	c.scope.starts = append(c.scope.starts, start{name, c.scope.declare(name), from})
}

// entry compiles those starts of the current scope that its statements, or some other expressions, might see.
func (c *compiler) entry(body []*statement, others []*expression) func(*Renderer) {
	c.scope.starts = slices.DeleteFunc(c.scope.starts, func(s start) bool {
		seen, _ := seesStart(body, s.name)
		return !seen && !anyMentions(others, s.name)
	})

	slots, values := make([]int, len(c.scope.starts)), make([]evaluator, len(c.scope.starts))
	for i, s := range c.scope.starts {
		slots[i], values[i] = s.to.slot, always(undefined(s.name))
		if s.from != nil {
			values[i] = c.read(s.from)
		}
	}

	return func(r *Renderer) {
		for i, slot := range slots {
			r.frame.slots[slot] = values[i](r)
		}
	}
}

func (c *compiler) read(v *variable) evaluator {
	slot, hops := v.slot, c.scope.function.depth-v.function.depth

	switch {
	case v.outer && c.recorded():
		return func(r *Renderer) Value { return r.readOuter(slot) }
	case hops == 0:
		return func(r *Renderer) Value { return r.frame.slots[slot] }
	}

	return func(r *Renderer) Value {
		f := r.frame
		for range hops {
			f = f.parent
		}

		return f.slots[slot]
	}
}

func (e *expression) walk(visit func(*expression)) {
	if e == nil {
		return
	}

	visit(e)
	for _, operand := range e.operands {
		operand.walk(visit)
	}
}

func (e *expression) mentions(name string) (found bool) {
	e.walk(func(e *expression) { found = found || e.isName(name) })
	return found
}

func anyMentions(list []*expression, name string) bool {
	return slices.ContainsFunc(list, func(e *expression) bool { return e.mentions(name) })
}

// seesStart says whether statements might read a variable before assigning it, and else whether they surely assign it.
func seesStart(body []*statement, name string) (seen, assigned bool) {
	for _, s := range body {
		switch {
		case s.form == formSet && s.target.isName(name) && !s.value.mentions(name):
			return false, true
		case s.form == formIf && !s.test.mentions(name):
			seenThen, assignedThen := seesStart(s.body, name)
			seenElse, assignedElse := seesStart(s.otherwise, name)
			seen, assigned = seenThen || seenElse, assignedThen && assignedElse
		default:
			seen, _ = firstUse([]*statement{s}, name)
		}

		if seen || assigned {
			break
		}
	}

	return seen, assigned
}

// firstUse says whether statements mention a name, and whether they read it before they assign it.
func firstUse(body []*statement, name string) (mentioned, read bool) {
	for _, s := range body {
		switch {
		case slices.Contains(s.parameters, name) || s.target.assigns(name):
			return true, false
		case anyMentions([]*expression{s.target, s.value, s.test}, name) || anyMentions(s.defaults, name):
			return true, true
		}

		if mentioned, read = firstUse(slices.Concat(s.body, s.otherwise), name); mentioned {
			return true, read
		}
	}

	return false, false
}

func (e *expression) assigns(name string) bool {
	if e == nil || e.form == formAttribute {
		return false
	}

	return e.isName(name) ||
		slices.ContainsFunc(e.operands, func(item *expression) bool { return item.assigns(name) })
}

// reads says whether statements read a name that Jinja provides only on demand, such as loop or varargs.
func reads(body []*statement, name string) bool {
	_, read := firstUse(body, name)
	return read
}
