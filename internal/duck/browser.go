package duck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// The ways in which a [Browser]'s query can fail on one machine and not on another.
var (
	ErrTooSlow  = errors.New("a query ran out of time")
	ErrTooLarge = errors.New("a query ran out of memory")
	ErrCrashed  = errors.New("DuckDB met an error of its own in a query")
)

// Browser answers SELECTs from an author who is not trusted, over a fixed set of tables. What it says of a query,
// a *[Mistake] too, depends on the query and the rows alone. It is safe for concurrent use.
type Browser struct {
	config  Config
	tables  []Table
	browsed map[string]*browsed

	// seats has a DuckDB for each query that may run at once, or nil where none is started. Queries that shared one
	// would share its memory limit, and so could fail for each other's sake.
	seats chan *instance

	mutex  sync.Mutex
	copies *instance // only its folder is used, and it is nil until the first query
}

// Request is a query for a [Browser], and its limits.
type Request struct {
	SQL string

	// Within, if set, hides rows.
	Within *Within

	// Rows and Width are the most rows that are returned, and the most characters of each.
	Rows, Width int

	// Timeout does not count the wait for other queries, or the copying of a table.
	Timeout time.Duration
}

// Within keeps each table that has the column to the rows in which it has the value, as text. Nil stands for null.
type Within struct {
	Column string
	Value  *string
}

// NewBrowser returns a browser that runs up to so many queries at once, each with the configured memory. The caller
// must Close it. A table is scanned once, when a query first names it.
func NewBrowser(cfg Config, tables []Table, atOnce int) *Browser {
	b := &Browser{config: cfg, tables: tables, browsed: map[string]*browsed{}, seats: make(chan *instance, atOnce)}

	for _, table := range tables {
		b.browsed[table.Name] = newBrowsed(table)
	}

	for range atOnce {
		b.seats <- nil
	}

	return b
}

// Close waits for the queries that are running, stops DuckDB and removes the copies.
func (b *Browser) Close() (err error) {
	for range cap(b.seats) {
		if in := <-b.seats; in != nil {
			err = errors.Join(err, in.close())
		}
	}

	if close(b.seats); b.copies != nil {
		err = errors.Join(err, os.RemoveAll(b.copies.folder))
	}

	return err
}

// Query returns the first rows of a result, each as a JSON object unless it was cut. Rows whose order the query
// leaves open are sorted by their values, from left to right.
func (b *Browser) Query(ctx context.Context, request Request) (rows []string, err error) {
	in, err := b.sit(ctx)
	if err != nil {
		return nil, err
	}

	rows, err = b.query(ctx, in, request)

	if mistake, ok := errors.AsType[*Mistake](err); ok {
		err = &Mistake{Message: cmp.Or(mistake.bare, mistake.Message)}
	} else if err != nil {
		// After an error of its own, a DuckDB refuses every later query.
		in, err = nil, errors.Join(err, in.close())
	}

	b.seats <- in

	return rows, err
}

// sit waits for a seat, which the caller must give back unless there is an error.
func (b *Browser) sit(ctx context.Context) (*instance, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case in, open := <-b.seats:
		if !open {
			return nil, errors.New("the SQL engine is closed")
		}

		if in != nil {
			return in, nil
		}

		in, err := b.start(ctx)
		if err != nil {
			b.seats <- nil
		}

		return in, err
	}
}

func (b *Browser) start(ctx context.Context) (*instance, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()

	if b.copies == nil {
		folder, err := newFolder(b.config.Scratch)
		if err != nil {
			return nil, fmt.Errorf("make a folder for SQL: %w", err)
		}

		b.copies, b.config.browses = &instance{folder: folder}, folder
	}

	return startConfined(ctx, b.config)
}

func (b *Browser) query(ctx context.Context, in *instance, request Request) ([]string, error) {
	q, names, err := in.screen(ctx, b.tables, request.SQL)
	if err != nil {
		return nil, err
	}

	with, err := q.with(func(named input) (string, error) {
		return b.browsed[named.Name].relation(ctx, in, b.copies, request.Within)
	})
	if err != nil {
		return nil, err
	}

	order := ""
	if q.Unordered() {
		order = ` ORDER BY "the row", 1`
	}

	ctx, cancel := context.WithTimeoutCause(ctx, request.Timeout, ErrTooSlow)
	defer cancel()

	const asText = `%sSELECT left(to_json("the row")::VARCHAR, %d) FROM %s AS "the row"%s LIMIT %d`

	cells, err := in.texts(ctx, fmt.Sprintf(asText, with, request.Width, enclose(q.text), order, request.Rows))
	if err != nil {
		return nil, browseError(ctx, err, names)
	}

	return slices.Concat(cells...), nil
}

func browseError(ctx context.Context, err error, names known) error {
	if failure, ok := errors.AsType[*duckdb.Error](err); ok && ctx.Err() == nil {
		switch failure.Type {
		case duckdb.ErrorTypeOutOfMemory:
			return ErrTooLarge
		case duckdb.ErrorTypeInternal, duckdb.ErrorTypeFatal:
			return ErrCrashed
		}
	}

	return bindError(ctx, err, names)
}
