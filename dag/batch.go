package dag

import "github.com/apache/arrow-go/v18/arrow"

// Batch is some of a step's input rows, a few megabytes of them, and the means to say what becomes of each.
// Rows are numbered from 0 within it.
type Batch interface {
	// Rows returns the rows. Columns that neither this step nor a later one reads may be all null.
	Rows() arrow.RecordBatch

	// Len returns the number of rows, which is never 0.
	Len() int

	// ID returns a row's _id.
	ID(row int) string

	// Drop takes a row out of the step's output and records why. A row's first drop counts.
	Drop(row int, why Drop)

	// Warn tells the user of something that loses no row. A run shows each different message once.
	Warn(message string)
}

// Drop says why a row went. It is stored for good, so none of it may quote the row's text.
type Drop struct {
	// Reason is a short name, such as "near_duplicate", that drops are counted by.
	Reason string

	// Fault marks a row that was lost, not left out by design. It makes the run partial, or fails it where the
	// step has `on_error: fail`.
	Fault bool

	// RelatedID is the _id of the row that explains this drop, and Score says how closely. Both are optional.
	RelatedID string
	Score     *float64

	// Detail is one optional sentence for a person.
	Detail string
}
