package columns

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Take returns a copy of the rows at the given positions, in that order. Arrow's own kernel has no maps.
func Take(rows arrow.RecordBatch, positions []int) arrow.RecordBatch {
	var picked runs
	for _, at := range positions {
		picked.add(at, at+1)
	}

	arrays := make([]arrow.Array, rows.NumCols())
	for i, values := range rows.Columns() {
		arrays[i] = array.MakeFromData(take(values.Data(), picked, 0))
	}

	return array.NewRecordBatch(rows.Schema(), arrays, int64(len(positions)))
}

// runs is a list of positions, held as ranges so that neighbours are copied together.
type runs struct {
	ranges []struct{ from, to int }
	total  int
}

func (r *runs) add(from, to int) {
	r.total += to - from

	if last := len(r.ranges) - 1; last >= 0 && r.ranges[last].to == from {
		r.ranges[last].to = to
	} else if from < to {
		r.ranges = append(r.ranges, struct{ from, to int }{from, to})
	}
}

// take copies the picked values. Shift is added to each position: a struct's offset applies to its fields too.
func take(data arrow.ArrayData, picked runs, shift int) arrow.ArrayData {
	t := data.DataType()
	if t.ID() == arrow.NULL {
		return array.NewNull(picked.total).Data()
	}

	shift += data.Offset()
	buffers, nulls := []*memory.Buffer{nil}, 0

	if validity := data.Buffers()[0]; validity != nil && validity.Len() > 0 && data.NullN() != 0 {
		buffers[0] = takeBits(validity.Bytes(), picked, shift)
		nulls = picked.total - bitutil.CountSetBits(buffers[0].Bytes(), 0, picked.total)
	}

	var children []arrow.ArrayData

	switch t.ID() {
	case arrow.STRUCT:
		for _, child := range data.Children() {
			children = append(children, take(child, picked, shift))
		}
	case arrow.LIST, arrow.MAP:
		offsets, inner := takeOffsets(buffer(data, 1), picked, shift)
		buffers, children = append(buffers, offsets), append(children, take(data.Children()[0], inner, 0))
	case arrow.STRING, arrow.BINARY:
		offsets, inner := takeOffsets(buffer(data, 1), picked, shift)
		buffers = append(buffers, offsets, takeBytes(buffer(data, 2), inner, 0, 1))
	case arrow.BOOL:
		buffers = append(buffers, takeBits(buffer(data, 1), picked, shift))
	default:
		buffers = append(buffers, takeBytes(buffer(data, 1), picked, shift, width(t)))
	}

	return array.NewData(t, picked.total, buffers, children, nulls, 0)
}

// buffer returns one of an array's buffers. An empty array may lack it.
func buffer(data arrow.ArrayData, i int) []byte {
	if b := data.Buffers()[i]; b != nil {
		return b.Bytes()
	}

	return nil
}

func takeBits(bits []byte, picked runs, shift int) *memory.Buffer {
	taken, at := make([]byte, bitutil.BytesForBits(int64(picked.total))), 0

	for _, r := range picked.ranges {
		for i := r.from; i < r.to; i++ {
			if bitutil.BitIsSet(bits, shift+i) {
				bitutil.SetBit(taken, at)
			}

			at++
		}
	}

	return memory.NewBufferBytes(taken)
}

func takeBytes(values []byte, picked runs, shift, width int) *memory.Buffer {
	const longRun = 512

	// Join does not clear its memory first, which for long runs is worth a list of them.
	if picked.total*width >= longRun*len(picked.ranges) {
		pieces := make([][]byte, len(picked.ranges))
		for i, r := range picked.ranges {
			pieces[i] = values[(shift+r.from)*width : (shift+r.to)*width]
		}

		return memory.NewBufferBytes(bytes.Join(pieces, nil))
	}

	taken := make([]byte, 0, picked.total*width)
	for _, r := range picked.ranges {
		taken = append(taken, values[(shift+r.from)*width:(shift+r.to)*width]...)
	}

	return memory.NewBufferBytes(taken)
}

// takeOffsets returns the new offsets of the picked strings or lists, and the bytes or items that they hold.
func takeOffsets(raw []byte, picked runs, shift int) (*memory.Buffer, runs) {
	inner := runs{ranges: make([]struct{ from, to int }, 0, len(picked.ranges))}
	offsets, taken := arrow.Int32Traits.CastFromBytes(raw), make([]int32, 1, picked.total+1)

	for _, r := range picked.ranges {
		start := offsets[shift+r.from]
		for _, end := range offsets[shift+r.from+1 : shift+r.to+1] {
			taken = append(taken, int32(inner.total)+end-start)
		}

		inner.add(int(start), int(offsets[shift+r.to]))
	}

	return memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(taken)), inner
}

// Size returns about how many bytes the rows' values fill. Unlike the size of the buffers, it is right for a slice.
func Size(rows arrow.RecordBatch) int64 {
	var total int
	for _, values := range rows.Columns() {
		total += size(values.Data(), 0, values.Len())
	}

	return int64(total)
}

func size(data arrow.ArrayData, from, to int) int {
	if from == to {
		return 0
	}

	from, to = from+data.Offset(), to+data.Offset()

	switch t := data.DataType(); t.ID() {
	case arrow.STRUCT:
		total := 0
		for _, child := range data.Children() {
			total += size(child, from, to)
		}

		return total
	case arrow.LIST, arrow.MAP:
		offsets := arrow.Int32Traits.CastFromBytes(buffer(data, 1))

		return 4*(to-from) + size(data.Children()[0], int(offsets[from]), int(offsets[to]))
	case arrow.STRING, arrow.BINARY:
		offsets := arrow.Int32Traits.CastFromBytes(buffer(data, 1))

		return 4*(to-from) + int(offsets[to]-offsets[from])
	default:
		return max(1, width(t)) * (to - from)
	}
}
