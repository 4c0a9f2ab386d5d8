package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dag"
)

// stage is work that needs no exchange between its tasks. Rows flow through its operators without touching a disk.
type stage struct {
	// passes says what it does, in order.
	passes []pass

	// What it reads decides how it is cut into tasks: by split, by part, by bucket, by range, or not at all.
	source   *dag.Source
	parts    []port
	notes    port // with parts, the notes addressed to their rows
	onlyTold bool // skip the parts that have no notes
	together bool // give all notes to one task
	ranges   *ranging

	// holds, if set, is a port under which later stages find its tasks' own parts.
	holds port

	after []*stage
	run   func(w *work) error
}

// pass is one thing that a stage does for an operator.
type pass struct {
	operator *operator
	name     string // empty for the pass that makes the operator's rows

	// tables are the operators whose whole output it can read.
	tables []*operator
}

// The passes that hand out places, which depend on where a task stands in its stage.
const (
	summarizePass = "summarize"
	shufflePass   = "shuffle"
	askPass       = "ask"
)

func (p pass) placesRows() bool {
	return p.name == summarizePass || p.name == shufflePass || p.name == askPass
}

// private reports whether the pass's own files hold something of rows that must not outlive the run. One that makes
// its operator's rows writes only their drops, or shards, unless it is a gate's or a fit's.
func (p pass) private() bool {
	_, observes := p.operator.shape.(*dag.Gate)
	_, fits := p.operator.shape.(*dag.Fit)

	return (p.name != "" || observes || fits) && (p.operator.private || p.operator.step.holdsSecrets)
}

// outlet is where rows go, within the stage that makes them.
type outlet struct {
	stage *stage

	// next are the operators that are fused to it.
	next []*operator

	// stored says that the rows are also written to parts, for later stages.
	stored bool

	// kept says that they are, for the sake of later runs.
	kept bool

	// reapplied says that later stages make the rows again, from what its own stage reads; see [hold].
	reapplied bool

	// oversized says that a task may make far more than its share of the rows. Nothing is fused to such an
	// outlet, and its parts are cut to size, so that later stages can use every thread.
	oversized bool
}

// fuser groups operators into stages.
type fuser struct {
	stages []*stage
}

func fuse(ordered []*step) []*stage {
	var f fuser

	for _, s := range ordered {
		for _, o := range s.operators {
			f.place(o)
		}
	}

	return f.sorted()
}

// place adds an operator to the stages, after its inputs have been.
func (f *fuser) place(o *operator) {
	switch shape := o.shape.(type) {
	case *dag.Source:
		o.outlet.oversized = lopsided(shape.Splits)
		o.outlet.stage = f.add(o, "", &stage{source: shape, run: func(w *work) error { return w.readSplit(o, shape) }})

		if shape.GivenIDs {
			f.audit(o, o.outlet.stage)
		}
	case *dag.Whole:
		o.outlet.oversized = true
		o.outlet.stage = f.add(o, "", &stage{run: func(w *work) error { return w.runWhole(o, shape) }})
		o.outlet.stage.readsTables(o.inputs)
	case *dag.Select:
		o.outlet.stage = f.placeSelect(o, shape)
	case *dag.Ask:
		o.outlet.stage = f.placeAsk(o, shape)
	case *dag.Group:
		o.outlet.stage = f.placeGroup(o, shape)
	case *dag.Gate:
		o.outlet.stage = f.placeGate(o, shape)
	case *dag.Sink:
		o.outlet.stage = f.placeSink(o, shape)
	case *dag.Fit:
		o.outlet.stage = f.placeFit(o, shape)
	default:
		o.outlet.stage = f.feed(o, "")
	}
}

// lopsided reports whether one split is so large that working on it in one task would leave other threads idle.
func lopsided(splits []dag.Split) bool {
	const worthCutting = 16 << 20

	var total, largest int64
	for _, split := range splits {
		total, largest = total+split.Bytes, max(largest, split.Bytes)
	}

	return largest > max(worthCutting, total/8)
}

// feed brings an operator its input, and returns the stage in which that happens. It is the input's own stage
// where that can be, and otherwise a new one that reads the stored input.
func (f *fuser) feed(o *operator, name string) *stage {
	from := &o.inputs[0].outlet
	waitsForIt := func(side *operator) bool { return side.outlet.stage.follows(from.stage) }

	if len(o.inputs) == 1 && !from.oversized && !slices.ContainsFunc(o.sides(), waitsForIt) {
		from.next = append(from.next, o)
		from.stage.does(o, name)

		return from.stage
	}

	scan := f.add(o, name, &stage{run: func(w *work) error { return w.scanPart(o.in, w.into(o)) }})

	if len(o.inputs) > 1 {
		scan.run = func(w *work) error { return w.scanPart(o.in, w.notingIDs(o, w.into(o))) }
		f.audit(o, scan)
	}

	for _, input := range o.inputs {
		input.outlet.stored = true
		scan.parts, scan.after = append(scan.parts, input.port(rowsPort)), append(scan.after, input.outlet.stage)
	}

	return scan
}

func (f *fuser) add(o *operator, name string, s *stage) *stage {
	s.does(o, name)
	f.stages = append(f.stages, s)

	return s
}

func (s *stage) does(o *operator, name string) {
	s.passes = append(s.passes, pass{operator: o, name: name})
	s.readsTables(o.sides())
}

// readsTables lets the stage's latest pass read the whole output of some operators.
func (s *stage) readsTables(tables []*operator) {
	p := &s.passes[len(s.passes)-1]

	for _, table := range tables {
		table.outlet.stored = true
		p.tables, s.after = append(p.tables, table), append(s.after, table.outlet.stage)
	}
}

func (o *operator) sides() []*operator {
	sides := make([]*operator, len(o.step.sides))
	for i, side := range o.step.sides {
		sides[i] = side.output()
	}

	for _, fit := range o.step.awaits {
		sides = append(sides, fit.attached)
	}

	return sides
}

// follows reports whether s is the other stage, or must wait for it.
func (s *stage) follows(other *stage) bool {
	return slices.Contains(s.withEarlier(nil), other)
}

// withEarlier appends s to a list, after all that it waits for, leaving out what the list has.
func (s *stage) withEarlier(list []*stage) []*stage {
	if slices.Contains(list, s) {
		return list
	}

	for _, earlier := range s.after {
		list = earlier.withEarlier(list)
	}

	return append(list, s)
}

func (f *fuser) sorted() []*stage {
	var sorted []*stage
	for _, s := range f.stages {
		sorted = s.withEarlier(sorted)
	}

	return sorted
}

// title names what a stage does, such as "read, filter, unique (summarize)".
func (s *stage) title() string {
	var titles []string

	for i, p := range s.passes {
		// Of a step's passes in a row, the last says enough.
		if i+1 < len(s.passes) && s.passes[i+1].operator.step == p.operator.step {
			continue
		}

		if p.name == "" {
			titles = append(titles, p.operator.step.ID)
		} else {
			titles = append(titles, fmt.Sprintf("%s (%s)", p.operator.step.ID, p.name))
		}
	}

	return strings.Join(titles, ", ")
}
