package columns_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
)

var (
	text    = arrow.BinaryTypes.String
	integer = arrow.PrimitiveTypes.Int64
)

func everyType() *arrow.Schema {
	inner := arrow.StructOf(columns.Field("ok", arrow.FixedWidthTypes.Boolean), columns.Field("tags", arrow.ListOf(text)))

	return arrow.NewSchema([]arrow.Field{
		columns.Field("nothing", arrow.Null),
		columns.Field("small", arrow.PrimitiveTypes.Int8),
		columns.Field("large", arrow.PrimitiveTypes.Uint64),
		columns.Field("float", arrow.PrimitiveTypes.Float32),
		columns.Field("price", &arrow.Decimal128Type{Precision: 20, Scale: 2}),
		columns.Field("wide", &arrow.Decimal256Type{Precision: 50, Scale: 1}),
		columns.Field("day", arrow.FixedWidthTypes.Date32),
		columns.Field("noon", arrow.FixedWidthTypes.Time64us),
		columns.Field("at", &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}),
		columns.Field("blob", arrow.BinaryTypes.Binary),
		columns.Field("pair", &arrow.FixedSizeBinaryType{ByteWidth: 2}),
		columns.Field("inner", inner),
		columns.Field("items", arrow.ListOf(inner)),
		columns.Field("counts", arrow.MapOf(text, arrow.ListOf(integer))),
	}, nil)
}

// fill appends a random value, which one time in five is null.
func fill(random *rand.Rand, builder array.Builder) {
	if random.IntN(5) == 0 {
		builder.AppendNull()

		return
	}

	word := strings.Repeat("é\x00", random.IntN(4))

	switch b := builder.(type) {
	case *array.StructBuilder:
		b.Append(true)

		for i := range b.NumField() {
			fill(random, b.FieldBuilder(i))
		}
	case *array.MapBuilder:
		b.Append(true)

		for range random.IntN(3) {
			b.KeyBuilder().(*array.StringBuilder).Append(word)
			fill(random, b.ItemBuilder())
		}
	case *array.ListBuilder:
		b.Append(true)

		for range random.IntN(3) {
			fill(random, b.ValueBuilder())
		}
	case *array.StringBuilder:
		b.Append(word)
	case *array.BinaryBuilder:
		b.Append([]byte(word))
	case *array.FixedSizeBinaryBuilder:
		b.Append([]byte{byte(random.Uint32()), 7})
	case *array.BooleanBuilder:
		b.Append(random.IntN(2) == 0)
	case *array.Date32Builder:
		b.Append(arrow.Date32(random.IntN(100)))
	case *array.Time64Builder:
		b.Append(arrow.Time64(random.IntN(100)))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(random.IntN(100) - 50))
	case *array.NullBuilder:
		b.AppendNull()
	default:
		if err := b.AppendValueFromString([]string{"0", "7", "100"}[random.IntN(3)]); err != nil {
			panic(err)
		}
	}
}

// randomRows returns a slice of a larger batch, so that every array has an offset.
func randomRows(random *rand.Rand, n int) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, everyType())

	for range n + 5 {
		for _, field := range builder.Fields() {
			fill(random, field)
		}
	}

	return builder.NewRecordBatch().NewSlice(3, int64(n+3))
}

func sameRow(a arrow.RecordBatch, i int, b arrow.RecordBatch, j int) bool {
	return array.RecordEqual(a.NewSlice(int64(i), int64(i+1)), b.NewSlice(int64(j), int64(j+1)))
}

func TestTakePicksTheRows(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		rows := randomRows(random, 40)

		positions := make([]int, random.IntN(60))
		for i := range positions {
			if positions[i] = random.IntN(40); i > 0 && random.IntN(2) == 0 {
				positions[i] = (positions[i-1] + 1) % 40
			}
		}

		taken := columns.Take(rows, positions)
		if int(taken.NumRows()) != len(positions) {
			t.Fatalf("seed %d: %d rows for %d positions", seed, taken.NumRows(), len(positions))
		}

		for i, at := range positions {
			if !sameRow(taken, i, rows, at) {
				t.Fatalf("seed %d: row %d is not row %d", seed, i, at)
			}
		}
	}
}

func TestEncodedRowsComeBack(t *testing.T) {
	decoder := columns.NewDecoder(everyType())

	for seed := range uint64(50) {
		rows := randomRows(rand.New(rand.NewPCG(seed, 2)), 30)
		encoder := columns.NewEncoder(rows)

		for row := range 30 {
			if err := decoder.Add(encoder.Append(nil, row)); err != nil {
				t.Fatal(err)
			}
		}

		if got := decoder.Flush(); !array.RecordEqual(got, rows) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, rows)
		}
	}
}

func fromJSON(t *testing.T, dataType arrow.DataType, values string) arrow.Array {
	t.Helper()

	made, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(values))
	if err != nil {
		t.Fatal(err)
	}

	return made
}

func oneColumn(values arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{columns.Field("v", values.DataType())}, nil)

	return array.NewRecordBatch(schema, []arrow.Array{values}, int64(values.Len()))
}

// The expected bytes are worked out from the definition in docs/format.md.
func TestTheEncodingIsAsDefined(t *testing.T) {
	floats := array.NewFloat64Builder(memory.DefaultAllocator)
	floats.Append(math.Float64frombits(0xFFF8000000000123))

	for want, values := range map[string]arrow.Array{
		"00":                 fromJSON(t, text, `[null]`),
		"0102c3a9":           fromJSON(t, text, `["é"]`),
		"0101":               fromJSON(t, arrow.FixedWidthTypes.Boolean, `[true]`),
		"01feffffffffffffff": fromJSON(t, integer, `[-2]`),
		"01000000000000f87f": floats.NewArray(),
		"010201016100":       fromJSON(t, arrow.ListOf(text), `[["a", null]]`),
		"010101010161010162": fromJSON(t, arrow.MapOf(text, text), `[[{"key": "a", "value": "b"}]]`),
	} {
		if got := hex.EncodeToString(columns.NewEncoder(oneColumn(values)).Append(nil, 0)); got != want {
			t.Errorf("%v: got %s, want %s", values, got, want)
		}
	}
}

func TestOrderKeysSortLikeTheValues(t *testing.T) {
	floats := array.NewFloat64Builder(memory.DefaultAllocator)
	floats.AppendValues([]float64{math.Inf(-1), -2.5, -1e-300, 0, 1e-300, 3, math.Inf(1), math.NaN()}, nil)

	pair := arrow.StructOf(columns.Field("a", text), columns.Field("b", integer))

	for _, rising := range []arrow.Array{
		floats.NewArray(),
		fromJSON(t, integer, `[null, -300, -1, 0, 1, 256]`),
		fromJSON(t, arrow.PrimitiveTypes.Uint8, `[0, 127, 128, 255]`),
		fromJSON(t, &arrow.Decimal128Type{Precision: 30, Scale: 1}, `["-1e25", "-0.1", "0", "2.5", "1e25"]`),
		fromJSON(t, arrow.FixedWidthTypes.Boolean, `[null, false, true]`),
		fromJSON(t, text, `[null, "", "\u0000", "\u0000\u0000", "\u0001", "a", "a\u0000", "ab", "é"]`),
		fromJSON(t, arrow.ListOf(integer), `[null, [], [null], [1], [1, 0], [2]]`),
		fromJSON(t, pair, `[null, {"a": "x", "b": 9}, {"a": "xy", "b": 1}, {"a": "xy", "b": 2}]`),
	} {
		for i := range rising.Len() {
			for j := range rising.Len() {
				a, b := columns.AppendOrder(nil, rising, i), columns.AppendOrder(nil, rising, j)
				if bytes.Compare(a, b) != cmp.Compare(i, j) || i != j && bytes.HasPrefix(a, b) {
					t.Errorf("%v: the keys of %d and %d are %x and %x", rising, i, j, a, b)
				}
			}
		}
	}
}

func TestDescriptionsRestoreTheSchema(t *testing.T) {
	stored, err := json.Marshal(columns.Describe(everyType()))
	if err != nil {
		t.Fatal(err)
	}

	var described []columns.Description
	if err := json.Unmarshal(stored, &described); err != nil {
		t.Fatal(err)
	}

	if restored, err := columns.Restore(described); err != nil || !restored.Equal(everyType()) {
		t.Errorf("got %v, %v", restored, err)
	}

	if got, want := described[12].TypeName(), "list<struct<ok: bool, tags: list<string>>>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	for _, unknown := range []string{"uuid", "list", "timestamp(weeks)", "decimal(x,y)"} {
		if _, err := columns.Restore([]columns.Description{{Name: "c", Type: unknown}}); err == nil {
			t.Errorf("%s was restored", unknown)
		}
	}
}

func TestAListOfJSONIsDescribedAsOne(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{columns.Field("c", arrow.ListOfField(columns.JSONField("any")))}, nil)

	restored, err := columns.Restore(columns.Describe(schema))
	if err != nil {
		t.Fatal(err)
	}

	if got := columns.Describe(restored)[0].TypeName(); got != "list<json>" {
		t.Errorf("got %s", got)
	}
}

func TestConformMatchesByNameAndRefusesOtherTypes(t *testing.T) {
	respelled := arrow.ListOfField(arrow.Field{Name: "element", Type: integer})
	rows := oneColumn(fromJSON(t, respelled, `[[1], [2, 3]]`))
	schema := arrow.NewSchema([]arrow.Field{columns.Field("w", text), columns.Field("v", arrow.ListOf(integer))}, nil)

	got, err := columns.Conform(rows, schema)
	if err != nil || got.Column(0).NullN() != 2 || got.Column(1).String() != "[[1] [2 3]]" {
		t.Errorf("got %v, %v", got, err)
	}

	_, err = columns.Conform(oneColumn(fromJSON(t, text, `["a"]`)), schema)
	if want := `column "v" is string, not list<int64>`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestSizeCountsOnlyTheSlice(t *testing.T) {
	rows := oneColumn(fromJSON(t, arrow.ListOf(text), `[["aaaaaaaaaa"], ["bb", "c"], ["dddddddddd"]]`))
	if got, want := columns.Size(rows.NewSlice(1, 2)), int64(4+2*4+3); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
