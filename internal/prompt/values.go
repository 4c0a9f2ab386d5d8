package prompt

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/jinja"
)

// fromRow marks text as a row's, which keeps it out of errors.
const fromRow jinja.Origin = 1

// positionField is added to a trajectory's messages, so that they keep their numbers in a slice or a selection.
const positionField = "position"

// converter returns a value as a template sees it. The value may share the array's memory.
type converter func(values arrow.Array, at int) jinja.Value

// converterOf returns the converter of a type. Its nulls are named by their path.
func converterOf(path string, t arrow.DataType) converter {
	null, convert := jinja.Null("`"+path+"`"), converter(nil)

	switch t := t.(type) {
	case *arrow.StringType:
		convert = func(values arrow.Array, at int) jinja.Value {
			return jinja.String(values.(*array.String).Value(at), fromRow)
		}
	case *arrow.StructType:
		fields := fieldsOf(path, t)
		convert = func(values arrow.Array, at int) jinja.Value { return jinja.Dict(fields(values, at)) }
	case *arrow.MapType:
		convert = mapConverter(path, t)
	case *arrow.ListType:
		convert = listConverter(path, t)
	default:
		convert = func(values arrow.Array, at int) jinja.Value { return scalar(values, at, null) }
	}

	return func(values arrow.Array, at int) jinja.Value {
		if columns.IsNull(values, at) {
			return null
		}

		return convert(values, at)
	}
}

func fieldsOf(path string, t *arrow.StructType) func(values arrow.Array, at int) []jinja.Entry {
	fields := make([]column, t.NumFields())
	for i, field := range t.Fields() {
		fields[i] = column{field.Name, converterOf(below(path, field.Name), field.Type)}
	}

	return func(values arrow.Array, at int) []jinja.Entry {
		entries := make([]jinja.Entry, len(fields), len(fields)+1)
		for i, field := range fields {
			entries[i] = jinja.Entry{Key: field.name, Value: field.value(values.(*array.Struct).Field(i), at)}
		}

		return entries
	}
}

func mapConverter(path string, t *arrow.MapType) converter {
	item := converterOf(below(path, jinja.AnyItem), t.ItemType())

	return func(values arrow.Array, at int) jinja.Value {
		var entries []jinja.Entry

		pairs := values.(*array.Map)
		for from, to := pairs.ValueOffsets(at); from < to; from++ {
			key, value := columns.KeyText(pairs.Keys(), int(from)), item(pairs.Items(), int(from))
			entries = append(entries, jinja.Entry{Key: key, Value: value})
		}

		return jinja.DictFrom(entries, fromRow)
	}
}

func listConverter(path string, t *arrow.ListType) converter {
	path = below(path, jinja.AnyItem)
	item := converterOf(path, t.Elem())

	var message func(arrow.Array, int) []jinja.Entry
	if elem, ok := t.Elem().(*arrow.StructType); ok && isTreeMessage(elem) {
		message = fieldsOf(path, elem)
	}

	return func(values arrow.Array, at int) jinja.Value {
		from, to := values.(*array.List).ValueOffsets(at)
		all, items := values.(*array.List).ListValues(), make([]jinja.Value, to-from)

		for i := range items {
			if at := int(from) + i; message != nil && all.IsValid(at) {
				items[i] = jinja.Dict(append(message(all, at), jinja.Entry{Key: positionField, Value: jinja.Int(int64(i))}))
			} else {
				items[i] = item(all, at)
			}
		}

		return jinja.List(items)
	}
}

// scalar returns a value as it would be in JSON, except that a float stays one and NaN is null.
func scalar(values arrow.Array, at int, null jinja.Value) jinja.Value {
	const floatDigits = 15

	text, id := string(columns.AppendJSON(nil, values, at)), values.DataType().ID()

	switch {
	case text == "null":
		return null
	case arrow.IsFloating(id) && !strings.ContainsAny(text, `.e"`):
		text += ".0"
	case arrow.IsDecimal(id) && strings.Contains(text, ".") && len(strings.Trim(text, "-0.")) > floatDigits:
		return jinja.String(text, fromRow)
	}

	value, err := jinja.ParseJSON(text, fromRow)
	if err != nil {
		return jinja.String(text, fromRow)
	}

	return value
}

func hasFields(t *arrow.StructType, names ...string) bool {
	for _, name := range names {
		if _, found := t.FieldIdx(name); !found {
			return false
		}
	}

	return true
}

func isTreeMessage(t *arrow.StructType) bool {
	return hasFields(t, "parent", "role", "content", "generated") && !hasFields(t, positionField)
}

// holdsMessages reports whether the filter transcript might take a value of a type.
func holdsMessages(t arrow.DataType) bool {
	list, ok := t.(*arrow.ListType)
	if !ok {
		return t.ID() == arrow.NULL
	}

	if message, ok := list.Elem().(*arrow.StructType); ok {
		return hasFields(message, "role", "content")
	}

	return list.Elem().ID() == arrow.NULL || list.Elem().ID() == arrow.MAP
}
