// Package trials reads rows as trials of tasks, for the modules and sinks that compare them: which task each belongs
// to, how well it went, and what credit its turns were given.
package trials

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Tasks tells the task of each row.
type Tasks struct {
	// Each is nil if the rows have no such column.
	tenant, id dag.Expr

	// given says that the spec has a `group`.
	given bool
}

// PlanTasks binds a step's option `group`, which is the column task_id if it is not given.
func PlanTasks(p dag.Planner, group specs.Expr) Tasks {
	if group.Given() {
		return Tasks{tenant: Column(p, trajectory.TenantColumn), id: p.Text(group), given: true}
	}

	return Tasks{tenant: Column(p, trajectory.TenantColumn), id: Column(p, trajectory.TaskColumn)}
}

// Column binds a column as text, or returns nil if the rows have none of that name.
func Column(p dag.Planner, name string) dag.Expr {
	if !p.Schema().HasField(name) {
		return nil
	}

	return p.Text(specs.Expr{SQL: name})
}

// Columns names the columns that Eval reads.
func (t Tasks) Columns() []string { return ColumnsOf(t.tenant, t.id) }

// ColumnsOf names the columns that some expressions read. Any of them may be nil.
func ColumnsOf(exprs ...dag.Expr) (names []string) {
	for _, expr := range exprs {
		if expr != nil {
			names = append(names, expr.Columns()...)
		}
	}

	return names
}

// Known reports whether any row can have a task.
func (t Tasks) Known() bool { return t.id != nil }

// Task is what the trials of one task have in common. The ID is empty if a row has none.
type Task struct {
	Tenant, ID string
}

// Key returns bytes that are equal for equal tasks. A row without one is keyed by its tenant and by what else is given.
func (t Task) Key(otherwise string) []byte {
	key := counted.Append(counted.Append(nil, t.Tenant), t.ID)
	if t.ID == "" {
		key = append(key, otherwise...)
	}

	return key
}

// Eval returns the task of each of the rows. An id that redaction changed is none, as it would join different tasks.
func (t Tasks) Eval(ctx context.Context, rows arrow.RecordBatch) (func(row int) Task, error) {
	tenant, err := Texts(ctx, t.tenant, rows)
	if err != nil {
		return nil, err
	}

	id, err := Texts(ctx, t.id, rows)
	if err != nil {
		return nil, err
	}

	return func(row int) Task {
		if task := (Task{tenant(row), id(row)}); t.given || !redact.Marked(task.ID) && !redact.Marked(task.Tenant) {
			return task
		}

		return Task{Tenant: tenant(row)}
	}, nil
}

// Texts returns the values of an expression that yields text. They are empty for null, and without an expression.
func Texts(ctx context.Context, expr dag.Expr, rows arrow.RecordBatch) (func(row int) string, error) {
	if expr == nil {
		return func(int) string { return "" }, nil
	}

	values, err := expr.Eval(ctx, rows)
	if err != nil {
		return nil, err
	}

	return func(row int) string {
		if values.IsNull(row) {
			return ""
		}

		return values.(*array.String).Value(row)
	}, nil
}
