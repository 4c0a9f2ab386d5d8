package layout

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A vector is a list of numbers that means something only as a whole. An empty one is written as null, and one with an
// item that is null or does not fit reads as nil. What is read may share the memory of its batch, and must not change.

// Int32s is the codec of a vector of 32-bit integers. It reads wider ones too.
func Int32s() Codec[[]int32] {
	return vector[int32, *array.Int32Builder](arrow.PrimitiveTypes.Int32, func(items arrow.Array) slicer[int32] {
		switch items := items.(type) {
		case *array.Int32:
			return func(from, to int64) []int32 { return items.Values()[from:to:to] }
		case *array.Int64:
			return func(from, to int64) []int32 { return narrow(items.Values()[from:to]) }
		default:
			return nil
		}
	})
}

// Floats is the codec of a vector of float64. It reads whatever [Float] does.
func Floats() Codec[[]float64] {
	return vector[float64, *array.Float64Builder](arrow.PrimitiveTypes.Float64, func(items arrow.Array) slicer[float64] {
		if items, ok := items.(*array.Float64); ok {
			return func(from, to int64) []float64 { return items.Values()[from:to:to] }
		}

		read := Float().bind(items)
		if read == nil {
			return nil
		}

		return func(from, to int64) []float64 {
			values := make([]float64, to-from)
			for i := range values {
				read(int(from)+i, &values[i])
			}

			return values
		}
	})
}

// slicer returns a range of an array's values.
type slicer[V any] func(from, to int64) []V

func vector[V any, B interface{ AppendValues([]V, []bool) }](
	item arrow.DataType, bind func(items arrow.Array) slicer[V],
) Codec[[]V] {
	return Codec[[]V]{
		dataType: arrow.ListOf(item),
		write: func(b array.Builder, from *[]V) {
			out := b.(*array.ListBuilder)
			if out.Append(len(*from) > 0); len(*from) > 0 {
				out.ValueBuilder().(B).AppendValues(*from, nil)
			}
		},
		bind: func(values arrow.Array) reader[[]V] {
			lists, ok := values.(*array.List)
			if !ok {
				return nil
			}

			items := lists.ListValues()
			if items.DataType().ID() == arrow.NULL {
				return func(int, *[]V) {}
			}

			slice := bind(items)
			if slice == nil {
				return nil
			}

			return func(row int, into *[]V) {
				if from, to := lists.ValueOffsets(row); from < to && !hasNull(items, from, to) {
					*into = slice(from, to)
				}
			}
		},
	}
}

func hasNull(items arrow.Array, from, to int64) bool {
	if items.NullN() == 0 {
		return false
	}

	for i := from; i < to; i++ {
		if items.IsNull(int(i)) {
			return true
		}
	}

	return false
}

func narrow(wide []int64) []int32 {
	values := make([]int32, len(wide))

	for i, value := range wide {
		if value < math.MinInt32 || value > math.MaxInt32 {
			return nil
		}

		values[i] = int32(value)
	}

	return values
}
