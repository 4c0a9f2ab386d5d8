package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// CompileTrial is like Compile, but its plan takes only the first rows, and a gate that says no only warns. The engine
// must be [Config.Traceless].
//
// The rows are limited as early as leaves each of them whole: at a source, unless a step below it mixes rows, as
// assembly and queries do, and then after that step. Either way no model is asked about more, even if that cuts a side
// input short.
func (e *Engine) CompileTrial(ctx context.Context, spec *specs.Spec, found specs.Problems, rows int64) (*Plan, error) {
	c := &compiler{engine: e, surveys: newSurveys(everything), problems: slices.Clone(found)}

	c.rewrite = func(ordered []*step) []*step {
		for _, s := range ordered {
			if (len(s.inputs) == 0 || s.mixes()) && limitsAfter(s, ordered) {
				s.limit(rows)
				c.warnOfCut(s, ordered)
			}

			for _, o := range s.operators {
				if gate, ok := o.shape.(*dag.Gate); ok {
					o.shape = lenient(*gate)
				}
			}
		}

		return ordered
	}

	return c.compile(ctx, spec)
}

// limitsAfter reports whether a step's rows go on unmixed: to a model, or wherever they go.
func limitsAfter(from *step, ordered []*step) bool {
	reached, mixed, ends := []*step{from}, false, false

	for _, s := range ordered {
		if !slices.ContainsFunc(s.inputs, func(l link) bool { return slices.Contains(reached, l.step) }) {
			continue
		}

		switch {
		case s.asks():
			return true
		case s.mixes():
			mixed = true
		default:
			reached, ends = append(reached, s), ends || s.sink() != nil || s.gates()
		}
	}

	return ends && !mixed
}

// warnOfCut tells of each step that has a side input of limited rows, and so may decide otherwise than in a full run.
func (c *compiler) warnOfCut(limited *step, ordered []*step) {
	for _, s := range ordered {
		for _, side := range s.sides {
			if side.above(func(above *step) bool { return above == limited }) != nil {
				c.warnings = append(c.warnings, fmt.Sprintf("%s: it sees only the first rows of %s", s.ID, side.ID))
			}
		}
	}
}

// limit keeps the step's output to its first rows.
func (s *step) limit(rows int64) {
	s.fingerprints = append(s.fingerprints, fmt.Sprint("limit ", rows))

	last := s.output()
	if source, reads := last.shape.(*dag.Source); reads {
		last.shape = firstOf(*source, rows)

		return
	}

	// Later steps point at the last operator, so that is the one which becomes the new one.
	moved := &operator{
		step: s, index: last.index, shape: last.shape, inputs: last.inputs, in: last.in, out: last.out,
		needed: map[string]bool{dag.ID: true},
	}
	last.index, last.shape, last.inputs, last.in = last.index+1, keepFirst(rows), []*operator{moved}, last.out
	s.operators = slices.Insert(s.operators, moved.index, moved)
}

var errEnough = errors.New("enough rows are read")

// firstOf returns a source that stops after some records, of which those that it drops are some.
func firstOf(source dag.Source, rows int64) *dag.Source {
	splits := source.Splits

	read := func(ctx context.Context, out dag.Feed) (err error) {
		limited := &limitedFeed{Feed: out, left: rows}

		for i := 0; i < len(splits) && err == nil; i++ {
			err = splits[i].Read(ctx, limited)
		}

		if limited.left == 0 && errors.Is(err, errEnough) {
			return nil
		}

		return err
	}

	source.Splits = []dag.Split{{Read: read}}

	return &source
}

type limitedFeed struct {
	dag.Feed

	left int64
}

func (f *limitedFeed) Emit(rows arrow.RecordBatch) error {
	n := min(f.left, rows.NumRows())

	return f.took(n, f.Feed.Emit(rows.NewSlice(0, n)))
}

func (f *limitedFeed) Drop(id string, why dag.Drop) error {
	if f.left == 0 {
		return errEnough
	}

	return f.took(1, f.Feed.Drop(id, why))
}

func (f *limitedFeed) took(n int64, err error) error {
	if f.left -= n; f.left == 0 && err == nil {
		return errEnough
	}

	return err
}

// OverLimit is the reason for which a trial leaves out rows that it has had to make.
const OverLimit = "over_limit"

func keepFirst(rows int64) *dag.Select {
	summarize := func(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
		for row := range int(min(rows, int64(in.Len()))) {
			out.Send([]byte{0}, in.Place(row).Append(nil))
		}

		return nil
	}

	decide := func(_ context.Context, in dag.Inbox, out dag.Outbox) error {
		for n, sent := int64(0), in.NextKey(); sent && n < rows && in.NextNote(); n++ {
			out.Tell(dag.ReadPlace(in.Note()), nil)
		}

		return nil
	}

	apply := func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
		for row := range in.Len() {
			if in.Note(row) == nil {
				in.Drop(row, dag.Drop{Reason: OverLimit})
			}
		}

		return in.Rows(), nil
	}

	return &dag.Select{
		Reads: []string{}, Summarize: summarize, Rounds: []dag.Round{{Name: "limit", Decide: decide}}, Apply: apply,
	}
}

// lenient returns a gate that only warns, as a few rows need not meet what is asked of all.
func lenient(gate dag.Gate) *dag.Gate {
	judge := gate.Judge

	gate.Judge = func(ctx context.Context, findings dag.Rows, warn func(string)) error {
		var said []string

		if err := judge(ctx, findings, func(message string) { said = append(said, message) }); err != nil {
			said = slices.DeleteFunc(said, func(message string) bool { return strings.Contains(err.Error(), message) })
			said = append(said, fmt.Sprintf("a run of only these rows would fail: %v", err))
		}

		for _, message := range said {
			warn(message)
		}

		return ctx.Err()
	}

	return &gate
}
