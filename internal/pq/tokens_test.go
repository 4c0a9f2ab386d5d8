package pq_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
)

type tokenRow struct {
	IDs    []int32 `parquet:"c0,list"`
	Mask   []int8  `parquet:"c1,list"`
	Labels []int32 `parquet:"c2,list"`
}

// tokens returns rows like those of a token export, of the given lengths.
func tokens(lengths ...int) (arrow.RecordBatch, []tokenRow) {
	var (
		rows   []tokenRow
		zipf   = rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 2, 150_000)
		ids    = array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int32)
		masks  = array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int8)
		labels = array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int32)
	)

	for _, length := range lengths {
		row := tokenRow{make([]int32, length), slices.Repeat([]int8{1}, length), slices.Repeat([]int32{-100}, length)}

		for i := range length {
			if row.IDs[i] = int32(zipf.Uint64()); i%500 > 300 {
				row.Labels[i] = row.IDs[i]
			}
		}

		ids.Append(true)
		ids.ValueBuilder().(*array.Int32Builder).AppendValues(row.IDs, nil)
		masks.Append(true)
		masks.ValueBuilder().(*array.Int8Builder).AppendValues(row.Mask, nil)
		labels.Append(true)
		labels.ValueBuilder().(*array.Int32Builder).AppendValues(row.Labels, nil)

		rows = append(rows, row)
	}

	return batchOf(ids.NewArray(), masks.NewArray(), labels.NewArray()), rows
}

func TestTokensComeBackInEitherLibrary(t *testing.T) {
	rows, want := tokens(3000, 0, 1, 300_000, 70, 40_000, 40_000, 40_000, 8)
	content := write(t, rows, pq.Zstd, rows.NumRows())

	expectRows(t, batches(t, open(t, content), nil, nil), rows)

	got, err := parquetgo.Read[tokenRow](bytes.NewReader(content), int64(len(content)))
	if err != nil || !slices.EqualFunc(got, want, func(a, b tokenRow) bool {
		return slices.Equal(a.IDs, b.IDs) && slices.Equal(a.Mask, b.Mask) && slices.Equal(a.Labels, b.Labels)
	}) {
		t.Errorf("the other library reads other rows: %v", err)
	}

	if !bytes.Equal(write(t, rows, pq.Zstd, 1), content) {
		t.Error("batches of one row give other bytes")
	}

	// Two bytes for each id and label would be four ninths.
	if size := columns.Size(rows); int64(len(content)) > size*2/5 {
		t.Errorf("%d bytes of tokens take %d", size, len(content))
	}
}

// unusualTokens returns rows that start like a token export, and go on with whatever such columns can hold.
func unusualTokens(random *rand.Rand, count int, wild func() int32) arrow.RecordBatch {
	var (
		ids   = array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int32)
		masks = array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int8)
		nulls = random.IntN(3)
	)

	for row := range count {
		length := []int{0, 1, 7, 8, 9, 16, 17, 24, 1000, 30_000}[random.IntN(10)]
		if row == 0 {
			length = 10_000
		}

		// A null list may cover items.
		valid := nulls == 0 || row == 0 || random.IntN(5) > 0
		ids.Append(valid)
		masks.Append(valid)

		for length > 0 {
			id := random.Int32N(1000) - 128
			if row > count/2 {
				id = wild()
			}

			for run := []int{1, 1, 1, 1, 15, 16, 17, 40}[random.IntN(8)*random.IntN(2)]; run > 0 && length > 0; run-- {
				present := []bool{nulls < 2 || random.IntN(50) > 0}
				ids.ValueBuilder().(*array.Int32Builder).AppendValues([]int32{id}, present)
				masks.ValueBuilder().(*array.Int8Builder).AppendValues([]int8{int8(id)}, present)

				length--
			}
		}
	}

	others := documents(count, 20)

	return batchOf(others.Column(0), ids.NewArray(), others.Column(1), masks.NewArray(), others.Column(2))
}

func TestUnusualTokensComeBack(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 4))
		rows := unusualTokens(random, []int{1, 5, 200}[seed%3], []func() int32{
			func() int32 { return random.Int32N(100) },
			func() int32 { return random.Int32N(1 << 21) },
			func() int32 { return random.Int32N(1 << 20) },
			func() int32 { return []int32{math.MinInt32, -129, math.MaxInt32}[random.IntN(3)] },
		}[seed%4])

		content := write(t, rows, pq.Zstd, rows.NumRows())
		expectRows(t, batches(t, open(t, content), nil, nil), rows)

		if !bytes.Equal(write(t, rows, pq.Zstd, 3), content) {
			t.Errorf("seed %d: batches of three rows give other bytes", seed)
		}
	}
}

func TestTokensFillSeveralRowGroupsBesideEveryType(t *testing.T) {
	others := everyType(t)
	long, _ := tokens(append([]int{4_000_000}, slices.Repeat([]int{100}, int(others.NumRows())-1)...)...)
	rows := batchOf(slices.Concat(others.Columns(), long.Columns(), others.Columns())...)

	f := open(t, write(t, rows, pq.Zstd, 2))
	if len(f.RowGroups()) != 2 || !f.Schema().Equal(rows.Schema()) {
		t.Fatalf("got the row groups %v of %s", f.RowGroups(), f.Schema())
	}

	expectRows(t, batches(t, f, nil, nil), rows)
}

func TestEveryFailedWriteOfTokensIsReported(t *testing.T) {
	long, _ := tokens(300, 100)
	rows := batchOf(long.Column(0), documents(2, 10).Column(2))

	for room := len(write(t, rows, pq.Zstd, 2)) - 1; room >= 0; room -= 13 {
		w, _ := pq.NewWriter(&smallDisk{left: room}, rows.Schema(), pq.Zstd)
		if errors.Join(w.Write(rows), w.Close()) == nil {
			t.Fatalf("a disk of %d bytes took the file", room)
		}
	}
}

func BenchmarkWriteTokens(b *testing.B) {
	const count, length = 500, 4000

	rows, _ := tokens(slices.Repeat([]int{length}, count)...)
	b.SetBytes(columns.Size(rows))

	for b.Loop() {
		b.ReportMetric(float64(len(write(b, rows, pq.Zstd, 100)))/count/length, "bytes/token")
	}
}
