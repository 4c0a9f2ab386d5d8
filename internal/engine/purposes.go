package engine

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/purpose"
)

// checkPurposes refuses to make training data of the items by which an agent is judged, and warns where rows pass
// between any other two purposes. A side input, such as the references of a decontamination, passes on no rows.
func (c *compiler) checkPurposes(steps []*step) {
	for _, s := range steps {
		checked := []string{"", purpose.Candidate}

		for _, sink := range s.sinks() {
			if !slices.Contains(checked, sink.Purpose) {
				checked = append(checked, sink.Purpose)
				c.checkPurpose(s, sink)
			}
		}
	}
}

func (c *compiler) checkPurpose(s *step, sink *dag.Sink) {
	for _, origin := range s.upstream(nil) {
		c.checkBrowsed(s, sink, origin)

		switch name, from := origin.dataset(); {
		case from == "" || from == purpose.Candidate || from == sink.Purpose:
		case origin.version != nil && purpose.Evaluates(from) && sink.Purpose == purpose.Training:
			c.problems.Addf(s.At, "%s would be training data, but step %s gives it the rows of %s, whose purpose is %s. "+
				"To keep their text out, name that step only in the `against` of decontaminate",
				sink.Dataset, origin.ID, name, from)
		default:
			c.warnings = append(c.warnings, fmt.Sprintf("%s: its purpose is %s, but it gets the rows of %s, whose "+
				"purpose is %s", s.ID, sink.Purpose, name, from))
		}
	}
}

// checkBrowsed refuses to make training data with a step that can query such items, as a model may quote what it finds.
func (c *compiler) checkBrowsed(s *step, sink *dag.Sink, origin *step) {
	for _, version := range origin.browses {
		if sink.Purpose == purpose.Training && version.Status != lake.Retired && purpose.Evaluates(version.Purpose) {
			c.problems.Addf(s.At, "%s would be training data, but step %s can quote the rows of %s, whose purpose is %s",
				sink.Dataset, origin.ID, version.Ref(), version.Purpose)
		}
	}
}

// upstream adds the steps whose rows can reach this one, each once.
func (s *step) upstream(found []*step) []*step {
	for _, input := range s.inputs {
		if !slices.Contains(found, input.step) {
			found = input.upstream(append(found, input.step))
		}
	}

	return found
}

// dataset returns the name and the purpose of the dataset that the step reads or writes. A retired one has no purpose
// left to protect.
func (s *step) dataset() (name, use string) {
	if s.version != nil && s.version.Status != lake.Retired {
		return s.version.Ref(), s.version.Purpose
	}

	if sink := s.sink(); sink != nil {
		return sink.Dataset, sink.Purpose
	}

	return "", ""
}

// warnIfRetired tells of a version that the step reads, although it was taken out of use.
func (p *planner) warnIfRetired(version *lake.Version) {
	if mark := version.Marked(lake.Retired); mark != nil {
		p.Warn(fmt.Sprintf("%s was retired on %s, by %s", version.Ref(), mark.At.Format("2006-01-02"), mark.By))
	}
}
