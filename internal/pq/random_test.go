package pq_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/google/go-cmp/cmp"
	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
	"github.com/rowmill/rowmill/internal/rounds"
)

// drawn is a type, and a maker of its values as JSON.
type drawn struct {
	t     arrow.DataType
	value func() string
}

func (d drawn) list(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, d.value())
	}

	return "[" + strings.Join(items, ",") + "]"
}

// drawType nests up to so many lists, maps and structs. Each field is never, sometimes or always null.
func drawType(random *rand.Rand, depth int) drawn {
	d, nulls := drawNeverNull(random, depth), []float64{0, 0, 0.02, 0.5, 0.5, 1}[random.IntN(6)]

	return drawn{d.t, func() string {
		if random.Float64() < nulls {
			return "null"
		}

		return d.value()
	}}
}

func drawNeverNull(random *rand.Rand, depth int) drawn {
	if depth == 0 || random.IntN(4) == 0 {
		leaf := leafSamples[random.IntN(len(leafSamples))]

		return drawn{leaf.t, func() string { return []string{leaf.a, leaf.b}[random.IntN(2)] }}
	}

	a, b := drawType(random, depth-1), drawType(random, depth-1)

	switch random.IntN(3) {
	case 0:
		return drawn{arrow.ListOf(a.t), func() string { return a.list(random.IntN(4), "%s") }}
	case 1:
		return drawn{arrow.MapOf(arrow.BinaryTypes.String, a.t), func() string {
			return a.list(random.IntN(3), `{"key": "k", "value": %s}`)
		}}
	default:
		return drawn{arrow.StructOf(columns.Field("a", a.t), columns.Field("b", b.t)), func() string {
			return `{"a": ` + a.value() + `, "b": ` + b.value() + `}`
		}}
	}
}

// leafValues has another library read each value of a file, with its levels.
func leafValues(t *testing.T, content []byte) (all []string) {
	t.Helper()

	reader, rows := parquetgo.NewReader(bytes.NewReader(content)), make([]parquetgo.Row, 1)

	for range reader.NumRows() {
		if n, err := reader.ReadRows(rows); n != 1 {
			t.Fatal(err)
		}

		for _, v := range rows[0] {
			all = append(all, fmt.Sprintf("%d r%d d%d %x", v.Column(), v.RepetitionLevel(), v.DefinitionLevel(), v.Bytes()))
		}
	}

	return all
}

func TestRandomRowsAreStoredAsArrowStoresThem(t *testing.T) {
	for seed := range uint64(rounds.Of(1000)) {
		random := rand.New(rand.NewPCG(seed, 0))
		d, count := drawType(random, 4), 2+random.IntN(90)
		rows := batchOf(fromJSON(t, d.t, d.list(count, "%s"))).NewSlice(int64(random.IntN(count)), int64(count))
		ours := write(t, rows, pq.Codec(seed%2), int64(1+random.IntN(count)))

		expectRows(t, batches(t, open(t, ours), nil, nil), rows)

		if diff := cmp.Diff(leafValues(t, asArrowWrites(t, rows)), leafValues(t, ours)); diff != "" || t.Failed() {
			t.Fatalf("seed %d, %s:\n%s", seed, d.t, diff)
		}
	}
}

func TestLevelsBeyondAByteComeBack(t *testing.T) {
	const depth = 130

	nested := arrow.PrimitiveTypes.Int64
	for range depth {
		nested = arrow.ListOf(nested)
	}

	rows := batchOf(fromJSON(t, nested, "[null, [[]], "+strings.Repeat("[", depth)+"1, null"+strings.Repeat("]", depth+1)))

	expectRows(t, batches(t, open(t, write(t, rows, pq.Zstd, 3)), nil, nil), rows)
}

// The first rows repeat, which earns the column a dictionary. Its indices then widen, until it takes no more.
func TestADictionaryThatOutgrowsItsLimitLosesNothing(t *testing.T) {
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	texts.AppendValues(slices.Repeat([]string{"", "same", "same"}, 70_000), nil)

	for i := range 300_000 {
		if texts.Append(fmt.Sprint(i)); i%1000 == 0 {
			texts.AppendNull()
		}
	}

	rows := batchOf(texts.NewArray())
	content := write(t, rows, pq.Zstd, 50_000)

	expectRows(t, batches(t, open(t, content), nil, nil), rows)

	if got, want := statistics(t, content), `"" "same" 300`; got != want {
		t.Errorf("the statistics are %s, not %s", got, want)
	}
}

// statistics returns the least and the greatest bytes of the first leaf, and its count of nulls.
func statistics(t *testing.T, content []byte) string {
	t.Helper()

	reader, err := file.NewParquetReader(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}

	s := reader.MetaData().RowGroups[0].Columns[0].MetaData.Statistics
	if s.MinValue == nil && s.MaxValue == nil {
		return fmt.Sprint("none ", s.GetNullCount())
	}

	return fmt.Sprintf("%q %q %d", s.MinValue, s.MaxValue, s.GetNullCount())
}

func TestStatisticsBoundTheValuesOrAreLeftOut(t *testing.T) {
	seconds := &arrow.TimestampType{Unit: arrow.Second}

	for _, c := range []struct {
		t          arrow.DataType
		rows, want string
	}{
		{arrow.PrimitiveTypes.Int8, `[3, null, -2, 1]`, `"\xfe\xff\xff\xff" "\x03\x00\x00\x00" 1`},
		{arrow.PrimitiveTypes.Uint32, `[4294967295, 1]`, `"\x01\x00\x00\x00" "\xff\xff\xff\xff" 0`},
		{arrow.PrimitiveTypes.Float32, `[0]`, `"\x00\x00\x00\x80" "\x00\x00\x00\x00" 0`},
		{arrow.PrimitiveTypes.Float64, `[1, "NaN", 2]`, `none 0`},
		{arrow.PrimitiveTypes.Int64, `[null, null]`, `none 2`},
		{seconds, `[0, 1]`, `"\x00\x00\x00\x00\x00\x00\x00\x00" "\xe8\x03\x00\x00\x00\x00\x00\x00" 0`},
		{arrow.BinaryTypes.String, `["b", "é", null, "ab", "a", "z"]`, `"a" "é" 1`},
		{arrow.BinaryTypes.String, `[` + strings.Repeat(`"m", `, 99) + `"` + strings.Repeat("z", 5000) + `"]`, `none 0`},
		{arrow.ListOf(arrow.BinaryTypes.String), `[["b", null], [], null, ["c"]]`, `"b" "c" 3`},
	} {
		if got := statistics(t, write(t, batchOf(fromJSON(t, c.t, c.rows)), pq.Zstd, 2)); got != c.want {
			t.Errorf("%s of %.40s: got %s, want %s", c.t, c.rows, got, c.want)
		}
	}
}

func TestSecondsBeyondParquetsRangeAreRefused(t *testing.T) {
	times := array.NewTimestampBuilder(memory.DefaultAllocator, &arrow.TimestampType{Unit: arrow.Second})
	times.Append(math.MaxInt64 / 999)

	rows := batchOf(times.NewArray())

	w, err := pq.NewWriter(&bytes.Buffer{}, rows.Schema(), pq.Zstd)
	if err != nil {
		t.Fatal(err)
	}

	if err = w.Write(rows); err == nil {
		err = w.Close()
	}

	if err == nil || !strings.Contains(err.Error(), `column "c0": a time is too far off`) {
		t.Errorf("got %v", err)
	}
}
