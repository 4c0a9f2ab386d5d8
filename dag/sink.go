package dag

import (
	"context"
	"iter"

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

	// Packing says how the rows are dealt into files.
	Packing Packing

	// Retention says when the rows expire.
	Retention Retention

	// About says what holds for every row of the dataset, such as the hash of a tokenizer. Appending to a version
	// that has other values is refused. It is kept for good and shown in the dataset's card, so it must quote no row.
	About map[string]string

	// Facts says what held in this run alone, such as the name by which the tokenizer was found. It is kept and shown
	// as About is, but a run with other values may append.
	Facts map[string]string

	// Attachments are files that are kept with the version and pulled with it, by their paths in the pulled folder,
	// such as "tokenizer/tokenizer.json". A version has those of the latest run that put rows into it.
	Attachments map[string][]byte

	// Write exports each row of a batch, or drops it.
	Write func(ctx context.Context, in Batch, out Shards) error

	// Keys and WriteGroups take the place of Write in a sink that must see rows of equal keys together, however far
	// apart they are. Keys returns one key for each row, and may drop rows, which then are in no group. WriteGroups
	// is given a batch of whole groups, so that one Eval serves many, and exports or drops each row. The dataset
	// has what it writes in the order of the groups' first rows.
	Keys        func(ctx context.Context, in Batch) ([][]byte, error)
	WriteGroups func(ctx context.Context, in GroupedBatch, out Shards) error

	// Finish, if set, is called once, when all rows are written and before they are published. An error from it
	// fails the run.
	Finish func(ctx context.Context, export Export) error

	// Deliver, if set, is called after every run that published, also if the content was there already. It writes the
	// rows to a place outside the lake, and must be safe to repeat. An error from it makes the run partial.
	Deliver func(ctx context.Context, published Delivery) error
}

// GroupedBatch is a batch of whole groups, in the order of their first rows. A group's rows are in input order.
type GroupedBatch interface {
	Batch

	// Groups yields each group's first row, and the row after its last.
	Groups() iter.Seq2[int, int]
}

// Packing says how a dataset's rows are dealt into shards. With the zero value each task writes its own, which
// spares a pass over the rows.
type Packing struct {
	// Rows is the exact number of rows in every shard of a split but its last. Bytes is about their size, before
	// compression. At most one of the two is set.
	Rows  int64
	Bytes int64

	// Shuffle puts all rows of each split into another order, which depends on their number and on Seed alone.
	Shuffle bool
	Seed    int64
}

// Measure sums up the values that a sink gave to [Shards.Measure] under one name.
type Measure struct {
	Count, Sum, Max int64
}

// Export is what a [Sink] has done in a run.
type Export interface {
	// Exported counts the input rows that were exported, and Dropped those dropped for one reason.
	Exported() int64
	Dropped(reason string) int64

	// Written counts the rows that this run wrote to a split of the dataset.
	Written(split string) int64

	// Measured returns a measure of this run's rows. One that was given no value is zero.
	Measured(name string) Measure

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

	// Measure adds a value, which is not negative, to a measure of the dataset, such as "tokens". The version
	// keeps each measure's count, sum, maximum and histogram.
	Measure(name string, value int64)
}
