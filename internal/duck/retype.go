package duck

import (
	"context"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
)

// retype gives values from DuckDB the Arrow type that was promised for them. Arrow has more types than SQL, so a
// column that only passed through may have to be narrowed again. A value that does not fit is an error.
func retype(ctx context.Context, values arrow.Array, t arrow.DataType) (arrow.Array, error) {
	switch {
	case arrow.TypeEqual(values.DataType(), t):
		return values, nil
	case t.ID() == arrow.NULL:
		return array.NewNull(values.Len()), nil
	case arrow.IsNested(t.ID()) && t.ID() == values.DataType().ID():
		return retypeNested(ctx, values.Data(), t.(arrow.NestedType))
	}

	narrowed, ok := narrow(ctx, values, t)
	if !ok {
		return nil, fmt.Errorf("a value of type %s does not fit %s; cast the column in SQL and name it with AS",
			columns.TypeName(values.DataType()), columns.TypeName(t))
	}

	return narrowed, nil
}

func retypeNested(ctx context.Context, data arrow.ArrayData, t arrow.NestedType) (arrow.Array, error) {
	children := make([]arrow.ArrayData, t.NumFields())

	for i, field := range t.Fields() {
		child, err := retype(ctx, array.MakeFromData(data.Children()[i]), field.Type)
		if err != nil {
			return nil, err
		}

		children[i] = child.Data()
	}

	return array.MakeFromData(array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())), nil
}

func narrow(ctx context.Context, values arrow.Array, t arrow.DataType) (arrow.Array, bool) {
	if floats, ok := values.(*array.Float32); ok && t.ID() == arrow.FLOAT16 {
		return narrowFloats(floats)
	}

	if blobs, ok := values.(*array.Binary); ok && t.ID() == arrow.FIXED_SIZE_BINARY {
		return narrowBlobs(blobs, t.(*arrow.FixedSizeBinaryType))
	}

	cast, err := compute.CastArray(ctx, values, compute.SafeCastOptions(t))
	if err != nil {
		return nil, false // Arrow's error would quote the value
	}

	return columns.Relabel(cast, t), true
}

func narrowFloats(floats *array.Float32) (arrow.Array, bool) {
	builder := array.NewFloat16Builder(memory.DefaultAllocator)

	for i, value := range floats.Float32Values() {
		switch half := float16.New(value); {
		case floats.IsNull(i):
			builder.AppendNull()
		case half.Float32() == value || math.IsNaN(float64(value)):
			builder.Append(half)
		default:
			return nil, false
		}
	}

	return builder.NewArray(), true
}

func narrowBlobs(blobs *array.Binary, t *arrow.FixedSizeBinaryType) (arrow.Array, bool) {
	builder := array.NewFixedSizeBinaryBuilder(memory.DefaultAllocator, t)

	for i := range blobs.Len() {
		switch {
		case blobs.IsNull(i):
			builder.AppendNull()
		case blobs.ValueLen(i) == t.ByteWidth:
			builder.Append(blobs.Value(i))
		default:
			return nil, false
		}
	}

	return builder.NewArray(), true
}
