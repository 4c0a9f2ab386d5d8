// Package sofar is for sources that read what a dataset holds so far, which is nothing before its first version.
package sofar

import (
	"context"

	"github.com/rowmill/rowmill/dag"
)

// Planner is what every [dag.Planner] of the engine also is.
type Planner interface {
	dag.Planner

	// Lacks reports whether ref is the name, without a version, of a dataset that has never been made.
	Lacks(ref string) bool

	// Follows starts the run over if a dataset gets another version, or its first, before the commit.
	Follows(name string)
}

// Nothing returns a split without rows. Without any split, a check would take the rows for unknown and estimate no
// model's cost.
func Nothing() dag.Split {
	return dag.Split{Fingerprint: "none", Read: func(context.Context, dag.Feed) error { return nil }}
}
