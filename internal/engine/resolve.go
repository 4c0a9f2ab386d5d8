package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/specs"
)

// step is a step of the spec, joined to its module and its neighbours.
type step struct {
	*specs.Step
	derivation
	attaching

	module  dag.Module
	options dag.Options
	inputs  []link // from `from`
	sides   []link // from its options

	// broken says that a mistake keeps the step from being planned.
	broken bool

	// version is the one whose rows it reads from the lake, if any.
	version *lake.Version

	// browses are those that its queries can read.
	browses []*lake.Version

	// outage is set if the step has no rows because a source could not be reached.
	outage *outage

	operators    []*operator // empty unless it is planned
	fingerprints []string    // what its results depend on, besides its input
	holdsSecrets bool
	indexes      []*earlier
	roles        []*role
	keeps        func(in int64) int64
	readsDataset bool
	cutsToWindow bool
}

// link is a reference to another step.
type link struct {
	*step
	at specs.Pos
}

func (s *step) links() []link {
	return slices.Concat(s.inputs, s.sides)
}

// output is the operator whose rows are the step's.
func (s *step) output() *operator {
	return s.operators[len(s.operators)-1]
}

// resolve finds each step's module and inputs, and decodes its options.
func (c *compiler) resolve(spec *specs.Spec) []*step {
	steps := make([]*step, len(spec.Steps))
	for i, written := range spec.Steps {
		steps[i] = &step{Step: written, fingerprints: []string{written.Fingerprint()}}
	}

	for i, s := range steps {
		var known bool

		if s.module, known = c.engine.Registry.Lookup(s.Uses); known {
			s.options = s.module.Options()
			refs, problems := s.Decode(s.options)
			c.problems, s.broken = append(c.problems, problems...), len(problems) > 0
			s.sides = c.link(s, refs, steps)
		} else if s.broken = true; s.Uses != "" {
			c.problems.Addf(s.UsesAt, "no module %q%s", s.Uses, suggest.Hint(s.Uses, c.engine.Registry.Names()))
		}

		c.findInputs(s, steps[:i], steps)
	}

	return steps
}

// takes says how the step takes rows from others.
func (s *step) takes() dag.Inputs {
	if option := s.module.SourceOption; option != "" && s.Has(option) {
		return dag.None
	}

	return s.module.Inputs
}

func (c *compiler) findInputs(s *step, above, steps []*step) {
	switch option := s.module.SourceOption; {
	case s.takes() == dag.None && len(s.From) == 0:
	case s.takes() == dag.None && option == "":
		c.problems.Addf(s.From[0].At, "%s is a source, and takes no `from`", s.Uses)
	case s.takes() == dag.None:
		c.problems.Addf(s.From[0].At, "%s reads either its `%s` or the steps in `from`, not both", s.Uses, option)
	case len(s.From) > 0:
		s.inputs = c.link(s, s.From, steps)
		c.checkRepeats(s)
	case len(above) > 0:
		s.inputs = []link{{above[len(above)-1], s.At}}
	case option != "":
		s.broken = true
		c.problems.Addf(s.At, "%s needs `%s`, or else rows from a step above it or in `from`", s.Uses, option)
	case s.options != nil:
		s.broken = true
		c.problems.Addf(s.At, "%s needs rows, but no step is above it; start with a source, or give `from`", s.Uses)
	}
}

func (c *compiler) link(s *step, refs []specs.StepRef, steps []*step) []link {
	var (
		links []link
		ids   []string
	)

	for _, other := range steps {
		ids = append(ids, other.ID)
	}

	for _, ref := range refs {
		if at := slices.Index(ids, ref.ID); at >= 0 {
			links = append(links, link{steps[at], ref.At})
		} else {
			s.broken = true
			c.problems.Addf(ref.At, "no step %q%s", ref.ID, suggest.Hint(ref.ID, ids))
		}
	}

	return links
}

func (c *compiler) checkRepeats(s *step) {
	for i, input := range s.inputs {
		if slices.ContainsFunc(s.inputs[:i], func(earlier link) bool { return earlier.step == input.step }) {
			s.broken = true
			c.problems.Addf(input.at, "step %q is in `from` twice", input.ID)
		}
	}
}

// order returns the steps with each after those that it reads, and otherwise as in the spec.
func (c *compiler) order(steps []*step) []*step {
	var (
		ordered, path []*step
		visit         func(s *step)
	)

	visit = func(s *step) {
		if slices.Contains(ordered, s) {
			return
		}

		path = append(path, s)

		for _, l := range s.links() {
			if start := slices.Index(path, l.step); start >= 0 {
				s.broken = true
				c.problems.Addf(l.at, "these steps form a cycle: %s", describeCycle(path[start:]))
			} else {
				visit(l.step)
			}
		}

		path, ordered = path[:len(path)-1], append(ordered, s)
	}

	for _, s := range steps {
		visit(s)
	}

	return ordered
}

func describeCycle(cycle []*step) string {
	reads := make([]string, len(cycle))
	for i, s := range cycle {
		reads[i] = fmt.Sprintf("%s reads %s", s.ID, cycle[(i+1)%len(cycle)].ID)
	}

	return strings.Join(reads, ", ")
}

// unusedSteps warns of each step whose rows go nowhere.
func unusedSteps(steps []*step) []string {
	used := map[*step]bool{}

	for _, s := range steps {
		for _, l := range s.links() {
			used[l.step] = true
		}
	}

	var warnings []string

	for _, s := range steps {
		if !used[s] && !s.publishes() && !s.gates() && s.outage == nil {
			warnings = append(warnings, s.ID+": no step takes its rows, so they are not published")
		}
	}

	return warnings
}
