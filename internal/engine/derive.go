package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/specs"
)

// derivation says what a step's columns have to do with models.
type derivation struct {
	// computed has the columns that the step's SQL makes, each with those of the input that it may come of.
	computed map[string][]string

	// labels has, for each column that SQL or a model has made of a model's words, the model-labelled one behind it.
	labels map[string]string

	// modelled is as in [lake.Lineage]. It is nil above the steps that ask a model.
	modelled map[string][]string
}

// Computes implements [label.Planner].
func (p *planner) Computes(option string, sources map[string][]string) {
	p.computes(sources, func(column string) specs.Pos { return p.step.Locate(option + "." + column) }, "")
}

// Behind implements [label.Planner].
func (p *planner) Behind(columns []string) string { return p.step.labelBehind(columns) }

func (p *planner) computes(sources map[string][]string, at func(column string) specs.Pos, advice string) {
	p.step.computed = sources

	for _, column := range slices.Sorted(maps.Keys(sources)) {
		if origin := p.step.labelBehind(sources[column]); origin != "" && label.Reserved(column) {
			p.mistake(at(column), fmt.Sprintf("%q may not come of the model-labelled column %q, as it says how a run "+
				"really ended; give it another name, and name that in the export's `verified` to train on a model's word%s",
				column, origin, advice))
		}
	}
}

// labelBehind returns a model-labelled column that one of the input's comes of, or nothing.
func (s *step) labelBehind(names []string) string {
	for _, input := range s.inputs {
		for _, name := range names {
			if origin := input.labels[name]; origin != "" {
				return origin
			}
		}
	}

	return ""
}

// derive follows the columns of a step's inputs into its own, once it is planned.
func (s *step) derive() {
	if len(s.operators) == 0 {
		return
	}

	out := s.output().out
	s.labels = label.Origins(out)

	for _, column := range columns.Names(out) {
		from, computed := s.computed[column]
		if !computed {
			from = []string{column}
		}

		s.labels[column] = cmp.Or(s.labels[column], s.labelBehind(from))
	}

	below := slices.DeleteFunc(slices.Clone(s.inputs), func(l link) bool { return l.modelled == nil })
	if len(below) > 0 {
		s.noteModelled(below)
	} else if s.asks() {
		s.noteModelled(s.inputs)
	}
}

// noteModelled finds the columns that the rows of some inputs did not have when they met their first model.
func (s *step) noteModelled(inputs []link) {
	made := s.made()
	s.modelled = map[string][]string{}

	for _, column := range columns.Names(s.output().out) {
		from, isMade := made[column]
		if !isMade {
			from = []string{column}
		}

		var early []string

		for _, name := range from {
			its, late := sourcesIn(inputs, name)
			early, isMade = append(early, its...), isMade || late
		}

		if isMade {
			s.modelled[column] = slices.Compact(slices.Sorted(slices.Values(early)))
		}
	}
}

// sourcesIn returns what a column of some inputs came of above their models, and whether it is any other than itself
// there. One that they lack, such as a joined one, comes of nothing that they have.
func sourcesIn(inputs []link, column string) (from []string, late bool) {
	for _, input := range inputs {
		if from, late := input.modelled[column]; late {
			return from, true
		}
	}

	return []string{column}, !slices.ContainsFunc(inputs, func(l link) bool { return l.output().out.HasField(column) })
}

// made returns the columns that the step is known to give new values, each with those that it reads for that.
func (s *step) made() map[string][]string {
	if s.computed != nil {
		return s.computed
	}

	made := map[string][]string{}

	for _, o := range s.operators {
		reads := o.reads()
		if reads == nil {
			reads = columns.Names(o.in)
		}

		for _, column := range o.added() {
			made[column] = reads
		}
	}

	return made
}
