// Package widen finds one type for a column that files give different types, and converts values to it without loss.
package widen

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/rowmill/rowmill/internal/columns"
)

// Fields returns the fields of a and then those that only b has, each with a type that holds the values of both.
func Fields(a, b []arrow.Field) ([]arrow.Field, error) {
	joined := slices.Clone(a)

	for i, field := range b {
		if i >= len(a) || a[i].Name != field.Name {
			i = slices.IndexFunc(a, func(other arrow.Field) bool { return other.Name == field.Name })
		}

		if i < 0 {
			joined = append(joined, field)
		} else if joined[i].Type = common(a[i].Type, field.Type); joined[i].Type == nil {
			return nil, fmt.Errorf("column %q is %s here but %s elsewhere",
				field.Name, columns.TypeName(field.Type), columns.TypeName(a[i].Type))
		}
	}

	return joined, nil
}

// common returns a type for the values of both, or nil.
func common(a, b arrow.DataType) arrow.DataType {
	switch {
	case b.ID() == arrow.NULL || arrow.TypeEqual(a, b):
		return a
	case a.ID() == arrow.NULL:
		return b
	case arrow.IsInteger(a.ID()) && arrow.IsInteger(b.ID()):
		if arrow.IsUnsignedInteger(a.ID()) && arrow.IsUnsignedInteger(b.ID()) {
			return arrow.PrimitiveTypes.Uint64
		}

		return arrow.PrimitiveTypes.Int64
	case isNumber(a) && isNumber(b):
		return arrow.PrimitiveTypes.Float64
	case a.ID() != b.ID():
		return nil
	case a.ID() == arrow.TIMESTAMP:
		return commonTimestamp(a.(*arrow.TimestampType), b.(*arrow.TimestampType))
	default:
		return commonNested(a, b)
	}
}

func isNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || t.ID() == arrow.FLOAT32 || t.ID() == arrow.FLOAT64
}

// commonTimestamp has the finer unit. A time on a wall clock and an instant have nothing in common.
func commonTimestamp(a, b *arrow.TimestampType) arrow.DataType {
	switch unit := max(a.Unit, b.Unit); {
	case a.TimeZone == b.TimeZone:
		return &arrow.TimestampType{Unit: unit, TimeZone: a.TimeZone}
	case a.TimeZone != "" && b.TimeZone != "":
		return &arrow.TimestampType{Unit: unit, TimeZone: "UTC"}
	default:
		return nil
	}
}

func commonNested(a, b arrow.DataType) arrow.DataType {
	switch a := a.(type) {
	case *arrow.StructType:
		if fields, err := Fields(a.Fields(), b.(*arrow.StructType).Fields()); err == nil {
			return arrow.StructOf(fields...)
		}
	case *arrow.ListType:
		if item := common(a.Elem(), b.(*arrow.ListType).Elem()); item != nil {
			return arrow.ListOf(item)
		}
	case *arrow.MapType:
		b := b.(*arrow.MapType)
		if key, item := common(a.KeyType(), b.KeyType()), common(a.ItemType(), b.ItemType()); key != nil && item != nil {
			return arrow.MapOf(key, item)
		}
	}

	return nil
}

// Array converts values to a type that [Fields] gave for theirs. A value that would change is an error.
func Array(ctx context.Context, values arrow.Array, t arrow.DataType) (arrow.Array, error) {
	switch {
	case arrow.TypeEqual(values.DataType(), t):
		return values, nil
	case values.DataType().ID() == arrow.NULL:
		return columns.Nulls(t, values.Len()), nil
	case arrow.IsNested(t.ID()):
		return nested(ctx, values.Data(), t.(arrow.NestedType))
	}

	wide, err := compute.CastArray(ctx, values, compute.SafeCastOptions(t))
	if err != nil {
		// The cause would quote the value.
		return nil, fmt.Errorf("a value of type %s does not fit %s, which other files call for",
			columns.TypeName(values.DataType()), columns.TypeName(t))
	}

	return wide, nil
}

func nested(ctx context.Context, data arrow.ArrayData, t arrow.NestedType) (arrow.Array, error) {
	children := make([]arrow.ArrayData, t.NumFields())

	for i, field := range t.Fields() {
		at, found := i, true
		if narrow, ok := data.DataType().(*arrow.StructType); ok {
			at, found = narrow.FieldIdx(field.Name)
		}

		var child arrow.Array = array.NewNull(data.Offset() + data.Len())
		if found {
			child = array.MakeFromData(data.Children()[at])
		}

		wide, err := Array(ctx, child, field.Type)
		if err != nil {
			return nil, err
		}

		children[i] = wide.Data()
	}

	return array.MakeFromData(array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())), nil
}
