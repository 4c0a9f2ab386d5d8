package jinja

// This file compiles the expressions that depend on less than all of an outer value, so that they note less than
// needAll (see trace.go). Each function returns nil for any other expression, which is then compiled as usual.

// A watcher returns a value and the input that it depends on, if any. Noting a need is left to its caller.
type watcher func(*Renderer) (Value, *input)

func (c *compiler) outerSlot(e *expression) (slot int, ok bool) {
	if e.form != formName || e.name == "self" || !c.recorded() {
		return 0, false
	}
	v := c.resolve(e.name)

	return v.slot, v.outer
}

// outside watches an outer variable, or a field of one.
func (c *compiler) outside(e *expression) watcher {
	if slot, ok := c.outerSlot(e); ok {
		return func(r *Renderer) (Value, *input) { return r.top.slots[slot], r.variable(slot) }
	}
	if e.form != formAttribute || isSpecialName(e.name) {
		return nil
	}
	slot, ok := c.outerSlot(e.operands[0])
	if !ok {
		return nil
	}

	return func(r *Renderer) (Value, *input) {
		holder := r.top.slots[slot]
		if holder.kind() != kindNamespace {
			return r.attribute(r.readOuter(slot), e.name), nil
		}

		v, in := as[namespace](holder).get(e.name), r.field(slot, e.name)
		if v == (Value{}) {
			v = undefined(e.name)
		}
		if in != nil && len(in.writes) > 0 {
			return v, nil
		}

		return v, in
	}
}

// outsideSequence is outside, but has noted needAll, and gives no input, unless the value is a sequence.
func (c *compiler) outsideSequence(e *expression) watcher {
	watch := c.outside(e)
	if watch == nil {
		return nil
	}

	return func(r *Renderer) (Value, *input) {
		v, in := watch(r)
		if !v.isSequence() {
			in.needAll()
			return v, nil
		}

		return v, in
	}
}

func (c *compiler) watchedAssignment(target *expression) func(*Renderer, Value) {
	slot, ok := c.outerSlot(target.operands[0])
	if !ok {
		return nil
	}

	return func(r *Renderer, v Value) {
		n := mustNamespace(r.top.slots[slot])
		in := r.field(slot, target.name)
		n.set(target.name, v)
		in.noteWrite(v)
	}
}

func (c *compiler) watchedValue(e *expression) evaluator {
	switch {
	case e.form == formItem:
		return c.watchedItem(e)
	case e.form == formAttribute:
		return noting(c.outside(e), (*input).needAll)
	case e.isLength():
		return noting(c.watchedLength(e), (*input).needLength)
	}

	return nil
}

func noting(watch watcher, note func(*input)) evaluator {
	if watch == nil {
		return nil
	}

	return func(r *Renderer) Value {
		v, in := watch(r)
		note(in)

		return v
	}
}

// watchedItem compiles the likes of messages[i + 1].
func (c *compiler) watchedItem(e *expression) evaluator {
	watch := c.outsideSequence(e.operands[0])
	if watch == nil {
		return nil
	}
	index := c.value(e.operands[1])

	return func(r *Renderer) Value {
		list, in := watch(r)
		key := index(r)

		if key.isInt() && key.n >= 0 {
			in.needItem(int(key.n))
		} else {
			in.needAll()
		}

		return r.item(list, key)
	}
}

// watchedTruth compiles the likes of "if messages".
func (c *compiler) watchedTruth(e *expression) condition {
	value := noting(c.outsideSequence(e), func(in *input) { in.needOrder(0) })
	if value == nil {
		return nil
	}

	return func(r *Renderer) bool { return value(r).truth() }
}

// lastMayLead serves the likes of "add_generation_prompt and loop.last". Asking loop first spares the other iterations
// a need for the variable, and cannot be noticed once the loop has all its items.
func (c *compiler) lastMayLead(e *expression) condition {
	last := e.operands[1]
	if last.form == formNot {
		last = last.operands[0]
	}

	_, isOuter := c.outerSlot(e.operands[0])
	if !isOuter || last.form != formAttribute || last.name != "last" || !last.operands[0].isName("loop") {
		return nil
	}
	holder := c.value(last.operands[0])

	return func(r *Renderer) bool {
		v := holder(r)
		return v.kind() == kindLoop && as[loop](v).source == nil
	}
}

func (c *compiler) watchedLength(e *expression) watcher {
	watch := c.outsideSequence(e.operands[0])
	if watch == nil {
		return nil
	}

	return func(r *Renderer) (Value, *input) {
		v, in := watch(r)
		return integer(r.length(v)), in
	}
}

// watchedComparison compiles the likes of "loop.index0 < messages|length - 1", which needs an outer integer or length
// only to stay on its side of the other operand.
func (c *compiler) watchedComparison(e *expression) condition {
	if !c.recorded() || e.words[0] == "in" || e.words[0] == "not in" {
		return nil
	}
	left, right, holds := c.measure(e.operands[0]), c.measure(e.operands[1]), relationNamed(e.words[0])

	return func(r *Renderer) bool {
		a, inA := left(r)
		b, inB := right(r)

		switch {
		case !a.isSmall() || !b.isSmall() || inA != nil && inB != nil:
			inA.needAll()
			inB.needAll()
		case inA != nil:
			inA.needOrder(inA.value.n + b.n - a.n)
		case inB != nil:
			inB.needOrder(inB.value.n + a.n - b.n)
		}

		return holds(r, a, b)
	}
}

// measure compiles any expression. It gives an input only with an integer that goes up and down with the input's own
// value or length, one for one.
func (c *compiler) measure(e *expression) watcher {
	var watch watcher

	switch {
	case e.isSum():
		return shifted(c.measure(e.operands[0]), e.name, c.value(e.operands[1]))
	case e.isLength():
		watch = c.watchedLength(e)
	case e.form == formAttribute && e.operands[0].isName("loop"):
		watch = c.loopMeasure(e)
	default:
		watch = integerOnly(c.outside(e))
	}
	if watch != nil {
		return watch
	}
	value := c.value(e)

	return func(r *Renderer) (Value, *input) { return value(r), nil }
}

func integerOnly(watch watcher) watcher {
	if watch == nil {
		return nil
	}

	return func(r *Renderer) (Value, *input) {
		v, in := watch(r)
		if !v.isSmall() {
			in.needAll()
			return v, nil
		}

		return v, in
	}
}

func shifted(watch watcher, operator string, shift evaluator) watcher {
	return func(r *Renderer) (Value, *input) {
		v, in := watch(r)
		by := shift(r)
		if !by.isSmall() {
			in.needAll()
			in = nil
		}

		return r.calculate(operator, v, by), in
	}
}

func (c *compiler) loopMeasure(e *expression) watcher {
	if e.name != "length" && e.name != "revindex" && e.name != "revindex0" {
		return nil
	}
	holder, field := c.value(e.operands[0]), loopField(e.name)

	return func(r *Renderer) (Value, *input) {
		v := holder(r)
		if v.kind() != kindLoop || as[loop](v).input == nil {
			return r.attribute(v, e.name), nil
		}

		l := as[loop](v)

		return field(r, &loop{items: l.items, index: l.index}), l.input
	}
}
