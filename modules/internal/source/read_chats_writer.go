package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/carried"
	"github.com/rowmill/rowmill/internal/chatrows"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/container"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/transcript"
)

// chatWriter makes rows of the records of JSON and CSV files, or else of the rows of one table.
type chatWriter struct {
	*chats

	warn   func(string)
	reader transcript.Reader

	trajectories *array.RecordBuilder
	own          *carried.Builder

	// origins has the table's row for each row since the last batch.
	origins []int
}

// newWriter returns a writer for a table's rows, or for records if that is nil.
func (c *chats) newWriter(table *chatrows.Layout, wants func(string) bool, warn func(string)) *chatWriter {
	return &chatWriter{
		chats: c, warn: warn, own: c.own.NewBuilder(table, wants, warn),
		trajectories: array.NewRecordBuilder(memory.DefaultAllocator, trajectory.Schema()),
	}
}

// chatRecord is one record, and where it is from.
type chatRecord struct {
	// id is FILE:ROW, or the _id of a step's row.
	id   string
	text []byte

	carried.Origin
}

// dropper records that a record, or the part of it with that id, is unreadable. Its error ends the task.
type dropper func(id string, cause error) error

// add appends the trajectories of a record.
func (w *chatWriter) add(record chatRecord, drop dropper) error {
	all, err := w.reader.Read(record.text)
	if err != nil {
		return drop(record.id, withAdvice(err, record.text))
	}

	for _, chat := range all {
		cause := w.addTranscript(record, chat)
		if cause == nil {
			continue
		}

		id := record.id
		if chat.Part != "" {
			id += "#" + chat.Part
		}

		if err := drop(id, cause); err != nil {
			return err
		}
	}

	return nil
}

// addTranscript returns why the transcript gives no row, if it gives none.
func (w *chatWriter) addTranscript(record chatRecord, chat *transcript.Transcript) error {
	if chat.Err != nil {
		return chat.Err
	}

	t := chat.Trajectory(w.idOf(chat, record.id), w.filter)
	if err := chat.CheckVerdicts(t); err != nil {
		return err
	}

	if err := w.own.Append(t, chat.Own, record.Origin); err != nil {
		return err
	}

	if record.Table != nil {
		record.Table.AddGaps(t, chat.Own)
		w.origins = append(w.origins, record.Table.Row())
	}

	if detail, found := t.FirstGap(trajectory.UnknownOutcome); found {
		w.warn("in some records, " + detail)
	}

	if detail, found := t.FirstGap(trajectory.RetypedJSON); found {
		w.warn(fmt.Sprintf("in some rows, %s. They may differ from what the model saw, and have the gap %s; to be exact, "+
			"give read_chats the original JSON, as files or as a column of text", detail, trajectory.RetypedJSON))
	}

	for _, warning := range w.prices.Apply(t) {
		w.warn(warning)
	}

	w.reserve()
	trajectory.Append(w.trajectories, t)

	return nil
}

// reserve makes room for a batch before its first row.
func (w *chatWriter) reserve() {
	if latest := w.latest.Load(); latest != nil && w.trajectories.Field(0).Len() == 0 {
		for i, values := range (*latest).Columns() {
			reserveLike(w.trajectories.Field(i), values)
		}
	}
}

// idOf returns a record's own id, or its place if it has none that can be used.
func (w *chatWriter) idOf(chat *transcript.Transcript, place string) string {
	if w.idColumn == "" {
		return place
	}

	switch own := chat.Field(w.idColumn); {
	case own == "":
		w.warn(fmt.Sprintf("some records have no %q, so their ids are FILE:ROW", w.idColumn))
	case w.filter.Field(w.idColumn, own) != own:
		w.warn(fmt.Sprintf("some values of %q had to be redacted, so those ids are FILE:ROW", w.idColumn))
	default:
		return own
	}

	return place
}

// emit hands over the rows so far, if there are any. Source is the table's batch that they were made of, or nil.
func (w *chatWriter) emit(
	ctx context.Context, source arrow.RecordBatch, to func(rows arrow.RecordBatch, origins []int) error,
) error {
	rows, origins := w.trajectories.NewRecordBatch(), w.origins
	if w.origins = nil; rows.NumRows() == 0 {
		return nil
	}

	// A huge record says nothing about the next.
	if columns.Size(rows) <= 2*dag.BatchBytes {
		w.latest.Store(&rows)
	}

	own, err := w.own.Batch(ctx, source)
	if err != nil {
		return err
	}

	schema := arrow.NewSchema(slices.Concat(rows.Schema().Fields(), own.Schema().Fields()), nil)

	return to(array.NewRecordBatch(schema, slices.Concat(rows.Columns(), own.Columns()), rows.NumRows()), origins)
}

// withAdvice names the right module for a record that is in no format of transcripts because it holds spans.
func withAdvice(err error, record []byte) error {
	if errors.Is(err, transcript.ErrUnknown) {
		if traced, _ := container.Read(string(record)); traced.Format != "" {
			return fmt.Errorf("the record holds spans (%s), not a transcript; use `read_traces`", traced.Format)
		}
	}

	return err
}
