package pgload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/postgres"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	rowID = "_id"
	null  = `\N`
)

// staged names the temporary table that a table's rows are copied into. Its first column, n, numbers the trajectories.
func (t table) staged() string { return "pg_temp.rowmill_" + t.name }

// stage copies a table's rows to the server, and returns how many of them had to be altered.
func (l *Load) stage(ctx context.Context, tx postgres.Tx, t table) (altered int64, err error) {
	err = tx.Script(ctx,
		fmt.Sprintf("CREATE TABLE %s (n bigint, %s) ON COMMIT DROP", t.staged(), list("%s %s", t.copied())))
	if err != nil {
		return 0, err
	}

	reader, writer := io.Pipe()
	lines, scanned := &lineWriter{table: t}, make(chan error)

	go func() {
		err := l.Scan(ctx, t.reads(l.Columns), func(rows arrow.RecordBatch) error {
			_, err := writer.Write(lines.encode(rows))

			return err
		})
		writer.CloseWithError(err)
		scanned <- err
	}()

	_, err = tx.CopyFrom(ctx, reader, "COPY "+t.staged()+" FROM STDIN")
	reader.Close()

	// The server calls a COPY that the client gave up cancelled, which is not the cause.
	if cause := <-scanned; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return 0, fmt.Errorf("reading the dataset: %v", cause) //nolint:errorlint // it must not pass for the server's
	}

	if err != nil {
		return 0, err
	}

	return lines.altered, tx.Script(ctx, fmt.Sprintf("ANALYZE %s (n, %s)", t.staged(), list("%[1]s", t.key())))
}

// reads names those of the input's columns that a table is filled from.
func (t table) reads(input *arrow.Schema) []string {
	return slices.DeleteFunc(columns.Names(input), func(name string) bool {
		if t.isList() {
			return name != t.name && name != rowID && name != trajectory.IDColumn
		}

		return name == steps.name || name == toolCalls.name
	})
}

// lineWriter turns batches into the lines of one table's COPY.
type lineWriter struct {
	table table

	trajectories, altered int64
	lines, value          []byte

	// changed names the columns of the current line that were altered.
	changed []string
}

// encode returns the lines of a batch, which are valid until the next call.
func (w *lineWriter) encode(rows arrow.RecordBatch) []byte {
	items, _ := columns.Named(rows, w.table.name).(*array.List)
	sources := w.table.sources(rows, items)
	given, fallback := columns.Named(rows, trajectory.IDColumn), columns.Named(rows, rowID)
	w.lines = w.lines[:0]

	for row := range int(rows.NumRows()) {
		w.trajectories++

		ids := given
		if columns.IsNull(ids, row) {
			ids = fallback
		}

		if !w.table.isList() {
			w.begin(ids, row)
			w.end(sources, row)
		} else if items != nil && items.IsValid(row) {
			from, to := items.ValueOffsets(row)

			for item := from; item < to; item++ {
				w.begin(ids, row)
				w.lines = append(strconv.AppendInt(w.lines, item-from, 10), '\t')
				w.end(sources, int(item))
			}
		}
	}

	return w.lines
}

// sources returns the values of each of the table's columns, or nil where the input has none.
func (t table) sources(rows arrow.RecordBatch, items *array.List) []arrow.Array {
	sources := make([]arrow.Array, len(t.columns))

	for i, c := range t.columns {
		switch {
		case t.isList():
			sources[i] = fieldOf(items, strings.TrimSuffix(c.name, parsedSuffix))
		case c.name == extraColumn:
			sources[i] = extras(rows)
		default:
			sources[i] = columns.Named(rows, c.name)
		}
	}

	return sources
}

func fieldOf(items *array.List, name string) arrow.Array {
	if items == nil {
		return nil
	}

	if structs, ok := items.ListValues().(*array.Struct); ok {
		if at, found := structs.DataType().(*arrow.StructType).FieldIdx(name); found {
			return structs.Field(at)
		}
	}

	return nil
}

// extras returns as structs the columns that trajectories do not usually have, or nil if there are none.
func extras(rows arrow.RecordBatch) arrow.Array {
	var (
		fields []arrow.Field
		values []arrow.ArrayData
	)

	for i, field := range rows.Schema().Fields() {
		hasColumn := slices.ContainsFunc(trajectories.columns, func(c column) bool { return c.name == field.Name })
		if field.Name == extraColumn || !hasColumn && field.Name != rowID && field.Name != trajectory.IDColumn {
			fields, values = append(fields, field), append(values, rows.Column(i).Data())
		}
	}

	if fields == nil {
		return nil
	}

	return array.NewStructData(
		array.NewData(arrow.StructOf(fields...), int(rows.NumRows()), []*memory.Buffer{nil}, values, 0, 0))
}

func (w *lineWriter) begin(ids arrow.Array, row int) {
	w.lines, w.changed = append(strconv.AppendInt(w.lines, w.trajectories, 10), '\t'), w.changed[:0]
	w.field(column{trajectory.IDColumn, text}, ids, row)
}

func (w *lineWriter) end(sources []arrow.Array, row int) {
	for i, c := range w.table.columns {
		w.field(c, sources[i], row)
	}

	if len(w.changed) == 0 {
		w.lines = append(w.lines, null+"\n"...)

		return
	}

	w.altered++
	w.lines = fmt.Appendf(w.lines, "{%s}\n", strings.Join(w.changed, ","))
}

func (w *lineWriter) field(c column, values arrow.Array, row int) {
	switch {
	case columns.IsNull(values, row):
		w.lines = append(w.lines, null...)
	case strings.HasSuffix(c.name, parsedSuffix):
		if w.value = appendValue(w.value[:0], text, values, row); fitsJSONB(w.value) {
			w.lines = appendField(w.lines, w.value)
		} else {
			w.lines = append(w.lines, null...)
		}
	default:
		var altered bool
		if w.value, altered = storable(appendValue(w.value[:0], c.sqlType, values, row), c.sqlType); altered {
			w.changed = append(w.changed, c.name)
		}

		w.lines = appendField(w.lines, w.value)
	}

	w.lines = append(w.lines, '\t')
}
