package columns

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Lists returns a column of lists without nulls, of which number i is values[offsets[i]:offsets[i+1]]. It shares the
// memory of both slices.
func Lists[T int8 | int32](offsets []int32, values []T) arrow.Array {
	items := array.NewData(arrow.GetDataType[T](), len(values),
		[]*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}, nil, 0, 0)

	return array.NewListData(array.NewData(arrow.ListOf(items.DataType()), len(offsets)-1,
		[]*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets))}, []arrow.ArrayData{items}, 0, 0))
}
