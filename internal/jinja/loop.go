package jinja

import "slices"

// A loop is one run of a for statement, and the value of its variable named loop.
type loop struct {
	items    Value      // a collection: all the items, or those that the source has given so far
	source   *generator // nil once all are known
	fetched  []Value
	reversed bool // the loop takes them from the end
	index    int
	changed  *Value // the latest arguments of loop.changed, if any
	input    *input // what a trace knows about the items, if one is recording this loop
}

// has says whether there is an item at an index. Like Jinja, it takes no more from a generator than it must.
func (l *loop) has(r *Renderer, index int) bool {
	for l.source != nil && index >= int(l.items.n) {
		item, ok := l.source.next(r)
		if !ok {
			l.source = nil
			break
		}
		l.fetched = append(l.fetched, item)
		l.items = sharing(kindList|live, l.fetched)
	}

	return index < int(l.items.n)
}

func (l *loop) length(r *Renderer) int {
	l.has(r, maxSteps)
	l.input.needLength()

	return int(l.items.n)
}

func (l *loop) isLast(r *Renderer) bool {
	l.input.needOrder(int64(l.index + 1))
	return !l.has(r, l.index+1)
}

func (l *loop) item(r *Renderer, index int, name string) Value {
	if index < 0 {
		return undefined(name)
	}

	l.input.needItem(index)
	if !l.has(r, index) {
		return undefined(name)
	}
	if l.reversed {
		index = int(l.items.n) - 1 - index
	}

	return l.items.at(index)
}

func loopField(name string) func(*Renderer, *loop) Value {
	switch name {
	case "index0":
		return func(_ *Renderer, l *loop) Value { return integer(l.index) }
	case "index":
		return func(_ *Renderer, l *loop) Value { return integer(l.index + 1) }
	case "first":
		return func(_ *Renderer, l *loop) Value { return Bool(l.index == 0) }
	case "last":
		return func(r *Renderer, l *loop) Value { return Bool(l.isLast(r)) }
	case "length":
		return func(r *Renderer, l *loop) Value { return integer(l.length(r)) }
	case "revindex":
		return func(r *Renderer, l *loop) Value { return integer(l.length(r) - l.index) }
	case "revindex0":
		return func(r *Renderer, l *loop) Value { return integer(l.length(r) - l.index - 1) }
	case "previtem":
		return func(r *Renderer, l *loop) Value { return l.item(r, l.index-1, name) }
	case "nextitem":
		return func(r *Renderer, l *loop) Value { return l.item(r, l.index+1, name) }
	case "depth":
		return func(*Renderer, *loop) Value { return Int(1) }
	case "depth0":
		return func(*Renderer, *loop) Value { return Int(0) }
	}

	return nil
}

func loopMethod(name string) *builtin {
	switch name {
	case "cycle":
		return define(name, "*", func(_ *Renderer, v Value, a arguments) Value {
			if len(a.values) == 0 || len(a.keywords) > 0 {
				fail("cycle needs values, and takes no keywords")
			}

			return a.values[as[loop](v).index%len(a.values)]
		})
	case "changed":
		return define(name, "*", func(r *Renderer, v Value, a arguments) Value {
			if len(a.keywords) > 0 {
				fail("changed takes no keywords")
			}

			l := as[loop](v)
			l.input.needThisRender()
			before, given := l.changed, sequence(kindTuple, slices.Clone(a.values))
			l.changed = &given

			return Bool(before == nil || !r.equal(*before, given))
		})
	}

	return nil
}

// A forStatement is a compiled loop.
type forStatement struct {
	line      int
	items     evaluator // nil if tail is not
	tail      func(*Renderer) tail
	admits    func(*Renderer, Value) bool // nil if the loop has no if
	assign    func(*Renderer, Value)
	loopSlot  int // -1 if the body does not read loop
	body      action
	otherwise action // nil if the loop has no else
	trace     int    // -1 unless the loop is an outermost one
	captured  bool
	reverses  bool      // it is an outermost loop over list[::-1], and items gives the list
	backward  *backward // nil unless it is one
}

func (c *compiler) loop(s *statement) action {
	if s.target.assigns("loop") {
		failAt(s.line, "loop cannot be assigned within a loop")
	}

	f := &forStatement{line: s.line, tail: c.tail(s), loopSlot: -1, trace: -1, captured: c.captured}
	switch {
	case !c.recorded() && s.value.isReversal():
		f.items, f.reverses = c.value(s.value.operands[0]), true
	case f.tail == nil:
		f.items = c.iterable(s.value)
	}
	start := c.searchStart(s)

	c.inFor, c.lenient = true, false
	if s.test != nil {
		f.admits = c.loopFilter(s)
	}
	if len(s.otherwise) > 0 {
		f.otherwise = c.scoped(s.otherwise)
	}
	if !c.recorded() {
		f.trace = c.newTrace()
	}

	c.open(c.scope.function, false)
	defer c.close()
	c.breakable = true
	c.scope.declareAll(s.target)
	if reads(s.body, "loop") {
		f.loopSlot = c.scope.declare("loop").slot
		c.scope.function.captured = c.scope.function.captured || s.test != nil
	}
	f.assign, f.body = c.assignment(s.target), c.untilIdle(s, c.scopeBody(s.body))
	if f.reverses {
		f.backward = c.backward(s)
	}

	return c.search(s, start, f.run)
}

func (c *compiler) loopFilter(s *statement) func(*Renderer, Value) bool {
	c.open(c.scope.function, false)
	defer c.close()
	c.scope.declareAll(s.target)
	assign, holds := c.assignment(s.target), c.condition(s.test)

	return func(r *Renderer, item Value) bool {
		r.line = s.line
		assign(r, item)

		return holds(r)
	}
}

func (f *forStatement) run(r *Renderer) flow {
	r.line = f.line

	var over tail
	if f.tail != nil {
		over = f.tail(r)
	} else {
		over.items = f.items(r)
	}

	isBackward := f.backward != nil && f.backward.suits(r, over.items)
	if f.reverses && !isBackward {
		over.items = r.slice(over.items, None(), None(), Int(-1))
	}

	var completed bool
	switch items := over.items; {
	case isBackward:
		completed = f.runBackward(r, items)
	case f.admits != nil && f.loopSlot >= 0:
		completed = f.iterate(r, &loop{source: f.admitted(r, items)})
	case !items.isCollection():
		completed = f.iterate(r, &loop{source: r.iterator(items)})
	case f.trace >= 0 && items.isSequence():
		completed = f.resume(r, items)
	case f.loopSlot >= 0:
		completed = f.iterate(r, &loop{items: items})
	default:
		completed = f.iteratePlainly(r, over)
	}

	if !completed && f.otherwise != nil {
		return f.otherwise(r)
	}

	return flowOn
}

// admitted leaves out the items that fail the loop's test, so that loop does not count them.
func (f *forStatement) admitted(r *Renderer, items Value) *generator {
	source, home := r.iterator(items), r.frame

	return &generator{produce: func(r *Renderer) (Value, bool) {
		current := r.frame // a macro may ask for loop.last
		r.frame = home
		defer func() { r.frame = current }()

		for {
			if item, ok := source.next(r); !ok || f.admits(r, item) {
				return item, ok
			}
		}
	}}
}

// iterate runs the loop, and says whether any iteration reached the end of the body: if none did, Jinja runs the else.
func (f *forStatement) iterate(r *Renderer, l *loop) (completed bool) {
	f.expose(r, l)
	for i := 0; l.has(r, i); i++ {
		l.index = i
		next := f.step(r, l.items.at(i))
		completed = completed || next.completesBody()

		if next == flowBreak || next == flowIdle && l.source == nil { // a generator may yet fail
			break
		}
	}

	return completed
}

// iteratePlainly is iterate where nothing needs a loop to be allocated.
func (f *forStatement) iteratePlainly(r *Renderer, over tail) (completed bool) {
	count, next := 0, flowOn
	for ; !next.endsLoop() && count < int(over.items.n); count++ {
		next = f.step(r, over.items.at(count))
		completed = completed || next.completesBody()
	}
	over.noteSeen(count, next.endsLoop())

	return completed
}

func (f *forStatement) expose(r *Renderer, l *loop) {
	if f.loopSlot >= 0 {
		r.frame.slots[f.loopSlot] = object(kindLoop|live, l)
	}
}

func (f *forStatement) step(r *Renderer, item Value) flow {
	r.line = f.line
	r.spend(1)
	if f.admits != nil && f.loopSlot < 0 && !f.admits(r, item) {
		return flowContinue
	}
	f.assign(r, item)

	return f.body(r)
}
