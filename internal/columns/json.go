package columns

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-faster/jx"
)

// AppendRowJSON appends a row as a JSON object, without the columns that are null. See [AppendJSON].
func AppendRowJSON(dst []byte, rows arrow.RecordBatch, row int) []byte {
	dst = append(dst, '{')

	for i, values := range rows.Columns() {
		dst = appendMember(dst, rows.ColumnName(i), values, row)
	}

	return append(dst, '}')
}

// AppendJSON appends a value of a [Supported] type as JSON. Structs and maps are objects without their nulls, times
// are RFC 3339 in UTC, binary is base64, and numbers keep every digit. NaN, which tables use for a missing number, is
// null, and the infinities are strings. Text is copied even if it is not UTF-8.
func AppendJSON(dst []byte, values arrow.Array, row int) []byte {
	if IsNull(values, row) {
		return append(dst, "null"...)
	}

	switch values := values.(type) {
	case *array.String:
		return appendQuoted(dst, values.Value(row))
	case *array.Struct:
		dst = append(dst, '{')
		for i := range values.NumField() {
			dst = appendMember(dst, values.DataType().(*arrow.StructType).Field(i).Name, values.Field(i), row)
		}

		return append(dst, '}')
	case *array.Map:
		return appendMap(dst, values, row)
	case *array.List:
		return appendList(dst, values, row)
	case interface{ Value(int) []byte }:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), values.Value(row)), '"')
	default:
		return appendScalar(dst, values, row)
	}
}

func appendQuoted(dst []byte, text string) []byte {
	out := jx.Writer{Buf: dst}
	out.Str(text)

	return out.Buf
}

// appendMember adds to an open object.
func appendMember(dst []byte, name string, values arrow.Array, row int) []byte {
	if IsNull(values, row) {
		return dst
	}

	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}

	return AppendJSON(append(appendQuoted(dst, name), ':'), values, row)
}

func appendMap(dst []byte, values *array.Map, row int) []byte {
	dst = append(dst, '{')

	for from, to := values.ValueOffsets(row); from < to; from++ {
		dst = appendMember(dst, KeyText(values.Keys(), int(from)), values.Items(), int(from))
	}

	return append(dst, '}')
}

// KeyText returns a map's key as text.
func KeyText(keys arrow.Array, row int) string {
	if keys, ok := keys.(*array.String); ok {
		return keys.Value(row)
	}

	// Any other key that is a JSON string needs no escapes.
	text := AppendJSON(nil, keys, row)
	if text[0] == '"' {
		text = text[1 : len(text)-1]
	}

	return string(text)
}

func appendList(dst []byte, values *array.List, row int) []byte {
	dst = append(dst, '[')
	from, to := values.ValueOffsets(row)

	for item := from; item < to; item++ {
		if item > from {
			dst = append(dst, ',')
		}

		dst = AppendJSON(dst, values.ListValues(), int(item))
	}

	return append(dst, ']')
}

func appendScalar(dst []byte, values arrow.Array, row int) []byte {
	switch values := values.(type) {
	case *array.Int32:
		return strconv.AppendInt(dst, int64(values.Value(row)), 10)
	case *array.Int64:
		return strconv.AppendInt(dst, values.Value(row), 10)
	case *array.Float16:
		return appendFloat(dst, float64(values.Value(row).Float32()), 32)
	case *array.Float32:
		return appendFloat(dst, float64(values.Value(row)), 32)
	case *array.Float64:
		return appendFloat(dst, values.Value(row), 64)
	case *array.Decimal128:
		return appendDecimal(dst, values.Value(row).BigInt().String(), values.DataType())
	case *array.Decimal256:
		return appendDecimal(dst, values.Value(row).BigInt().String(), values.DataType())
	case *array.Timestamp:
		instant := values.Value(row).ToTime(values.DataType().(*arrow.TimestampType).Unit)

		return append(instant.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
	case *array.Date32, *array.Time32, *array.Time64:
		return appendQuoted(dst, values.ValueStr(row))
	default:
		return append(dst, values.ValueStr(row)...)
	}
}

func appendFloat(dst []byte, value float64, bits int) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return append(dst, "null"...)
	case math.IsInf(value, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(value, -1):
		return append(dst, `"-Infinity"`...)
	case size >= 1e21 || size < 1e-6 && size != 0:
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	default:
		return strconv.AppendFloat(dst, value, 'f', -1, bits)
	}
}

// appendDecimal puts the point into a decimal's digits. Arrow's own printing goes through a float, and rounds.
func appendDecimal(dst []byte, digits string, t arrow.DataType) []byte {
	const mostDigits = 76

	scale := int(t.(arrow.DecimalType).GetScale())

	switch {
	case scale == 0:
		return append(dst, digits...)
	case scale < 0 || scale > mostDigits:
		return strconv.AppendInt(append(append(dst, digits...), 'e'), int64(-scale), 10)
	case digits[0] == '-':
		dst, digits = append(dst, '-'), digits[1:]
	}

	for len(digits) <= scale {
		digits = "0" + digits
	}

	point := len(digits) - scale

	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

// Spelled returns a text as it is, any other value as JSON, and nothing for a null. It may share the array's memory.
func Spelled(values arrow.Array, row int) string {
	switch texts, are := values.(*array.String); {
	case IsNull(values, row):
		return ""
	case are:
		return texts.Value(row)
	default:
		return string(AppendJSON(nil, values, row))
	}
}
