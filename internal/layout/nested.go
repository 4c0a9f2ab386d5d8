package layout

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Struct is the codec of a struct with the given fields.
func Struct[T any](fields ...Field[T]) Codec[T] {
	return Codec[T]{
		dataType: arrow.StructOf(arrowFields(fields)...),
		write: func(b array.Builder, from *T) {
			out := b.(*array.StructBuilder)
			out.Append(true)

			for i, field := range fields {
				field.write(out.FieldBuilder(i), from)
			}
		},
		bind: func(values arrow.Array) reader[T] {
			structs, ok := values.(*array.Struct)
			if !ok {
				return nil
			}

			var readers []reader[T]

			for _, field := range fields {
				at, found := structs.DataType().(*arrow.StructType).FieldIdx(field.field.Name)
				if !found {
					continue
				}

				read := field.bind(structs.Field(at))
				if read == nil {
					return nil
				}

				readers = append(readers, read)
			}

			return each(readers)
		},
	}
}

// List is the codec of a slice. A nil slice is written as an empty list.
func List[V any](item Codec[V]) Codec[[]V] {
	return Codec[[]V]{
		dataType: arrow.ListOf(item.dataType),
		write: func(b array.Builder, from *[]V) {
			out := b.(*array.ListBuilder)
			out.Append(true)

			for i := range *from {
				item.write(out.ValueBuilder(), &(*from)[i])
			}
		},
		bind: func(values arrow.Array) reader[[]V] {
			lists, ok := values.(*array.List)
			if !ok {
				return nil
			}

			return items(lists, item.reader(lists.ListValues()))
		},
	}
}

// TextMap is the codec of a map from text to text, which Go holds as a slice of entries in their order.
func TextMap[E any](parts func(*E) (key, value *string)) Codec[[]E] {
	return Codec[[]E]{
		dataType: arrow.MapOf(arrow.BinaryTypes.String, arrow.BinaryTypes.String),
		write: func(b array.Builder, from *[]E) {
			out := b.(*array.MapBuilder)
			out.Append(true)

			keys, values := out.KeyBuilder().(*array.StringBuilder), out.ItemBuilder().(*array.StringBuilder)

			for i := range *from {
				key, value := parts(&(*from)[i])
				keys.Append(*key)
				values.Append(*value)
			}
		},
		bind: func(column arrow.Array) reader[[]E] {
			maps, ok := column.(*array.Map)
			if !ok {
				return nil
			}

			readKey, readValue := Text().reader(maps.Keys()), Text().reader(maps.Items())
			if readKey == nil || readValue == nil {
				return nil
			}

			return items(maps.List, func(at int, into *E) {
				key, value := parts(into)
				readKey(at, key)
				readValue(at, value)
			})
		},
	}
}

func items[V any](lists *array.List, read reader[V]) reader[[]V] {
	if read == nil {
		return nil
	}

	return func(row int, into *[]V) {
		from, to := lists.ValueOffsets(row)
		if from == to {
			return
		}

		*into = make([]V, to-from)
		for i := range *into {
			read(int(from)+i, &(*into)[i])
		}
	}
}

// Optional is the codec of a pointer, which is nil for null.
func Optional[V any](codec Codec[V]) Codec[*V] {
	return Codec[*V]{
		dataType: codec.dataType,
		write: func(b array.Builder, from **V) {
			if *from == nil {
				b.AppendNull()
			} else {
				codec.write(b, *from)
			}
		},
		bind: func(values arrow.Array) reader[*V] {
			read := codec.bind(values)
			if read == nil {
				return nil
			}

			return func(row int, into **V) {
				*into = new(V)
				read(row, *into)
			}
		},
	}
}

// NullIfZero is the codec with V's zero value written as null.
func NullIfZero[V comparable](codec Codec[V]) Codec[V] {
	write := codec.write
	codec.write = func(b array.Builder, from *V) {
		var zero V
		if *from == zero {
			b.AppendNull()
		} else {
			write(b, from)
		}
	}

	return codec
}
