package label

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Lineage follows model-labelled columns through the expressions of one step, to keep them out of a [Reserved] one. It
// has the labelled column that each name comes of. Names are in lower case, as SQL ignores case.
type Lineage map[string]string

// LineageOf returns that of a step's inputs.
func LineageOf(schemas ...*arrow.Schema) Lineage {
	l := Lineage{}

	for _, schema := range schemas {
		for _, column := range Columns(schema) {
			l[strings.ToLower(column)], l[strings.ToLower(By(column))] = column, column
		}
	}

	return l
}

// Add notes that a column is computed from others, and returns an error if it may not be.
func (l Lineage) Add(column string, from []string) error {
	for _, name := range from {
		origin, labelled := l[strings.ToLower(name)]
		if !labelled {
			continue
		}

		if Reserved(column) {
			return fmt.Errorf("%q may not come of the model-labelled column %q, as it says how a run really ended; "+
				"give it another name, and name that in the export's `verified` to train on a model's word", column, origin)
		}

		l[strings.ToLower(column)] = origin
	}

	return nil
}

// AddAll is Add for columns that may be computed from each other, in any order.
func (l Lineage) AddAll(from map[string][]string) error {
	for known := 0; known < len(l); {
		known = len(l)

		for _, column := range slices.Sorted(maps.Keys(from)) {
			if err := l.Add(column, from[column]); err != nil {
				return err
			}
		}
	}

	return nil
}
