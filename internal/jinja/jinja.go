// Package jinja renders Jinja templates byte for byte as the transformers library does, and tells which bytes of the
// result came from the caller's data.
//
// The dialect is that of Jinja 3.1's immutable sandbox with trim_blocks, lstrip_blocks and loop controls, plus
// raise_exception, strftime_now, the generation tag and a tojson that is Python's json.dumps. Values behave as
// Python's do. Where Python raises, rendering fails. So does whatever is not implemented, such as includes, recursive
// loops, or printing an object whose text would hold its address: no template gives other text than it would there.
//
// [ParseStrict] gives a second dialect, for prompts, in which nothing that is missing passes for text.
//
// Source becomes tokens (lex.go), a tree (parse*.go) and then closures (compile.go, expression.go, loop.go, macro.go)
// over numbered variables (scope.go). A Renderer skips what it can prove to be as in its last render; trace.go tells
// how. Inside the package a failure is a panic, which Parse and Render turn into an error.
package jinja

import (
	"fmt"
	"time"
)

// The bounds that turn a runaway template into an error.
const (
	maxText  = 1 << 28 // bytes in one string, or in the output
	maxItems = 1 << 22 // items in one list
	maxRange = 100_000 // as in Jinja's sandbox
	maxCalls = 200     // macros and generators within one another; Python's stack ends at about this depth
	maxDepth = 900     // values, or pieces of syntax, within one another
	maxSteps = 1 << 26 // iterations, calls and other work in one render: a few seconds' worth

	bytesPerStep = 128
	itemsPerStep = 4
)

// A Template is safe for concurrent use.
type Template struct {
	name   string
	body   action
	slots  []Value        // the top frame as every render starts with it
	inputs map[string]int // the slot of each variable that the caller may give
	strict *strictness    // nil in the dialect of transformers

	traces, searches, stretches, selections int
}

// Parse compiles a template. An error reads "name:line: cause".
func Parse(name, source string) (_ *Template, err error) {
	defer func() { err = asError(recover(), name, 1) }()

	return compile(name, parse(lex(source)), nil), nil
}

// A Renderer renders one template again and again, on one goroutine.
type Renderer struct {
	template *Template
	now      time.Time
	budget   int // of steps, for each render

	top    frame
	frame  *frame   // of the macro that is running, or top
	frames []*frame // spare ones, by depth of calls
	stack  []Value  // the arguments of calls under way
	counts []Value  // 0, 1, 2, …, which ranges share
	out    *buffer  // where text goes; strings are built at its end too, and then cut off
	line   int
	calls  int
	steps  int
	acts   int // goes up whenever the test of an if holds, or something other than a method of a string or dict is called

	traces    []trace
	findings  []findings
	stretches []stretch
	picks     []picks
	trace     *trace // the one being recorded, if any
	ran       int    // how many iterations of traces and backwards have run, rather than been skipped
	draft     draft
	result    result
}

// NewRenderer returns a Renderer whose strftime_now tells the given time.
func (t *Template) NewRenderer(now time.Time) *Renderer {
	return &Renderer{
		template:  t,
		now:       now,
		budget:    maxSteps,
		top:       frame{slots: make([]Value, len(t.slots))},
		traces:    make([]trace, t.traces),
		findings:  make([]findings, t.searches),
		stretches: make([]stretch, t.stretches),
		picks:     make([]picks, t.selections),
	}
}

// Render runs the template. Of two variables with one name the later counts. An error reads "name:line: cause", and
// shows … in place of any text whose origin is not 0.
func (r *Renderer) Render(variables []Entry) (_ Output, err error) {
	defer func() { err = asError(recover(), r.template.name, r.line) }()

	copy(r.top.slots, r.template.slots)
	for _, variable := range variables {
		if slot, ok := r.template.inputs[variable.Key]; ok {
			r.top.slots[slot] = variable.Value
		}
	}

	r.draft.reset()
	r.frame, r.out, r.stack, r.trace = &r.top, &r.draft.buffer, r.stack[:0], nil
	r.calls, r.steps = 0, 0
	r.template.body(r)

	return r.result.update(&r.draft), nil
}

// spend counts work against the render's budget.
func (r *Renderer) spend(steps int) {
	if r.steps += steps; r.steps > r.budget {
		panic(failure{cause: "the template takes too many steps"})
	}
}

// spendOn counts one pass over a string or a collection.
func (r *Renderer) spendOn(v Value) {
	switch {
	case v.kind() == kindString:
		r.spend(1 + int(v.n)/bytesPerStep)
	case v.isCollection():
		r.spend(1 + int(v.n)/itemsPerStep)
	}
}

// descend counts one more level of calls. The caller lowers r.calls again.
func (r *Renderer) descend() {
	r.spend(1)
	if r.calls++; r.calls > maxCalls {
		fail("calls are nested more than %d deep", maxCalls)
	}
}

// visit counts one step of a walk through nested values.
func (r *Renderer) visit(depth int) {
	r.spend(1)
	if depth > maxDepth {
		fail("values are nested more than %d deep", maxDepth)
	}
}

// A failure is what this package panics with. Its cause never holds the caller's text.
type failure struct {
	line  int // 0 for the line being rendered
	cause string
}

func fail(format string, arguments ...any) {
	failAt(0, format, arguments...)
}

func failAt(line int, format string, arguments ...any) {
	panic(failure{line, fmt.Sprintf(format, arguments...)})
}

// unsupported fails where Jinja might have gone on.
func unsupported(format string, arguments ...any) {
	fail(format+" is not supported", arguments...)
}

// asError turns a recovered failure into an error. Any other panic is a bug, and goes on.
func asError(recovered any, name string, line int) error {
	if recovered == nil {
		return nil
	}

	if missing, ok := recovered.(*MissingError); ok {
		missing.Line = line
		return missing
	}

	f, ok := recovered.(failure)
	if !ok {
		panic(recovered)
	}
	if f.line > 0 {
		line = f.line
	}

	return fmt.Errorf("%s:%d: %s", name, line, f.cause)
}
