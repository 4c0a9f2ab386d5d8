package engine

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
)

// warnOfWaste tells of each step that pays for rows which a later one leaves out without looking at the answers.
func (c *compiler) warnOfWaste(steps []*step) {
	for _, s := range steps {
		if !s.poses() {
			continue
		}

		if later := needlesslyAfter(s, steps); later != nil {
			c.warnings = append(c.warnings, fmt.Sprintf("%s: it pays for rows that step %s then drops without reading "+
				"its output; move %[2]s above it", s.ID, later.ID))
		}
	}
}

// needlesslyAfter returns the first step below one that asks which drops rows, and would drop the same ones above it.
func needlesslyAfter(asking *step, steps []*step) *step {
	made, thinned := asking.added(), false

	for s := soleReader(asking, steps); s != nil && !s.publishes() && !s.gates() && !s.mixes(); s = soleReader(s, steps) {
		_, rowByRow := s.output().shape.(*dag.Map)

		switch reads := s.readsAny(made); {
		case !reads && s.module.Filters && (rowByRow || !thinned):
			return s
		case s.module.Filters:
			// A sample or a dedup would choose among other rows if it came before this step.
			if thinned = true; !rowByRow {
				return nil
			}
		case reads || s.asks():
			return nil
		}
	}

	return nil
}

// soleReader returns the step that takes another's rows, if nothing else reads them and it takes no others.
func soleReader(from *step, steps []*step) (reader *step) {
	for _, s := range steps {
		if !slices.ContainsFunc(s.links(), func(l link) bool { return l.step == from }) {
			continue
		}

		if reader != nil || len(s.inputs) != 1 || s.inputs[0].step != from {
			return nil
		}

		reader = s
	}

	return reader
}
