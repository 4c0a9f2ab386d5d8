package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// CompileTrial is like Compile, but its plan takes only the first rows, and a gate that says no only warns. The engine
// must be [Config.Traceless].
//
// The rows are limited as early as leaves each of them whole: at a source, unless a step below it mixes rows, as
// assembly and queries do, and then after that step. Filters that come next are passed first, or often no row would be
// left. No model is asked about more rows, even if that cuts a side input short.
func (e *Engine) CompileTrial(ctx context.Context, spec *specs.Spec, found specs.Problems, rows int64) (*Plan, error) {
	c := &compiler{engine: e, surveys: newSurveys(everything), problems: slices.Clone(found)}

	c.rewrite = func(ordered []*step) []*step {
		var limited []*step

		for _, s := range ordered {
			if s.fit() != nil {
				c.checkTrialOfFit(s, limited)
			} else if (len(s.inputs) == 0 || s.mixes()) && limitsAfter(s, ordered) {
				at := lastFilterAfter(s, ordered)
				limited = append(limited, at)
				limit(s, at, rows)
				c.warnOfCut(at, ordered)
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

// checkTrialOfFit says what a trial makes of a fit, given the steps whose rows are limited.
func (c *compiler) checkTrialOfFit(s *step, limited []*step) {
	switch cut := s.above(func(above *step) bool { return slices.Contains(limited, above) }); {
	case cut != nil:
		c.warnings = append(c.warnings, fmt.Sprintf("%s: it gets only the first rows of %s, so its result says nothing "+
			"of a full run's", s.ID, cut.ID))
	case s.asks():
		c.problems.Addf(s.At, "step %s uses a model, and a trial cannot limit what it asks; give it less to do, or its "+
			"roles a budget, and run it without --limit", s.ID)
	default:
		c.warnings = append(c.warnings, s.ID+": it needs its input whole, so a trial does all of its work")
	}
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
		case s.fit() != nil:
			reached, mixed = append(reached, s), true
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

// lastFilterAfter returns the last step that only leaves rows out, of those that come straight after one, or else that
// one. After a source they must be row by row, so that reading can stop early.
func lastFilterAfter(from *step, ordered []*step) *step {
	last := from

	for s := soleReader(from, ordered); s != nil; s = soleReader(s, ordered) {
		_, rowByRow := s.output().shape.(*dag.Map)
		streams := rowByRow && len(s.operators) == 1 && len(s.sides) == 0

		if s.asks() || s.mixes() || s.sink() != nil || !streams && !from.mixes() {
			break
		}

		if s.module.Filters {
			last = s
		}
	}

	return last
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
