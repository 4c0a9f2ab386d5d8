package pq

import (
	"errors"
	"fmt"
	"io"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
)

const (
	// chunkBytes is how much is encoded at once. Pages end between chunks, so the rows are cut at places that depend on
	// them alone.
	chunkBytes = 1 << 20

	// groupBytes is the size, before compression, at which a row group ends.
	groupBytes = 32 << 20
)

var errClosed = errors.New("the Parquet writer is closed")

// Writer writes one Parquet file. The same rows give the same bytes, however they are divided into batches.
type Writer struct {
	out    io.Writer
	schema *arrow.Schema
	codec  Codec

	// file is made for the first chunk, from which the encodings are chosen.
	file *fileWriter

	pending      []arrow.RecordBatch
	pendingBytes int64
	inGroup      int64

	err error
}

// NewWriter returns a writer of rows of the schema, whose types must be [columns.Supported].
func NewWriter(w io.Writer, schema *arrow.Schema, codec Codec) (*Writer, error) {
	if schema.NumFields() == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}

	for _, field := range schema.Fields() {
		if err := columns.Supported(field.Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}

	return &Writer{out: w, schema: columns.PlainSchema(schema), codec: codec}, nil
}

// Write adds rows, whose columns are matched to the schema as by [columns.Conform]. It may keep them until Close.
// After an error the file is unusable.
func (w *Writer) Write(rows arrow.RecordBatch) error {
	return w.attempt(func() error {
		rows, err := columns.Conform(rows, w.schema)
		if err != nil {
			return err
		}

		for rows.NumRows() > 0 {
			cut := rowsToFill(rows, chunkBytes-w.pendingBytes)
			head := rows.NewSlice(0, cut)
			rows = rows.NewSlice(cut, rows.NumRows())

			w.pending = append(w.pending, head)
			if w.pendingBytes += columns.Size(head); w.pendingBytes < chunkBytes {
				break
			}

			if err := w.flush(); err != nil {
				return err
			}
		}

		return nil
	})
}

// Close finishes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	err := w.attempt(func() error {
		if err := w.flush(); err != nil {
			return err
		}

		return w.file.close()
	})
	if err == nil {
		w.err = errClosed
	}

	return err
}

func (w *Writer) attempt(work func() error) error {
	if w.err == nil {
		if err := contain(work); err != nil {
			w.err = fmt.Errorf("writing Parquet: %w", err)
		}
	}

	return w.err
}

// flush writes the pending rows as one chunk.
func (w *Writer) flush() error {
	chunk, err := concatenate(w.schema, w.pending)
	if err != nil {
		return err
	}

	if w.file == nil {
		if w.file, err = newFileWriter(w.out, chunk, w.codec); err != nil {
			return err
		}
	}

	if chunk.NumRows() == 0 {
		return nil
	}

	if w.inGroup >= groupBytes {
		if err := w.file.endGroup(); err != nil {
			return err
		}

		w.inGroup = 0
	}

	w.inGroup += w.pendingBytes
	w.pending, w.pendingBytes = nil, 0

	return w.file.add(chunk)
}

// rowsToFill returns the fewest leading rows that reach the size, or all of them if they do not.
func rowsToFill(rows arrow.RecordBatch, size int64) int64 {
	if columns.Size(rows) < size {
		return rows.NumRows()
	}

	return 1 + int64(sort.Search(int(rows.NumRows()), func(last int) bool {
		return columns.Size(rows.NewSlice(0, int64(last)+1)) >= size
	}))
}

func concatenate(schema *arrow.Schema, batches []arrow.RecordBatch) (arrow.RecordBatch, error) {
	switch len(batches) {
	case 0:
		return array.NewRecordBuilder(memory.DefaultAllocator, schema).NewRecordBatch(), nil
	case 1:
		return batches[0], nil
	}

	joined, parts := make([]arrow.Array, schema.NumFields()), make([]arrow.Array, len(batches))

	for i := range joined {
		for j, batch := range batches {
			parts[j] = batch.Column(i)
		}

		var err error
		if joined[i], err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}

	return array.NewRecordBatch(schema, joined, int64(joined[0].Len())), nil
}
