package engine

import (
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// StepPlan describes a planned step.
type StepPlan struct {
	ID, Uses string
	From     []string // its inputs, and then the steps that its options name
	Columns  []columns.Description
	Dataset  string // if it is a sink
}

// Steps describes the steps, in the spec's order.
func (p *Plan) Steps() []StepPlan {
	described := make([]StepPlan, len(p.steps))

	for i, s := range p.steps {
		described[i] = StepPlan{ID: s.ID, Uses: s.Uses, From: s.from(), Columns: columns.Describe(s.output().out)}

		if s.publishes() {
			described[i].Dataset = s.sinks()[0].Dataset
		}
	}

	return described
}

func (s *step) from() []string {
	ids := []string{}
	for _, l := range s.links() {
		ids = append(ids, l.ID)
	}

	for _, fit := range s.awaits {
		if !slices.Contains(ids, fit.ID) {
			ids = append(ids, fit.ID)
		}
	}

	return ids
}

// Asks reports whether any step uses a model.
func (p *Plan) Asks() bool {
	return slices.ContainsFunc(p.steps, (*step).asks)
}

// Stages returns the titles of the stages, in the order in which they run.
func (p *Plan) Stages() []string {
	titles := make([]string, len(p.stages))
	for i, s := range p.stages {
		titles[i] = s.title()
	}

	return titles
}

// Versions returns the versions of datasets that it reads or looks rows up in, each once.
func (p *Plan) Versions() (versions []*lake.Version) {
	for _, version := range slices.Concat(p.Reads, p.consults) {
		if !slices.ContainsFunc(versions, func(listed *lake.Version) bool { return listed.Ref() == version.Ref() }) {
			versions = append(versions, version)
		}
	}

	return versions
}
