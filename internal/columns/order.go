package columns

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// AppendOrder appends a key whose byte order is the order of the values, and which is equal only for equal values.
// Null comes before everything and NaN after every number; lists, maps and structs compare member by member. No
// key is the start of another, so keys can be joined, and inverting their bytes reverses their order.
func AppendOrder(key []byte, values arrow.Array, row int) []byte {
	if IsNull(values, row) {
		return append(key, 0)
	}

	key = append(key, 1)

	switch values := values.(type) {
	case *array.Boolean:
		return appendBool(key, values.Value(row))
	case *array.String:
		return appendTerminated(key, values.Value(row))
	case *array.Binary:
		return appendTerminated(key, values.ValueString(row))
	case *array.FixedSizeBinary:
		return append(key, values.Value(row)...)
	case *array.Float16:
		return appendFloatOrder(key, float64(values.Value(row).Float32()))
	case *array.Float32:
		return appendFloatOrder(key, float64(values.Value(row)))
	case *array.Float64:
		return appendFloatOrder(key, values.Value(row))
	case *array.Struct:
		for i := range values.NumField() {
			key = AppendOrder(key, values.Field(i), row)
		}

		return key
	case array.ListLike:
		from, to := values.ValueOffsets(row)
		for item := from; item < to; item++ {
			key = AppendOrder(append(key, 1), values.ListValues(), int(item))
		}

		return append(key, 0)
	default:
		return appendIntegerOrder(key, values.Data(), row)
	}
}

// IsNull also covers a missing column, which is nil, and arrays of the null type, which have no bitmap to ask.
func IsNull(values arrow.Array, row int) bool {
	return values == nil || values.DataType().ID() == arrow.NULL || values.IsNull(row)
}

func appendBool(dst []byte, value bool) []byte {
	if value {
		return append(dst, 1)
	}

	return append(dst, 0)
}

func appendTerminated(key []byte, text string) []byte {
	for i := range len(text) {
		if key = append(key, text[i]); text[i] == 0 {
			key = append(key, 0xFF)
		}
	}

	return append(key, 0, 0)
}

func appendFloatOrder(key []byte, value float64) []byte {
	const sign = 1 << 63

	bits := math.Float64bits(value) ^ sign

	switch {
	case math.IsNaN(value):
		bits = math.MaxUint64
	case value == 0:
		bits = sign
	case value < 0:
		bits ^= sign - 1
	}

	return binary.BigEndian.AppendUint64(key, bits)
}

// appendIntegerOrder covers every type that is a little-endian integer underneath: dates, times and decimals too.
func appendIntegerOrder(key []byte, data arrow.ArrayData, row int) []byte {
	start, w := len(key), width(data.DataType())
	key = append(key, buffer(data, 1)[(data.Offset()+row)*w:][:w]...)
	slices.Reverse(key[start:])

	if !arrow.IsUnsignedInteger(data.DataType().ID()) {
		key[start] ^= 0x80
	}

	return key
}
