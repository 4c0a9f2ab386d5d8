package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/specs"
)

// outage is a source that could not be reached. The steps that would take its rows share it.
type outage struct {
	source, cause string
}

func (o *outage) drop() dag.Drop {
	return dag.Drop{Reason: "unreachable", Fault: true, Detail: o.cause}
}

func onlyIDs() *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{columns.Field(dag.ID, arrow.BinaryTypes.String)}, nil)
}

// standIn returns the source that records the outage.
func (s *step) standIn(out *dag.Outage) *dag.Source {
	s.outage = &outage{source: s.ID, cause: out.Cause}

	return &dag.Source{Schema: onlyIDs(), Splits: []dag.Split{{
		Fingerprint: "outage: " + out.Cause,
		Read:        func(_ context.Context, feed dag.Feed) error { return feed.Drop(s.ID, s.outage.drop()) },
	}}}
}

// skip reports whether one of the step's inputs has an outage. The step then only records the rows of the others as
// lost, since a result made of those alone would be wrong.
func (c *compiler) skip(s *step) bool {
	at := slices.IndexFunc(s.inputs, func(l link) bool { return l.outage != nil })
	if at < 0 {
		return false
	}

	s.outage = s.inputs[at].outage
	s.fingerprints = append(s.fingerprints, "skipped: "+s.outage.cause)
	c.warnings = append(c.warnings, fmt.Sprintf("%s: skipped, as the rows of %s could not be read", s.ID, s.outage.source))

	lose := func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		for row := range in.Len() {
			in.Drop(row, s.outage.drop())
		}

		return columns.Conform(in.Rows(), onlyIDs())
	}

	o := &operator{
		step: s, shape: &dag.Map{Reads: []string{}, Apply: lose}, in: onlyIDs(), out: onlyIDs(),
		needed: map[string]bool{dag.ID: true},
	}

	for _, input := range s.inputs {
		o.inputs = append(o.inputs, input.output())
	}

	s.operators = []*operator{o}

	return true
}

func (p *planner) Available(ref specs.StepRef) bool {
	lost := slices.ContainsFunc(p.step.links(), func(l link) bool { return l.ID == ref.ID && l.outage != nil })
	if lost {
		p.DependsOn("without " + ref.ID)
	}

	return !lost
}

// needs records that the step reads another's rows, which is an error after an outage.
func (p *planner) needs(other link) {
	if other.outage != nil {
		p.starved = fmt.Errorf("it cannot do without the rows of %s: %s", other.outage.source, other.outage.cause)
	}
}

func (p *planner) TempDir() string {
	return p.compiler.engine.scratch
}
