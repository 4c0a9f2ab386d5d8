package source

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/specs"
)

// identity says where the ids of read's rows come from.
type identity struct {
	// column is the input column that holds them. The input need not have it.
	column string

	// moved is the new name of the input's own _id, if it has one and ids come from another column.
	moved string

	// schema is _id and then the input's other columns.
	schema *arrow.Schema
}

// chooseIDs reports false after a mistake in the spec.
func chooseIDs(p dag.Planner, input *arrow.Schema, named specs.Column) (identity, bool) {
	ids := identity{column: dag.ID}

	if named.Given() {
		// An input without rows has no columns, and that is no mistake of the spec's.
		if ids.column = named.Name; !input.HasField(named.Name) && input.NumFields() > 0 {
			p.Errorf("id_column", "no column %q%s", named.Name, suggest.Hint(named.Name, columns.Names(input)))

			return ids, false
		}
	}

	if ids.column != dag.ID && input.HasField(dag.ID) {
		for ids.moved = "_source_id"; input.HasField(ids.moved); {
			ids.moved = "_" + ids.moved
		}
	}

	ids.schema = ids.schemaOf(input)

	return ids, true
}

func (ids identity) warnings() []string {
	if ids.moved == "" {
		return nil
	}

	return []string{fmt.Sprintf("ids come from %q, so the input's own _id is kept as %q", ids.column, ids.moved)}
}

// rename returns the name that an input column has in the output, if it is kept besides the ids.
func (ids identity) rename(column string) (name string, kept bool) {
	if column == dag.ID {
		return ids.moved, ids.moved != ""
	}

	return column, true
}

func (ids identity) schemaOf(input *arrow.Schema) *arrow.Schema {
	fields := []arrow.Field{columns.Field(dag.ID, arrow.BinaryTypes.String)}

	for _, field := range input.Fields() {
		if name, kept := ids.rename(field.Name); kept {
			fields = append(fields, columns.Field(name, field.Type))
		}
	}

	return arrow.NewSchema(fields, nil)
}

// attach returns the output rows for some of the input's columns.
func (ids identity) attach(values arrow.Array, rows arrow.RecordBatch) arrow.RecordBatch {
	arrays := []arrow.Array{values}

	for i, column := range rows.Columns() {
		if _, kept := ids.rename(rows.ColumnName(i)); kept {
			arrays = append(arrays, column)
		}
	}

	return array.NewRecordBatch(ids.schemaOf(rows.Schema()), arrays, rows.NumRows())
}

// fromColumn returns the id column as text. Where it is null or missing, fallback appends the id.
func (ids identity) fromColumn(rows arrow.RecordBatch, fallback func(out []byte, row int) []byte) arrow.Array {
	const usualLength = 24

	values, count := columns.Named(rows, ids.column), int(rows.NumRows())
	text := columns.NewTexts(count, usualLength*count)

	for row := range count {
		if columns.IsNull(values, row) {
			text.AppendWith(func(out []byte) []byte { return fallback(out, row) })
		} else {
			text.Append(columns.IDText(values, row))
		}
	}

	return text.Flush()
}
