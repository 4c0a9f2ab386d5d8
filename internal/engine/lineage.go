package engine

import (
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// lineage says where the rows of some steps get their ids. Its origins are in the order of the steps that it returns.
func (c *compiler) lineage(ordered []*step) (lineage *lake.Lineage, sources []*step) {
	lineage = &lake.Lineage{Queries: map[string]lake.Query{}}

	for _, s := range ordered {
		steps, datasets := flowFrom(s, ordered)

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
				lineage.Queries[s.ID] = lake.Query{Numbers: columns.Index(shape.Schema, dag.ID) < 0, Datasets: datasets}
			}
		}
	}

	return lineage, sources
}

// flowFrom returns the steps that a step's rows flow through, itself first, and the datasets that those write.
func flowFrom(from *step, ordered []*step) (steps, datasets []string) {
	for _, s := range ordered {
		if s != from && !slices.ContainsFunc(s.inputs, func(l link) bool { return slices.Contains(steps, l.ID) }) {
			continue
		}

		if steps = append(steps, s.ID); s.sink() != nil {
			datasets = append(datasets, s.sink().Dataset)
		}
	}

	return steps, datasets
}
