package duck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
)

// Table is an input of a query.
type Table struct {
	Name   string
	Schema *arrow.Schema

	// Scan calls visit with each batch in order. A run calls it once if the query names the table, else never.
	Scan func(ctx context.Context, visit func(arrow.RecordBatch) error) error
}

// Query is a SELECT that is bound to its tables.
type Query struct {
	in     *instance
	text   string
	tree   node
	inputs []input
	schema *arrow.Schema

	// tracer, if set, is a query for the keys of the traced rows.
	tracer   string
	rowByRow bool
}

// input is a table that a query names, with the columns that it may read.
type input struct {
	Table
	reads []arrow.Field
}

const oneSelect, pivotHint = "expected one SELECT statement", " (a PIVOT must list its values with IN)"

// BindQuery checks one SELECT over the tables, and scans none of them. What is wrong with the SQL is a *[Mistake].
func (db *DB) BindQuery(ctx context.Context, tables []Table, sql string) (*Query, error) {
	in, err := db.instance(ctx)
	if err != nil {
		return nil, err
	}

	q, names, err := in.screen(ctx, tables, sql)
	if err != nil {
		return nil, err
	}

	if err := q.bindSchema(ctx, names); err != nil {
		return nil, err
	}

	return q, nil
}

// screen returns a query, not yet bound, that is one SELECT and reads nothing but the tables.
func (in *instance) screen(ctx context.Context, tables []Table, sql string) (q *Query, names known, err error) {
	q = &Query{in: in}

	if q.tree, err = in.parse(ctx, sql, oneSelect+pivotHint); err != nil {
		return nil, names, err
	}

	if q.text, _, err = in.statement(ctx, sql, oneSelect); err != nil {
		return nil, names, err
	}

	if q.inputs, err = pickInputs(q.tree, tables); err != nil {
		return nil, names, err
	}

	names = q.names(tables)

	return q, names, in.checkPurity(ctx, q.tree, names.tables)
}

// names returns all the tables, and the columns of those that the query reads.
func (q *Query) names(tables []Table) known {
	var names known
	for _, table := range tables {
		names.tables = append(names.tables, table.Name)
	}

	for _, table := range q.inputs {
		for _, name := range columns.Names(table.Schema) {
			if !slices.Contains(names.columns, name) {
				names.columns = append(names.columns, name)
			}
		}
	}

	return names
}

func pickInputs(tree node, tables []Table) ([]input, error) {
	var named []string

	for n := range tree.all() {
		if n.text("type") == "BASE_TABLE" {
			named = append(named, n.text("table_name"))
		}
	}

	var inputs []input

	for _, table := range tables {
		if !containsFolded(named, table.Name) {
			continue
		}

		wanted := tree.names()
		if readsUnnamed(tree) {
			wanted = columns.Names(table.Schema)
		}

		reads, err := pickColumns(table.Schema, wanted)
		if err != nil {
			return nil, err
		}

		inputs = append(inputs, input{table, reads})
	}

	return inputs, nil
}

// readsUnnamed reports whether a query may depend on columns that it does not name.
func readsUnnamed(tree node) bool {
	var tables, values []string

	for n := range tree.all() {
		switch kind := n.text("type"); {
		case kind == "STAR", kind == "POSITIONAL_REFERENCE", kind == "PIVOT", n.text("ref_type") == "NATURAL":
			return true
		case kind == "BASE_TABLE" && n["column_name_alias"] != nil:
			return true
		case kind == "BASE_TABLE":
			tables = append(tables, n.text("table_name"), n.text("alias"))
		case kind == "COLUMN_REF":
			path := n.texts("column_names")
			values = append(values, path[len(path)-1])
		case kind == "FUNCTION":
			before := qualifiers(n)
			values = append(values, before[max(len(before)-1, 0):]...)
		}
	}

	// A table's name, used as a value, is its whole row.
	return slices.ContainsFunc(values, func(name string) bool { return containsFolded(tables, name) })
}

// with returns the clause that defines the query's tables. Common tables leave nothing behind on a connection.
func (q *Query) with(define func(input) (string, error)) (string, error) {
	if len(q.inputs) == 0 {
		return "", nil
	}

	tables := make([]string, len(q.inputs))

	for i, table := range q.inputs {
		query, err := define(table)
		if err != nil {
			return "", err
		}

		tables[i] = Ident(table.Name) + " AS NOT MATERIALIZED " + enclose(query)
	}

	return "WITH " + strings.Join(tables, ", ") + " ", nil
}

func (q *Query) bindSchema(ctx context.Context, names known) error {
	with, err := q.with(func(table input) (string, error) { return standIn(table.reads), nil })
	if err != nil {
		return err
	}

	result, err := q.in.describe(ctx, with, q.text, names)
	if err != nil {
		return err
	}

	fields, defined := make([]arrow.Field, len(result)), definedNames(q.tree)

	for i, column := range result {
		if slices.ContainsFunc(result[:i], func(other described) bool { return fold(other.name) == fold(column.name) }) {
			return mistakef("the result has two columns named %q; rename one with AS, or EXCLUDE it", column.name)
		}

		t, err := q.in.arrowType(ctx, column.typeName, fmt.Sprintf("column %q", column.name))
		if err != nil {
			return err
		}

		if !containsFolded(defined, column.name) {
			t = q.inputType(column.name, t)
		}

		fields[i] = columns.Field(column.name, t)
	}

	q.schema = arrow.NewSchema(fields, nil)

	return nil
}

// definedNames returns the names that a query gives to columns of its own making.
func definedNames(tree node) []string {
	var names []string

	for n := range tree.all() {
		names = append(names, n.text("alias"))

		for _, key := range []string{"aliases", "column_name_alias", "unpivot_names"} {
			names = append(names, n.texts(key)...)
		}

		for _, replaced := range n.list("replace_list") {
			names = append(names, replaced.text("key"))
		}

		for _, renamed := range n.list("rename_list") {
			names = append(names, renamed.text("value"))
		}
	}

	return names
}

// inputType returns the type that a column had on its way in, if SQL has kept it and the inputs agree.
func (q *Query) inputType(name string, result arrow.DataType) arrow.DataType {
	var types []arrow.DataType

	for _, table := range q.inputs {
		if at := slices.IndexFunc(table.reads, func(f arrow.Field) bool { return f.Name == name }); at >= 0 {
			types = append(types, columns.Plain(table.reads[at].Type))
		}
	}

	if types = slices.CompactFunc(types, columns.SameType); len(types) == 1 && TypeName(types[0]) == TypeName(result) {
		return types[0]
	}

	return result
}

// Schema returns the columns of the result.
func (q *Query) Schema() *arrow.Schema {
	return q.schema
}

// Unordered reports whether the order of the result's rows may depend on the memory limit. It does not if the query
// ends in ORDER BY, or only picks rows and columns from one table.
func (q *Query) Unordered() bool {
	notLimit := func(modifier node) bool { return modifier.text("type") != "LIMIT_MODIFIER" }

	return !q.Sorted() && (slices.ContainsFunc(q.tree.list("modifiers"), notLimit) || !isPlain(q.tree) ||
		q.tree.child("from_table").text("type") != "BASE_TABLE" || q.tree.has("SUBQUERY", "WINDOW"))
}

// Run scans the tables and emits the result. After [Query.Trace], it also tells used of the traced rows, unless that
// is nil. Its errors quote no value.
func (q *Query) Run(ctx context.Context, emit func(arrow.RecordBatch) error, used func(*array.String) error) error {
	x := exchange{in: q.in}
	defer x.close()

	with, err := q.with(func(table input) (string, error) {
		return x.send(table.reads, func(visit visitor) error { return table.Scan(ctx, visit) })
	})
	if err != nil {
		return err
	}

	run := func(text string, schema *arrow.Schema, emit visitor) error {
		from := " FROM " + enclose(text) + " AS result(" + slots(schema.NumFields()) + ")"

		path, err := x.store(ctx, with+relation(schema.Fields(), slot, from))
		if err != nil {
			return runError(ctx, err, q.text, canRaise(q.tree))
		}

		return receive(ctx, path, schema, emit)
	}

	if err := run(q.text, q.schema, emit); err != nil || q.tracer == "" || used == nil {
		return err
	}

	keys := arrow.NewSchema([]arrow.Field{columns.Field(tracedKey, arrow.BinaryTypes.String)}, nil)

	return run(q.tracer, keys, func(rows arrow.RecordBatch) error { return used(rows.Column(0).(*array.String)) })
}
