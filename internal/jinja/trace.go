package jinja

import (
	"math"

	"github.com/rowmill/rowmill/internal/borrow"
)

// Incremental rendering.
//
// A conversation is rendered again for each turn, with a longer prefix of its messages. So that this does not cost
// turns squared, every outermost loop keeps a trace from one render to the next: the text that it wrote, a checkpoint
// after each iteration, and its inputs. A macro call or a tojson outside all loops has a trace too, of one iteration.
//
// An iteration is a function of its item, its index, and what it reads from outside the loop, because Jinja sets the
// loop's own variables afresh each time. All that it can leave behind is text, and fields of namespaces. So if
// iterations 0 to k-1 would read nothing that gives other answers than last time, they need not run: their text is
// kept, their last writes to namespaces are made again, and the loop goes on at k.
//
// Three rules make that exact:
//
//   - Every read of an outer variable, in macros too, notes a need (input.go). Unless watch.go knows that an
//     expression depends on less, the need is for the whole value to be the same, origins included.
//   - A live value, such as a generator, is never the same as one of another render. An iteration that gets hold of
//     one from outside, or lets one out, therefore runs again, and so do all after it.
//   - The one exception is a namespace used as name.field, whose fields are inputs of their own.
//
// Loops that look ahead from each message get rules of their own, in scan.go and search.go, and so do loops that look
// back from the last one, in backward.go. Filtered lists are kept from one render to the next by selection.go.
//
// When a need is not met the loop resumes earlier, at worst from its start. A trace can only save time.
type trace struct {
	text   buffer
	placed placement

	ends    []checkpoint // one for each finished iteration, so that their count is the index of the running one
	stopped bool         // the last of them ended the loop
	spoiled int          // the first iteration that has to run again whatever the inputs

	items     input    // what the loop runs over
	variables []*input // by slot
	inputs    []*input // of variables and fields

	// What the render under way goes back to when the trace ends.
	out   *buffer
	steps int
}

type checkpoint struct {
	length    int  // of the text
	steps     int  // spent since the loop began, so that skipping changes nothing about the budget
	completed bool // an iteration so far has reached the end of the body
}

func (c *compiler) newTrace() int {
	c.template.traces++
	return c.template.traces - 1
}

// recorded says whether the code being compiled may run while a trace is recorded.
func (c *compiler) recorded() bool { return !c.scope.outer || c.traced }

// resume runs the iterations of an outermost loop that its trace cannot stand in for.
func (f *forStatement) resume(r *Renderer, items Value) (completed bool) {
	t := r.begin(f.trace, items)
	l := &loop{items: items, input: &t.items}
	f.expose(r, l)

	for i := len(t.ends); i < int(items.n) && !t.stopped; i++ {
		l.index = i
		t.finishIteration(r, f.step(r, items.at(i)))
	}

	l.input = nil
	r.end(t, f.captured)

	return t.latest().completed
}

func (c *compiler) deservesTrace(e *expression) bool {
	return !c.recorded() && (e.isFilter("tojson") || e.form == formCall && e.operands[0].form == formName)
}

func (c *compiler) tracedEmitter(e *expression) emitter {
	defer c.keepPlace()()
	c.traced = true

	return traced(c.newTrace(), c.captured, c.emitter(e))
}

// tracedCall traces a call if it turns out to be a macro's, whose value is its text.
func (c *compiler) tracedCall(e *expression) evaluator {
	defer c.keepPlace()()
	c.traced = true
	callee, push := c.value(e.operands[0]), c.arguments(e)
	emit := traced(c.newTrace(), true, func(r *Renderer) { r.runMacro(as[closure](callee(r)), push) })

	return func(r *Renderer) Value {
		if v := callee(r); v.kind() != kindMacro {
			return r.call(v, push)
		}

		mark := r.out.len()
		emit(r)

		return r.cut(mark)
	}
}

// traced runs an emitter as a loop of one iteration.
func traced(index int, captured bool, emit emitter) emitter {
	once := List([]Value{None()})

	return func(r *Renderer) {
		t := r.begin(index, once)
		if len(t.ends) == 0 {
			emit(r)
			t.finishIteration(r, flowOn)
		}
		r.end(t, captured)
	}
}

// begin takes a trace back to its last checkpoint that still holds, and sends the output to it.
func (r *Renderer) begin(index int, items Value) *trace {
	t := &r.traces[index]
	if t.variables == nil {
		t.variables, t.items.trace = make([]*input, len(r.top.slots)), t
	}

	// A render that runs out of steps must do so on the line where a fresh one would.
	if !t.rewind(t.stillHolding(r, items)) || r.steps+t.latest().steps > r.budget {
		t.rewind(0)
	}
	for _, in := range t.inputs {
		if len(in.writes) > 0 {
			as[namespace](r.top.slots[in.slot]).set(in.field, in.writes[len(in.writes)-1].value)
		}
	}

	t.out, t.steps = r.out, r.steps
	r.out, r.trace = &t.text, t
	r.spend(t.latest().steps)

	return t
}

// stillHolding says how many iterations would do again just what they did. It gives the inputs their new values.
func (t *trace) stillHolding(r *Renderer, items Value) int {
	count := sharedItems(t.items.value, items, min(len(t.ends), t.spoiled))
	count = t.items.renew(items, count)

	for _, in := range t.inputs {
		v := r.top.slots[in.slot]

		switch {
		case in.search != nil:
			v = in.search.lastMatch(r)
		case in.field != "":
			if n := reach(v, in.slot); n != nil {
				v = n.get(in.field)
			} else {
				count = 0
			}
		}
		count = in.renew(v, count)
	}

	return count
}

// rewind forgets all iterations from one on. It fails if it has dropped a write that is then the latest.
func (t *trace) rewind(count int) (ok bool) {
	t.stopped = t.stopped && count == len(t.ends)
	t.ends, t.spoiled = t.ends[:count], math.MaxInt
	t.text.truncate(t.latest().length)
	t.placed.intact = min(t.placed.intact, t.text.len())

	ok = t.items.rewind(count)
	for _, in := range t.inputs {
		ok = in.rewind(count) && ok
	}

	return ok
}

func (t *trace) latest() checkpoint {
	if len(t.ends) == 0 {
		return checkpoint{}
	}

	return t.ends[len(t.ends)-1]
}

func (t *trace) finishIteration(r *Renderer, next flow) {
	t.ends = append(t.ends, checkpoint{t.text.len(), r.steps - t.steps, t.latest().completed || next.completesBody()})
	t.stopped = next.endsLoop()
	r.ran++
}

func (t *trace) spoil() { t.spoiled = min(t.spoiled, len(t.ends)) }

// end hands a trace's text to the output: by reference, unless it may be cut off again.
func (r *Renderer) end(t *trace, captured bool) {
	r.out, r.trace = t.out, nil

	if captured {
		r.out.copy(borrow.String(t.text.text), t.text.spans, 0, t.text.len())
	} else {
		r.draft.insertions = append(r.draft.insertions, insertion{r.out.len(), t})
	}
}

// variable returns the input for an outer variable, or nil if no trace is being recorded.
func (r *Renderer) variable(slot int) *input {
	t := r.trace
	if t == nil {
		return nil
	}

	if t.variables[slot] == nil {
		t.variables[slot] = &input{trace: t, slot: slot, value: r.top.slots[slot]}
		t.inputs = append(t.inputs, t.variables[slot])
	}

	return t.variables[slot]
}

func (r *Renderer) readOuter(slot int) Value {
	r.variable(slot).needAll()
	return r.top.slots[slot]
}

// field returns the input for a field of the namespace in an outer variable, or nil if there is none to keep.
func (r *Renderer) field(slot int, name string) *input {
	holder := r.variable(slot)
	if holder == nil {
		return nil
	}

	n := reach(r.top.slots[slot], slot)
	if n == nil {
		r.trace.spoil()
		return nil
	}

	for _, in := range holder.fields {
		if in.field == name {
			return in
		}
	}

	in := &input{trace: r.trace, slot: slot, field: name, value: n.get(name)}
	holder.fields, r.trace.inputs = append(holder.fields, in), append(r.trace.inputs, in)

	return in
}

// reach returns the namespace in an outer variable, unless traces know it through another variable. Two inputs are
// thus never one field.
func reach(v Value, slot int) *namespace {
	if v.kind() != kindNamespace {
		return nil
	}

	n := as[namespace](v)
	if n.via != 0 && n.via != slot+1 {
		return nil
	}
	n.via = slot + 1

	return n
}
