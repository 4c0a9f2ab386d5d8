// Package layout ties a Go struct to Arrow columns. One list of fields gives the schema, the writer and the reader,
// so the three cannot drift apart.
//
// Reading goes by name and forgives what a trip through SQL does to rows: fields may be missing, added, reordered or
// of a wider type. Strings that are read share the memory of their batch.
package layout

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
)

// Codec moves values of the Go type V into and out of Arrow arrays.
type Codec[V any] struct {
	dataType arrow.DataType
	write    func(array.Builder, *V)

	// bind returns a reader of the array, or nil if its type does not hold a V. The reader never sees a null.
	bind func(arrow.Array) reader[V]
}

type reader[V any] func(row int, into *V)

// reader is bind for an array that may have nulls, which leave the value as it is.
func (c Codec[V]) reader(values arrow.Array) reader[V] {
	if values == nil || values.DataType().ID() == arrow.NULL {
		return func(int, *V) {}
	}

	read := c.bind(values)
	if read == nil || values.NullN() == 0 {
		return read
	}

	return func(row int, into *V) {
		if values.IsValid(row) {
			read(row, into)
		}
	}
}

// Field is one named part of a T.
type Field[T any] struct {
	field arrow.Field
	write func(array.Builder, *T)
	bind  func(arrow.Array) reader[T]
}

// Of declares the field that at points to.
func Of[T, V any](name string, codec Codec[V], at func(*T) *V) Field[T] {
	return Field[T]{
		field: columns.Field(name, codec.dataType),
		write: func(b array.Builder, from *T) { codec.write(b, at(from)) },
		bind: func(values arrow.Array) reader[T] {
			read := codec.reader(values)
			if read == nil {
				return nil
			}

			return func(row int, into *T) { read(row, at(into)) }
		},
	}
}

// Derived declares a field that is worked out from the others: it is written and never read.
func Derived[T, V any](name string, codec Codec[V], value func(*T) V) Field[T] {
	return Field[T]{
		field: columns.Field(name, codec.dataType),
		write: func(b array.Builder, from *T) { codec.write(b, new(value(from))) },
		bind:  func(arrow.Array) reader[T] { return func(int, *T) {} },
	}
}

// Table is the layout of rows that each hold a T.
type Table[T any] struct {
	fields []Field[T]
	schema *arrow.Schema
}

// NewTable returns the layout with the given columns.
func NewTable[T any](fields ...Field[T]) Table[T] {
	return Table[T]{fields: fields, schema: arrow.NewSchema(arrowFields(fields), nil)}
}

// Schema returns the columns.
func (t Table[T]) Schema() *arrow.Schema { return t.schema }

// Append adds a row to a builder whose first columns are the table's.
func (t Table[T]) Append(out *array.RecordBuilder, row *T) {
	for i, field := range t.fields {
		field.write(out.Field(i), row)
	}
}

// Batch returns some rows as columns.
func (t Table[T]) Batch(rows ...T) arrow.RecordBatch {
	out := array.NewRecordBuilder(memory.DefaultAllocator, t.schema)
	for i := range rows {
		t.Append(out, &rows[i])
	}

	return out.NewRecordBatch()
}

// Check returns an error if one of the named columns is missing, or has a type that cannot be read.
func (t Table[T]) Check(schema *arrow.Schema, names ...string) error {
	for _, name := range names {
		at := columns.Index(schema, name)
		if at < 0 {
			return fmt.Errorf("there is no column %q", name)
		}

		field, has := t.fields[columns.Index(t.schema, name)], schema.Field(at).Type
		if field.bind(columns.Nulls(has, 0)) == nil {
			return fmt.Errorf("column %q is %s, not %s", name, columns.TypeName(has), columns.TypeName(field.field.Type))
		}
	}

	return nil
}

// Reader returns a function that fills a T from the named columns of a row, or from all if none is named. It passes
// over a column that [Table.Check] would refuse.
func (t Table[T]) Reader(rows arrow.RecordBatch, names ...string) func(row int, into *T) {
	if len(names) == 0 {
		names = columns.Names(t.schema)
	}

	var readers []reader[T]

	for _, name := range names {
		if read := t.fields[columns.Index(t.schema, name)].bind(columns.Named(rows, name)); read != nil {
			readers = append(readers, read)
		}
	}

	return each(readers)
}

func each[T any](readers []reader[T]) reader[T] {
	return func(row int, into *T) {
		for _, read := range readers {
			read(row, into)
		}
	}
}

func arrowFields[T any](fields []Field[T]) []arrow.Field {
	all := make([]arrow.Field, len(fields))
	for i, field := range fields {
		all[i] = field.field
	}

	return all
}

// OfText returns a field of text that is null where it is empty.
func OfText[T any](name string, at func(*T) *string) Field[T] {
	return Of(name, NullIfZero(Text()), at)
}
