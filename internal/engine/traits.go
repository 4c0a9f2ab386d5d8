package engine

import (
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// What can be told of a planned step from its shapes.

// mixes reports whether a row that the step makes may need any rows of its input.
func (s *step) mixes() bool {
	return slices.ContainsFunc(s.operators, func(o *operator) bool {
		_, groups := o.shape.(*dag.Group)
		_, sees := o.shape.(*dag.Whole)

		return groups || sees
	})
}

// poses reports whether the step asks a model about each row.
func (s *step) poses() bool {
	return slices.ContainsFunc(s.operators, func(o *operator) bool {
		_, is := o.shape.(*dag.Ask)

		return is
	})
}

// added names the columns that are new in the step: by name, by type, or as a model has replaced them.
func (s *step) added() (names []string) {
	for _, o := range s.operators {
		names = append(names, o.added()...)
	}

	return names
}

func (o *operator) added() (names []string) {
	var replaced []string
	if shape, poses := o.shape.(*dag.Ask); poses {
		replaced = shape.Replaces
	}

	for _, field := range o.out.Fields() {
		at := columns.Index(o.in, field.Name)
		if at < 0 || !columns.SameType(o.in.Field(at).Type, field.Type) || slices.Contains(replaced, field.Name) {
			names = append(names, field.Name)
		}
	}

	return names
}

func (s *step) readsAny(names []string) bool {
	return len(names) > 0 && slices.ContainsFunc(s.operators, func(o *operator) bool {
		reads := o.reads()

		return reads == nil || slices.ContainsFunc(reads, func(name string) bool { return slices.Contains(names, name) })
	})
}
