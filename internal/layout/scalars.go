package layout

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Text is the codec of a string.
func Text() Codec[string] {
	return Codec[string]{
		dataType: arrow.BinaryTypes.String,
		write:    func(b array.Builder, from *string) { b.(*array.StringBuilder).Append(*from) },
		bind: func(values arrow.Array) reader[string] {
			texts, ok := values.(*array.String)
			if !ok {
				return nil
			}

			return func(row int, into *string) { *into = texts.Value(row) }
		},
	}
}

// Bool is the codec of a bool.
func Bool() Codec[bool] {
	return Codec[bool]{
		dataType: arrow.FixedWidthTypes.Boolean,
		write:    func(b array.Builder, from *bool) { b.(*array.BooleanBuilder).Append(*from) },
		bind: func(values arrow.Array) reader[bool] {
			bools, ok := values.(*array.Boolean)
			if !ok {
				return nil
			}

			return func(row int, into *bool) { *into = bools.Value(row) }
		},
	}
}

// Int is the codec of an integer, stored in 64 bits.
func Int[V ~int | ~int64]() Codec[V] {
	return Codec[V]{
		dataType: arrow.PrimitiveTypes.Int64,
		write:    func(b array.Builder, from *V) { b.(*array.Int64Builder).Append(int64(*from)) },
		bind:     integers[V],
	}
}

// Float is the codec of a float64. It reads integers and decimals too.
func Float() Codec[float64] {
	return Codec[float64]{
		dataType: arrow.PrimitiveTypes.Float64,
		write:    func(b array.Builder, from *float64) { b.(*array.Float64Builder).Append(*from) },
		bind: func(values arrow.Array) reader[float64] {
			switch values := values.(type) {
			case *array.Float64:
				return func(row int, into *float64) { *into = values.Value(row) }
			case *array.Float32:
				return func(row int, into *float64) { *into = float64(values.Value(row)) }
			case *array.Decimal128:
				scale := values.DataType().(*arrow.Decimal128Type).Scale

				return func(row int, into *float64) { *into = values.Value(row).ToFloat64(scale) }
			default:
				return integers[float64](values)
			}
		},
	}
}

func integers[V ~int | ~int64 | ~float64](values arrow.Array) reader[V] {
	switch values := values.(type) {
	case *array.Int64:
		return func(row int, into *V) { *into = V(values.Value(row)) }
	case *array.Int32:
		return func(row int, into *V) { *into = V(values.Value(row)) }
	default:
		return nil
	}
}

// Time is the codec of a moment, stored in microseconds because that is what SQL holds. The zero time is null.
func Time() Codec[time.Time] {
	return Codec[time.Time]{
		dataType: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
		write: func(b array.Builder, from *time.Time) {
			if from.IsZero() {
				b.AppendNull()
			} else {
				b.(*array.TimestampBuilder).Append(arrow.Timestamp(from.UnixMicro()))
			}
		},
		bind: func(values arrow.Array) reader[time.Time] {
			times, ok := values.(*array.Timestamp)
			if !ok {
				return nil
			}

			unit := times.DataType().(*arrow.TimestampType).Unit

			return func(row int, into *time.Time) { *into = times.Value(row).ToTime(unit) }
		},
	}
}
