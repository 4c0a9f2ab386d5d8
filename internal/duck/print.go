package duck

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/suggest"
)

// Format is a way to print rows: "table", "csv", "jsonl" or "json".
type Format string

// The formats that [Print] knows.
const (
	FormatTable Format = "table" // aligned for people, with long values cut
	FormatCSV   Format = "csv"
	FormatJSONL Format = "jsonl" // one object on each line
	FormatJSON  Format = "json"  // one array of objects
)

// Print runs the setup statements in a new DuckDB, which may read any file and use every core, and then prints the
// result of one query. The result goes through a temporary file, so it may be larger than memory, and a query that
// fails prints nothing. What is wrong with the query or the format is a *[Mistake].
func Print(ctx context.Context, w io.Writer, format Format, setup []string, query string) (err error) {
	printer, ok := printers[format]
	if !ok {
		return mistakef("no format %q%s", format, suggest.Hint(string(format), []string{"table", "csv", "jsonl", "json"}))
	}

	in, err := prepare(ctx, setup)
	if err != nil {
		return err
	}

	defer func() { err = cmp.Or(err, in.close()) }()

	query, verb, err := in.statement(ctx, query, oneQuery)
	if err != nil {
		return err
	}

	if verb == "explain" {
		return in.printPlan(ctx, w, query)
	}

	rows, err := in.spool(ctx, query, printer.cell)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(w)
	if err := printer.print(ctx, out, rows); err != nil {
		return err
	}

	return out.Flush()
}

// prepare starts a DuckDB that may read any file, and runs some statements in it.
func prepare(ctx context.Context, setup []string) (*instance, error) {
	in, err := start(ctx, "", nil)
	if err != nil {
		return nil, err
	}

	for _, statement := range setup {
		if _, err := in.pool.ExecContext(ctx, statement); err != nil {
			// Whatever DuckDB objects to here, it is not the user's mistake.
			return nil, errors.Join(errors.New("prepare the tables: "+bindError(ctx, err, known{}).Error()), in.close())
		}
	}

	return in, nil
}

const oneQuery = "expected one query, such as SELECT, DESCRIBE, SUMMARIZE, SHOW TABLES or EXPLAIN"

// printers holds, for each format, the SQL that turns every column into text and the function that lays it out.
var printers = map[Format]struct {
	cell  string
	print func(context.Context, *bufio.Writer, spooled) error
}{
	FormatTable: {"COLUMNS(*)::VARCHAR", printTable},
	FormatCSV:   {"COLUMNS(*)::VARCHAR", printCSV},
	FormatJSONL: {"to_json(COLUMNS(*))::VARCHAR", printJSONL},
	FormatJSON:  {"to_json(COLUMNS(*))::VARCHAR", printJSON},
}

func (in *instance) printPlan(ctx context.Context, w io.Writer, explain string) error {
	plans, err := in.texts(ctx, explain)
	if err != nil {
		return bindError(ctx, err, in.views(ctx))
	}

	for _, plan := range plans {
		if _, err := io.WriteString(w, plan[len(plan)-1]); err != nil {
			return err
		}
	}

	return nil
}

// spooled is a result whose values are all text, in a file that goes when its instance closes.
type spooled struct {
	path  string
	names []string
}

// cell is one value of a spooled result.
type cell struct {
	text string
	null bool
}

func (in *instance) spool(ctx context.Context, query, cells string) (spooled, error) {
	// The parser's word on the text by itself is the one that makes sense to its author. PIVOT is no SELECT to it.
	_, err := in.parse(ctx, query, oneQuery)
	if err != nil && err.Error() != oneQuery {
		return spooled{}, err
	}

	query = "SELECT " + cells + " FROM " + enclose(query)

	result, err := in.describe(ctx, "", query, known{})
	if isMistake(err) && strings.HasPrefix(err.Error(), "syntax error") {
		return spooled{}, &Mistake{Message: oneQuery}
	}

	if err != nil {
		// Only now is it worth listing the tables, for a hint.
		_, err = in.describe(ctx, "", query, in.views(ctx))

		return spooled{}, err
	}

	var rows spooled
	for _, column := range result {
		rows.names = append(rows.names, column.name)
	}

	x := exchange{in: in}
	if rows.path, err = x.store(ctx, query); err != nil {
		return spooled{}, bindError(ctx, err, known{})
	}

	return rows, nil
}

// views returns the names of the tables, for hints. If they cannot be listed, there is no hint.
func (in *instance) views(ctx context.Context) known {
	rows, _ := in.texts(ctx, `
		SELECT concat_ws('.', nullif(table_schema, 'main'), table_name) FROM information_schema.tables ORDER BY ALL`)

	var names known
	for _, row := range rows {
		names.tables = append(names.tables, row[0])
	}

	return names
}

// each calls visit with every row in order. The slice is used again for the next row.
func (s spooled) each(ctx context.Context, visit func([]cell) error) error {
	row := make([]cell, len(s.names))

	return readFile(ctx, s.path, func(rows arrow.RecordBatch) error {
		for at := range int(rows.NumRows()) {
			for i, values := range rows.Columns() {
				texts, ok := values.(*array.String)
				if !ok {
					return fmt.Errorf("column %q came back as %s, not as text", s.names[i], values.DataType())
				}

				row[i] = cell{text: texts.Value(at), null: texts.IsNull(at)}
			}

			if err := visit(row); err != nil {
				return err
			}
		}

		return nil
	})
}
