package duck

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// The guards make an expression null where one of its operands is missing.
const (
	nullGuard = "CASE WHEN operand IS NULL THEN NULL ELSE guarded END"
	nanGuard  = "CASE WHEN typeof(operand) IN ('FLOAT', 'DOUBLE') AND operand::VARCHAR IN ('nan', '-nan') " +
		"THEN NULL ELSE guarded END"
)

// Strict returns the expression in a form that is null where SQL would pass over a missing value: a null condition
// of CASE or if, a null or NaN argument of greatest or least, and a NaN in a comparison. What asks for a null by name,
// as coalesce and IS NULL do, stays as it is.
func (e *Expr) Strict(ctx context.Context) (string, error) {
	if e.in == nil {
		return e.bare(), nil
	}

	var (
		s   strictness
		err error
	)

	if s.null, err = e.in.parseExpr(ctx, nullGuard); err != nil {
		return "", err
	}

	if s.nan, err = e.in.parseExpr(ctx, nanGuard); err != nil {
		return "", err
	}

	query, err := e.in.parseWhole(ctx, "SELECT "+e.text)
	if err != nil {
		return "", err
	}

	strict := rewrite(query, s.guard)
	if !s.changed {
		return e.text, nil
	}

	return e.in.unparse(ctx, strict)
}

// bare returns the SQL of an expression that needs no DuckDB.
func (e *Expr) bare() string {
	if len(e.reads) == 0 {
		return "true"
	}

	return Ident(e.reads[0].Name)
}

// parseWhole returns the tree of a valid query with its empty values and every digit, so that it can be written again.
func (in *instance) parseWhole(ctx context.Context, query string) (tree any, err error) {
	rows, err := in.texts(ctx, "SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", query)
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(rows[0][0]))
		decoder.UseNumber()
		err = decoder.Decode(&tree)
	}

	if err != nil {
		return nil, fmt.Errorf("read DuckDB's syntax tree: %w", err)
	}

	return tree, nil
}

// unparse returns the select list of a query's tree as SQL.
func (in *instance) unparse(ctx context.Context, query any) (string, error) {
	tree, err := json.Marshal(query)
	if err != nil {
		return "", fmt.Errorf("write DuckDB's syntax tree: %w", err)
	}

	rows, err := in.texts(ctx, "SELECT json_deserialize_sql(?::VARCHAR::JSON)", string(tree))
	if err != nil {
		return "", fmt.Errorf("write DuckDB's syntax tree: %w", err)
	}

	return strings.TrimPrefix(rows[0][0], "SELECT "), nil
}

type strictness struct {
	null, nan node
	changed   bool
}

// guard puts a node inside the guards that it needs.
func (s *strictness) guard(n node) node {
	if n.text("class") == "CASE" {
		return s.guardChecks(n)
	}

	nulls, nans := overlooked(n)

	for _, operand := range nulls {
		n = s.fill(s.null, operand, n)
	}

	for _, operand := range nans {
		if operand.text("class") != "CONSTANT" {
			n = s.fill(s.nan, operand, n)
		}
	}

	return n
}

// guardChecks puts a guard before each WHEN, so that one which is not reached needs no value.
func (s *strictness) guardChecks(n node) node {
	var checks []any

	for _, check := range n.list("case_checks") {
		guard := s.fill(s.null, check.child("when_expr"), nil).list("case_checks")[0]
		checks = append(checks, map[string]any(guard), map[string]any(check))
	}

	n["case_checks"] = checks

	return n
}

func (s *strictness) fill(guard, operand, guarded node) node {
	s.changed = true

	filled, _ := rewrite(map[string]any(guard), func(n node) node {
		delete(n, "query_location") // parseExpr has rounded it

		switch strings.Join(n.texts("column_names"), ".") {
		case "operand":
			return operand
		case "guarded":
			return guarded
		default:
			return n
		}
	}).(map[string]any)

	return filled
}

// overlooked returns the operands of a node whose being null, and whose being NaN, would not show in its value.
func overlooked(n node) (nulls, nans []node) {
	arguments := listOf(n["arguments"], func(item map[string]any) node { return node(item).child("expression") })

	switch name := fold(n.text("function_name")); {
	case name == "greatest" || name == "least":
		return arguments, arguments
	case name == "if" && len(arguments) > 0:
		return arguments[:1], nil
	case n.text("class") == "COMPARISON":
		return nil, []node{n.child("left"), n.child("right")}
	case n.text("class") == "BETWEEN":
		return nil, []node{n.child("input"), n.child("lower"), n.child("upper")}
	default:
		return nil, nil
	}
}

// rewrite returns a copy of a tree in which each node is replaced, those below it first.
func rewrite(value any, replace func(node) node) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(node, len(value))
		for key, child := range value {
			copied[key] = rewrite(child, replace)
		}

		return map[string]any(replace(copied))
	case []any:
		copied := slices.Clone(value)
		for i, item := range value {
			copied[i] = rewrite(item, replace)
		}

		return copied
	default:
		return value
	}
}
