package columns

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Description is a column, or a field inside one, in the form that the lake stores and hashes. Its names for types
// are part of the lake's format, so they never come from Arrow's own printing.
type Description struct {
	Name string `json:"name"`
	Type string `json:"type"`

	// Fields holds a list's item, a map's key and value, or a struct's fields.
	Fields []Description `json:"fields,omitempty"`
}

// JSONType describes a [JSONField].
const JSONType = "json"

const jsonKey = "rowmill.json"

// JSONField returns a text field that stands for any JSON value. Only the schema of a JSONL dataset has such.
func JSONField(name string) arrow.Field {
	field := Field(name, arrow.BinaryTypes.String)
	field.Metadata = arrow.NewMetadata([]string{jsonKey}, []string{""})

	return field
}

// Describe returns the descriptions of a schema's columns, whose types must be [Supported].
func Describe(schema *arrow.Schema) []Description {
	return describeFields(schema.Fields()...)
}

func describeFields(fields ...arrow.Field) []Description {
	described := make([]Description, len(fields))
	for i, field := range fields {
		if described[i] = describe(field.Name, field.Type); field.Metadata.FindKey(jsonKey) >= 0 {
			described[i].Type = JSONType
		}
	}

	return described
}

func describe(name string, t arrow.DataType) Description {
	switch t := t.(type) {
	case *arrow.MapType:
		return Description{name, "map", describeFields(Field("key", t.KeyType()), Field("value", t.ItemType()))}
	case *arrow.ListType:
		item := t.ElemField()
		item.Name = "item"

		return Description{name, "list", describeFields(item)}
	case *arrow.StructType:
		return Description{name, "struct", describeFields(t.Fields()...)}
	default:
		return Description{Name: name, Type: leafName(t)}
	}
}

func leafName(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return fmt.Sprintf("timestamp(%s,%s)", units[t.Unit], t.TimeZone)
		}

		return fmt.Sprintf("timestamp(%s)", units[t.Unit])
	case *arrow.Time32Type:
		return fmt.Sprintf("time(%s)", units[t.Unit])
	case *arrow.Time64Type:
		return fmt.Sprintf("time(%s)", units[t.Unit])
	case *arrow.Decimal128Type:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case *arrow.Decimal256Type:
		return fmt.Sprintf("decimal256(%d,%d)", t.Precision, t.Scale)
	case *arrow.FixedSizeBinaryType:
		return fmt.Sprintf("binary(%d)", t.ByteWidth)
	}

	for name, simple := range simpleTypes {
		if simple.ID() == t.ID() {
			return name
		}
	}

	return t.String()
}

var units = [...]string{arrow.Second: "s", arrow.Millisecond: "ms", arrow.Microsecond: "us", arrow.Nanosecond: "ns"}

var simpleTypes = map[string]arrow.DataType{
	"null":    arrow.Null,
	"bool":    arrow.FixedWidthTypes.Boolean,
	"int8":    arrow.PrimitiveTypes.Int8,
	"int16":   arrow.PrimitiveTypes.Int16,
	"int32":   arrow.PrimitiveTypes.Int32,
	"int64":   arrow.PrimitiveTypes.Int64,
	"uint8":   arrow.PrimitiveTypes.Uint8,
	"uint16":  arrow.PrimitiveTypes.Uint16,
	"uint32":  arrow.PrimitiveTypes.Uint32,
	"uint64":  arrow.PrimitiveTypes.Uint64,
	"float16": arrow.FixedWidthTypes.Float16,
	"float32": arrow.PrimitiveTypes.Float32,
	"float64": arrow.PrimitiveTypes.Float64,
	"date":    arrow.FixedWidthTypes.Date32,
	"string":  arrow.BinaryTypes.String,
	"binary":  arrow.BinaryTypes.Binary,
}

// TypeName returns a type as people read it, such as list<struct<id: string>>.
func TypeName(t arrow.DataType) string {
	return describe("", t).TypeName()
}

// TypeName returns the described type as people read it.
func (d Description) TypeName() string {
	if len(d.Fields) == 0 {
		return d.Type
	}

	inner := make([]string, len(d.Fields))
	for i, field := range d.Fields {
		if inner[i] = field.TypeName(); d.Type == "struct" {
			inner[i] = field.Name + ": " + inner[i]
		}
	}

	return d.Type + "<" + strings.Join(inner, ", ") + ">"
}

// Restore is the inverse of [Describe].
func Restore(described []Description) (*arrow.Schema, error) {
	fields, err := restoreFields(described)
	if err != nil {
		return nil, err
	}

	return arrow.NewSchema(fields, nil), nil
}

func restoreFields(described []Description) ([]arrow.Field, error) {
	fields := make([]arrow.Field, len(described))

	for i, d := range described {
		if d.Type == JSONType {
			fields[i] = JSONField(d.Name)

			continue
		}

		inner, err := restoreFields(d.Fields)
		if err != nil {
			return nil, err
		}

		var t arrow.DataType

		switch {
		case d.Type == "struct":
			t = arrow.StructOf(inner...)
		case d.Type == "list" && len(inner) == 1:
			t = arrow.ListOfField(inner[0])
		case d.Type == "map" && len(inner) == 2:
			t = arrow.MapOf(inner[0].Type, inner[1].Type)
		default:
			t = restoreLeaf(d.Type)
		}

		if t == nil || describe("", t).Type != d.Type {
			return nil, fmt.Errorf("column %q has the unknown type %q", d.Name, d.Type)
		}

		fields[i] = Field(d.Name, t)
	}

	return fields, nil
}

// restoreLeaf makes its best guess, which the caller checks by describing it again.
func restoreLeaf(name string) arrow.DataType {
	kind, arguments, found := strings.Cut(strings.TrimSuffix(name, ")"), "(")
	if !found {
		return simpleTypes[name]
	}

	first, second, _ := strings.Cut(arguments, ",")
	size, _ := strconv.ParseInt(first, 10, 32)
	scale, _ := strconv.ParseInt(second, 10, 32)

	var unit arrow.TimeUnit

	for each, unitName := range units {
		if unitName == first {
			unit = arrow.TimeUnit(each)
		}
	}

	switch {
	case kind == "timestamp":
		return &arrow.TimestampType{Unit: unit, TimeZone: second}
	case kind == "time" && unit <= arrow.Millisecond:
		return &arrow.Time32Type{Unit: unit}
	case kind == "time":
		return &arrow.Time64Type{Unit: unit}
	case kind == "decimal":
		return &arrow.Decimal128Type{Precision: int32(size), Scale: int32(scale)}
	case kind == "decimal256":
		return &arrow.Decimal256Type{Precision: int32(size), Scale: int32(scale)}
	case kind == "binary":
		return &arrow.FixedSizeBinaryType{ByteWidth: int(size)}
	default:
		return nil
	}
}
