package history

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
)

// storedTable is the rows of some of the lake's files.
type storedTable struct {
	name    string
	files   []lake.File
	format  string
	columns []sqlColumn

	// withFile adds the column `file`, which is the name of each row's file without its folders.
	withFile bool
}

type sqlColumn struct{ name, typeName string }

// reader returns the query of a table that has files.
type reader func(storedTable) string

func sqlColumns(schema *arrow.Schema) []sqlColumn {
	all := make([]sqlColumn, schema.NumFields())
	for i, field := range schema.Fields() {
		all[i] = sqlColumn{field.Name, duck.TypeName(field.Type)}
	}

	return all
}

func tableOf(version *lake.Version) (storedTable, error) {
	schema, err := columns.Restore(version.Columns)
	if err != nil {
		return storedTable{}, fmt.Errorf("%s: %w", version.Ref(), err)
	}

	t := storedTable{name: version.Ref(), format: version.Format, columns: sqlColumns(schema)}

	for i, column := range version.Columns {
		if column.Type == columns.JSONType && version.Format != lake.Parquet {
			t.columns[i].typeName = "JSON"
		}
	}

	for _, shard := range version.Shards() {
		t.files = append(t.files, shard.File)
	}

	return t, nil
}

func (t storedTable) query(read reader) string {
	if len(t.files) == 0 {
		return "SELECT " + t.nulls() + " WHERE false"
	}

	return read(t)
}

// nulls returns a select list with the table's names and types.
func (t storedTable) nulls() string {
	var list []string
	if t.withFile {
		list = append(list, "NULL::VARCHAR AS file")
	}

	for _, column := range t.columns {
		list = append(list, fmt.Sprintf("NULL::%s AS %s", column.typeName, duck.Ident(column.name)))
	}

	return strings.Join(list, ", ")
}

// inPlace is the [reader] of files where the lake has them.
func (h *History) inPlace(t storedTable) string {
	return t.readFrom(h.Lake.Locate)
}

// readFrom returns the query that reads the files from the given places.
func (t storedTable) readFrom(locate func(lake.File) string) string {
	selected := "*"
	if t.withFile {
		selected = "parse_filename(filename) AS file, *"
	}

	// Parquet's statistics leave out NaN, and a comparison would miss such rows unless DuckDB is told of it.
	if t.format == lake.Parquet {
		return fmt.Sprintf("SELECT %s FROM read_parquet(%s, hive_partitioning = false, can_have_nan = true)",
			selected, t.list(locate))
	}

	types := make([]string, len(t.columns))
	for i, column := range t.columns {
		types[i] = duck.Literal(column.name) + ": " + duck.Literal(column.typeName)
	}

	return fmt.Sprintf("SELECT %s FROM read_json(%s, format = 'newline_delimited', hive_partitioning = false, "+
		"maximum_object_size = %d, columns = {%s})", selected, t.list(locate), t.longestLine(), strings.Join(types, ", "))
}

// longestLine bounds the lines of the files, for DuckDB, which sizes its buffers by it.
func (t storedTable) longestLine() int64 {
	longest := int64(16 << 20)
	for _, file := range t.files {
		longest = max(longest, file.Bytes)
	}

	return min(longest, 1<<30)
}

// list returns the files' paths as a SQL list. DuckDB takes each for a pattern, so wildcards are escaped.
func (t storedTable) list(locate func(lake.File) string) string {
	plain := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

	paths := make([]string, len(t.files))
	for i, file := range t.files {
		paths[i] = duck.Literal(plain.Replace(locate(file)))
	}

	return "[" + strings.Join(paths, ", ") + "]"
}
