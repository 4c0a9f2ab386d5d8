package widen_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/widen"
)

func fromJSON(t *testing.T, of arrow.DataType, text string) arrow.Array {
	t.Helper()

	values, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}

	return values
}

func common(a, b arrow.DataType) (arrow.DataType, error) {
	fields, err := widen.Fields([]arrow.Field{columns.Field("v", a)}, []arrow.Field{columns.Field("v", b)})
	if err != nil {
		return nil, err
	}

	return fields[0].Type, nil
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	is, text, field := arrow.PrimitiveTypes, arrow.BinaryTypes.String, columns.Field
	seconds := &arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Tokyo"}

	for _, c := range []struct {
		other, from  arrow.DataType
		want, values string
	}{
		{is.Int8, is.Uint32, "int64", `[0, 4294967295, null]`},
		{is.Uint64, is.Uint8, "uint64", `[0, 255]`},
		{is.Float32, is.Int64, "float64", `[0, -5, null]`},
		{text, arrow.Null, "string", `[null, null]`},
		{arrow.FixedWidthTypes.Timestamp_us, seconds, "timestamp(us,UTC)", `[null, "2026-02-03T04:05:06Z"]`},
		{arrow.ListOf(text), arrow.ListOf(arrow.Null), "list<string>", `[[null], [], null, [null]]`},
		{arrow.MapOf(text, is.Int64), arrow.MapOf(text, is.Int8), "map<string, int64>", `[[], [{"key": "k", "value": 1}]]`},
		{
			arrow.ListOf(arrow.StructOf(field("a", text), field("n", is.Float64))),
			arrow.ListOf(arrow.StructOf(field("n", is.Int32), field("b", text))),
			"list<struct<a: string, n: float64, b: string>>", `[[{"n": 0}], [null, {"n": 1, "b": "x"}], null]`,
		},
		{
			arrow.StructOf(field("a", text)), arrow.StructOf(field("b", text)),
			"struct<a: string, b: string>", `[{}, {"b": "x"}]`,
		},
	} {
		wide, err := common(c.other, c.from)
		if err != nil || columns.TypeName(wide) != c.want {
			t.Fatalf("%s: got %v and %v", c.want, wide, err)
		}

		all, want := fromJSON(t, c.from, c.values), fromJSON(t, wide, c.values)

		got, err := widen.Array(t.Context(), array.NewSlice(all, 1, int64(all.Len())), wide)
		if err != nil || !array.Equal(got, array.NewSlice(want, 1, int64(want.Len()))) {
			t.Errorf("%s: got %v and %v", c.want, got, err)
		}
	}
}

func TestLossIsRefused(t *testing.T) {
	is := arrow.PrimitiveTypes

	for _, pair := range [][2]arrow.DataType{
		{is.Int64, arrow.BinaryTypes.String},
		{arrow.ListOf(is.Int64), arrow.ListOf(arrow.FixedWidthTypes.Boolean)},
		{arrow.FixedWidthTypes.Timestamp_us, &arrow.TimestampType{Unit: arrow.Microsecond}},
	} {
		if _, err := common(pair[0], pair[1]); !strings.Contains(fmt.Sprint(err), `column "v" is`) {
			t.Errorf("%v: got %v", pair, err)
		}
	}

	for to, values := range map[arrow.DataType]arrow.Array{
		is.Float64:                         fromJSON(t, is.Int64, `["9007199254740993"]`),
		is.Int64:                           fromJSON(t, is.Uint64, `["18446744073709551615"]`),
		arrow.FixedWidthTypes.Timestamp_ns: fromJSON(t, arrow.FixedWidthTypes.Timestamp_s, `[253402214400]`),
	} {
		if got, err := widen.Array(t.Context(), values, to); err == nil {
			t.Errorf("%s became %s", values, got)
		}
	}
}
