package dag

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
)

// Sink makes a version of a dataset from its input. All its input flows on to later steps, the rows that it drops too.
type Sink struct {
	// Dataset is the name to publish under, and Purpose says what the data is for.
	Dataset string
	Purpose string

	// Mode and Format default to Replace and Parquet.
	Mode   Mode
	Format Format

	// Schema describes the dataset's rows. For JSONL it gives SQL and other readers their columns, and may have
	// a [JSONField].
	Schema *arrow.Schema

	// Write exports each row of a batch, or drops it.
	Write func(ctx context.Context, in Batch, out Shards) error

	// Finish, if set, is called once, when all rows are written and before they are published. An error from it
	// fails the run.
	Finish func(ctx context.Context, export Export) error
}

// Export is what a [Sink] has done in a run.
type Export interface {
	// Exported counts the input rows that were exported, and Dropped those dropped for one reason.
	Exported() int64
	Dropped(reason string) int64

	// Warn is as in [Batch].
	Warn(message string)
}

// Mode says what becomes of the rows of a dataset's latest version.
type Mode string

// The modes of a sink.
const (
	Replace Mode = "replace"
	Append  Mode = "append"
)

// JSONField returns a field of a JSONL dataset that holds any JSON value.
func JSONField(name string) arrow.Field {
	return columns.JSONField(name)
}

// Format is the kind of file that a dataset is kept in.
type Format string

// The formats of a dataset.
const (
	Parquet Format = "parquet"
	JSONL   Format = "jsonl"
)

// Train is the split of a dataset that has no others.
const Train = "train"

// Shards takes a sink's output, and keeps the rows of each split in the order given. A split's name is letters,
// digits and underscores.
type Shards interface {
	// WriteRows adds rows to a Parquet dataset.
	WriteRows(split string, rows arrow.RecordBatch) error

	// WriteLine adds one JSON object, which has no line break in it or after it, to a JSONL dataset.
	WriteLine(split string, line []byte) error
}
