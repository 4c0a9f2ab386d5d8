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

// Clone returns a copy that shares no memory with the batch that the record was read from.
func (d *Drop) Clone() Drop {
	return Drop{
		Step: strings.Clone(d.Step), RowID: strings.Clone(d.RowID), Reason: strings.Clone(d.Reason),
		RelatedID: strings.Clone(d.RelatedID), Score: d.Score, Detail: strings.Clone(d.Detail),
	}
}

// dropAt returns one record of a batch of a file of drops.
func dropAt(batch arrow.RecordBatch, row int) Drop {
	text := func(column int) string { return batch.Column(column).(*array.String).Value(row) }
	drop := Drop{Step: text(0), RowID: text(1), Reason: text(2), RelatedID: text(3), Detail: text(5)}

	if scores := batch.Column(4).(*array.Float64); scores.IsValid(row) {
		drop.Score = new(scores.Value(row))
	}

	return drop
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
