package engine

import (
	"errors"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
)

// Annotator is what every [dag.Planner] of the engine also is, for the sources that Rowmill's own commands put
// together. It is no part of dag, as it names the lake's types.
type Annotator interface {
	dag.Planner

	// Annotates says that a source's rows are about those of a version, and have their ids. Erasure then follows them as
	// if they were made of those. They lack nothing if that version is partial.
	Annotates(ref string)

	// Requires adds a condition of the commit. If that finds [lake.ErrStale], the step is planned again.
	Requires(guard lake.Guard)

	// Follows says that the run goes on from a dataset as it is now, or from there being none. If that gets another
	// version before the commit, the run starts over, so that neither writer's work is lost.
	Follows(name string)
}

var _ Annotator = (*planner)(nil)

func (p *planner) Annotates(ref string) {
	if version, _ := p.findVersion("", ref); version != nil {
		p.step.version, p.compiler.consults = version, append(p.compiler.consults, version)
		p.Requires((&Plan{Reads: []*lake.Version{version}}).guardReads)
	}
}

func (p *planner) Requires(guard lake.Guard) {
	p.compiler.guards = append(p.compiler.guards, guard)
}

func (p *planner) Follows(name string) {
	version, err := p.compiler.engine.Catalog.Find(p.ctx, name)
	if err != nil && !errors.Is(err, lake.ErrUnknown) {
		p.failure = err
	}

	p.Requires(lake.StillLatest(name, version))
}
