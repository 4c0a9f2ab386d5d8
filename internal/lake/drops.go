package lake

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
)

// Merged is the reason recorded for a row that went into other rows. Such a row is not counted as dropped.
const Merged = "merged"

// Drop is the record of a row that ended at a step. Empty text is stored as null.
type Drop struct {
	Step      string   `json:"step"`
	RowID     string   `json:"row_id"`
	Reason    string   `json:"reason"`
	RelatedID string   `json:"related_id,omitempty"`
	Score     *float64 `json:"score,omitempty"`
	Detail    string   `json:"detail,omitempty"`
}

// DropSchema returns the columns of a file of drops.
func DropSchema() *arrow.Schema {
	text := arrow.BinaryTypes.String

	return arrow.NewSchema([]arrow.Field{
		columns.Field("step", text),
		columns.Field("row_id", text),
		columns.Field("reason", text),
		columns.Field("related_id", text),
		columns.Field("score", arrow.PrimitiveTypes.Float64),
		columns.Field("detail", text),
	}, nil)
}

// DropsOf returns the drops of one row, from a batch of a file of drops.
func DropsOf(batch arrow.RecordBatch, rowID string) []Drop {
	var found []Drop

	text := func(column, row int) string { return strings.Clone(batch.Column(column).(*array.String).Value(row)) }
	ids, scores := batch.Column(1).(*array.String), batch.Column(4).(*array.Float64)

	for row := range ids.Len() {
		if ids.Value(row) != rowID {
			continue
		}

		drop := Drop{Step: text(0, row), RowID: rowID, Reason: text(2, row), RelatedID: text(3, row), Detail: text(5, row)}
		if scores.IsValid(row) {
			drop.Score = new(scores.Value(row))
		}

		found = append(found, drop)
	}

	return found
}

// DropWriter writes a file of drops.
type DropWriter struct {
	file    *FileWriter
	parquet *pq.Writer
	pending *array.RecordBuilder
}

const dropsPerBatch = 8192

// CreateDrops starts a file of drops.
func (a *Attempt) CreateDrops(ctx context.Context) (*DropWriter, error) {
	file, err := a.create(ctx, dropsFolder+"/"+uniqueName()+".parquet")
	if err != nil {
		return nil, err
	}

	schema := DropSchema()

	parquet, err := pq.NewWriter(file, schema, pq.Zstd)
	if err != nil {
		return nil, err
	}

	return &DropWriter{file: file, parquet: parquet, pending: array.NewRecordBuilder(memory.DefaultAllocator, schema)}, nil
}

// Add records a drop.
func (w *DropWriter) Add(drop Drop) error {
	w.text(0).Append(drop.Step)
	w.text(1).Append(drop.RowID)
	w.text(2).Append(drop.Reason)
	appendOptional(w.text(3), drop.RelatedID)
	appendOptional(w.text(5), drop.Detail)

	if scores := w.pending.Field(4).(*array.Float64Builder); drop.Score != nil {
		scores.Append(*drop.Score)
	} else {
		scores.AppendNull()
	}

	if w.text(0).Len() < dropsPerBatch {
		return nil
	}

	return w.parquet.Write(w.pending.NewRecordBatch())
}

// Finish stores the file.
func (w *DropWriter) Finish() (File, error) {
	if w.text(0).Len() > 0 {
		if err := w.parquet.Write(w.pending.NewRecordBatch()); err != nil {
			return File{}, err
		}
	}

	if err := w.parquet.Close(); err != nil {
		return File{}, err
	}

	return w.file.Finish()
}

func (w *DropWriter) text(column int) *array.StringBuilder {
	return w.pending.Field(column).(*array.StringBuilder)
}

func appendOptional(column *array.StringBuilder, text string) {
	if text == "" {
		column.AppendNull()
	} else {
		column.Append(text)
	}
}
