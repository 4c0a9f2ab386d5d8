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

// catalog is what DuckDB says of the functions that are not plainly pure.
type catalog struct {
	unstable map[string]bool
	macros   map[string][]string // the body of each overload
}

// readCatalog takes no context: its result is shared, so one caller's cancellation must not spoil it.
func (in *instance) readCatalog() (catalog, error) {
	rows, err := in.texts(context.Background(), `
		SELECT function_name, macro_definition FROM duckdb_functions()
		WHERE function_type = 'macro' OR stability != 'CONSISTENT' ORDER BY ALL`)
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

// purity checks that the result of some SQL depends on its input alone.
type purity struct {
	in *instance

	// known is the input, and defined holds the folded names that the SQL itself gives to values.
	known   known
	defined []string
}

// checkPurity returns a [Mistake] if the tree reads anything but the known tables and columns.
func (in *instance) checkPurity(ctx context.Context, tree node, input known) error {
	return purity{in: in, known: input, defined: definedNames(tree)}.check(ctx, tree, input.tables)
}

func (p purity) check(ctx context.Context, n node, tables []string) error {
	// A common table is in scope for those after it, and for itself only if it is recursive.
	for _, common := range n.child("cte_map").list("map") {
		if err := p.check(ctx, common.child("value"), tables); err != nil {
			return err
		}

		tables = append(slices.Clip(tables), common.text("key"))
	}

	if n.text("type") == "RECURSIVE_CTE_NODE" {
		tables = append(slices.Clip(tables), n.text("cte_name"))
	}

	if err := p.checkNode(ctx, n, tables); err != nil {
		return err
	}

	for _, child := range n.children() {
		if child["map"] != nil {
			continue // the common tables, checked above
		}

		if err := p.check(ctx, child, tables); err != nil {
			return err
		}
	}

	return nil
}

func (p purity) checkNode(ctx context.Context, n node, tables []string) error {
	switch kind := n.text("type"); {
	case n["sample"] != nil:
		return &Mistake{"a SAMPLE clause draws random numbers; the sample module draws the same rows in every run"}
	case kind == "BASE_TABLE":
		return checkTable(n, tables)
	case kind == "TABLE_FUNCTION":
		return checkTableFunction(n.child("function").text("function_name"))
	case kind == "SHOW_REF", strings.HasSuffix(kind, "_QUERY_NODE"):
		return &Mistake{"only SELECT can be used here"}
	case kind == "VALUE_PARAMETER":
		return &Mistake{"SQL parameters have no values here; a spec's params are written ${name}"}
	case kind == "COLUMN_REF":
		return p.checkColumn(n.texts("column_names"))
	case n["function_name"] != nil:
		why, err := p.impurity(ctx, n)
		if why != "" {
			return unrepeatable(n.text("function_name")+"()", why)
		}

		return err
	default:
		return nil
	}
}

func unrepeatable(what, why string) error {
	return &Mistake{fmt.Sprintf("%s %s, so the same input could give another result", what, why)}
}

// checkTable also stops file names, which DuckDB would read as tables, and its own system views.
func checkTable(table node, tables []string) error {
	path := table.child("qualified_name").texts("path")
	name := strings.Join(path, ".")

	switch {
	case len(path) == 1 && containsFolded(tables, name):
		return nil
	case len(tables) == 0:
		return &Mistake{fmt.Sprintf("no table %q: an expression sees one row; the sql module can read other steps", name)}
	case strings.ContainsAny(name, "./"):
		return &Mistake{fmt.Sprintf("no table %q: a query sees only the steps in `from`; the read module reads files", name)}
	default:
		return &Mistake{fmt.Sprintf("no table %q among the steps in `from`%s", name, suggest.Hint(name, tables))}
	}
}

// checkTableFunction allows a fixed few, since the catalog does not say which ones read files or DuckDB's state.
func checkTableFunction(name string) error {
	switch fold(name) {
	case "unnest", "range", "generate_series", "repeat", "repeat_row", "json_each", "json_tree":
		return nil
	default:
		return &Mistake{name + "() is not among the table functions that depend on their arguments alone; " +
			"the read module reads files"}
	}
}

// checkColumn stops the words that DuckDB takes for a function when no column has that name.
func (p purity) checkColumn(path []string) error {
	name := path[len(path)-1]
	if len(path) > 1 || containsFolded(p.known.columns, name) {
		return nil
	}

	switch fold(name) {
	case "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp":
		return unrepeatable(name, readsClock)
	case "user", "current_user", "session_user", "current_role", "current_catalog", "current_schema":
		if !slices.Contains(p.defined, fold(name)) {
			return p.known.noColumn(name)
		}
	}

	return nil
}

// impurity says what a call depends on besides its arguments, if anything.
func (p purity) impurity(ctx context.Context, call node) (string, error) {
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

	functions, err := p.in.functions()
	if err != nil {
		return "", err
	}

	if functions.unstable[name] {
		return readsSettings, nil
	}

	return p.macroImpurity(ctx, functions.macros[name])
}

func (p purity) macroImpurity(ctx context.Context, bodies []string) (string, error) {
	for _, body := range bodies {
		tree, err := p.in.parse(ctx, "SELECT "+body, "")
		if err == nil {
			err = p.in.checkPurity(ctx, tree, known{})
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

// definedNames returns the folded names that SQL gives to values of its own making: aliases and lambda parameters.
func definedNames(tree node) []string {
	var names []string

	for n := range tree.all() {
		path, alias := n.texts("column_names"), n.text("alias")
		if n["class"] != nil && alias != "" && (len(path) == 0 || path[len(path)-1] != alias) {
			names = append(names, alias)
		}

		for _, key := range []string{"aliases", "column_name_alias", "unpivot_names"} {
			names = append(names, n.texts(key)...)
		}

		names = append(names, n.child("lhs").names()...)

		for _, replaced := range n.list("replace_list") {
			names = append(names, replaced.text("key"))
		}

		for _, renamed := range n.list("rename_list") {
			names = append(names, renamed.text("value"))
		}
	}

	for i, name := range names {
		names[i] = fold(name)
	}

	return names
}

func containsFolded(names []string, name string) bool {
	name = fold(name)

	return slices.ContainsFunc(names, func(each string) bool { return fold(each) == name })
}
