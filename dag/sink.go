package dag

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Sink makes a version of a dataset from its input. All its input flows on to later steps, the rows that it drops too.
type Sink struct {
	// Dataset is the name to publish under, and Purpose says what the data is for.
	Dataset string
	Purpose string

	// Append adds the rows to the dataset's latest version instead of replacing it.
	Append bool

	Format Format

	// Schema describes the dataset's rows. For JSONL it gives SQL its columns, and a string field may stand for
	// any JSON value.
	Schema *arrow.Schema

	// Write exports each row of a batch, or drops it.
	Write func(ctx context.Context, in Batch, out Shards) error

	// Advise, if set, is asked at the end whether the user should be told something. Empty means no.
	Advise func(exported int64, dropped map[string]int64) string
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
