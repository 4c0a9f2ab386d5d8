// Package failure holds the modules that find where runs were stuck, and why they failed.
package failure

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// takesTrajectories reports whether the rows have the columns that actions are read from, and records it if not.
func takesTrajectories(p dag.Planner, module string) bool {
	if !trajectory.Is(p.Schema()) {
		p.Errorf("", "%s takes trajectories, as assemble and read_chats make them", module)

		return false
	}

	err := trajectory.Check(p.Schema(), action.Columns()...)
	if err != nil {
		p.Errorf("", "%s cannot read the trajectories: %v", module, err)
	}

	return err == nil
}

// actionColumns names all that is read to find a run's actions and stalls.
func actionColumns() []string {
	return append(action.Columns(), trajectory.GapsColumn, trajectory.ContentLevelColumn)
}

// extended returns the input's columns with those of a table. They may replace only a whole set of their own kind.
func extended[T any](p dag.Planner, table layout.Table[T]) *arrow.Schema {
	added := columns.Names(table.Schema())

	if table.Check(p.Schema(), added...) != nil {
		for _, name := range columns.Names(p.Schema()) {
			if slices.Contains(added, strings.ToLower(name)) {
				p.Errorf("", "the rows have a column %q, which would be lost; rename it, or remove it with `project`", name)
			}
		}
	}

	return columns.Extend(p.Schema(), table.Schema().Fields()...)
}

// arraysOf returns the columns of a table's rows by name.
func arraysOf[T any](table layout.Table[T], rows []T) map[string]arrow.Array {
	out := array.NewRecordBuilder(memory.DefaultAllocator, table.Schema())
	for i := range rows {
		table.Append(out, &rows[i])
	}

	return columns.ByName(out.NewRecordBatch())
}
