package columns_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
)

// integerLists returns random lists, and each one's encoding as docs/format.md defines it. The items have an offset.
func integerLists(
	random *rand.Rand, of arrow.FixedWidthDataType, rows, longest int, nulls float64,
) (arrow.Array, [][]byte) {
	const skipped = 3

	var (
		encoded  [][]byte
		offsets  = []int32{0}
		values   = make([]byte, skipped*of.Bytes())
		validity = make([]byte, (skipped+rows*longest)/8+1)
		count    int
	)

	for range rows {
		length := random.IntN(longest)
		row := binary.AppendUvarint([]byte{1}, uint64(length))

		for range length {
			value := binary.LittleEndian.AppendUint64(nil, random.Uint64()>>random.IntN(64))[:of.Bytes()]
			values = append(values, value...)

			if random.Float64() < nulls {
				row = append(row, 0)
			} else {
				row = append(append(row, 1), value...)
				validity[(skipped+count)/8] |= 1 << ((skipped + count) % 8)
			}

			count++
		}

		encoded, offsets = append(encoded, row), append(offsets, int32(count))
	}

	buffers := []*memory.Buffer{memory.NewBufferBytes(validity), memory.NewBufferBytes(values)}
	items := array.NewData(of, count, buffers, nil, array.UnknownNullCount, skipped)
	buffers = []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets))}

	return array.MakeFromData(array.NewData(arrow.ListOf(of), rows, buffers, []arrow.ArrayData{items}, 0, 0)), encoded
}

func TestListsOfIntegersAreEncodedAsDefinedAndComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))

	for _, of := range []arrow.FixedWidthDataType{
		&arrow.Int8Type{}, &arrow.Uint16Type{}, &arrow.Int32Type{}, &arrow.Int64Type{},
	} {
		for _, nulls := range []float64{0, 0.02, 0.9} {
			for _, longest := range []int{1, 4, 300} {
				lists, want := integerLists(random, of, 20, longest, nulls)
				rows := oneColumn(lists).NewSlice(2, 20)
				encoder, decoder := columns.NewEncoder(rows), columns.NewDecoder(rows.Schema())

				for row, want := range want[2:] {
					if got := encoder.Append([]byte("before"), row); !bytes.Equal(got, append([]byte("before"), want...)) {
						t.Fatalf("%s, %g null: got %x, want %x", of, nulls, got, want)
					}

					if err := decoder.Add(want); err != nil {
						t.Fatal(err)
					}
				}

				if got := decoder.Flush(); !array.RecordEqual(got, rows) {
					t.Fatalf("%s, %g null: got %v, want %v", of, nulls, got, rows)
				}
			}
		}
	}
}

func BenchmarkTokens(b *testing.B) {
	lists, encoded := integerLists(rand.New(rand.NewPCG(1, 3)), &arrow.Int32Type{}, 100, 8000, 0)
	rows := oneColumn(lists)

	b.Run("encode", func(b *testing.B) {
		b.SetBytes(columns.Size(rows))

		for b.Loop() {
			for row, encoder := 0, columns.NewEncoder(rows); row < len(encoded); row++ {
				encoded[row] = encoder.Append(encoded[row][:0], row)
			}
		}
	})

	b.Run("decode", func(b *testing.B) {
		b.SetBytes(columns.Size(rows))

		decoder := columns.NewDecoder(rows.Schema())

		for b.Loop() {
			for _, row := range encoded {
				_ = decoder.Add(row)
			}

			decoder.Flush()
		}
	})
}
