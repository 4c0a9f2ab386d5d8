package engine

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// A Map's job stores its changes: the columns that it made, and which rows it kept. They are seldom more than a few
// bytes a row, and let a later run bring rows through the Map without calling it.
//
// The file has an Arrow stream for each batch. Its first column says which rows were kept, and the others are the new
// ones. Its metadata maps each further column of the output to the column of the input that it is.

// changeWriter writes a Map's changes, until they turn out not to be worth keeping.
type changeWriter struct {
	work     *work
	operator *operator
	file     *lake.FileWriter

	taken, written int64 // in bytes
	givenUp        bool
}

func (w *work) newChangeWriter(o *operator) *changeWriter {
	c := &changeWriter{work: w, operator: o, givenUp: w.repeats() || o.private || o.step.holdsSecrets || o.prepares()}

	w.atEnd(func() error {
		if c.file == nil {
			return nil
		}

		file, err := c.file.Finish()
		if !c.givenUp {
			w.result.Changes = &file
		}

		return err
	})

	return c
}

// add records what was made of a batch: one row for each of its rows, the dropped ones too.
func (c *changeWriter) add(in *batch, out arrow.RecordBatch) (err error) {
	if c.givenUp {
		return nil
	}

	changes, sound := c.compare(in, out)
	c.taken, c.written = c.taken+columns.Size(in.rows), c.written+columns.Size(changes)

	if c.givenUp = !sound || !c.operator.small && c.written > c.taken/2; c.givenUp {
		return nil
	}

	if c.file == nil {
		if c.file, err = c.work.attempt.CreateWork(c.work.ctx, ".changes"); err != nil {
			return err
		}
	}

	stream := ipc.NewWriter(c.file, ipc.WithSchema(changes.Schema()))

	return errors.Join(stream.Write(changes), stream.Close())
}

// compare returns the changes to one batch. They are not sound if a new column may be a copy of one that the source
// left out, as a later run may want its values.
func (c *changeWriter) compare(in *batch, out arrow.RecordBatch) (changes arrow.RecordBatch, sound bool) {
	kept := array.NewBooleanBuilder(memory.DefaultAllocator)
	for row := range in.Len() {
		kept.Append(!in.dropped(row))
	}

	fields, arrays := []arrow.Field{columns.Field(dag.ID, arrow.FixedWidthTypes.Boolean)}, []arrow.Array{kept.NewArray()}

	var names, from []string

	for i, values := range out.Columns() {
		name := out.ColumnName(i)

		switch source := sourceOf(in.rows, name, values); {
		case source != "":
			names, from = append(names, name), append(from, source)
		case in.rows.Schema().HasField(name) && !c.operator.sees(name):
			return array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 0), false
		default:
			fields, arrays = append(fields, out.Schema().Field(i)), append(arrays, values)
		}
	}

	schema := arrow.NewSchema(fields, new(arrow.NewMetadata(names, from)))

	return array.NewRecordBatch(schema, arrays, out.NumRows()), true
}

// sees reports whether a column of the operator's input is sure to have its values.
func (o *operator) sees(column string) bool {
	return o.needed[column] || o.reads() == nil || slices.Contains(o.reads(), column)
}

// sourceOf returns the name of the input's column that a column of the output is, or nothing if it is new.
func sourceOf(in arrow.RecordBatch, name string, values arrow.Array) string {
	if namesake := columns.Named(in, name); name == dag.ID || namesake != nil && sameData(namesake.Data(), values.Data()) {
		return name
	}

	for i, other := range in.Columns() {
		if sameData(other.Data(), values.Data()) {
			return in.ColumnName(i)
		}
	}

	return ""
}

// sameData reports whether two arrays are the same memory.
func sameData(a, b arrow.ArrayData) bool {
	return a.Len() == b.Len() && a.Offset() == b.Offset() && columns.SameType(a.DataType(), b.DataType()) &&
		slices.Equal(a.Buffers(), b.Buffers()) && slices.EqualFunc(a.Children(), b.Children(), sameData)
}

// changeReader applies stored changes. The rows may come in other batches than they did then.
type changeReader struct {
	work     *work
	operator *operator
	next     pipe
	file     *bufio.Reader

	changes arrow.RecordBatch
	used    int64 // of its rows
}

// replayMap returns a pipe that does to rows what a Map did to them before.
func (w *work) replayMap(o *operator, next pipe) pipe {
	c := &changeReader{work: w, operator: o, next: next}

	return func(rows arrow.RecordBatch) error {
		for from := int64(0); from < rows.NumRows(); {
			if err := c.fill(); err != nil {
				return fmt.Errorf("reading %s: %w", w.job.done.Changes.Path, err)
			}

			n := min(rows.NumRows()-from, c.changes.NumRows()-c.used)
			if err := c.apply(rows.NewSlice(from, from+n), c.changes.NewSlice(c.used, c.used+n)); err != nil {
				return err
			}

			from, c.used = from+n, c.used+n
		}

		return nil
	}
}

// fill reads the next batch of changes, if the last one is used up.
func (c *changeReader) fill() error {
	if c.changes != nil && c.used < c.changes.NumRows() {
		return nil
	}

	if c.file == nil {
		object, err := c.work.engine.Lake.Read(c.work.ctx, *c.work.job.done.Changes)
		if err != nil {
			return err
		}

		c.file, c.work.held = bufio.NewReader(io.NewSectionReader(object, 0, object.Size())), append(c.work.held, object)
	}

	stream, err := ipc.NewReader(c.file, ipc.WithBodySizeLimit(0))
	if err != nil {
		return err
	}

	for stream.Next() {
		c.changes, c.used = stream.RecordBatch(), 0
		c.changes.Retain()
	}

	return stream.Err()
}

func (c *changeReader) apply(rows, changes arrow.RecordBatch) error {
	made, sources := map[string]arrow.Array{}, changes.Schema().Metadata()

	for i := 1; i < int(changes.NumCols()); i++ {
		made[changes.ColumnName(i)] = changes.Column(i)
	}

	for name, source := range sources.ToMap() {
		made[name] = columns.Named(rows, source)
	}

	for name, values := range made {
		made[name] = columns.Relabel(values, c.operator.out.Field(columns.Index(c.operator.out, name)).Type)
	}

	out, marks := columns.Assemble(c.operator.out, rows, made), changes.Column(0).(*array.Boolean)
	kept := make([]int, 0, marks.Len())

	for row := range marks.Len() {
		if marks.Value(row) {
			kept = append(kept, row)
		}
	}

	if len(kept) < marks.Len() {
		out = columns.Take(out, kept)
	}

	return c.next(out)
}
