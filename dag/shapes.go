package dag

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// BatchBytes is the size that a module should aim for in the batches that it makes.
const BatchBytes = 2 << 20

// Shape is how a step runs: a *[Source], *[Map], *[Expand], *[Ask], *[Group], *[Select], *[Whole], *[Gate],
// *[Sink], *[Fit], *[Outage] or [Chain].
//
// A shape's Schema may hold Arrow's null, boolean, integer, float, decimal128, decimal256, date32, time, timestamp,
// string, binary, fixed-size binary, list, map and struct types. Every field counts as nullable.
type Shape interface{ shape() }

// Chain is several shapes that make one step, each fed by the one before it. None can be a [Sink] or a [Fit].
type Chain []Shape

// Source makes rows from something outside the run.
type Source struct {
	Schema *arrow.Schema

	// Splits are the pieces that can be read apart, in row order. They depend on the input alone.
	Splits []Split

	// GivenIDs says that the ids come from the data, and so may repeat. The engine then warns if they do.
	GivenIDs bool

	// IDColumn is the column that the spec takes the ids from, and Files are the files that it reads. Erasure tells
	// by them whether two steps mean the same row by an id.
	IDColumn string
	Files    []SourceFile
}

// Split is a piece of a source's input, and one task's work.
type Split struct {
	// Fingerprint changes whenever the rows that Read makes would: with the content, and with the names and row
	// numbers that go into their ids.
	Fingerprint string

	// Bytes is the size of the piece, uncompressed.
	Bytes int64

	// Read hands over the piece's rows in order. It must fail if the content is no longer what was surveyed.
	Read func(ctx context.Context, out Feed) error
}

// Feed takes the rows of a [Split].
type Feed interface {
	// Wants reports whether any step reads the column. One that none reads can be left out of the batches.
	Wants(column string) bool

	// Emit passes on a batch. Its columns are matched to the schema by name, and missing ones are null.
	Emit(rows arrow.RecordBatch) error

	// Drop records a record that did not become a row. An error from it, as from Emit, must end the read.
	Drop(id string, why Drop) error

	// Warn is as in [Batch].
	Warn(message string)
}

// Map changes or drops each row by itself.
type Map struct {
	// Schema is that of the batches that Apply returns. Nil means the input's.
	Schema *arrow.Schema

	// Reads names the columns that Apply looks at, apart from those that it only passes on under the same name.
	// Nil means all of them.
	Reads []string

	// Prepare, if set, is called once in each process, before any Apply. It is the place to load a [Table].
	Prepare func(ctx context.Context) error

	// Apply returns exactly one row for each row of in, dropped ones too, in the same order.
	Apply func(ctx context.Context, in Batch) (arrow.RecordBatch, error)
}

// Expand makes one row or several of each row, by itself. Like a [Map], it needs no shuffle.
//
// An input row that is not dropped, and whose _id none of its rows keeps, is recorded as merged into each of them.
type Expand struct {
	// Schema and Reads are as in [Map].
	Schema *arrow.Schema
	Reads  []string

	// Apply must drop each row of in or make something of it, and not both.
	Apply func(ctx context.Context, in Batch, out Products) error
}

// Products takes the rows that an [Expand] makes of one batch.
type Products interface {
	// Wants is as in [Feed].
	Wants(column string) bool

	// Emit passes on a batch as [Feed] does. Origins holds the input row that each was made of, and never descends.
	Emit(rows arrow.RecordBatch, origins []int) error

	// DropPart records that one of the rows that an input row stands for could not be made. Its id must be a new one.
	DropPart(origin int, id string, why Drop) error
}

// Group brings rows of equal keys together, however far apart they are, and makes new rows of each group. Groups
// come out in the order of their first rows.
type Group struct {
	// Schema is that of the rows that Reduce makes. Nil means the input's.
	Schema *arrow.Schema

	// Keys returns one key for each row. It may drop rows.
	Keys func(ctx context.Context, in Batch) ([][]byte, error)

	// Reduce is given one whole group, in input order, and appends whole rows to out. An input row that it does
	// not drop, and whose _id it does not write, is recorded as merged into the first row that it writes.
	Reduce func(ctx context.Context, group Members, out *array.RecordBuilder) error

	// Pools says that a group's rows are not parts of one thing, and may be different people's. To erase one of them
	// then takes what was made of the group, but not the others.
	Pools bool
}

// Members is the rows of one group.
type Members interface {
	Batch

	// MergeInto names the row that one of them is merged into, in place of the first. Reduce must write that row.
	MergeInto(row int, id string)
}

// Whole sees all of its input at once, through a query or its [Table] inputs, and runs as one task.
//
// If Schema has an _id, the rows of an input that the output takes ids from are recorded as filtered where their
// id is gone. If it has none, the engine adds one, STEP:ROW. All other input rows are recorded as merged.
type Whole struct {
	Schema *arrow.Schema

	// Unordered says that the order of the rows may vary. The engine then sorts them by all columns.
	Unordered bool

	// Traced is the id of an input, if Run can say which of its rows went into an output without ids. The rest of
	// its rows are then recorded as filtered.
	Traced string

	// RowByRow says that each row is made of one input row alone: the one whose id it has, or else the one that
	// [Results.Used] names in the same place of its order. Erasure can follow only such rows, and lists all others.
	RowByRow bool

	Run func(ctx context.Context, out Results) error
}

// Results takes what a [Whole] makes.
type Results interface {
	// Emit passes on a batch. Its columns are matched to the schema by name.
	Emit(rows arrow.RecordBatch) error

	// Used names rows of the Traced input that went into the output. An id may be named more than once.
	Used(ids *array.String) error
}

func (Chain) shape()   {}
func (*Source) shape() {}
func (*Map) shape()    {}
func (*Expand) shape() {}
func (*Group) shape()  {}
func (*Select) shape() {}
func (*Whole) shape()  {}
func (*Sink) shape()   {}
