package jinja

// An action runs a statement, and says how to go on.
type action func(*Renderer) flow

type flow uint8

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowIdle // on, but the loop's other iterations would do nothing
)

func (f flow) endsLoop() bool { return f == flowBreak || f == flowIdle }

func (f flow) completesBody() bool { return f == flowOn || f == flowIdle }

type compiler struct {
	template *Template
	top      *function
	scope    *scope
	place
}

// A place is what surrounds the code being compiled.
type place struct {
	inFor     bool // however far out, so that loop cannot be assigned
	breakable bool
	lenient   bool // directly in an if, where an unknown filter or test fails only when reached
	captured  bool // its text may be taken back off the output
	traced    bool // within an expression that has a trace
}

func compile(name string, body []*statement, strict *strictness) *Template {
	t := &Template{name: name, inputs: map[string]int{}, strict: strict}
	c := compiler{template: t, top: &function{}}

	c.open(c.top, true)
	t.body = c.scopeBody(body)

	t.slots = make([]Value, c.top.slots)
	for name, slot := range t.inputs {
		t.slots[slot] = global(name)
	}

	return t
}

// keepPlace returns a function that undoes all changes to the place since.
func (c *compiler) keepPlace() func() {
	kept := c.place
	return func() { c.place = kept }
}

// scopeBody compiles all the statements of the current scope, in which some expressions may be evaluated afterwards.
func (c *compiler) scopeBody(body []*statement, afterwards ...*expression) action {
	defer c.keepPlace()()
	c.lenient = false

	c.survey(body, false)
	enter, run := c.entry(body, afterwards), c.statements(body)
	if len(c.scope.starts) == 0 {
		return run
	}

	return func(r *Renderer) flow {
		enter(r)
		return run(r)
	}
}

// scoped compiles statements in a scope of their own.
func (c *compiler) scoped(body []*statement) action {
	c.open(c.scope.function, c.scope.outer)
	defer c.close()

	return c.scopeBody(body)
}

func (c *compiler) statements(body []*statement) action {
	actions := make([]action, len(body))
	for i, s := range body {
		actions[i] = c.statement(s)
	}
	if len(actions) == 1 {
		return actions[0]
	}

	return func(r *Renderer) flow {
		for _, run := range actions {
			if next := run(r); next != flowOn {
				return next
			}
		}

		return flowOn
	}
}

func (c *compiler) statement(s *statement) action {
	defer c.keepPlace()()
	if c.inFor && s.form != formWith && s.target.assigns("loop") {
		failAt(s.line, "loop cannot be assigned within a loop")
	}

	switch s.form {
	case formPrint:
		return c.print(s)
	case formIf:
		return c.branch(s)
	case formFor:
		return c.loop(s)
	case formSet:
		return c.set(s.line, s.target, c.value(s.value))
	case formSetBlock, formFilterBlock:
		return c.capture(s)
	case formWith:
		return c.with(s)
	case formMacro:
		return c.set(s.line, &expression{form: formName, name: s.name}, c.macro(s))
	case formCallBlock:
		return c.callBlock(s)
	case formGeneration:
		c.breakable = false
		return c.scoped(s.body)
	case formBreak:
		return c.jump(s, flowBreak)
	case formContinue:
		return c.jump(s, flowContinue)
	}

	if c.template.strict != nil {
		failAt(s.line, "%s is not supported", s.name)
	}

	return func(r *Renderer) flow {
		r.line = s.line
		unsupported("%s", s.name)

		return flowOn
	}
}

func (c *compiler) print(s *statement) action {
	line, emit := s.line, c.emitter(s.value)

	return func(r *Renderer) flow {
		r.line = line
		emit(r)

		return flowOn
	}
}

func (c *compiler) branch(s *statement) action {
	c.lenient = true
	line, holds, then := s.line, c.condition(s.test), c.statements(s.body)

	var otherwise action
	if len(s.otherwise) > 0 {
		otherwise = c.statements(s.otherwise)
	}

	return func(r *Renderer) flow {
		r.line = line

		switch {
		case holds(r):
			r.acts++
			return then(r)
		case otherwise != nil:
			return otherwise(r)
		}

		return flowOn
	}
}

func (c *compiler) jump(s *statement, to flow) action {
	if !c.breakable {
		failAt(s.line, "break and continue must stand directly in a loop")
	}

	return func(*Renderer) flow { return to }
}

func (c *compiler) set(line int, target *expression, value evaluator) action {
	assign := c.assignment(target)

	return func(r *Renderer) flow {
		r.line = line
		assign(r, value(r))

		return flowOn
	}
}

func (c *compiler) assignment(target *expression) func(*Renderer, Value) {
	switch target.form {
	case formName:
		slot := c.resolve(target.name).slot
		return func(r *Renderer, v Value) { r.frame.slots[slot] = v }
	case formAttribute:
		if assign := c.watchedAssignment(target); assign != nil {
			return assign
		}
		holder, name := c.value(target.operands[0]), target.name

		return func(r *Renderer, v Value) { mustNamespace(holder(r)).set(name, v) }
	}

	parts := make([]func(*Renderer, Value), len(target.operands))
	for i, part := range target.operands {
		parts[i] = c.assignment(part)
	}

	return func(r *Renderer, v Value) {
		items := r.collect(v)
		if len(items) != len(parts) {
			fail("cannot unpack %d values into %d", len(items), len(parts))
		}
		for i, assign := range parts {
			assign(r, items[i])
		}
	}
}

// capture compiles a block whose text is filtered, and then assigned or printed.
func (c *compiler) capture(s *statement) action {
	use := func(r *Renderer, v Value) {
		v.mustText()
		r.out.string(v)
	}
	if s.form == formSetBlock {
		use = c.assignment(s.target)
	}

	c.open(c.scope.function, c.scope.outer)
	defer c.close()
	c.captured, c.lenient = true, false
	text := c.scope.declare(capturedName).slot
	body, filtered := c.scopeBody(s.body, s.value), c.value(s.value)

	return func(r *Renderer) flow {
		mark := r.out.len()
		next := body(r)
		r.frame.slots[text] = r.cut(mark)

		if next == flowOn {
			r.line = s.line
			use(r, filtered(r))
		}

		return next
	}
}

// capturedName is that of the variable which holds a block's text. No template can spell it.
const capturedName = "captured text"

func (c *compiler) with(s *statement) action {
	values := c.value(s.value)

	c.open(c.scope.function, c.scope.outer)
	defer c.close()
	c.scope.declareAll(s.target)
	assign, body := c.set(s.line, s.target, values), c.scopeBody(s.body)

	return func(r *Renderer) flow {
		assign(r)
		return body(r)
	}
}
