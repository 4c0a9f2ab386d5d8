package columns

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/zeebo/xxh3"
)

// Placeholders returns a value for each text that is not null and, where the type has room, differs as the texts do.
func Placeholders(t arrow.DataType, texts *array.String) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, t)
	for row := range texts.Len() {
		appendPlaceholder(b, texts.Value(row))
	}

	return b.NewArray()
}

func appendPlaceholder(b array.Builder, text string) {
	switch b := b.(type) {
	case *array.StringBuilder:
		b.Append(text)
	case *array.Int64Builder:
		b.Append(int64(uint32(xxh3.HashString(text))))
	case *array.Float64Builder:
		b.Append(float64(uint32(xxh3.HashString(text))))
	case *array.ListBuilder:
		b.Append(true)
		appendPlaceholder(b.ValueBuilder(), text)
	case *array.StructBuilder:
		b.Append(true)

		for i := range b.NumField() {
			appendPlaceholder(b.FieldBuilder(i), text)
		}
	default:
		b.AppendEmptyValue()
	}
}
