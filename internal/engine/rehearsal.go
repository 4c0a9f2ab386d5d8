package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

// rehearsal turns planned steps into those that an estimate runs. What a model would write is filled in with made-up
// values, and a step that would read those passes all of its rows on instead.
type rehearsal struct {
	window  specs.Window
	ordered []*step
	steps   map[*step]*rehearsed
}

// rehearsed is what a rehearsal knows of one step.
type rehearsed struct {
	// madeUp names the columns of its output that have made-up values, and bypassed says that it has not really run.
	madeUp   []string
	bypassed bool

	// These are as in [Estimate].
	scaled, atMost bool
	mostCalls      int
	unknown        string

	// scale is the real rows that each row of the sample stands for as it comes in, and rows all that really go out.
	scale, rows float64
}

// need says how much of a step's rows an estimate must have.
type need int

const (
	noRows need = iota
	anyRows
	neighbours // for a group
	allRows    // for a side input, or the table of a query
)

// rewrite returns the steps that must run for the sake of those that ask.
func (r *rehearsal) rewrite(ordered []*step) []*step {
	r.ordered = ordered
	needs := map[*step]need{}

	for _, s := range slices.Backward(ordered) {
		if s.asks() {
			needs[s] = max(needs[s], anyRows)
		}

		for i, l := range s.links() {
			switch {
			case needs[s] == noRows:
			case i >= len(s.inputs) || s.takes() == dag.Separate:
				needs[l.step] = allRows
			case s.mixes():
				needs[l.step] = max(needs[l.step], needs[s], neighbours)
			default:
				needs[l.step] = max(needs[l.step], needs[s])
			}
		}
	}

	for _, s := range ordered {
		r.steps[s] = r.rehearse(s, needs[s])
	}

	return slices.DeleteFunc(slices.Clone(ordered), func(s *step) bool {
		return needs[s] == noRows || r.steps[s].unknown != ""
	})
}

func (r *rehearsal) rehearse(s *step, needed need) *rehearsed {
	its := &rehearsed{scale: 1}
	s.Step = new(*s.Step)
	s.FailOnError = false

	for _, l := range s.links() {
		above := r.steps[l.step]
		its.madeUp = append(its.madeUp, above.madeUp...)
		its.scaled, its.atMost = its.scaled || above.scaled, its.atMost || above.atMost

		if its.unknown == "" {
			its.unknown = above.unknown
		}
	}

	if _, uses := needsWindow([]*step{s}); uses && !r.window.Given {
		its.unknown = "its rows depend on the window; give one with --window"
	}

	if len(s.awaits) > 0 {
		its.unknown = fmt.Sprintf("step %s needs what step %s has yet to make", s.ID, s.awaits[0].ID)
	} else if s.fitsAlone() {
		its.unknown = "it has no input to count them by"
	}

	switch source, reads := s.operators[0].shape.(*dag.Source); {
	case its.unknown != "":
	case reads && (s.outage != nil || len(source.Splits) == 0):
		its.unknown = fmt.Sprintf("a check reads no rows of step %s", s.ID)
	case !reads:
		its.standIn(s)
	case needed == anyRows:
		s.operators[0].shape, its.scale = someRows(*source)
	case needed == neighbours:
		s.operators[0].shape, its.scale = someSplits(*source)
	}

	its.scaled = its.scaled || its.scale > 1

	return its
}

// standIn replaces what a step cannot or must not do.
func (its *rehearsed) standIn(s *step) {
	blind := s.readsAny(its.madeUp)

	switch {
	case s.publishes() || s.gates():
		its.bypass(s)
	case s.poses():
		for _, o := range s.operators {
			if shape, poses := o.shape.(*dag.Ask); poses {
				o.shape, its.mostCalls = unanswered(*shape, o), shape.MostCalls
			}
		}

		its.madeUp = append(its.madeUp, s.added()...)
	case blind && s.mixes():
		its.unknown = fmt.Sprintf("step %s makes its rows of what a model says", s.ID)
	case blind:
		its.bypass(s)
		its.atMost = its.atMost || s.module.Filters
	}
}

func (its *rehearsed) bypass(s *step) {
	its.bypassed, its.madeUp, s.sides, s.indexes = true, append(its.madeUp, s.added()...), nil, nil

	for _, o := range s.operators {
		o.shape = &dag.Map{
			Schema: o.out, Reads: []string{},
			Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) { return o.makeUp(in), nil },
		}
	}
}

// makeUp returns a batch with the columns that the operator adds. No two rows have the same text in them, or they would
// make equal requests.
func (o *operator) makeUp(in dag.Batch) arrow.RecordBatch {
	added := map[string]arrow.Array{}

	for _, name := range o.added() {
		added[name] = columns.Placeholders(o.out.Field(columns.Index(o.out, name)).Type, idsOf(in.Rows()))
	}

	return columns.Assemble(o.out, in.Rows(), added)
}

// unanswered returns an Ask that poses its questions, and passes on each row that it has asked about.
func unanswered(shape dag.Ask, o *operator) *dag.Ask {
	pose := shape.Pose

	shape.Pose = func(ctx context.Context, in dag.Batch, out dag.Questions) error { return pose(ctx, in, deaf{out}) }
	shape.Apply = func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) { return o.makeUp(in), nil }

	return &shape
}

type deaf struct{ dag.Questions }

func (d deaf) Ask(rows []int, answer func(context.Context) ([]dag.Answer, error)) error {
	answers := make([]dag.Answer, len(rows))

	return d.Questions.Ask(rows, func(ctx context.Context) ([]dag.Answer, error) {
		_, err := answer(ctx)
		if _, failed := errors.AsType[*llm.Failure](err); failed {
			err = nil
		}

		return answers, err
	})
}
