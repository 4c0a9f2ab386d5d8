// Package columns works on Arrow data of the types that Rowmill carries: it picks rows, encodes them as bytes and
// describes their schemas.
package columns

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Supported returns an error if the type, or one inside it, is not among those that this package handles.
func Supported(t arrow.DataType) error {
	switch t.ID() {
	case arrow.NULL, arrow.BOOL, arrow.STRING, arrow.BINARY:
		return nil
	case arrow.LIST, arrow.MAP, arrow.STRUCT:
		fields := t.(arrow.NestedType).Fields()
		if len(fields) == 0 {
			return fmt.Errorf("the type %s has no fields", t)
		}

		for _, field := range fields {
			if err := Supported(field.Type); err != nil {
				return err
			}
		}

		return nil
	default:
		if width(t) == 0 {
			return fmt.Errorf("the type %s is not supported", t)
		}

		return nil
	}
}

// width returns the bytes in each value of a supported fixed-width type, and 0 for any other type.
func width(t arrow.DataType) int {
	switch t.ID() {
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.INT64, arrow.UINT8, arrow.UINT16, arrow.UINT32, arrow.UINT64,
		arrow.FLOAT16, arrow.FLOAT32, arrow.FLOAT64, arrow.DECIMAL128, arrow.DECIMAL256,
		arrow.DATE32, arrow.TIME32, arrow.TIME64, arrow.TIMESTAMP, arrow.FIXED_SIZE_BINARY:
		return t.(arrow.FixedWidthDataType).BitWidth() / 8
	default:
		return 0
	}
}

// Names returns the names of a schema's columns.
func Names(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}

	return names
}

// Index returns the position of the named column, or -1.
func Index(schema *arrow.Schema, name string) int {
	if found := schema.FieldIndices(name); len(found) > 0 {
		return found[0]
	}

	return -1
}

// Pick returns the positions and the schema of the named columns, or of all if names is nil. Its error follows "the
// file has".
func Pick(schema *arrow.Schema, names []string) ([]int, *arrow.Schema, error) {
	if names == nil {
		names = Names(schema)
	}

	positions, fields := make([]int, len(names)), make([]arrow.Field, len(names))

	for i, name := range names {
		if positions[i] = Index(schema, name); positions[i] < 0 {
			return nil, nil, fmt.Errorf("no column %q", name)
		}

		fields[i] = schema.Field(positions[i])
	}

	return positions, arrow.NewSchema(fields, nil), nil
}

// Named returns the column of that name, or nil.
func Named(rows arrow.RecordBatch, name string) arrow.Array {
	if at := Index(rows.Schema(), name); at >= 0 {
		return rows.Column(at)
	}

	return nil
}

// ByName returns each of a batch's columns under its name.
func ByName(rows arrow.RecordBatch) map[string]arrow.Array {
	all := make(map[string]arrow.Array, rows.NumCols())
	for i, values := range rows.Columns() {
		all[rows.ColumnName(i)] = values
	}

	return all
}

// ListOf returns the [Plain] type of lists of some items.
func ListOf(item arrow.DataType) arrow.DataType { return Plain(arrow.ListOf(item)) }

// Field returns a nullable field, which is the only kind that Rowmill has.
func Field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// Extend returns a schema in which each of the fields replaces the column of its name, or else comes last.
func Extend(schema *arrow.Schema, fields ...arrow.Field) *arrow.Schema {
	all := schema.Fields()

	for _, field := range fields {
		if at := slices.IndexFunc(all, func(f arrow.Field) bool { return f.Name == field.Name }); at >= 0 {
			all[at] = field
		} else {
			all = append(all, field)
		}
	}

	return arrow.NewSchema(all, nil)
}

// Assemble returns rows in the given schema. Each column comes from added, else from the column of that name in
// rows, and is otherwise null. The types must be the schema's.
func Assemble(schema *arrow.Schema, rows arrow.RecordBatch, added map[string]arrow.Array) arrow.RecordBatch {
	arrays := make([]arrow.Array, schema.NumFields())

	for i := range arrays {
		field := schema.Field(i)
		if arrays[i] = added[field.Name]; arrays[i] == nil {
			arrays[i] = Named(rows, field.Name)
		}

		if arrays[i] == nil {
			arrays[i] = Nulls(field.Type, int(rows.NumRows()))
		}
	}

	return array.NewRecordBatch(schema, arrays, rows.NumRows())
}

// Nulls returns n nulls of a type.
func Nulls(t arrow.DataType, n int) arrow.Array {
	builder := array.NewBuilder(memory.DefaultAllocator, t)
	builder.AppendNulls(n)

	return builder.NewArray()
}

// Plain returns the type in the one spelling that Rowmill uses: without metadata, with every field nullable but a
// map's key, and with Arrow's default names inside lists and maps. Values of the two types are laid out alike.
func Plain(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.MapType:
		return arrow.MapOf(Plain(t.KeyType()), Plain(t.ItemType()))
	case *arrow.ListType:
		return arrow.ListOf(Plain(t.Elem()))
	case *arrow.StructType:
		return arrow.StructOf(plainFields(t.Fields())...)
	default:
		return t
	}
}

// PlainSchema returns the schema with [Plain] types.
func PlainSchema(schema *arrow.Schema) *arrow.Schema {
	return arrow.NewSchema(plainFields(schema.Fields()), nil)
}

func plainFields(fields []arrow.Field) []arrow.Field {
	plain := make([]arrow.Field, len(fields))
	for i, field := range fields {
		plain[i] = Field(field.Name, Plain(field.Type))
	}

	return plain
}

// SameType reports whether two types differ at most in what [Plain] removes.
func SameType(a, b arrow.DataType) bool {
	return arrow.TypeEqual(a, b) || arrow.TypeEqual(Plain(a), Plain(b))
}

// Relabel returns the values of an array under another spelling of their type. It copies nothing.
func Relabel(values arrow.Array, t arrow.DataType) arrow.Array {
	return array.MakeFromData(relabel(values.Data(), t))
}

func relabel(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = relabel(child, t.(arrow.NestedType).Fields()[i].Type)
	}

	return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// Conform returns rows in the given schema, matching columns by name. A missing column, and one of the null type,
// becomes nulls; a column of another type is an error.
func Conform(rows arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	if rows.Schema() == schema {
		return rows, nil
	}

	arrays := make([]arrow.Array, schema.NumFields())

	for i := range arrays {
		field := schema.Field(i)

		switch values := Named(rows, field.Name); {
		case values == nil || values.DataType().ID() == arrow.NULL:
			arrays[i] = Nulls(field.Type, int(rows.NumRows()))
		case SameType(values.DataType(), field.Type):
			arrays[i] = Relabel(values, field.Type)
		default:
			return nil, fmt.Errorf("column %q is %s, not %s", field.Name, TypeName(values.DataType()), TypeName(field.Type))
		}
	}

	return array.NewRecordBatch(schema, arrays, rows.NumRows()), nil
}
