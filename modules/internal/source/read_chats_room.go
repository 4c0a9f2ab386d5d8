package source

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// reserveLike gives an empty builder room for a little more than some values, which are of its type. Growing by
// doubling would allocate three times what a batch needs, and clear all of that twice.
func reserveLike(builder array.Builder, values arrow.Array) {
	builder.Reserve(values.Len())

	switch b := builder.(type) {
	case *array.StringBuilder:
		b.ReserveData(len(values.(*array.String).ValueBytes()) / 8 * 9)
	case *array.ListBuilder:
		reserveLike(b.ValueBuilder(), values.(*array.List).ListValues())
	case *array.StructBuilder:
		for i := range b.NumField() {
			reserveLike(b.FieldBuilder(i), values.(*array.Struct).Field(i))
		}
	}
}
