package pq

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// leafForm chooses the form of a leaf that pqarrow reads as t. The hint is the writer's own type for it, or nil.
func leafForm(t arrow.DataType, leaf *schema.Column, hint arrow.DataType) (chosen form, warning string) {
	if extension, ok := t.(arrow.ExtensionType); ok {
		t = extension.StorageType()
	}

	if leaf.PhysicalType() == parquet.Types.Int96 {
		// These old timestamps do not say which zone they are in.
		return form{t: &arrow.TimestampType{Unit: arrow.Nanosecond}}, ""
	}

	switch leaf.LogicalType().(type) {
	case schema.JSONLogicalType, schema.EnumLogicalType:
		return form{t: arrow.BinaryTypes.String}, ""
	case schema.UUIDLogicalType:
		return form{t: arrow.BinaryTypes.String, convert: uuidText}, ""
	case schema.IntervalLogicalType:
		return form{t: t}, "holds intervals, which are read as their 12 bytes"
	}

	switch hint := hint.(type) {
	case *arrow.DurationType:
		return form{t: t}, fmt.Sprintf("holds durations, which are read as whole numbers of %s", hint.Unit)
	case *arrow.TimestampType:
		if stored, ok := t.(*arrow.TimestampType); ok {
			return timestampForm(stored, hint), ""
		}
	case *arrow.Time32Type:
		if t.ID() == arrow.TIME32 && hint.Unit == arrow.Second {
			return inSeconds[int32](hint), ""
		}
	case *arrow.Decimal256Type:
		if stored, ok := t.(*arrow.Decimal128Type); ok {
			return widened(stored), ""
		}
	}

	return form{t: t}, ""
}

// timestampForm restores a time zone, and seconds as the unit. Parquet has neither.
func timestampForm(stored, hint *arrow.TimestampType) form {
	t := &arrow.TimestampType{Unit: stored.Unit, TimeZone: hint.TimeZone}

	if hint.Unit == arrow.Second && stored.Unit == arrow.Millisecond {
		t.Unit = arrow.Second

		return inSeconds[int64](t)
	}

	return form{t: t}
}

// inSeconds is the form of whole seconds that are stored as milliseconds.
func inSeconds[T int32 | int64](t arrow.DataType) form {
	return form{t: t, convert: func(data arrow.ArrayData) arrow.ArrayData {
		seconds := make([]T, data.Offset()+data.Len())
		for i, milliseconds := range arrow.GetValues[T](data, 1) {
			seconds[data.Offset()+i] = milliseconds / 1000
		}

		buffers := []*memory.Buffer{data.Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(seconds))}

		return array.NewData(t, data.Len(), buffers, nil, data.NullN(), data.Offset())
	}}
}

func widened(stored *arrow.Decimal128Type) form {
	t := &arrow.Decimal256Type{Precision: stored.Precision, Scale: stored.Scale}

	return form{t: t, convert: func(data arrow.ArrayData) arrow.ArrayData {
		narrow, wide := array.NewDecimal128Data(data), array.NewDecimal256Builder(memory.DefaultAllocator, t)

		for i := range narrow.Len() {
			if narrow.IsNull(i) {
				wide.AppendNull()
			} else {
				wide.Append(decimal256.FromDecimal128(narrow.Value(i)))
			}
		}

		return wide.NewArray().Data()
	}}
}

func uuidText(data arrow.ArrayData) arrow.ArrayData {
	stored := form{t: &arrow.FixedSizeBinaryType{ByteWidth: 16}}.apply(data)
	ids, text := array.NewFixedSizeBinaryData(stored), array.NewStringBuilder(memory.DefaultAllocator)

	for i := range ids.Len() {
		if ids.IsNull(i) {
			text.AppendNull()
		} else {
			id := ids.Value(i)
			text.Append(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
		}
	}

	return text.NewArray().Data()
}
