package shards

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/columns"
)

// IDColumn names the rows of every dataset that is no export.
const IDColumn = "_id"

// Batch is some neighbouring rows of one file. It stays valid for as long as it is held.
type Batch struct {
	// Rows holds those of Parquet, and is nil for JSONL, which has Lines.
	Rows  arrow.RecordBatch
	Lines [][]byte

	Shard *Shard

	// First is the place of the first row in its version, from 1.
	First int64
}

// Len counts the rows.
func (b Batch) Len() int {
	if b.Rows == nil {
		return len(b.Lines)
	}

	return int(b.Rows.NumRows())
}

// Value returns one value of a row, as JSON has it. It is null if the column is absent, and shares no memory.
func (b Batch) Value(row int, column string) gjson.Result {
	if b.Rows == nil {
		return gjson.GetBytes(b.Lines[row], gjson.Escape(column))
	}

	if values := columns.Named(b.Rows, column); values != nil {
		return gjson.ParseBytes(columns.AppendJSON(nil, values, row))
	}

	return gjson.Result{}
}

// ID returns the text by which people know a row: its _id, or in an export that of its trajectory.
func (b Batch) ID(row int) string {
	if id := b.Value(row, IDColumn); id.Exists() {
		return id.String()
	}

	return b.Value(row, "trajectory_id").String()
}
