package pq_test

import (
	"bytes"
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

	if size := columns.Size(rows); int64(len(content)) > size/3 {
		t.Errorf("%d bytes of tokens take %d", size, len(content))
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
