package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/records"
)

// pieceReader turns the pieces of one split into rows.
type pieceReader interface {
	read(ctx context.Context, file records.File, piece *records.Piece) error

	// flush emits the rows that it still holds.
	flush(ctx context.Context) error
}

// split returns the input's splits, each read by a reader of its own.
func (in *input) split(newReader func(dag.Feed) pieceReader) []dag.Split {
	splits := make([]dag.Split, len(in.splits))

	for i, pieces := range in.splits {
		hash, files := xxh3.New(), make([]records.File, 0, len(pieces))

		for _, p := range pieces {
			file := in.files[p.File]
			files = append(files, file)

			fmt.Fprintf(hash, "%q %q %q %x %d %t %t %v %d %d %#v\n", file.Name, file.Path, p.Instead, p.Hash, p.Format,
				p.InArray, p.To < file.Size, p.Groups, p.RowsBefore, p.LinesBefore, p.Layout)

			splits[i].Bytes += p.Bytes
		}

		splits[i].Fingerprint = fmt.Sprintf("%x", hash.Sum128().Bytes())
		splits[i].Read = func(ctx context.Context, out dag.Feed) error {
			reader := newReader(out)

			for i, file := range records.Ahead(files) {
				if err := readPiece(ctx, reader, file, pieces[i], out); err != nil {
					return err
				}
			}

			return reader.flush(ctx)
		}
	}

	return splits
}

// readPiece has a reader read a piece, and makes one drop of all the rows that are refused together.
func readPiece(ctx context.Context, reader pieceReader, file records.File, piece *records.Piece, out dag.Feed) error {
	refusal := &records.Refusal{Row: 1, Cause: errors.New("the whole file is " + piece.Instead)}

	if !piece.Lost {
		if err := reader.read(ctx, file, piece); !errors.As(err, &refusal) {
			return err
		}
	}

	why := unreadable(file.Name, records.Record{Row: refusal.Row}, refusal.Cause)

	return out.Drop(string(appendID(nil, file.Name, refusal.Row)), why)
}

// appendID appends the id FILE:ROW.
func appendID(out []byte, file string, row int64) []byte {
	return strconv.AppendInt(append(append(out, file...), ':'), row, 10)
}

// unreadable returns the drop of a record. The cause must not quote it. Text that is not UTF-8 is a better cause.
func unreadable(file string, record records.Record, cause error) dag.Drop {
	if !record.Binary {
		cause = cmp.Or(records.CheckText(record.Text), cause)
	}

	place := fmt.Sprintf("%s, row %d", file, record.Row)
	if record.Line > 0 {
		place += fmt.Sprintf(", line %d", record.Line)
	}

	return dag.Drop{Reason: "unreadable", Fault: true, Detail: place + ": " + cause.Error()}
}
