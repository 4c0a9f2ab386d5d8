package toolloop

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The bounds on the result of a query. A row's is in characters.
const mostRows, mostRowWidth = 100, 16_000

// Lake is the tables that a model may query.
type Lake struct {
	// Tables describes each as name(column TYPE, …).
	Tables []string

	// Query returns up to so many rows of a result as JSON objects, each cut to a width. What is wrong with the SQL
	// comes back as the mistake, in words for the model.
	Query func(ctx context.Context, row *Row, sql string, rows, width int) (result []string, mistake string, err error)
}

// SQL returns a tool that queries a lake. It names no version and counts no rows, so a dataset that changes costs only
// the turns after a result that changes.
func SQL(lake Lake) *Tool {
	about := fmt.Sprintf("Runs one SELECT in DuckDB's SQL, and returns up to %d rows as lines of JSON. The tables:\n%s",
		mostRows, strings.Join(lake.Tables, "\n"))

	return builtin("sql", about, parameters{
		"query": text("The query. It cannot read files, the clock or random numbers."),
	}, func(ctx context.Context, s *session, a struct{ Query string }) (string, error) {
		rows, mistake, err := lake.Query(ctx, s.row, a.Query, mostRows+1, mostRowWidth+1)
		if err != nil {
			return "", err
		} else if mistake != "" {
			return "", &callError{text: mistake}
		}

		for i, row := range rows {
			if utf8.RuneCountInString(row) > mostRowWidth {
				rows[i] += "… (this row is cut; select less of it)"
			}
		}

		if len(rows) > mostRows {
			rows[mostRows] = "(there are more rows; use an aggregate, or page from the start with ORDER BY and OFFSET)"
		}

		return linesOr(rows, "No rows."), nil
	})
}
