// Package duck runs users' SQL on DuckDB: expressions and queries over Arrow rows, and queries printed for people.
//
// Rows go in and out as uncompressed Parquet files. DuckDB's Arrow interface would save a copy, but it ignores
// filters on registered views and the memory limit on results.
package duck

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"
)

// leastMemory is the lowest limit that DuckDB is given. Below it, its Parquet buffers alone may not fit.
const leastMemory = 256 << 20

// Config says what a [DB] may use.
type Config struct {
	// Scratch is the folder for temporary files, and empty means the system's. It is made when SQL is first needed.
	Scratch string

	// Memory is how many bytes all running queries may hold before they spill. Zero leaves the limit to DuckDB.
	Memory int64

	// browses is the folder of a [Browser]'s tables. Its queries can reach that too, and do not spill.
	browses string
}

// DB binds and runs SQL whose result depends on its input rows alone. It is safe for concurrent use. Each statement
// runs on its caller's thread and no other, so that sums and orders repeat.
type DB struct {
	config Config

	mutex   sync.Mutex
	closed  bool
	started *instance
}

// instance is an open DuckDB, with the one folder that it can reach.
type instance struct {
	pool      *sql.DB
	folder    string
	lastFile  atomic.Int64
	functions func() (catalog, error)
}

// New returns a DB. DuckDB itself starts when it is first needed.
func New(cfg Config) *DB {
	return &DB{config: cfg}
}

// Close stops DuckDB and removes its files.
func (db *DB) Close() error {
	db.mutex.Lock()
	defer db.mutex.Unlock()

	started := db.started
	db.started, db.closed = nil, true

	if started == nil {
		return nil
	}

	return started.close()
}

func (db *DB) instance(ctx context.Context) (*instance, error) {
	db.mutex.Lock()
	defer db.mutex.Unlock()

	if db.closed {
		return nil, errors.New("the SQL engine is closed")
	}

	if db.started == nil {
		started, err := startConfined(ctx, db.config)
		if err != nil {
			return nil, err
		}

		db.started = started
	}

	return db.started, nil
}

// startConfined starts a DuckDB that has no threads of its own and reaches no file outside its folder.
func startConfined(ctx context.Context, cfg Config) (*instance, error) {
	settings := url.Values{"threads": {"1"}, "async_threads": {"0"}, "enable_external_file_cache": {"false"}}
	if cfg.Memory > 0 {
		settings.Set("memory_limit", fmt.Sprintf("%dB", max(cfg.Memory, leastMemory)))
	}

	in, err := start(ctx, cfg.Scratch, settings)
	if err != nil {
		return nil, err
	}

	confine, allowed := hideValueWords(), Literal(in.folder)
	if cfg.browses != "" {
		confine, allowed = confine+"SET temp_directory = '';", allowed+", "+Literal(cfg.browses)
	}

	confine += "SET allowed_directories = [" + allowed + "];" +
		"SET enable_external_access = false; SET lock_configuration = true"
	if _, err := in.pool.ExecContext(ctx, confine); err != nil {
		return nil, errors.Join(fmt.Errorf("start DuckDB: %w", err), in.close())
	}

	return in, nil
}

// start opens an in-memory DuckDB that works in UTC, loads no extension, and spills to a new folder in scratch.
func start(ctx context.Context, scratch string, settings url.Values) (*instance, error) {
	folder, err := newFolder(scratch)
	if err != nil {
		return nil, fmt.Errorf("make a folder for SQL: %w", err)
	}

	all := url.Values{
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
		"temp_directory":               {filepath.Join(folder, "spill")},
	}
	maps.Copy(all, settings)

	connector, err := duckdb.NewConnector("?"+all.Encode(), nil)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start DuckDB: %w", err), os.Remove(folder))
	}

	in := &instance{pool: sql.OpenDB(connector), folder: folder}
	in.pool.SetMaxIdleConns(runtime.GOMAXPROCS(0))
	in.functions = sync.OnceValues(in.readCatalog)

	// The calendar follows the locale unless it is set: in Thailand, 2024 would be 2567.
	if _, err := in.pool.ExecContext(ctx, "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"); err != nil {
		return nil, errors.Join(fmt.Errorf("start DuckDB: %w", err), in.close())
	}

	return in, nil
}

func newFolder(scratch string) (string, error) {
	if scratch == "" {
		scratch = os.TempDir()
	}

	scratch, err := filepath.Abs(scratch)
	if err != nil {
		return "", err
	}

	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return "", err
	}

	return os.MkdirTemp(scratch, "rowmill-sql-")
}

func (in *instance) close() error {
	return errors.Join(in.pool.Close(), os.RemoveAll(in.folder))
}

// texts runs a query whose values are all text, and returns its rows. Null is empty.
func (in *instance) texts(ctx context.Context, query string, args ...any) ([][]string, error) {
	rows, err := in.pool.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}

	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}

	var all [][]string

	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}

		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}

		all = append(all, row)
	}

	return all, rows.Err()
}

// Ident returns a name as an SQL identifier.
func Ident(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Literal returns text as an SQL string.
func Literal(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// fold returns the form in which DuckDB compares names: it ignores the case of ASCII letters alone.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}

		return r
	}, name)
}

func containsFolded(names []string, name string) bool {
	name = fold(name)

	return slices.ContainsFunc(names, func(each string) bool { return fold(each) == name })
}
