package pq_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
)

// leafSamples has two values, as JSON, of every supported type that holds no other.
var leafSamples = []struct {
	t    arrow.DataType
	a, b string
}{
	{arrow.Null, `null`, `null`},
	{arrow.FixedWidthTypes.Boolean, `true`, `false`},
	{arrow.PrimitiveTypes.Int8, `-128`, `127`},
	{arrow.PrimitiveTypes.Int16, `-32768`, `7`},
	{arrow.PrimitiveTypes.Int32, `-2147483648`, `7`},
	{arrow.PrimitiveTypes.Int64, `"-9223372036854775808"`, `7`},
	{arrow.PrimitiveTypes.Uint8, `255`, `0`},
	{arrow.PrimitiveTypes.Uint16, `65535`, `0`},
	{arrow.PrimitiveTypes.Uint32, `4294967295`, `0`},
	{arrow.PrimitiveTypes.Uint64, `"18446744073709551615"`, `0`},
	{arrow.FixedWidthTypes.Float16, `1.5`, `-2`},
	{arrow.PrimitiveTypes.Float32, `1.5`, `-2`},
	{arrow.PrimitiveTypes.Float64, `0.1`, `-1e300`},
	{&arrow.Decimal128Type{Precision: 5, Scale: 2}, `"-123.45"`, `"0.01"`},
	{&arrow.Decimal128Type{Precision: 38}, `"-12345678901234567890123456789012345678"`, `"1"`},
	{&arrow.Decimal256Type{Precision: 9, Scale: 2}, `"-123.45"`, `"0.01"`},
	{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `"-123.45"`, `"0.01"`},
	{arrow.FixedWidthTypes.Date32, `"1969-12-31"`, `"2026-02-03"`},
	{arrow.FixedWidthTypes.Time32s, `"23:59:59"`, `"00:00:01"`},
	{arrow.FixedWidthTypes.Time32ms, `"23:59:59.123"`, `"00:00:01"`},
	{arrow.FixedWidthTypes.Time64us, `"23:59:59.123456"`, `"00:00:01"`},
	{arrow.FixedWidthTypes.Time64ns, `"23:59:59.123456789"`, `"00:00:01"`},
	{&arrow.TimestampType{Unit: arrow.Second}, `-1`, `1700000000`},
	{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Tokyo"}, `-1`, `1700000000`},
	{&arrow.TimestampType{Unit: arrow.Millisecond}, `-1`, `1700000000123`},
	{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}, `-1`, `1700000000123456`},
	{&arrow.TimestampType{Unit: arrow.Nanosecond}, `-1`, `1700000000123456`},
	{arrow.BinaryTypes.String, `"naïve 你好"`, `""`},
	{arrow.BinaryTypes.Binary, `"AP8="`, `""`},
	{&arrow.FixedSizeBinaryType{ByteWidth: 2}, `"AP8="`, `"AAA="`},
}

func fromJSON(t testing.TB, of arrow.DataType, text string) arrow.Array {
	t.Helper()

	values, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(text))
	if err != nil {
		t.Fatalf("%s from %s: %v", of, text, err)
	}

	return values
}

func batchOf(arrays ...arrow.Array) arrow.RecordBatch {
	fields := make([]arrow.Field, len(arrays))
	for i, values := range arrays {
		fields[i] = columns.Field(fmt.Sprint("c", i), values.DataType())
	}

	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

// everyType returns each leaf type alone, in a list, in a struct, in a map and in a list of structs.
func everyType(t testing.TB) arrow.RecordBatch {
	var arrays []arrow.Array

	for _, sample := range leafSamples {
		pair := arrow.StructOf(columns.Field("x", sample.t), columns.Field("n", arrow.PrimitiveTypes.Int32))
		add := func(of arrow.DataType, text string) {
			arrays = append(arrays, fromJSON(t, of, strings.NewReplacer("A", sample.a, "B", sample.b).Replace(text)))
		}

		add(sample.t, `[A, null, B, A]`)
		add(arrow.ListOf(sample.t), `[[A, null], null, [], [B]]`)
		add(pair, `[{"x": A}, null, {"n": 1}, {"x": B}]`)
		add(arrow.MapOf(arrow.BinaryTypes.String, sample.t),
			`[[{"key": "k", "value": A}], null, [], [{"key": "l", "value": null}, {"key": "m", "value": B}]]`)
		add(arrow.ListOf(pair), `[[null, {"x": A}], [], null, [{"n": 1}, {"x": B}]]`)
	}

	return batchOf(arrays...)
}

// write stores the rows in batches of at most step rows.
func write(t testing.TB, rows arrow.RecordBatch, codec pq.Codec, step int64) []byte {
	t.Helper()

	var out bytes.Buffer

	w, err := pq.NewWriter(&out, rows.Schema(), codec)
	if err != nil {
		t.Fatal(err)
	}

	for from := int64(0); from < rows.NumRows(); from += step {
		if err := w.Write(rows.NewSlice(from, min(from+step, rows.NumRows()))); err != nil {
			t.Fatal(err)
		}
	}

	if err := w.Close(); err != nil {
		t.Fatal(err)
	}

	return out.Bytes()
}

func open(t testing.TB, content []byte) *pq.File {
	t.Helper()

	f, err := pq.Open(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}

	return f
}

func batches(t testing.TB, f *pq.File, groups []int, names []string) (all []arrow.RecordBatch) {
	t.Helper()

	err := f.Read(t.Context(), groups, names, func(rows arrow.RecordBatch) error {
		all = append(all, rows)

		return nil
	})
	if err != nil {
		t.Fatal(err)
	}

	return all
}

func expectRows(t *testing.T, got []arrow.RecordBatch, want arrow.RecordBatch) {
	t.Helper()

	var at int64

	for _, batch := range got {
		for i, values := range batch.Columns() {
			if part := array.NewSlice(want.Column(i), at, at+batch.NumRows()); !array.Equal(values, part) {
				t.Errorf("from row %d: got %s %.200s, want %s %.200s", at, values.DataType(), values, part.DataType(), part)
			}
		}

		at += batch.NumRows()
	}

	if at != want.NumRows() {
		t.Errorf("got %d rows, want %d", at, want.NumRows())
	}
}

func TestEveryTypeComesBack(t *testing.T) {
	all := everyType(t)

	for _, rows := range []arrow.RecordBatch{all, all.NewSlice(1, 4), all.NewSlice(1, 2), all.NewSlice(0, 0)} {
		for _, codec := range []pq.Codec{pq.Zstd, pq.Plain} {
			for _, step := range []int64{1, 4} {
				f := open(t, write(t, rows, codec, step))
				if !f.Schema().Equal(rows.Schema()) {
					t.Fatalf("got %s, want %s", f.Schema(), rows.Schema())
				}

				expectRows(t, batches(t, f, nil, nil), rows)
			}
		}
	}
}

// documents returns rows of a number, a label and a text of about the given length.
func documents(count, length int) arrow.RecordBatch {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 2, 1<<15)
	numbers := array.NewInt64Builder(memory.DefaultAllocator)
	labels, texts := array.NewStringBuilder(memory.DefaultAllocator), array.NewStringBuilder(memory.DefaultAllocator)

	words := make([]string, 1<<15+1)
	for i := range words {
		for range 2 + random.IntN(8) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}

	for i := range count {
		var text []byte
		for end := length/2 + random.IntN(length); len(text) < end; {
			text = append(append(text, words[zipf.Uint64()]...), ' ')
		}

		numbers.Append(int64(i))
		labels.Append(words[random.IntN(5)])
		texts.Append(string(text))
	}

	return batchOf(numbers.NewArray(), labels.NewArray(), texts.NewArray())
}

func TestBytesDoNotDependOnBatches(t *testing.T) {
	rows := documents(5000, 700)

	for _, codec := range []pq.Codec{pq.Zstd, pq.Plain} {
		whole := write(t, rows, codec, rows.NumRows())
		expectRows(t, batches(t, open(t, whole), nil, nil), rows)

		for _, step := range []int64{7, 1999} {
			if !bytes.Equal(write(t, rows, codec, step), whole) {
				t.Errorf("codec %d: batches of %d rows give other bytes", codec, step)
			}
		}
	}
}

// copies returns count rows that all hold the same text.
func copies(count int, text string) arrow.RecordBatch {
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	texts.AppendValues(slices.Repeat([]string{text}, count), nil)

	return batchOf(texts.NewArray())
}

func TestGroupsAndBatchesAreBoundedInBytes(t *testing.T) {
	rows := copies(1000, strings.Repeat("0123456789", 4000))
	f := open(t, write(t, rows, pq.Zstd, 100))

	groups := f.RowGroups()
	if len(groups) != 2 || groups[0].Rows < 800 || groups[0].Rows > 880 || f.NumRows() != 1000 {
		t.Fatalf("40 MB gave the row groups %v", groups)
	}

	all := batches(t, f, nil, nil)
	for _, batch := range all {
		if size := columns.Size(batch); size > 4<<20 {
			t.Errorf("a batch has %d bytes", size)
		}
	}

	expectRows(t, all, rows)
	expectRows(t, batches(t, f, []int{1}, nil), rows.NewSlice(groups[0].Rows, 1000))
}

func TestColumnsComeInTheOrderAsked(t *testing.T) {
	rows := documents(10, 20)
	f := open(t, write(t, rows, pq.Plain, 10))

	expectRows(t, batches(t, f, nil, []string{"c2", "c0"}), batchOf(rows.Column(2), rows.Column(0)))

	if none := batches(t, f, nil, []string{}); none[0].NumCols() != 0 || none[0].NumRows() != 10 {
		t.Errorf("asking for no columns gave %v", none)
	}

	if err := f.Read(t.Context(), nil, []string{"c9"}, nil); err == nil || !strings.Contains(err.Error(), `"c9"`) {
		t.Errorf("asking for an unknown column gave %v", err)
	}
}

var errFull = errors.New("the disk is full")

// smallDisk takes some bytes and then fails.
type smallDisk struct {
	left   int
	closed bool
}

func (d *smallDisk) Write(p []byte) (int, error) {
	if d.left -= len(p); d.left < 0 {
		return 0, errFull
	}

	return len(p), nil
}

func (d *smallDisk) Close() error {
	d.closed = true

	return nil
}

func TestEveryFailedWriteIsReported(t *testing.T) {
	rows := documents(5, 20)
	size := len(write(t, rows, pq.Zstd, 5))

	for room := range size + 1 {
		disk := &smallDisk{left: room}

		w, err := pq.NewWriter(disk, rows.Schema(), pq.Zstd)
		if err == nil {
			err = errors.Join(w.Write(rows), w.Close())
		}

		if errors.Is(err, errFull) != (room < size) || disk.closed {
			t.Fatalf("with room for %d of %d bytes: error %v, closed %t", room, size, err, disk.closed)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	rows := documents(20_000, 2000)

	for name, codec := range map[string]pq.Codec{"zstd": pq.Zstd, "plain": pq.Plain} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(columns.Size(rows))

			for b.Loop() {
				disk := &smallDisk{left: 1 << 30}
				w, _ := pq.NewWriter(disk, rows.Schema(), codec)

				for from := int64(0); from < rows.NumRows(); from += 1000 {
					_ = w.Write(rows.NewSlice(from, from+1000))
				}

				if err := w.Close(); err != nil {
					b.Fatal(err)
				}

				b.ReportMetric(float64(columns.Size(rows))/float64(1<<30-disk.left), "ratio")
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	rows := documents(20_000, 2000)
	f := open(b, write(b, rows, pq.Zstd, 1000))
	b.SetBytes(columns.Size(rows))

	for b.Loop() {
		batches(b, f, nil, nil)
	}
}
