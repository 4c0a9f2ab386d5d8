package dag

import (
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Browser runs SQL that is written while a step runs, as by a model, over some datasets of the lake. A query can read
// nothing else and change nothing. It is safe for many goroutines, and runs only a few queries at once.
type Browser interface {
	// Tables describes the datasets.
	Tables() []BrowserTable

	// Query runs one SELECT. What it finds depends on the lookup and the datasets' rows alone. An error that is neither
	// [ErrSlowQuery] nor [ErrHeavyQuery] must fail the run.
	Query(ctx context.Context, lookup Lookup) (Found, error)
}

// The ways in which a [Lookup] can fail on one machine and not on another.
var (
	ErrSlowQuery  = errors.New("a query ran out of time")
	ErrHeavyQuery = errors.New("a query ran out of memory, or made DuckDB fail")
)

// BrowserTable is a dataset as a [Browser]'s queries see it.
type BrowserTable struct {
	// Name is the dataset's, without a version.
	Name   string
	Schema *arrow.Schema

	// Definition is its name, columns and types in SQL.
	Definition string
}

// Lookup is a query for a [Browser], and its limits.
type Lookup struct {
	SQL string

	// Within, if set, names a column. A table that has it shows only the rows in which it equals Value, as text. Nil
	// stands for null.
	Within string
	Value  *string

	// Rows and Width are the most rows that are returned, and the most characters of each.
	Rows, Width int

	// Timeout does not count the wait for other queries.
	Timeout time.Duration
}

// Found is the result of a [Lookup]: rows as JSON objects, or else what is wrong with the SQL. Both may quote values.
type Found struct {
	Rows    []string
	Mistake string
}
