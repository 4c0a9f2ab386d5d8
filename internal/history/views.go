package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

// view is one table that SQL can read.
type view struct {
	// schema is empty for a dataset.
	schema, name string

	query func(context.Context) (string, error)
}

// String returns the view's name as messages show it.
func (v view) String() string {
	if v.schema == "" {
		return v.name
	}

	return v.schema + "." + v.name
}

// views lists the tables, each after those that it reads. A version that is gone has one that says so.
func (h *History) views(versions []*lake.Summary) []view {
	var datasets, flat []view

	for i, version := range versions {
		names := []string{version.Ref()}
		if i+1 == len(versions) || versions[i+1].Name != version.Name {
			names = []string{version.Name, version.Ref()}
		}

		query := func(ctx context.Context) (string, error) { return h.versionQuery(ctx, version.Ref()) }

		for _, name := range names {
			datasets, flat = append(datasets, view{"", name, query}), append(flat, flatViews(name, version.Columns)...)
		}
	}

	drops := func(selected, comparison string) func(context.Context) (string, error) {
		return func(ctx context.Context) (string, error) { return h.dropsQuery(ctx, selected, comparison) }
	}

	return slices.Concat(datasets, []view{
		{"meta", "runs", h.runsQuery},
		{"meta", "steps", h.stepsQuery},
		{"meta", "datasets", h.datasetsQuery},
		{"meta", "pipelines", h.pipelinesQuery},
		{"meta", "drops", drops("reason, related_id, score, detail", "<>")},
		{"meta", "merges", drops("related_id", "=")},
	}, flat)
}

// allViews lists the tables of every version that can be read.
func (h *History) allViews(ctx context.Context) ([]view, error) {
	versions, err := lake.Collect(h.Catalog.Versions(ctx, ""), 0)

	return h.views(slices.DeleteFunc(versions, func(v *lake.Summary) bool { return v.Status.Gone() })), err
}

// Views returns the statements that give a stock DuckDB the same tables as Query has.
func (h *History) Views(ctx context.Context) ([]string, error) {
	all, err := h.allViews(ctx)
	if err != nil {
		return nil, err
	}

	return define(ctx, all)
}

// define returns the statements that make some views, and their schemas.
func define(ctx context.Context, views []view) ([]string, error) {
	var schemas, statements []string

	for _, v := range views {
		query, err := v.query(ctx)
		if err != nil {
			return nil, err
		}

		name := duck.Ident(v.name)

		if v.schema != "" {
			name = v.schema + "." + name

			if create := "CREATE SCHEMA IF NOT EXISTS " + v.schema; !slices.Contains(schemas, create) {
				schemas = append(schemas, create)
			}
		}

		statements = append(statements, fmt.Sprintf("CREATE OR REPLACE VIEW %s AS %s", name, query))
	}

	return append(schemas, statements...), nil
}

func (h *History) versionQuery(ctx context.Context, ref string) (string, error) {
	version, err := h.Catalog.Find(ctx, ref)
	if err != nil {
		return "", err
	}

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
func (h *History) dropsQuery(ctx context.Context, selected, comparison string) (string, error) {
	type owner struct {
		RunID string `json:"run_id"`
		File  string `json:"file"`
	}

	var (
		owners []owner
		files  = map[string]lake.File{}
	)

	for run, err := range h.Catalog.Runs(ctx) {
		if err != nil {
			return "", err
		}

		for _, file := range run.Drops {
			owners, files[file.Path] = append(owners, owner{run.ID, path.Base(file.Path)}), file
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

// oldestFirst returns all runs, in the order in which they started.
func (h *History) oldestFirst(ctx context.Context) ([]*Run, error) {
	runs, err := h.Runs(ctx, 0)
	slices.Reverse(runs)

	return runs, err
}

// windowColumns is a run's window as two columns, which are null if it has none.
type windowColumns struct {
	From time.Time `json:"window_from,omitzero"`
	To   time.Time `json:"window_to,omitzero"`
}

func (h *History) runsQuery(ctx context.Context) (string, error) {
	runs, err := h.oldestFirst(ctx)
	if err != nil {
		return "", err
	}

	type row struct {
		*Run
		windowColumns
	}

	rows := make([]row, len(runs))
	for i, run := range runs {
		rows[i] = row{run, windowColumns(run.Window)}
	}

	return rowsQuery(rows, `{"run_id": "VARCHAR", "pipeline": "VARCHAR", "version": "INTEGER", "spec_sha256": "VARCHAR",
		"params": "MAP(VARCHAR, VARCHAR)", "status": "VARCHAR", "error": "VARCHAR", "started_at": "TIMESTAMPTZ",
		"finished_at": "TIMESTAMPTZ", "input_count": "BIGINT", "output_count": "BIGINT", "dropped_count": "BIGINT",
		"drop_reasons": "MAP(VARCHAR, BIGINT)", "warnings": ["VARCHAR"], "tasks": "BIGINT", "tasks_reused": "BIGINT",
		"datasets_read": ["VARCHAR"], "window_from": "TIMESTAMPTZ", "window_to": "TIMESTAMPTZ",
		"outputs": [{"step": "VARCHAR", "dataset": "VARCHAR", "version": "INTEGER", "rows": "BIGINT",
		"content_sha256": "VARCHAR", "unchanged": "BOOLEAN"}]}`)
}

func (h *History) stepsQuery(ctx context.Context) (string, error) {
	type row struct {
		RunID string `json:"run_id"`
		pipelines.Step
		windowColumns
	}

	runs, err := h.oldestFirst(ctx)
	if err != nil {
		return "", err
	}

	var rows []row

	for _, run := range runs {
		for _, step := range run.Steps {
			rows = append(rows, row{run.RunID, step, windowColumns(run.Window)})
		}
	}

	return rowsQuery(rows, `{"run_id": "VARCHAR", "id": "VARCHAR", "uses": "VARCHAR", "rows_in": "BIGINT",
		"rows_out": "BIGINT", "dropped": "BIGINT", "drop_reasons": "MAP(VARCHAR, BIGINT)", "lost": "BIGINT",
		"merged": "BIGINT", "made": "BIGINT", "tasks": "BIGINT", "tasks_reused": "BIGINT", "reused": "BOOLEAN",
		"window_from": "TIMESTAMPTZ", "window_to": "TIMESTAMPTZ"}`)
}

func (h *History) datasetsQuery(ctx context.Context) (string, error) {
	type row struct {
		*lake.Summary

		FrozenBy  string    `json:"frozen_by,omitempty"`
		FrozenAt  time.Time `json:"frozen_at,omitzero"`
		RetiredBy string    `json:"retired_by,omitempty"`
		RetiredAt time.Time `json:"retired_at,omitzero"`
	}

	var rows []row

	for version, err := range h.Catalog.Versions(ctx, "") {
		if err != nil {
			return "", err
		}

		frozen := cmp.Or(version.Marked(lake.Frozen), &lake.Mark{})
		retired := cmp.Or(version.Marked(lake.Retired), &lake.Mark{})
		version.Columns = nil // the table has none, and they are most of a version's size
		rows = append(rows, row{version, frozen.By, frozen.At, retired.By, retired.At})
	}

	return rowsQuery(rows, `{"name": "VARCHAR", "version": "INTEGER", "purpose": "VARCHAR",
		"status": "VARCHAR", "item_count": "BIGINT", "content_sha256": "VARCHAR", "format": "VARCHAR",
		"partial": "BOOLEAN", "run_id": "VARCHAR", "created_at": "TIMESTAMPTZ",
		"frozen_by": "VARCHAR", "frozen_at": "TIMESTAMPTZ", "retired_by": "VARCHAR", "retired_at": "TIMESTAMPTZ",
		"marks": [{"status": "VARCHAR", "by": "VARCHAR", "at": "TIMESTAMPTZ", "note": "VARCHAR"}]}`)
}

// rowsQuery returns a query that holds a slice of rows in itself, with the columns that a structure names.
func rowsQuery(rows any, structure string) (string, error) {
	text, err := json.Marshal(rows)
	structure = "[" + strings.Join(strings.Fields(structure), " ") + "]"

	return fmt.Sprintf("SELECT unnest(r) FROM (SELECT unnest(from_json(%s, %s)) AS r)",
		duck.Literal(string(text)), duck.Literal(structure)), err
}
