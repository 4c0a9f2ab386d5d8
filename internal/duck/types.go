package duck

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
)

// mostDigits is the precision of DuckDB's widest decimal.
const mostDigits = 38

// TypeName returns the SQL type that stands for an Arrow type.
func TypeName(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.MapType:
		return "MAP(" + TypeName(t.KeyType()) + ", " + TypeName(t.ItemType()) + ")"
	case *arrow.ListType:
		return TypeName(t.Elem()) + "[]"
	case *arrow.StructType:
		fields := make([]string, t.NumFields())
		for i, field := range t.Fields() {
			fields[i] = Ident(field.Name) + " " + TypeName(field.Type)
		}

		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	case arrow.DecimalType:
		if t.GetPrecision() > mostDigits {
			return "DOUBLE"
		}

		return fmt.Sprintf("DECIMAL(%d,%d)", t.GetPrecision(), t.GetScale())
	case *arrow.TimestampType:
		// Few functions take a TIMESTAMPTZ_NS. In UTC, a TIMESTAMP_NS is the same moment.
		if t.TimeZone != "" && t.Unit != arrow.Nanosecond {
			return "TIMESTAMPTZ"
		}

		return "TIMESTAMP" + nanoSuffix(t.Unit)
	case arrow.TemporalWithUnit:
		return "TIME" + nanoSuffix(t.TimeUnit())
	case *arrow.Float16Type:
		return "FLOAT"
	case *arrow.FixedSizeBinaryType:
		return "BLOB"
	case *arrow.NullType:
		return `"NULL"`
	}

	for name, same := range exactTypes {
		if same.ID() == t.ID() {
			return name
		}
	}

	return t.String()
}

func nanoSuffix(unit arrow.TimeUnit) string {
	if unit == arrow.Nanosecond {
		return "_NS"
	}

	return ""
}

// exactTypes are the SQL types that have one Arrow type each, and the other way round.
var exactTypes = map[string]arrow.DataType{
	"BOOLEAN":   arrow.FixedWidthTypes.Boolean,
	"TINYINT":   arrow.PrimitiveTypes.Int8,
	"SMALLINT":  arrow.PrimitiveTypes.Int16,
	"INTEGER":   arrow.PrimitiveTypes.Int32,
	"BIGINT":    arrow.PrimitiveTypes.Int64,
	"UTINYINT":  arrow.PrimitiveTypes.Uint8,
	"USMALLINT": arrow.PrimitiveTypes.Uint16,
	"UINTEGER":  arrow.PrimitiveTypes.Uint32,
	"UBIGINT":   arrow.PrimitiveTypes.Uint64,
	"FLOAT":     arrow.PrimitiveTypes.Float32,
	"DOUBLE":    arrow.PrimitiveTypes.Float64,
	"DATE":      arrow.FixedWidthTypes.Date32,
	"VARCHAR":   arrow.BinaryTypes.String,
	"BLOB":      arrow.BinaryTypes.Binary,
}

// checkReadable returns a [Mistake] if DuckDB would change the column's values or the names inside it.
func checkReadable(column string, t arrow.DataType) error {
	if t, ok := t.(arrow.DecimalType); ok && t.GetPrecision() > mostDigits {
		return mistakef("SQL cannot read column %q: its decimals have more than %d digits", column, mostDigits)
	}

	nested, ok := t.(arrow.NestedType)
	if !ok {
		return nil
	}

	seen := map[string]string{}

	for _, field := range nested.Fields() {
		if field.Name == "" {
			return mistakef("SQL cannot read column %q: one of its fields has no name", column)
		}

		if twin, ok := seen[fold(field.Name)]; ok {
			return mistakef("SQL cannot read column %q: its fields %q and %q differ only in case", column, twin, field.Name)
		}

		seen[fold(field.Name)] = field.Name

		if err := checkReadable(column, field.Type); err != nil {
			return err
		}
	}

	return nil
}

// described is a column of a query's result, as DuckDB sees it.
type described struct {
	name, typeName string
}

// describe binds a query without running it. The WITH clause stands apart, because a SELECT around the query would
// rename columns that are repeated.
func (in *instance) describe(ctx context.Context, with, query string, names known) ([]described, error) {
	rows, err := in.texts(ctx, with+"FROM "+enclose("DESCRIBE "+query))
	if err != nil {
		return nil, bindError(ctx, err, names)
	}

	result := make([]described, len(rows))
	for i, row := range rows {
		result[i] = described{name: row[0], typeName: row[1]}
	}

	return result, nil
}

// parseType returns the syntax tree of an SQL type.
func (in *instance) parseType(ctx context.Context, typeName string) (node, error) {
	query, err := in.parse(ctx, "SELECT NULL::"+typeName, "")
	if err != nil {
		return nil, err
	}

	return query.list("select_list")[0].child("type_expr"), nil
}

// arrowType returns the Arrow type that holds a result of an SQL type without loss, once it is cast to that type's
// [TypeName]. What says whose type it is, for the mistake if there is none.
func (in *instance) arrowType(ctx context.Context, typeName, what string) (arrow.DataType, error) {
	if t, ok := exactTypes[typeName]; ok {
		return t, nil
	}

	tree, err := in.parseType(ctx, typeName)
	if err != nil {
		return nil, err
	}

	return convertType(tree, what)
}

func convertType(tree node, what string) (arrow.DataType, error) {
	name := strings.ToUpper(tree.text("type_name"))

	if t := leafType(name, tree.list("children")); t != nil {
		return t, nil
	}

	inner, err := convertFields(tree.list("children"), what)

	switch {
	case err != nil:
		return nil, err
	case name == "LIST", name == "ARRAY":
		return arrow.ListOf(inner[0].Type), nil
	case name == "MAP" && inner[0].Type.ID() == arrow.NULL:
		return arrow.MapOf(arrow.BinaryTypes.String, inner[1].Type), nil // an empty map; Arrow's keys are never null
	case name == "MAP":
		return arrow.MapOf(inner[0].Type, inner[1].Type), nil
	case name == "STRUCT" && len(inner) > 0:
		return arrow.StructOf(inner...), nil
	case name == "TUPLE":
		return nil, mistakef("%s has fields without names; write them as {'name': value}", what)
	case name == "INTERVAL":
		return nil, mistakef("%s has the type INTERVAL, which a column cannot hold; epoch(…) gives its seconds", what)
	default:
		return nil, mistakef("%s has the type %s, which a column cannot hold; cast it, to VARCHAR for one", what, name)
	}
}

func convertFields(children []node, what string) ([]arrow.Field, error) {
	var fields []arrow.Field

	for _, child := range children {
		if child.text("class") != "TYPE" {
			continue
		}

		t, err := convertType(child, what)
		if err != nil {
			return nil, err
		}

		fields = append(fields, columns.Field(child.text("alias"), t))
	}

	return fields, nil
}

func leafType(name string, arguments []node) arrow.DataType {
	switch name {
	case "NULL":
		return arrow.Null
	case "UUID", "ENUM", "JSON":
		return arrow.BinaryTypes.String
	case "HUGEINT", "UHUGEINT": // what a sum of integers is; Parquet would get it as a DOUBLE
		return &arrow.Decimal128Type{Precision: mostDigits}
	case "DECIMAL":
		precision, _ := strconv.ParseInt(arguments[0].child("literal").text("text"), 10, 32)
		scale, _ := strconv.ParseInt(arguments[1].child("literal").text("text"), 10, 32)

		return &arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)}
	case "TIME":
		return arrow.FixedWidthTypes.Time64us
	case "TIME_NS":
		return arrow.FixedWidthTypes.Time64ns
	case "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS":
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case "TIMESTAMP_NS":
		return &arrow.TimestampType{Unit: arrow.Nanosecond}
	case "TIMESTAMP WITH TIME ZONE":
		return arrow.FixedWidthTypes.Timestamp_us
	case "TIMESTAMPTZ_NS":
		return arrow.FixedWidthTypes.Timestamp_ns
	default:
		return exactTypes[name]
	}
}
