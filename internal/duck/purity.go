package duck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/suggest"
)

// The ways in which SQL can depend on more than its input.
const (
	readsClock    = "reads the clock"
	readsRandom   = "draws random numbers"
	readsSettings = "depends on more than its arguments"
)

// valueWords are the words that DuckDB takes for a call when no column in scope has that name, by the function that
// they call. Left alone, `user` would be the text "duckdb" wherever a table lacks the column.
var valueWords = map[string]string{
	"current_date":           "current_date",
	"get_current_time":       "current_time",
	"get_current_timestamp":  "current_timestamp",
	"current_localtime":      "localtime",
	"current_localtimestamp": "localtimestamp",
	"user":                   "user",
	"current_user":           "current_user",
	"session_user":           "session_user",
	"current_role":           "current_role",
	"current_catalog":        "current_catalog",
	"current_schema":         "current_schema",
}

// hideValueWords returns statements that hide each of those functions behind a macro that wants an argument. The
// binder, which alone knows what is in scope, then fails on the word.
func hideValueWords() string {
	var statements strings.Builder
	for function := range valueWords {
		fmt.Fprintf(&statements, "CREATE MACRO %s(hidden) AS NULL;", Ident(function))
	}

	return statements.String()
}

// catalog is what DuckDB says of the functions that are not plainly pure.
type catalog struct {
	unstable map[string]bool
	macros   map[string][]string // the body of each overload
}

// readCatalog takes no context: its result is shared, so one caller's cancellation must not spoil it.
func (in *instance) readCatalog() (catalog, error) {
	rows, err := in.texts(context.Background(), `
		SELECT function_name, macro_definition FROM duckdb_functions()
		WHERE internal AND (function_type = 'macro' OR stability != 'CONSISTENT') ORDER BY ALL`)
	if err != nil {
		return catalog{}, fmt.Errorf("list DuckDB's functions: %w", err)
	}

	functions := catalog{unstable: map[string]bool{}, macros: map[string][]string{}}

	for _, row := range rows {
		if name, body := fold(row[0]), row[1]; body == "" {
			functions.unstable[name] = true
		} else {
			functions.macros[name] = append(functions.macros[name], body)
		}
	}

	return functions, nil
}

// checkPurity returns a [Mistake] if the tree reads anything but its columns and the given tables.
func (in *instance) checkPurity(ctx context.Context, n node, tables []string) error {
	// A common table is in scope for those after it, and for itself only if it is recursive.
	for _, common := range n.child("cte_map").list("map") {
		if err := in.checkPurity(ctx, common.child("value"), tables); err != nil {
			return err
		}

		tables = append(slices.Clip(tables), common.text("key"))
	}

	if n.text("type") == "RECURSIVE_CTE_NODE" {
		tables = append(slices.Clip(tables), n.text("cte_name"))
	}

	if err := in.checkNode(ctx, n, tables); err != nil {
		return err
	}

	for _, child := range n.children() {
		if child["map"] != nil {
			continue // the common tables, checked above
		}

		if err := in.checkPurity(ctx, child, tables); err != nil {
			return err
		}
	}

	return nil
}

func (in *instance) checkNode(ctx context.Context, n node, tables []string) error {
	switch kind := n.text("type"); {
	case n["sample"] != nil:
		return advise("a SAMPLE clause draws random numbers", "the sample module draws the same rows in every run")
	case kind == "BASE_TABLE":
		return checkTable(n, tables)
	case kind == "TABLE_FUNCTION":
		return checkTableFunction(n.child("function").text("function_name"))
	case kind == "SHOW_REF", strings.HasSuffix(kind, "_QUERY_NODE"):
		return &Mistake{Message: "only SELECT can be used here"}
	case kind == "VALUE_PARAMETER":
		return advise("SQL parameters have no values here", "a spec's params are written ${name}")
	case n["function_name"] != nil:
		why, err := in.impurity(ctx, n)
		if why != "" {
			return unrepeatable(n.text("function_name")+"()", why)
		}

		return err
	default:
		return nil
	}
}

func unrepeatable(what, why string) error {
	return mistakef("%s %s, so the same input could give another result", what, why)
}

// checkTable also stops file names, which DuckDB would read as tables, and its own system views.
func checkTable(table node, tables []string) error {
	path := table.child("qualified_name").texts("path")
	name := strings.Join(path, ".")

	if len(path) == 1 && containsFolded(tables, name) {
		return nil
	}

	missing, hint := fmt.Sprintf("no table %q", name), suggest.Hint(name, tables)
	why := " among the steps in `from`" + hint

	if len(tables) == 0 {
		why = ": an expression sees one row; the sql module can read other steps"
	} else if strings.ContainsAny(name, "./") {
		why = ": a query sees only the steps in `from`; the read module reads files"
	}

	return &Mistake{Message: missing + why, bare: missing + hint}
}

// checkTableFunction allows a fixed few, since the catalog does not say which ones read files or DuckDB's state.
func checkTableFunction(name string) error {
	switch fold(name) {
	case "unnest", "range", "generate_series", "repeat", "repeat_row", "json_each", "json_tree":
		return nil
	default:
		return advise(name+"() is not among the table functions that depend on their arguments alone",
			"the read module reads files")
	}
}

// impurity says what a call depends on besides its arguments, if anything.
func (in *instance) impurity(ctx context.Context, call node) (string, error) {
	name := fold(call.text("function_name"))

	// The catalog calls error() volatile and several of the others consistent, and it never says why.
	switch name {
	case "error", "count_star", "list_value", "struct_pack":
		return "", nil
	case "now", "today", "current_date", "current_localtime", "current_localtimestamp", "get_current_time",
		"get_current_timestamp", "transaction_timestamp", "ago":
		return readsClock, nil
	case "random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "reservoir_quantile":
		return readsRandom, nil
	case "version", "getenv", "json_serialize_plan":
		return readsSettings, nil
	case "age":
		if argumentCount(call) < 2 {
			return "with one argument " + readsClock, nil
		}
	}

	if call["is_operator"] == true {
		return "", nil
	}

	functions, err := in.functions()
	if err != nil {
		return "", err
	}

	if functions.unstable[name] {
		return readsSettings, nil
	}

	return in.macroImpurity(ctx, functions.macros[name])
}

func (in *instance) macroImpurity(ctx context.Context, bodies []string) (string, error) {
	for _, body := range bodies {
		tree, err := in.parse(ctx, "SELECT "+body, "")
		if err == nil {
			err = in.checkPurity(ctx, tree, nil)
		}

		if isMistake(err) {
			return readsSettings, nil
		}

		if err != nil {
			return "", err
		}
	}

	return "", nil
}

// argumentCount counts the x in x.f(y) too.
func argumentCount(call node) int {
	count := len(call.list("arguments"))

	before := qualifiers(call)
	if len(before) > 0 && !containsFolded([]string{"main", "system", "memory", "temp", "pg_catalog"}, before[0]) {
		count++
	}

	return count
}
