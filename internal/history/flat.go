package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// flatColumns names the lists of a trajectory that have a view with a row for each item. Each is also the schema of
// those views, which keeps them apart from datasets: a dataset's name has no dot.
func flatColumns() []string {
	return []string{trajectory.StepsColumn, trajectory.ToolCallsColumn, trajectory.MessagesColumn}
}

// contextColumns names the columns of a trajectory that each of its items repeats, besides its id.
func contextColumns() []string {
	return []string{
		trajectory.TenantColumn, trajectory.TaskColumn, "agent_release", "model_version", trajectory.OutcomeColumn,
	}
}

// fields is the columns of a dataset, or the fields of a struct.
type fields []columns.Description

func (f fields) named(name string) columns.Description {
	if at := slices.IndexFunc(f, func(field columns.Description) bool { return field.Name == name }); at >= 0 {
		return f[at]
	}

	return columns.Description{}
}

func (f fields) has(name string) bool { return f.named(name).Type != "" }

// itemsOf returns the fields of a list of structs, and nil for anything else.
func (f fields) itemsOf(name string) fields {
	if list := f.named(name); list.Type == "list" && len(list.Fields) == 1 && list.Fields[0].Type == "struct" {
		return list.Fields[0].Fields
	}

	return nil
}

// flatViews returns the views of those lists that a dataset has. They go by its stored columns alone, so they hold for
// any that steps have removed or added.
func flatViews(dataset string, have fields) []view {
	var views []view

	for _, list := range flatColumns() {
		if have.itemsOf(list) != nil {
			query := func(context.Context, reader) (string, error) { return flatQuery(dataset, list, have), nil }
			views = append(views, view{list, dataset, query})
		}
	}

	return views
}

func flatQuery(dataset, list string, have fields) string {
	var (
		flat  flattening
		items = have.itemsOf(list)
	)

	if have.has(trajectory.IDColumn) {
		flat.repeat(trajectory.IDColumn, trajectory.IDColumn)
	} else if have.has(dag.ID) {
		flat.repeat(trajectory.IDColumn, dag.ID)
	}

	for _, name := range contextColumns() {
		if have.has(name) {
			flat.repeat(name, name)
		}
	}

	flat.inner = append(flat.inner, fmt.Sprintf("generate_subscripts(%s, 1) AS nth, unnest(%[1]s) AS item", list))
	flat.add("position", "nth - 1")

	for _, field := range items {
		flat.add(field.Name, "item."+duck.Ident(field.Name))
	}

	// DuckDB reads no message for a query that leaves this column out.
	if list == trajectory.ToolCallsColumn && strings.HasPrefix(items.named("result").Type, "int") &&
		have.itemsOf(trajectory.MessagesColumn).has("content") {
		flat.inner = append(flat.inner, "[m.content FOR m IN messages] AS texts")
		flat.add("result_text", `texts[item."result" + 1]`)
	}

	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM main.%s)",
		strings.Join(flat.outer, ", "), strings.Join(flat.inner, ", "), duck.Ident(dataset))
}

// flattening is the select lists of a flat view: the inner one unnests, and the outer one names the columns.
type flattening struct {
	inner, outer []string
	taken        []string
}

// repeat gives every item a column of its trajectory.
func (f *flattening) repeat(name, column string) {
	f.inner = append(f.inner, duck.Ident(column))
	f.add(name, duck.Ident(column))
}

// add appends a column, with a prefix if an earlier one has its name.
func (f *flattening) add(name, value string) {
	for slices.Contains(f.taken, strings.ToLower(name)) {
		name = "item_" + name
	}

	f.outer, f.taken = append(f.outer, value+" AS "+duck.Ident(name)), append(f.taken, strings.ToLower(name))
}
