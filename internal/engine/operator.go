package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// operator is one shape of a step, placed in the graph.
type operator struct {
	step  *step
	index int // among the step's operators
	shape dag.Shape

	// inputs are stacked, unless the shape is a Whole. A source has none.
	inputs []*operator

	// in and out are the schemas of the rows that it takes and passes on.
	in, out *arrow.Schema

	// needed names the columns of out that are read further on.
	needed map[string]bool

	// private says that its rows are on their way to a step that holds secrets.
	private bool

	// small says that the run's input is so small that whatever may spare a later run some work is stored.
	small bool

	// outlet is where its rows go.
	outlet outlet

	// sieve is nil unless it may meet erased rows.
	sieve *sieve

	// illPrepared says that its Prepare went without some answer of a model, and so does each of its jobs.
	prepared    once
	illPrepared bool
}

// port names something that an operator's tasks write and later tasks read.
type port string

func (o *operator) port(name string) port {
	return port(fmt.Sprintf("%s/%d/%s", o.step.ID, o.index, name))
}

func (o *operator) first() bool { return o.index == 0 }
func (o *operator) last() bool  { return o == o.step.output() }

// plan asks a step's module for its shape, and makes the operators.
func (c *compiler) plan(ctx context.Context, s *step) error {
	defer func() { c.planned = append(c.planned, s) }()

	if s.broken || slices.ContainsFunc(s.links(), func(l link) bool { return len(l.operators) == 0 }) {
		return nil // its columns are unknown, so nothing more can be said of it
	}

	if !c.checkLinksToFits(s) || c.skip(s) {
		return nil
	}

	in := arrow.NewSchema(nil, nil)
	if s.takes() == dag.Stacked {
		if in = c.stack(s); in == nil {
			return nil
		}
	}

	p, before := newPlanner(ctx, c, s, in), len(c.problems)

	var shape dag.Shape

	err := shielded(func() (err error) {
		shape, err = s.options.Plan(ctx, p)

		return errors.Join(err, p.failure)
	})

	if p.starved != nil {
		return s.blame(p.starved)
	}

	if out, ok := shape.(*dag.Outage); ok && out != nil {
		shape = s.standIn(out)
	}

	if len(c.problems) > before && ctx.Err() == nil {
		// What was planned around a mistake still gives later steps their columns, if it holds together.
		if err != nil || s.adopt(shape, in) != nil {
			s.operators = nil
		}

		return nil
	}

	if err == nil {
		err = s.adopt(shape, in)
	}

	if err == nil && s.takes() == dag.Stacked {
		p.checkCase(in, s.output().out)
	}

	return s.blame(err)
}

// blame says which step an error is from.
func (s *step) blame(err error) error {
	if _, blamed := errors.AsType[*stepError](err); err == nil || blamed {
		return err
	}

	return &stepError{step: s.ID, cause: err}
}

type stepError struct {
	step  string
	cause error
}

func (e *stepError) Error() string { return fmt.Sprintf("step %s: %v", e.step, e.cause) }
func (e *stepError) Unwrap() error { return e.cause }

// stack returns the columns of a step's inputs together, or nil if they disagree.
func (c *compiler) stack(s *step) *arrow.Schema {
	stacked := s.inputs[0].output().out

	for _, input := range s.inputs[1:] {
		for _, field := range input.output().out.Fields() {
			at := columns.Index(stacked, field.Name)

			switch {
			case at < 0 || stacked.Field(at).Type.ID() == arrow.NULL:
				stacked = columns.Extend(stacked, field)
			case field.Type.ID() != arrow.NULL && !columns.SameType(stacked.Field(at).Type, field.Type):
				c.surveys.columnsMissed = true
				c.problems.Addf(input.at, "column %q is %s in %s, but %s in the steps before it; cast one with `extend`",
					field.Name, columns.TypeName(field.Type), input.ID, columns.TypeName(stacked.Field(at).Type))

				return nil
			}
		}
	}

	return stacked
}

// adopt appends the operators of a shape to the step.
func (s *step) adopt(shape dag.Shape, in *arrow.Schema) error {
	if chain, ok := shape.(dag.Chain); ok && len(chain) > 0 {
		for _, each := range chain {
			switch each.(type) {
			case *dag.Sink, *dag.Fit:
				return fmt.Errorf("module %s planned a Fit or a Sink in a Chain", s.Uses)
			}

			if err := s.adopt(each, in); err != nil {
				return err
			}

			in = s.output().out
		}

		return nil
	}

	if _, poses := shape.(*dag.Ask); poses && !s.asks() {
		return fmt.Errorf("module %s planned an Ask, but took no model from its planner", s.Uses)
	}

	o := &operator{step: s, index: len(s.operators), shape: shape, in: in, needed: map[string]bool{dag.ID: true}}

	takes := dag.Stacked
	if o.first() {
		takes = s.takes()

		for _, input := range s.inputs {
			o.inputs = append(o.inputs, input.output())
		}
	} else {
		o.inputs = []*operator{s.output()}
	}

	// After a mistake the shape may be a nil pointer, or lack its schema.
	err := shielded(func() (err error) {
		o.out, err = outputOf(shape, takes, in)

		return err
	})
	if err != nil {
		return fmt.Errorf("module %s planned a shape that cannot run: %w", s.Uses, err)
	}

	if s.operators = append(s.operators, o); s.fit() != nil {
		s.attached = newAttached(s)
	}

	return nil
}

// sink returns the step's sink, or nil.
func (s *step) sink() *dag.Sink {
	if len(s.operators) == 0 {
		return nil
	}

	sink, _ := s.output().shape.(*dag.Sink)

	return sink
}

// markNeeds works back from the ends of the graph, to find the columns that are read and the rows that are private.
func markNeeds(ordered []*step) {
	for _, s := range slices.Backward(ordered) {
		for _, o := range slices.Backward(s.operators) {
			for _, input := range o.inputs {
				o.require(input, o.reads())
			}

			for _, side := range s.sides {
				o.require(side.output(), nil)
			}
		}
	}
}

// require marks the named columns of an input as needed; nil means all of them.
func (o *operator) require(input *operator, names []string) {
	for _, name := range columns.Names(input.out) {
		if names == nil || o.needed[name] || slices.Contains(names, name) {
			input.needed[name] = true
		}
	}

	input.private = input.private || o.private || o.step.holdsSecrets
}

// preparation returns the shape's Prepare, or nil.
func (o *operator) preparation() func(context.Context) error {
	switch shape := o.shape.(type) {
	case *dag.Map:
		return shape.Prepare
	case *dag.Select:
		return shape.Prepare
	case *dag.Ask:
		return shape.Prepare
	default:
		return nil
	}
}

// reads names the columns that the operator looks at; nil means all of them.
func (o *operator) reads() []string {
	switch shape := o.shape.(type) {
	case *dag.Map:
		return shape.Reads
	case *dag.Expand:
		return shape.Reads
	case *dag.Select:
		return shape.Reads
	case *dag.Ask:
		return shape.Reads
	case *dag.Gate:
		return shape.Reads
	case *dag.Fit:
		return shape.Reads
	default:
		return nil
	}
}
