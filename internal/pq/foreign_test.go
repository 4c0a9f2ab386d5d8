package pq_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/go-cmp/cmp"
	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
)

type call struct {
	Name *string `parquet:"name,optional"`
}

type sample struct {
	Number *int64           `parquet:"c0,optional"`
	Calls  []call           `parquet:"c1,list"`
	Counts map[string]int64 `parquet:"c2"`
}

func TestAnotherLibraryAgrees(t *testing.T) {
	structs := []sample{
		{new(int64(-7)), []call{{new("你好")}, {}}, map[string]int64{"a": 1}},
		{nil, []call{}, map[string]int64{}},
	}
	rows := batchOf(
		fromJSON(t, arrow.PrimitiveTypes.Int64, `[-7, null]`),
		fromJSON(t, arrow.ListOf(arrow.StructOf(columns.Field("name", arrow.BinaryTypes.String))),
			`[[{"name": "你好"}, {}], []]`),
		fromJSON(t, arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64), `[[{"key": "a", "value": 1}], []]`),
	)

	for _, codec := range []pq.Codec{pq.Zstd, pq.Plain} {
		ours := write(t, rows, codec, 1)

		got, err := parquetgo.Read[sample](bytes.NewReader(ours), int64(len(ours)))
		if diff := cmp.Diff(structs, got); err != nil || diff != "" {
			t.Errorf("reading our file: %v\n%s", err, diff)
		}
	}

	var theirs bytes.Buffer
	if err := parquetgo.Write(&theirs, structs); err != nil {
		t.Fatal(err)
	}

	expectRows(t, batches(t, open(t, theirs.Bytes()), nil, nil), rows)
}

// asArrowWrites stores rows with Arrow's own types in the footer.
func asArrowWrites(t *testing.T, rows arrow.RecordBatch, options ...pqarrow.WriterOption) []byte {
	t.Helper()

	var out bytes.Buffer

	table := array.NewTableFromRecords(rows.Schema(), []arrow.RecordBatch{rows})
	properties := pqarrow.NewArrowWriterProperties(append(options, pqarrow.WithStoreSchema())...)

	if err := pqarrow.WriteTable(table, &out, 100, nil, properties); err != nil {
		t.Fatal(err)
	}

	return out.Bytes()
}

func TestOtherArrowTypesBecomeSupportedOnes(t *testing.T) {
	text, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32
	jsonType, _ := extensions.NewJSONType(text)

	for _, c := range []struct {
		written, read arrow.DataType
		values        string
	}{
		{&arrow.DictionaryType{IndexType: number, ValueType: text}, text, `["a", null, "a"]`},
		{arrow.LargeListOf(arrow.BinaryTypes.LargeString), arrow.ListOf(text), `[["a", null], null, []]`},
		{arrow.FixedSizeListOf(2, number), arrow.ListOf(number), `[[1, 2], [3, null]]`},
		{arrow.ListOfNonNullable(number), arrow.ListOf(number), `[[1], null]`},
		{arrow.FixedWidthTypes.Date64, arrow.FixedWidthTypes.Date32, `["2026-02-03"]`},
		{jsonType, text, `["[1]", null]`},
		{extensions.NewUUIDType(), text, `[null, "00112233-4455-6677-8899-aabbccddeeff"]`},
	} {
		f := open(t, asArrowWrites(t, batchOf(fromJSON(t, c.written, c.values))))
		expectRows(t, batches(t, f, nil, nil), batchOf(fromJSON(t, c.read, c.values)))
	}

	times := batchOf(fromJSON(t, &arrow.TimestampType{Unit: arrow.Nanosecond}, `["2026-02-03T04:05:06.7", null]`))
	f := open(t, asArrowWrites(t, times, pqarrow.WithDeprecatedInt96Timestamps(true)))
	expectRows(t, batches(t, f, nil, nil), times)
}

func TestTwoColumnsOfOneNameAreRefused(t *testing.T) {
	values := fromJSON(t, arrow.PrimitiveTypes.Int32, `[1]`)
	twice := arrow.NewSchema(slices.Repeat([]arrow.Field{columns.Field("n", values.DataType())}, 2), nil)
	content := asArrowWrites(t, array.NewRecordBatch(twice, []arrow.Array{values, values}, 1))

	if _, err := pq.Open(bytes.NewReader(content), int64(len(content))); !strings.Contains(fmt.Sprint(err), `"n"`) {
		t.Errorf("got %v", err)
	}
}

func TestListsOfOlderWritersAreRightOrRefused(t *testing.T) {
	required, repeated := parquet.Repetitions.Required, parquet.Repetitions.Repeated

	group := func(name string, how parquet.Repetition, logical schema.LogicalType, inner schema.Node) schema.Node {
		return schema.MustGroup(schema.NewGroupNodeLogical(name, how, schema.FieldList{inner}, logical, -1))
	}
	leaf := func(name string, how parquet.Repetition) schema.Node { return schema.NewInt32Node(name, how, -1) }
	list := schema.ListLogicalType{}

	// Every case stores the values 1, 2 and 3 in its first row, and an empty list and a null in the others.
	flat, nested := []int16{0, 1, 1, 0, 0}, []int16{0, 2, 1, 0, 0}

	for _, c := range []struct {
		inside      schema.Node
		repetitions []int16
		want        string
	}{
		{leaf("array", repeated), flat, `[1,2,3]`},
		{group("array", repeated, nil, leaf("x", required)), flat, `[{"x":1},{"x":2},{"x":3}]`},
		{group("c_tuple", repeated, nil, leaf("x", required)), flat, `[{"x":1},{"x":2},{"x":3}]`},
		{group("bag", repeated, nil, leaf("array_element", required)), flat, `[1,2,3]`},
		{group("array", repeated, list, leaf("array", repeated)), nested, `[[1,2],[3]]`},
		{group("c_tuple", repeated, list, leaf("c_tuple_tuple", repeated)), nested, `[[1,2],[3]]`},
		{group("element", repeated, list, leaf("element", repeated)), nested, `[[1,2],[3]]`},
		{group("array", repeated, nil, leaf("x", repeated)), nested, `[{"x":[1,2]},{"x":[3]}]`},
		{group("element", repeated, nil, leaf("x", repeated)), nested, ""},
	} {
		root := group("schema", required, nil, group("c", parquet.Repetitions.Optional, list, c.inside)).(*schema.GroupNode)
		deepest := 1 + slices.Max(c.repetitions)

		var out bytes.Buffer

		w := file.NewParquetWriter(&out, root)
		rowGroup, _ := w.AppendRowGroupChecked()
		column, _ := rowGroup.NextColumn()
		_, err := column.(*file.Int32ColumnChunkWriter).
			WriteBatch([]int32{1, 2, 3}, []int16{deepest, deepest, deepest, 1, 0}, c.repetitions)

		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}

		f, err := pq.Open(bytes.NewReader(out.Bytes()), int64(out.Len()))
		if err != nil {
			if c.want != "" || !strings.Contains(err.Error(), `column "c": this layout`) {
				t.Errorf("%s: %v", c.want, err)
			}

			continue
		}

		got, _ := batches(t, f, nil, nil)[0].Column(0).MarshalJSON()
		if text := strings.Join(strings.Fields(string(got)), ""); text != "["+c.want+",[],null]" {
			t.Errorf("got %s, want %s first", text, c.want)
		}
	}
}

func TestDamageIsAnErrorAndNoPanic(t *testing.T) {
	whole := write(t, documents(20, 20), pq.Zstd, 20)
	refused := 0

	for at := range whole {
		damaged := slices.Clone(whole)
		damaged[at] ^= 0x15

		f, err := pq.Open(bytes.NewReader(damaged), int64(len(damaged)))
		if err == nil {
			err = f.Read(t.Context(), nil, nil, func(arrow.RecordBatch) error { return nil })
		}

		if err != nil {
			refused++
		}

		if _, err := pq.Open(bytes.NewReader(whole), int64(at)); err == nil {
			t.Errorf("the first %d bytes open as a file", at)
		}
	}

	if refused < len(whole)/4 {
		t.Errorf("only %d of %d damaged files are refused", refused, len(whole))
	}
}

func TestValidTextLooksInsideEachRow(t *testing.T) {
	raw := fromJSON(t, arrow.ListOf(arrow.StructOf(columns.Field("s", arrow.BinaryTypes.Binary))),
		`[[{"s": "/w=="}], [{"s": "YQ=="}], [{"s": "ww=="}, {"s": "qQ=="}], []]`)
	asText := arrow.ListOf(arrow.StructOf(columns.Field("s", arrow.BinaryTypes.String)))
	text := array.NewSlice(columns.Relabel(raw, asText), 1, 4)

	// The two bytes of the second row would be valid as one string.
	for row, want := range []bool{true, false, true} {
		if got := pq.ValidText(text, row, row+1); got != want {
			t.Errorf("row %d: got %t", row, got)
		}
	}
}
