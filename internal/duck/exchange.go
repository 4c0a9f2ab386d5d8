package duck

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
)

// The sizes in the files that DuckDB writes.
const (
	groupBytes    = 4 << 20
	mostGroupRows = 8192
	pageBytes     = 1 << 20
)

// visitor takes one batch of rows after another.
type visitor = func(arrow.RecordBatch) error

// exchange is the files that carry one statement's rows to DuckDB and back.
type exchange struct {
	in    *instance
	files []string

	// width is the size of a mean row of each table that was sent, added up.
	width int64
}

func (x *exchange) newFile() string {
	path := filepath.Join(x.in.folder, strconv.FormatInt(x.in.lastFile.Add(1), 10)+".parquet")
	x.files = append(x.files, path)

	return path
}

// close removes the files. One that stays goes with the instance's folder.
func (x *exchange) close() {
	for _, path := range x.files {
		_ = os.Remove(path)
	}
}

// slot names a column by its position. Users' names stay out of files, where DuckDB would change some of them.
func slot(position int) string {
	return "c" + strconv.Itoa(position)
}

// slots lists the names of the first n columns.
func slots(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = slot(i)
	}

	return strings.Join(names, ", ")
}

// relation returns a query that has the given columns, taking each from the value of its position.
func relation(fields []arrow.Field, value func(position int) string, from string) string {
	items := make([]string, len(fields))
	for i, field := range fields {
		items[i] = "CAST(" + value(i) + " AS " + TypeName(field.Type) + ") AS " + Ident(field.Name)
	}

	if len(items) == 0 {
		items = []string{`NULL AS " "`}
	}

	return "SELECT " + strings.Join(items, ", ") + from
}

// standIn returns a query with the columns that [exchange.send] would give, for binding without rows.
func standIn(fields []arrow.Field) string {
	return relation(fields, func(int) string { return "NULL" }, "")
}

// send hands DuckDB the given columns of the scanned rows, and returns a query that reads them in order.
func (x *exchange) send(fields []arrow.Field, scan func(visitor) error) (string, error) {
	if len(fields) == 0 {
		var count int64

		err := scan(func(rows arrow.RecordBatch) error {
			count += rows.NumRows()

			return nil
		})

		return relation(nil, slot, fmt.Sprintf(" FROM range(%d)", count)), err
	}

	path := x.newFile()

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}

	if err := errors.Join(x.write(file, fields, scan), file.Close()); err != nil {
		return "", err
	}

	return relation(fields, slot, " FROM "+readParquet(path)), nil
}

func readParquet(path string) string {
	return "read_parquet(" + Literal(path) + ", hive_partitioning = false)"
}

func (x *exchange) write(file *os.File, fields []arrow.Field, scan func(visitor) error) error {
	slotted := make([]arrow.Field, len(fields))
	for i, field := range fields {
		slotted[i] = columns.Field(slot(i), field.Type)
	}

	named, numbered := arrow.NewSchema(fields, nil), arrow.NewSchema(slotted, nil)
	buffered := bufio.NewWriter(file)

	writer, err := pq.NewWriter(buffered, numbered, pq.Plain)
	if err != nil {
		return err
	}

	var size, count int64

	err = scan(func(rows arrow.RecordBatch) error {
		picked, err := columns.Conform(rows, named)
		if err != nil {
			return err
		}

		size, count = size+columns.Size(picked), count+picked.NumRows()

		return writer.Write(array.NewRecordBatch(numbered, picked.Columns(), picked.NumRows()))
	})
	if err != nil {
		return err
	}

	x.width += size / max(count, 1)

	if err := writer.Close(); err != nil {
		return err
	}

	return buffered.Flush()
}

// store runs a query and returns the file that holds its rows.
func (x *exchange) store(ctx context.Context, query string) (string, error) {
	path := x.newFile()

	return path, x.in.copyTo(ctx, path, query, x.width)
}

// copyTo writes the rows of a query, which are about so many bytes wide, to a file.
func (in *instance) copyTo(ctx context.Context, path, query string, width int64) error {
	// DuckDB holds a whole row group in memory, and can bound it in bytes only if it may reorder the rows.
	groupRows := min(max(groupBytes/(width+1), 1), mostGroupRows)

	_, err := in.pool.ExecContext(ctx, fmt.Sprintf(`COPY %s TO %s (
		FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0, USE_TMP_FILE false,
		ROW_GROUP_SIZE %d, DATA_PAGE_SIZE_LIMIT %d)`, enclose(query), Literal(path), groupRows, pageBytes))

	return err
}

// receive reads a stored result, whose columns are the schema's by position.
func receive(ctx context.Context, path string, schema *arrow.Schema, visit visitor) error {
	return readFile(ctx, path, func(rows arrow.RecordBatch) error {
		arrays := make([]arrow.Array, schema.NumFields())

		for i, field := range schema.Fields() {
			var err error
			if arrays[i], err = retype(ctx, rows.Column(i), field.Type); err != nil {
				return fmt.Errorf("column %q: %w", field.Name, err)
			}
		}

		return visit(array.NewRecordBatch(schema, arrays, rows.NumRows()))
	})
}

func readFile(ctx context.Context, path string, visit visitor) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return err
	}

	reader, err := pq.Open(file, info.Size())
	if err != nil {
		return fmt.Errorf("read the result of SQL: %w", err)
	}

	return reader.Read(ctx, nil, nil, visit)
}
