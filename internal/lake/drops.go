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

	// These have the drops that are not written yet.
	step, rowID, reason, relatedID, detail *columns.Texts
	score                                  *array.Float64Builder
}

const dropsPerBatch = 8192

// CreateDrops starts a file of drops.
func (a *Attempt) CreateDrops(ctx context.Context) (*DropWriter, error) {
	file, err := a.create(ctx, dropsFolder+"/"+uniqueName()+".parquet")
	if err != nil {
		return nil, err
	}

	parquet, err := pq.NewWriter(file, DropSchema(), pq.Zstd)
	if err != nil {
		return nil, err
	}

	texts := func() *columns.Texts { return columns.NewTexts(0, 0) }

	return &DropWriter{
		file: file, parquet: parquet, step: texts(), rowID: texts(), reason: texts(), relatedID: texts(), detail: texts(),
		score: array.NewFloat64Builder(memory.DefaultAllocator),
	}, nil
}

// Add records a drop.
func (w *DropWriter) Add(drop Drop) error {
	w.step.Append(drop.Step)
	w.rowID.Append(drop.RowID)
	w.reason.Append(drop.Reason)
	w.relatedID.AppendOptional(drop.RelatedID)
	w.detail.AppendOptional(drop.Detail)

	if drop.Score != nil {
		w.score.Append(*drop.Score)
	} else {
		w.score.AppendNull()
	}

	if w.step.Len() < dropsPerBatch {
		return nil
	}

	return w.flush()
}

func (w *DropWriter) flush() error {
	arrays := []arrow.Array{
		w.step.Flush(), w.rowID.Flush(), w.reason.Flush(), w.relatedID.Flush(), w.score.NewArray(), w.detail.Flush(),
	}

	return w.parquet.Write(array.NewRecordBatch(DropSchema(), arrays, int64(arrays[0].Len())))
}

// Finish stores the file.
func (w *DropWriter) Finish() (File, error) {
	if err := w.flush(); err != nil {
		return File{}, err
	}

	if err := w.parquet.Close(); err != nil {
		return File{}, err
	}

	return w.file.Finish()
}
