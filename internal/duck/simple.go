package duck

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Most expressions compare columns and lengths with constants, and the trip to DuckDB costs many times what that does.
// So those are worked out here, once DuckDB has bound them. Only what needs no cast beyond the plainest is taken.

// shortcut gives an expression's values, or nil if DuckDB must.
type shortcut func(arrow.RecordBatch) arrow.Array

// newShortcut returns nil for an expression that is not simple. The schema has the columns that it reads.
func newShortcut(tree node, schema *arrow.Schema, result arrow.DataType) shortcut {
	s := simplifier{schema}

	switch result.ID() {
	case arrow.BOOL:
		return finish(s.condition(tree), array.NewBooleanBuilder)
	case arrow.INT64:
		return finish(s.bigInt(tree), array.NewInt64Builder)
	default:
		return nil
	}
}

type builderOf[T any] interface {
	AppendValues(values []T, valid []bool)
	NewArray() arrow.Array
}

func finish[T any, B builderOf[T]](whole term[T], newBuilder func(memory.Allocator) B) shortcut {
	if whole == nil {
		return nil
	}

	return func(rows arrow.RecordBatch) arrow.Array {
		t := &tableau{RecordBatch: rows}

		made := whole(t)
		if t.overflowed {
			return nil
		}

		builder := newBuilder(memory.DefaultAllocator)
		builder.AppendValues(made.values, made.valid)

		return builder.NewArray()
	}
}

// simplifier turns syntax into terms. Each method returns nil unless the node is simple, and of the method's type.
type simplifier struct{ schema *arrow.Schema }

// field returns the column that a node is, or else a field of the type NULL without a name.
func (s simplifier) field(n node) (name string, t arrow.Type) {
	if names := n.texts("column_names"); len(names) == 1 {
		if at := matchColumns(s.schema, names[0]); len(at) == 1 {
			return s.schema.Field(at[0]).Name, s.schema.Field(at[0]).Type.ID()
		}
	}

	return "", arrow.NULL
}

func literal(n node) (kind, text string) {
	return n.child("literal").text("kind"), n.child("literal").text("text")
}

// call returns the name and the arguments of a function or an operator that is called in the plain way.
func call(n node) (name string, arguments []node) {
	if n.text("class") != "FUNCTION" || len(qualifiers(n)) > 0 {
		return "", nil
	}

	for _, argument := range n.list("arguments") {
		if !argument.hasOnly("expression") {
			return "", nil
		}

		arguments = append(arguments, argument.child("expression"))
	}

	return n.text("function_name"), arguments
}

func (s simplifier) condition(n node) term[bool] {
	children := n.list("children")

	switch kind := n.text("type"); kind {
	case "CONJUNCTION_AND", "CONJUNCTION_OR":
		return connectAll(children, s.condition, kind == "CONJUNCTION_OR")
	case "OPERATOR_NOT":
		return equals(s.condition(children[0]), constant(false))
	case "OPERATOR_IS_NULL":
		return equals(s.notNull(children[0]), constant(false))
	case "OPERATOR_IS_NOT_NULL":
		return s.notNull(children[0])
	case "COMPARE_IN":
		return connectAll(children[1:], func(item node) term[bool] { return s.compare(equal, children[0], item) }, true)
	case "COMPARE_BETWEEN":
		value := n.child("input")

		return connect(s.compare(atLeast, value, n.child("lower")), s.compare(atMost, value, n.child("upper")), false)
	case "COLUMN_REF":
		if name, t := s.field(n); t == arrow.BOOL {
			return column(name, readBools)
		}

		return nil
	default:
		return s.compare(kind, n.child("left"), n.child("right"))
	}
}

func connectAll(items []node, condition func(node) term[bool], decisive bool) term[bool] {
	// DuckDB looks a value up in a longer list, and is the quicker then.
	const longest = 32

	if len(items) == 0 || len(items) > longest {
		return nil
	}

	all := condition(items[0])
	for _, item := range items[1:] {
		all = connect(all, condition(item), decisive)
	}

	return all
}

func equals(left, right term[bool]) term[bool] {
	return combine(left, right, func(a, b bool) bool { return a == b })
}

func (s simplifier) notNull(n node) term[bool] {
	name, _ := s.field(n)
	if name == "" {
		return nil
	}

	read := column(name, validity)

	return func(t *tableau) series[bool] { return series[bool]{values: read(t).values} }
}

const equal, atLeast, atMost = "COMPARE_EQUAL", "COMPARE_GREATERTHANOREQUALTO", "COMPARE_LESSTHANOREQUALTO"

func (s simplifier) compare(kind string, left, right node) term[bool] {
	// Whether it holds if the left side is less, equal or greater.
	holds, known := map[string][3]bool{
		"COMPARE_LESSTHAN": {true, false, false}, atMost: {true, true, false},
		"COMPARE_GREATERTHAN": {false, false, true}, atLeast: {false, true, true},
		"COMPARE_NOTEQUAL": {true, false, true}, equal: {false, true, false},
	}[kind]
	if !known {
		return nil
	}

	if ints := combine(s.integer(left), s.integer(right), func(a, b int64) bool {
		return holds[1+cmp.Compare(a, b)]
	}); ints != nil {
		return ints
	}

	if floats := combine(s.float(left), s.float(right), func(a, b float64) bool {
		return holds[1+compareFloats(a, b)]
	}); floats != nil {
		return floats
	}

	return combine(s.text(left), s.text(right), func(a, b string) bool { return holds[1+strings.Compare(a, b)] })
}

// compareFloats puts NaN above all else, as DuckDB does. Go puts it below.
func compareFloats(a, b float64) int {
	if math.IsNaN(a) || math.IsNaN(b) {
		return cmp.Compare(b, a)
	}

	return cmp.Compare(a, b)
}

func (s simplifier) text(n node) term[string] {
	if kind, text := literal(n); kind == "STRING" {
		return constant(text)
	}

	if name, t := s.field(n); t == arrow.STRING {
		return column(name, readTexts)
	}

	return nil
}

// shortDecimal has so few digits that DuckDB's way from a decimal to a double gives the nearest one.
var shortDecimal = regexp.MustCompile(`^-?[0-9.]{1,15}$`)

func (s simplifier) float(n node) term[float64] {
	if kind, text := literal(n); (kind == "INTEGER" || kind == "NUMERIC") && shortDecimal.MatchString(text) {
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			return constant(value)
		}
	}

	if name, t := s.field(n); t == arrow.FLOAT64 {
		return column(name, readFloats)
	}

	return nil
}

func (s simplifier) integer(n node) term[int64] {
	if kind, text := literal(n); kind == "INTEGER" {
		if value, err := strconv.ParseInt(text, 10, 64); err == nil {
			return constant(value)
		}
	}

	if name, t := s.field(n); t == arrow.INT32 {
		return column(name, readInts)
	}

	return s.bigInt(n)
}

// bigInt takes only what DuckDB holds in 64 bits. A narrower sum overflows sooner.
func (s simplifier) bigInt(n node) term[int64] {
	if name, t := s.field(n); t == arrow.INT64 {
		return column(name, readBigInts)
	}

	switch function, arguments := call(n); {
	case (function == "len" || function == "length") && len(arguments) == 1:
		if name, t := s.field(arguments[0]); t == arrow.STRING || t == arrow.LIST {
			return column(name, readLengths)
		}
	case (function == "+" || function == "-") && len(arguments) == 2:
		if left := s.bigInt(arguments[0]); left != nil {
			return add(left, s.integer(arguments[1]), function == "-")
		}
	}

	return nil
}
