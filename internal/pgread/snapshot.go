package pgread

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/shuffle"
)

const (
	pieceBytes = 8 << 20
	sortBytes  = 32 << 20
)

// Piece is some of a snapshot's rows. Where pieces end depends on the rows alone.
type Piece struct {
	// Before counts the rows of earlier pieces.
	Before int64
	Bytes  int64
	SHA256 [sha256.Size]byte

	path   string
	schema *arrow.Schema
}

// Snapshot runs the query and keeps its rows in new files of a folder, which the caller must delete.
//
// Unless the query has an ORDER BY, the rows are sorted by the named column if there is one, then by a table's primary
// key, then by all columns. That is done here, since the server has no order for some types, and its order of text
// depends on its locale.
func (q *Query) Snapshot(ctx context.Context, folder, first string) ([]Piece, error) {
	out := &pieceWriter{folder: folder, schema: q.Schema}

	var err error
	if isOrdered(q.sql) {
		err = q.encode(ctx, nil, func(_, row []byte) error { return out.add(row) })
	} else {
		err = q.sort(ctx, first, out)
	}

	if err == nil {
		err = out.flush()
	}

	return out.pieces, err
}

func (q *Query) sort(ctx context.Context, first string, out *pieceWriter) error {
	var by []int

	for _, name := range slices.Concat([]string{first}, q.key, columns.Names(q.Schema)) {
		if at := columns.Index(q.Schema, name); at >= 0 && !slices.Contains(by, at) {
			by = append(by, at)
		}
	}

	sorter := shuffle.NewSorter(out.folder, sortBytes)
	defer sorter.Close()

	if err := q.encode(ctx, by, sorter.Add); err != nil {
		return err
	}

	sorted := sorter.Sorted()
	for ctx.Err() == nil && sorted.Next() {
		if err := out.add(sorted.Value()); err != nil {
			return err
		}
	}

	return errors.Join(ctx.Err(), sorted.Err())
}

// encode hands over each row as bytes, with a key that sorts as the given columns do.
func (q *Query) encode(ctx context.Context, by []int, take func(key, row []byte) error) error {
	var key, encoded []byte

	return q.scan(ctx, func(rows arrow.RecordBatch) error {
		encoder := columns.NewEncoder(rows)

		for row := range int(rows.NumRows()) {
			key = key[:0]
			for _, at := range by {
				key = columns.AppendOrder(key, rows.Column(at), row)
			}

			encoded = encoder.Append(encoded[:0], row)
			if err := take(key, encoded); err != nil {
				return err
			}
		}

		return nil
	})
}

// pieceWriter writes each piece to a file, in which a row follows its length.
type pieceWriter struct {
	folder string
	schema *arrow.Schema
	pieces []Piece

	held         []byte
	rows, before int64
}

func (w *pieceWriter) add(row []byte) error {
	w.held = append(binary.AppendUvarint(w.held, uint64(len(row))), row...)
	if w.rows++; len(w.held) < pieceBytes {
		return nil
	}

	return w.flush()
}

func (w *pieceWriter) flush() error {
	if len(w.held) == 0 {
		return nil
	}

	file, err := os.CreateTemp(w.folder, "snapshot-")
	if err != nil {
		return err
	}

	_, err = file.Write(w.held)

	w.pieces = append(w.pieces, Piece{
		Before: w.before, Bytes: int64(len(w.held)), SHA256: sha256.Sum256(w.held), path: file.Name(), schema: w.schema,
	})
	w.held, w.before = w.held[:0], w.rows

	return errors.Join(err, file.Close())
}

// Read visits the piece's rows in order.
func (p Piece) Read(visit func(arrow.RecordBatch) error) error {
	content, err := os.ReadFile(p.path)
	if err != nil {
		return err
	}

	if sha256.Sum256(content) != p.SHA256 {
		return fmt.Errorf("the temporary file %s has changed", p.path)
	}

	for decoder := columns.NewDecoder(p.schema); len(content) > 0; {
		length, start := binary.Uvarint(content)
		if err := decoder.Add(content[start:][:length]); err != nil {
			return err
		}

		if content = content[start:][length:]; len(content) == 0 || decoder.Bytes() >= batchBytes {
			if err := visit(decoder.Flush()); err != nil {
				return err
			}
		}
	}

	return nil
}
