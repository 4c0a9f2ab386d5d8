package source

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/carried"
	"github.com/rowmill/rowmill/internal/chatrows"
	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/transcript"
)

// planFiles plans a read_chats that reads files.
func (o *readChatsOptions) planFiles(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	how := records.Options{Whole: transcript.IsPiece}

	in, err := logOptions{o.Path, o.textOptions}.survey(ctx, p, how, func() inspector { return &chatInspector{} })
	if in == nil {
		return nil, err
	}

	found, err := joinChatNotes(in.notes)
	if err != nil {
		return nil, err
	}

	if err := found.surveyTables(ctx, p, in.input); err != nil {
		return nil, err
	}

	for _, warning := range slices.Compact(slices.Sorted(slices.Values(found.warnings))) {
		p.Warn(in.filter.Field("", warning))
	}

	c := o.newChats(p, in.filter, carried.Plan(&found.own, found.layouts, in.filter))

	splits := in.split(func(out dag.Feed) pieceReader {
		return &chatReader{chats: c, out: out, tables: found.byFile, records: c.newWriter(nil, out.Wants, out.Warn)}
	})

	return &dag.Source{
		Schema: c.schema, Splits: splits, GivenIDs: o.IDColumn != "", IDColumn: o.IDColumn, Files: in.sourceFiles(),
	}, nil
}

// chatReader is read_chats' pieceReader.
type chatReader struct {
	*chats

	out    dag.Feed
	tables map[string]*chatrows.Layout

	// records gathers the rows of JSON and CSV, so that small files share a batch. Held is about their size.
	records *chatWriter
	held    int
}

func (r *chatReader) read(ctx context.Context, file records.File, piece *records.Piece) error {
	if table := r.tables[file.Name]; table != nil {
		return r.readTable(ctx, file, piece, table)
	}

	if piece.Layout != nil && piece.From == 0 {
		for _, warning := range piece.Layout.Warnings {
			r.out.Warn(file.Name + ": " + r.filter.Field("", warning))
		}
	}

	origin := carried.Origin{Untyped: piece.Layout != nil}

	return piece.ReadJSON(ctx, file, func(record records.Record) error {
		id, drop := string(appendID(nil, file.Name, record.Row)), r.dropper(file, record)
		if record.Fault != nil {
			return drop(id, record.Fault)
		}

		if err := r.records.add(chatRecord{id: id, text: record.Text, Origin: origin}, drop); err != nil {
			return err
		}

		if r.held += len(record.Text); r.held < dag.BatchBytes {
			return nil
		}

		return r.flush(ctx)
	})
}

func (r *chatReader) readTable(
	ctx context.Context, file records.File, piece *records.Piece, table *chatrows.Layout,
) error {
	if err := r.flush(ctx); err != nil {
		return err
	}

	w, place := r.newWriter(table, r.out.Wants, r.out.Warn), records.Record{Row: piece.RowsBefore}
	names := columnsToRead(table, func(column string) bool { return r.out.Wants(r.own.Name(column)) })

	return piece.ReadBatches(ctx, file, names, func(batch arrow.RecordBatch) error {
		rows := table.Records(batch)

		for row := range int(batch.NumRows()) {
			place.Row++
			id := string(appendID(nil, file.Name, place.Row))

			record := chatRecord{id: id, text: rows.At(row), Origin: carried.Origin{Table: rows}}
			if err := w.add(record, r.dropper(file, place)); err != nil {
				return err
			}
		}

		return w.emit(ctx, batch, r.emit)
	})
}

func (r *chatReader) dropper(file records.File, record records.Record) dropper {
	return func(id string, cause error) error { return r.out.Drop(id, unreadable(file.Name, record, cause)) }
}

func (r *chatReader) flush(ctx context.Context) error {
	r.held = 0

	return r.records.emit(ctx, nil, r.emit)
}

func (r *chatReader) emit(rows arrow.RecordBatch, _ []int) error { return r.out.Emit(rows) }
