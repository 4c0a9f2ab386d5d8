package duck

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/columns"
)

const tracedKey = "rowmill traced key"

// Trace makes [Query.Run] also find which rows of the first table in FROM go into the result, by a text column that
// all tables have. It returns that table's name, or "" if the query is of a kind that cannot be traced.
//
// The rows are found by a second query, made from the first one's syntax tree. The result itself always comes from
// the text that the user wrote.
func (q *Query) Trace(ctx context.Context, key string) (string, error) {
	first := q.tree.child("from_table")
	for first.text("type") == "JOIN" {
		first = first.child("left")
	}

	at := slices.IndexFunc(q.inputs, func(table input) bool { return fold(table.Name) == fold(first.text("table_name")) })
	if at < 0 || len(q.tree.child("cte_map")) > 0 || first["column_name_alias"] != nil {
		return "", nil
	}

	table := &q.inputs[at]
	if field := table.Schema.Field(columns.Index(table.Schema, key)); !slices.ContainsFunc(table.reads, field.Equal) {
		table.reads = append(table.reads, field)
	}

	name := first.text("alias")
	if name == "" {
		name = table.Name
	}

	candidates, err := q.tracers(ctx, node{
		"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": tracedKey, "column_names": []string{name, key},
	})
	if err != nil {
		return "", err
	}

	for i, candidate := range candidates {
		if q.tracer, err = q.render(ctx, candidate); !isMistake(err) {
			// The first of two does not bind if the query has an aggregate.
			q.rowByRow = i < len(candidates)-1 && isPlain(q.tree) && !q.tree.has("SUBQUERY", "WINDOW")

			return table.Name, err
		}
	}

	return "", nil
}

// RowByRow reports, after [Query.Trace], whether each row of the result is known to be made of one input row alone.
func (q *Query) RowByRow() bool { return q.rowByRow }

// Sorted reports whether the query ends in ORDER BY.
func (q *Query) Sorted() bool {
	return slices.ContainsFunc(q.tree.list("modifiers"), func(n node) bool { return n.text("type") == "ORDER_MODIFIER" })
}

// tracers returns the trees of queries that may give the key of each row that is used, the most exact first.
func (q *Query) tracers(ctx context.Context, key node) ([]node, error) {
	rows, err := q.in.texts(ctx, "SELECT (json_serialize_sql(?::VARCHAR) -> '$.statements[0].node')::VARCHAR", q.text)
	if err != nil {
		return nil, bindError(ctx, err, known{})
	}

	var whole node

	decoder := json.NewDecoder(strings.NewReader(rows[0][0]))
	decoder.UseNumber()

	if err := decoder.Decode(&whole); err != nil {
		return nil, err
	}

	// The rows that FROM and WHERE let through, whatever is then done with them.
	admitted := maps.Clone(whole)
	maps.Copy(admitted, node{
		"select_list": []node{key}, "modifiers": []node{}, "group_expressions": []node{}, "group_sets": []node{},
		"aggregate_handling": "STANDARD_HANDLING", "having": nil, "qualify": nil,
	})

	// Where each result is of one row of one table, the key can simply be selected too. That sees LIMIT and QUALIFY.
	distinct := func(modifier node) bool { return modifier.text("type") == "DISTINCT_MODIFIER" }
	grouped := whole.text("aggregate_handling") != "STANDARD_HANDLING" || len(whole.list("group_expressions")) > 0

	if grouped || slices.ContainsFunc(whole.list("modifiers"), distinct) ||
		whole.child("from_table").text("type") == "JOIN" {
		return []node{admitted}, nil
	}

	whole["select_list"] = append(whole.list("select_list"), key)

	return []node{whole, admitted}, nil
}

// render returns the SQL that selects the traced key from a tree. If that does not bind, it is a *[Mistake].
func (q *Query) render(ctx context.Context, tree node) (string, error) {
	serialized, err := json.Marshal(node{"error": false, "statements": []node{{"node": tree}}})
	if err != nil {
		return "", err
	}

	rows, err := q.in.texts(ctx, "SELECT json_deserialize_sql(?::VARCHAR::JSON)", string(serialized))
	if err != nil {
		return "", bindError(ctx, err, known{})
	}

	text := "SELECT " + Ident(tracedKey) + " FROM " + enclose(rows[0][0])

	with, err := q.with(func(table input) (string, error) { return standIn(table.reads), nil })
	if err == nil {
		_, err = q.in.describe(ctx, with, text, known{})
	}

	if err != nil {
		return "", err
	}

	return text, nil
}
