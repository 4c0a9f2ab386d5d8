package dag

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Gate passes its input on unchanged, and has the last word on whether the run may publish.
//
// Later steps do not wait for its verdict. It needs no step after it.
type Gate struct {
	// Reads is as in [Map].
	Reads []string

	// Observe returns what Judge needs to know of a batch, as any number of rows of Findings. It must not drop any.
	Findings *arrow.Schema
	Observe  func(ctx context.Context, in Batch) (arrow.RecordBatch, error)

	// Judge is called once with all findings in input order, also if there was no input. An error from it fails the
	// run. Warn is as in [Batch].
	Judge func(ctx context.Context, findings Rows, warn func(message string)) error
}

func (*Gate) shape() {}

// Rows is rows that can be read any number of times.
type Rows interface {
	// Scan calls visit with each batch in order.
	Scan(ctx context.Context, visit func(arrow.RecordBatch) error) error
}

// Total is a condition on aggregates, such as count(*) > 100, that is bound to a scope's columns.
type Total interface {
	// Columns is as in [Expr].
	Columns() []string

	// Eval reports whether the condition is true of the rows together. If it is not, seen gives the values of its
	// aggregates, such as "count(*) is 7", without any text of a row.
	Eval(ctx context.Context, rows Rows) (holds bool, seen []string, err error)
}
