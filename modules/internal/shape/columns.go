package shape

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/specs"
)

const scopeDoc = "As in a `SELECT`, an expression can use the new columns above it, and a name that the input has " +
	"always means the input's column. `_id` cannot be set, and `outcome` and `outcome_source` cannot come of a " +
	"model-labelled column."

// computed is a column that an expression makes.
type computed struct {
	name string
	expr dag.Expr

	// scope holds the columns that the expressions below this one see. It is nil if this one adds none.
	scope *arrow.Schema
}

// planColumns returns the shape that gives the kept columns of the input, extended by those listed.
func planColumns(p dag.Planner, kept *arrow.Schema, listed specs.Columns) *dag.Map {
	var all []computed

	scope, result, reads := dag.Scope(p), kept, []string{}

	for i, column := range listed {
		if !column.Expr.Given() {
			if slices.ContainsFunc(listed[:i], func(above specs.NamedExpr) bool { return above.Name == column.Name }) {
				p.Errorf("columns."+strconv.Itoa(i), "the column %q is listed twice", column.Name)
			} else if at := p.Column(column.Column); at >= 0 {
				result = columns.Extend(result, p.Schema().Field(at))
			}

			continue
		}

		if !checkName(p, column.Name, result) {
			continue
		}

		made := computed{name: column.Name, expr: scope.Expr(column.Expr)}
		field := columns.Field(made.name, made.expr.Type())

		if !p.Schema().HasField(made.name) {
			made.scope = columns.Extend(scope.Schema(), field)
			scope = p.ScopeOf(made.scope)
		}

		all, result, reads = append(all, made), columns.Extend(result, field), append(reads, made.expr.Columns()...)
	}

	checkLabels(p, all, result)

	return &dag.Map{
		Schema: result,
		Reads:  slices.DeleteFunc(reads, func(name string) bool { return !p.Schema().HasField(name) }),
		Apply: func(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
			made, err := compute(ctx, in.Rows(), all)
			if err != nil {
				return nil, err
			}

			return columns.Assemble(result, in.Rows(), made), nil
		},
	}
}

// checkName reports whether an expression may set a column of that name beside the others.
func checkName(p dag.Planner, name string, others *arrow.Schema) bool {
	if name == dag.ID {
		p.Errorf("columns."+name, "%s cannot be set, since drops are recorded by it; see the id_column of read", dag.ID)

		return false
	}

	for _, other := range columns.Names(others) {
		if other != name && strings.EqualFold(other, name) {
			p.Errorf("columns."+name, "%q differs only in case from the column %q, and SQL ignores case", name, other)

			return false
		}
	}

	return true
}

// checkLabels keeps what a model wrote from passing for something else.
func checkLabels(p dag.Planner, all []computed, result *arrow.Schema) {
	sources := map[string][]string{}

	for _, column := range all {
		var from []string

		for _, name := range column.expr.Columns() {
			if p.Schema().HasField(name) {
				from = append(from, name)
			} else {
				from = append(from, sources[name]...)
			}
		}

		sources[column.name] = slices.Compact(slices.Sorted(slices.Values(from)))
	}

	if follower, ok := p.(label.Planner); ok {
		follower.Computes("columns", sources)
	}

	for _, name := range label.Columns(p.Schema()) {
		if result.HasField(name) && !label.Is(result, name) {
			p.Warn(fmt.Sprintf("nothing says any longer that %s is model-labelled; keep %s too", name, label.By(name)))
		}
	}
}

// compute returns the values of the computed columns, by name.
func compute(ctx context.Context, rows arrow.RecordBatch, all []computed) (map[string]arrow.Array, error) {
	made := make(map[string]arrow.Array, len(all))

	for _, column := range all {
		values, err := column.expr.Eval(ctx, rows)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.name, err)
		}

		if made[column.name] = values; column.scope != nil {
			rows = columns.Assemble(column.scope, rows, map[string]arrow.Array{column.name: values})
		}
	}

	return made, nil
}
