package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

// Query runs SQL over the datasets and the meta tables, and prints the result.
func (h *History) Query(ctx context.Context, out io.Writer, format duck.Format, query string) error {
	// Making a view opens its first file. So only those are made that the query may name, and a damaged dataset
	// does not stand in the way of queries about others.
	lower, listsTables := strings.ToLower(query), tableListing.MatchString(query)

	statements, err := h.views(func(name string) bool { return listsTables || mentions(lower, name) })
	if err != nil {
		return err
	}

	err = duck.Print(ctx, out, format, statements, query)
	if mistake, ok := errors.AsType[*duck.Mistake](err); !ok || !mistake.UnknownTable {
		return err
	}

	// DuckDB can suggest a mistyped name only from among the views that exist.
	if statements, err = h.Views(); err != nil {
		return err
	}

	return duck.Print(ctx, out, format, statements, query)
}

var tableListing = regexp.MustCompile(`(?i)\bshow\b|\bdescribe\s*;?\s*$|information_schema|duckdb_|sqlite_|pg_catalog`)

func mentions(query, name string) bool {
	return strings.Contains(query, name) && regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).MatchString(query)
}

// Views returns the statements that give a stock DuckDB the same tables as Query has.
func (h *History) Views() ([]string, error) {
	return h.views(func(string) bool { return true })
}

type view struct {
	schema, name string
	query        func() (string, error)
}

func (h *History) views(wanted func(name string) bool) ([]string, error) {
	views := []view{
		{"meta.", "runs", h.runsQuery},
		{"meta.", "steps", h.stepsQuery},
		{"meta.", "datasets", h.datasetsQuery},
		{"meta.", "drops", func() (string, error) { return h.dropsQuery("reason, related_id, score, detail", "<>") }},
		{"meta.", "merges", func() (string, error) { return h.dropsQuery("related_id", "=") }},
	}

	for _, version := range h.Catalog.Versions() {
		query := func() (string, error) { return h.versionQuery(version) }
		if views = append(views, view{"", version.Ref(), query}); version == h.Catalog.Latest(version.Name) {
			views = append(views, view{"", version.Name, query})
		}
	}

	statements := []string{"CREATE SCHEMA IF NOT EXISTS meta"}

	for _, v := range views {
		if !wanted(v.name) {
			continue
		}

		query, err := v.query()
		if err != nil {
			return nil, err
		}

		statements = append(statements, fmt.Sprintf("CREATE OR REPLACE VIEW %s%s AS %s", v.schema, duck.Ident(v.name), query))
	}

	return statements, nil
}

func (h *History) versionQuery(version *lake.Version) (string, error) {
	schema, err := columns.Restore(version.Columns)
	if err != nil {
		return "", fmt.Errorf("%s: %w", version.Ref(), err)
	}

	var files []lake.File
	for _, shard := range version.Shards() {
		files = append(files, shard.File)
	}

	switch {
	case len(files) == 0:
		return noRows(schema), nil
	case version.Format == lake.Parquet:
		return "SELECT * FROM " + h.readParquet(files), nil
	}

	types := make([]string, schema.NumFields())
	for i, field := range schema.Fields() {
		typeName := duck.TypeName(field.Type)
		if version.Columns[i].Type == columns.JSONType {
			typeName = "JSON"
		}

		types[i] = duck.Literal(field.Name) + ": " + duck.Literal(typeName)
	}

	return fmt.Sprintf("SELECT * FROM read_json(%s, format = 'newline_delimited', hive_partitioning = false, "+
		"maximum_object_size = %d, columns = {%s})", h.list(files), longestLine(files), strings.Join(types, ", ")), nil
}

// longestLine bounds the lines of some files, for DuckDB, which sizes its buffers by it.
func longestLine(files []lake.File) int64 {
	longest := int64(16 << 20)
	for _, file := range files {
		longest = max(longest, file.Bytes)
	}

	return min(longest, 1<<30)
}

// dropsQuery selects the records whose reason compares with "merged" as given. Runs share files, which do not say
// whose they are.
func (h *History) dropsQuery(selected, comparison string) (string, error) {
	type owner struct {
		RunID string `json:"run_id"`
		File  string `json:"file"`
	}

	var (
		owners []owner
		files  = map[string]lake.File{}
	)

	for _, run := range h.Runs {
		for _, file := range run.drops {
			owners, files[file.Path] = append(owners, owner{run.RunID, path.Base(file.Path)}), file
		}
	}

	records := "SELECT '' AS file, * FROM (" + noRows(lake.DropSchema()) + ")"
	if len(files) > 0 {
		sorted := slices.SortedFunc(maps.Values(files), func(a, b lake.File) int { return cmp.Compare(a.Path, b.Path) })
		records = "SELECT parse_filename(filename) AS file, * FROM " + h.readParquet(sorted)
	}

	runs, err := rowsQuery(owners, `{"run_id": "VARCHAR", "file": "VARCHAR"}`)

	return fmt.Sprintf("SELECT run_id, step, row_id, %s FROM (%s) JOIN (%s) USING (file) WHERE reason %s %s",
		selected, records, runs, comparison, duck.Literal(lake.Merged)), err
}

// readParquet tells DuckDB of NaN, which Parquet's statistics leave out: a comparison would otherwise miss such rows.
func (h *History) readParquet(files []lake.File) string {
	return fmt.Sprintf("read_parquet(%s, hive_partitioning = false, can_have_nan = true)", h.list(files))
}

// list returns the files' paths as a SQL list. DuckDB takes each for a pattern, so wildcards are escaped.
func (h *History) list(files []lake.File) string {
	plain := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = duck.Literal(plain.Replace(h.Lake.Locate(file)))
	}

	return "[" + strings.Join(paths, ", ") + "]"
}

func noRows(schema *arrow.Schema) string {
	nulls := make([]string, schema.NumFields())
	for i, field := range schema.Fields() {
		nulls[i] = fmt.Sprintf("NULL::%s AS %s", duck.TypeName(field.Type), duck.Ident(field.Name))
	}

	return "SELECT " + strings.Join(nulls, ", ") + " WHERE false"
}

func (h *History) runsQuery() (string, error) {
	return rowsQuery(h.Runs, `{"run_id": "VARCHAR", "pipeline": "VARCHAR", "version": "INTEGER", "spec_sha256": "VARCHAR",
		"params": "MAP(VARCHAR, VARCHAR)", "status": "VARCHAR", "error": "VARCHAR", "started_at": "TIMESTAMPTZ",
		"finished_at": "TIMESTAMPTZ", "input_count": "BIGINT", "output_count": "BIGINT", "dropped_count": "BIGINT",
		"drop_reasons": "MAP(VARCHAR, BIGINT)", "warnings": ["VARCHAR"], "tasks": "BIGINT", "tasks_reused": "BIGINT",
		"datasets_read": ["VARCHAR"],
		"outputs": [{"step": "VARCHAR", "dataset": "VARCHAR", "version": "INTEGER", "rows": "BIGINT",
		"content_sha256": "VARCHAR", "unchanged": "BOOLEAN"}]}`)
}

func (h *History) stepsQuery() (string, error) {
	type row struct {
		RunID string `json:"run_id"`
		pipelines.Step
	}

	var rows []row

	for _, run := range h.Runs {
		for _, step := range run.Steps {
			rows = append(rows, row{run.RunID, step})
		}
	}

	return rowsQuery(rows, `{"run_id": "VARCHAR", "id": "VARCHAR", "uses": "VARCHAR", "rows_in": "BIGINT",
		"rows_out": "BIGINT", "dropped": "BIGINT", "drop_reasons": "MAP(VARCHAR, BIGINT)", "lost": "BIGINT",
		"merged": "BIGINT", "made": "BIGINT"}`)
}

func (h *History) datasetsQuery() (string, error) {
	return rowsQuery(h.Catalog.Versions(), `{"name": "VARCHAR", "version": "INTEGER", "purpose": "VARCHAR",
		"status": "VARCHAR", "item_count": "BIGINT", "content_sha256": "VARCHAR", "format": "VARCHAR",
		"partial": "BOOLEAN", "run_id": "VARCHAR", "created_at": "TIMESTAMPTZ"}`)
}

// rowsQuery returns a query that holds a slice of rows in itself, with the columns that a structure names.
func rowsQuery(rows any, structure string) (string, error) {
	text, err := json.Marshal(rows)
	structure = "[" + strings.Join(strings.Fields(structure), " ") + "]"

	return fmt.Sprintf("SELECT unnest(r) FROM (SELECT unnest(from_json(%s, %s)) AS r)",
		duck.Literal(string(text)), duck.Literal(structure)), err
}
