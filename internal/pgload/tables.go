package pgload

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/postgres"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// layout numbers the form of the tables. A release that adds to them must raise it, since an older one would leave
// the new columns stale.
const layout = 1

// The types of columns.
const (
	text    = "text"
	texts   = "text[]"
	bigint  = "bigint"
	double  = "double precision"
	boolean = "boolean"
	instant = "timestamptz"
	jsonb   = "jsonb"
)

// column takes its values from the column or field of its name. If that ends in parsedSuffix, it holds the JSON text
// of the one without.
type column struct{ name, sqlType string }

const parsedSuffix = "_json"

// table holds trajectories, or the items of the list column of its name.
type table struct {
	name    string
	columns []column

	// indexes lists the columns of each, besides the key.
	indexes []string
}

var trajectories = table{
	name: "trajectories",
	columns: []column{
		{"tenant_id", text},
		{"user_id", text},
		{"task_id", text},
		{"task_run_id", text},
		{"session_id", text},
		{"parent_id", text},
		{"agent_path", text},
		{"trial", bigint},
		{"trace_ids", texts},
		{"agent_key", text},
		{"agent_release", text},
		{"model_version", text},
		{"versions", jsonb},
		{"started_at", instant},
		{"duration_ms", double},
		{"input", text},
		{"output", text},
		{"messages", jsonb},
		{"tools", text},
		{"model_calls", bigint},
		{"input_tokens", bigint},
		{"output_tokens", bigint},
		{"cached_tokens", bigint},
		{"cache_write_tokens", bigint},
		{"cost", double},
		{"outcome", text},
		{"outcome_source", text},
		{"reward", double},
		{"risk", text},
		{"human_takeover", boolean},
		{"budget_exhausted", boolean},
		{"evidence", text},
		{"has_media", boolean},
		{"gaps", texts},
		{"content_level", text},
		{extraColumn, jsonb},
	},
	indexes: []string{"task_id", "task_run_id", "user_id", "started_at", "dataset, pipeline, window_from"},
}

// extraColumn holds the input's columns that have none of their own.
const extraColumn = "extra"

// originColumns say where a trajectory came from, in the order of [Origin.values].
var originColumns = []column{
	{"dataset", text}, {"dataset_version", bigint}, {"pipeline", text}, {"window_from", instant}, {"window_to", instant},
}

var steps = table{
	name: trajectory.StepsColumn,
	columns: []column{
		{"kind", text},
		{"name", text},
		{"status", text},
		{"id", text},
		{"message", bigint},
		{"parent", bigint},
		{"agent_path", text},
		{"span_id", text},
		{"started_at", instant},
		{"duration_ms", double},
		{"input_tokens", bigint},
		{"output_tokens", bigint},
		{"cached_tokens", bigint},
		{"cache_write_tokens", bigint},
		{"cost", double},
		{"evidence", text},
	},
}

var toolCalls = table{
	name: trajectory.ToolCallsColumn,
	columns: []column{
		{"id", text},
		{"name", text},
		{"arguments", text},
		{"arguments" + parsedSuffix, jsonb},
		{"status", text},
		{"attempt", bigint},
		{"side_effect", boolean},
		{"duration_ms", double},
		{"message", bigint},
		{"result", bigint},
	},
	indexes: []string{"name, status"},
}

var allTables = []table{trajectories, steps, toolCalls}

func (t table) isList() bool { return t.name != trajectories.name }

func (t table) key() []column {
	if t.isList() {
		return []column{{trajectory.IDColumn, text}, {"position", bigint}}
	}

	return []column{{trajectory.IDColumn, text}}
}

// copied lists the columns that come from the rows. The last names those in which a character had to be replaced.
func (t table) copied() []column {
	return slices.Concat(t.key(), t.columns, []column{{"altered", texts}})
}

func (t table) stored() []column {
	if t.isList() {
		return t.copied()
	}

	return append(t.copied(), originColumns...)
}

// list joins the columns, each in a format in which [1] is its name and [2] its type.
func list(format string, columns []column) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = fmt.Sprintf(format, postgres.Ident(c.name), c.sqlType)
	}

	return strings.Join(items, ", ")
}

func (t table) definition(schema string) string {
	name, constraints := schema+"."+t.name, "PRIMARY KEY ("+list("%[1]s", t.key())+")"
	if t.isList() {
		constraints += ", FOREIGN KEY (trajectory_id) REFERENCES " + schema + ".trajectories ON DELETE CASCADE"
	}

	sql := fmt.Appendf(nil, "CREATE TABLE %s (%s, %s);", name, list("%s %s", t.stored()), constraints)
	for _, columns := range t.indexes {
		sql = fmt.Appendf(sql, "CREATE INDEX ON %s (%s);", name, columns)
	}

	return string(sql)
}

// ensureTables makes what is missing. It asks first, as even IF NOT EXISTS needs the right to create.
func ensureTables(ctx context.Context, tx postgres.Tx, name string) error {
	found, err := tx.Texts(ctx, `SELECT relname FROM pg_catalog.pg_namespace n
		LEFT JOIN pg_catalog.pg_class ON relnamespace = n.oid WHERE nspname = $1`, name)
	if err != nil {
		return err
	}

	var script strings.Builder

	present, schema := slices.Concat(found...), postgres.Ident(name)
	if len(present) == 0 {
		script.WriteString("CREATE SCHEMA " + schema + ";")
	}

	ours := slices.Contains(present, "rowmill_layout")
	if !ours {
		fmt.Fprintf(&script, "CREATE TABLE %s.rowmill_layout AS SELECT %d AS version;", schema, layout)
	} else if err := checkLayout(ctx, tx, schema); err != nil {
		return err
	}

	for _, t := range allTables {
		if !slices.Contains(present, t.name) {
			script.WriteString(t.definition(schema))
		} else if !ours {
			return fmt.Errorf("the table %s.%s was not made by Rowmill; give another `schema`", name, t.name)
		}
	}

	return tx.Script(ctx, script.String())
}

func checkLayout(ctx context.Context, tx postgres.Tx, schema string) error {
	found, err := tx.Texts(ctx, "SELECT max(version) FROM "+schema+".rowmill_layout")
	if err != nil {
		return err
	}

	if number, _ := strconv.Atoi(found[0][0]); number > layout {
		return fmt.Errorf("the tables in %s have layout %d, and this release knows %d; upgrade Rowmill",
			schema, number, layout)
	}

	return nil
}
