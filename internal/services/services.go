// Package services names what the engine gives Rowmill's own modules beyond the contract of package dag, and so
// without a promise to users. A module gets each by a type assertion, which always holds.
package services

import "github.com/rowmill/rowmill/dag"

// Batch is what every [dag.Batch] of the engine also is.
type Batch interface {
	dag.Batch

	// Scratch returns a place for what a module keeps from one batch of a task to the next. It starts as nil.
	Scratch() *any
}

// Inbox is what every [dag.Inbox] of the engine also is.
type Inbox interface {
	dag.Inbox

	// Room returns how many bytes the round may hold, and a temporary folder for what it cannot.
	Room() (bytes int64, scratch string)
}

// Members is what every [dag.Members] of the engine also is.
type Members interface {
	dag.Members

	// StartAt has the group come out at the place of another row than its first.
	StartAt(row int)
}
