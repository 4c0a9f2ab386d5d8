package source

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/tape"
)

// pathOption is the option of a source that reads nothing but files.
type pathOption struct {
	Path []string `spec:"path,required" doc:"A file, folder or glob, or a list of them."`
}

// jsonRecord is one record of a JSON file.
type jsonRecord struct {
	// ID is FILE:ROW.
	ID string

	// JSON is one value of any kind. It is valid JSON in valid UTF-8, with no lone surrogate, and nests no deeper than
	// [tape.MaxDepth]. Its bytes are used again once the converter returns.
	JSON []byte

	// Feed takes warnings, and drops by design. Rows go to the converter's builder.
	Feed dag.Feed

	file  string
	place records.Record
}

// Unreadable records the loss of the record, or of a part of it that has the given id. The cause must not quote it.
func (r jsonRecord) Unreadable(id string, cause error) error {
	return r.Feed.Drop(id, unreadable(r.file, r.place, cause))
}

// converter appends any number of whole rows for a record. It is called from many goroutines at once. Its error ends
// the run: for a bad record, return what [jsonRecord.Unreadable] does.
type converter func(record jsonRecord, out *array.RecordBuilder) error

// planRecords returns a source of rows of a fixed schema, made from the JSON records in the files.
func (o pathOption) planRecords(
	ctx context.Context, p dag.Planner, schema *arrow.Schema, convert converter,
) (*dag.Source, error) {
	in, err := surveyFiles(ctx, p, o.Path, nil)
	if in == nil {
		// After a mistake the step never runs, but those below it can still be checked.
		return &dag.Source{Schema: schema}, err
	}

	return &dag.Source{Schema: schema, Splits: in.split(func(out dag.Feed) pieceReader {
		return &converting{out: out, convert: convert, rows: array.NewRecordBuilder(memory.DefaultAllocator, schema)}
	})}, nil
}

// converting is the pieceReader of a converter.
type converting struct {
	out     dag.Feed
	convert converter
	tape    tape.Tape
	rows    *array.RecordBuilder

	// held is the size of the records that the rows were made from.
	held int
}

func (c *converting) read(ctx context.Context, file records.File, piece *records.Piece) error {
	return piece.ReadJSON(ctx, file, func(found records.Record) error {
		id := string(appendID(nil, file.Name, found.Row))
		record := jsonRecord{ID: id, JSON: found.Text, Feed: c.out, file: file.Name, place: found}

		if found.Fault == nil {
			_, found.Fault = c.tape.Parse(found.Text)
		}

		if found.Fault != nil {
			return record.Unreadable(id, found.Fault)
		}

		if err := c.convert(record, c.rows); err != nil {
			return err
		}

		if c.held += len(found.Text); c.held < dag.BatchBytes {
			return nil
		}

		return c.flush(ctx)
	})
}

// flush emits the rows in parts, as one record can be a whole export.
func (c *converting) flush(context.Context) error {
	rows := c.rows.NewRecordBatch()
	c.held = 0

	parts := max(1, columns.Size(rows)/dag.BatchBytes)
	step := (rows.NumRows() + parts - 1) / parts

	for from := int64(0); from < rows.NumRows(); from += step {
		if err := c.out.Emit(rows.NewSlice(from, min(from+step, rows.NumRows()))); err != nil {
			return err
		}
	}

	return nil
}
