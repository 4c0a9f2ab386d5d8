package engine

import (
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// lineage says where the rows of some steps get their ids. Its origins are in the order of the steps that it returns.
func (c *compiler) lineage(ordered []*step) (lineage *lake.Lineage, sources []*step) {
	lineage = &lake.Lineage{
		Queries: map[string]lake.Query{}, Seen: map[string][]string{}, Modelled: map[string]map[string][]string{},
		Pools: pooling(ordered),
	}

	for _, s := range ordered {
		steps, datasets := flowFrom(s, ordered)

		if s.sink() != nil && len(s.modelled) > 0 {
			lineage.Modelled[s.sink().Dataset] = s.modelled
		}

		for _, e := range s.indexes {
			if e.version != nil {
				lineage.Seen[s.ID] = append(lineage.Seen[s.ID], e.version.Name)
			}
		}

		for _, o := range s.operators {
			switch shape := o.shape.(type) {
			case *dag.Source:
				origin := lake.Origin{
					Pipeline: c.engine.Pipeline, IDColumn: shape.IDColumn, Steps: steps, Datasets: datasets,
					Numbers: !shape.GivenIDs && len(shape.Files) == 0 && s.version == nil,
				}

				if s.version != nil {
					origin.Version = s.version.Ref()
				}

				for _, file := range shape.Files {
					origin.Files = append(origin.Files,
						lake.Stamp{Name: lake.StampName(file.Name), First: file.First, Last: file.Last, Records: file.Records})
				}

				lineage.Origins, sources = append(lineage.Origins, origin), append(sources, s)
			case *dag.Whole:
				numbers := columns.Index(shape.Schema, dag.ID) < 0
				lineage.Queries[s.ID] = lake.Query{Numbers: numbers, Mixes: !numbers && !shape.RowByRow, Datasets: datasets}
			}
		}
	}

	return lineage, sources
}

// pooling returns the ids of the steps that merge unrelated rows.
func pooling(steps []*step) (ids []string) {
	for _, s := range steps {
		if slices.ContainsFunc(s.operators, (*operator).pools) {
			ids = append(ids, s.ID)
		}
	}

	return ids
}

// inputOf hashes a spec's steps together with all that its sources read. Its models and the options of the steps that
// ask them are no part of that, as those are mended to finish a partial run. It is empty if the result also depends on
// the lake, or on a fit without input.
func inputOf(spec *specs.Spec, steps []*step) string {
	facts := []any{spec.Name}

	for _, s := range steps {
		if len(s.indexes)+len(s.opens) > 0 || s.fitsAlone() {
			return ""
		}

		if facts = append(facts, s.ID, s.Uses, s.from()); !s.asks() {
			facts = append(facts, s.Fingerprint())
		}

		if source, reads := s.operators[0].shape.(*dag.Source); reads {
			for _, split := range source.Splits {
				facts = append(facts, split.Fingerprint)
			}
		}
	}

	return hashOf(facts...)
}

// flowFrom returns the steps that a step's rows flow through, itself first, and the datasets that those write.
func flowFrom(from *step, ordered []*step) (steps, datasets []string) {
	for _, s := range ordered {
		if s != from && !slices.ContainsFunc(s.inputs, func(l link) bool { return slices.Contains(steps, l.ID) }) {
			continue
		}

		steps = append(steps, s.ID)

		for _, sink := range s.sinks() {
			datasets = append(datasets, sink.Dataset)
		}
	}

	return steps, datasets
}
