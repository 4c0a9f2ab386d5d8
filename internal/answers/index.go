package answers

import (
	"slices"
	"sort"
)

const (
	// A block is the records that one look-up reads. It ends once it has so many, or is so long.
	blockRecords = 64
	blockBytes   = 64 << 10

	// The index has for each block the start of its first label, its offset, and the count of records before it.
	atOffset       = 8
	atOrdinal      = 16
	blockNoteBytes = 20

	// It has for each record the end of its label, so that one miss in a thousand costs a read.
	printBytes = 2

	// The footer has the counts of blocks and of records, and a checksum of itself and the index.
	footerBytes = 12
)

// index finds the block of a segment that may have a label. It is kept in memory as it is stored.
type index struct {
	notes, prints []byte

	// end is where the records end. While the index is being made, last is the start of the label before that.
	end  int64
	last uint64
}

func (x *index) blocks() int  { return len(x.notes) / blockNoteBytes }
func (x *index) records() int { return len(x.prints) / printBytes }

// start returns where a block starts, in bytes and in records. After the last block it is the end.
func (x *index) start(block int) (offset int64, ordinal int) {
	if block == x.blocks() {
		return x.end, x.records()
	}

	note := x.notes[block*blockNoteBytes:]

	return int64(order.Uint64(note[atOffset:])), int(order.Uint32(note[atOrdinal:]))
}

// add notes the next record. Labels that start alike stay in one block.
func (x *index) add(r record, offset int64) {
	if first := order.Uint64(r); x.blocks() == 0 || first != x.last && x.full() {
		x.notes = order.AppendUint64(x.notes, first)
		x.notes = order.AppendUint64(x.notes, uint64(offset))
		x.notes = order.AppendUint32(x.notes, uint32(x.records()))
	}

	x.prints = append(x.prints, r[atTime-printBytes:atTime]...)
	x.end, x.last = offset+int64(len(r)), order.Uint64(r)
}

func (x *index) full() bool {
	offset, ordinal := x.start(x.blocks() - 1)

	return x.end-offset >= blockBytes || x.records()-ordinal >= blockRecords
}

// locate returns the bytes in which a label may be. They are none if it is in none.
func (x *index) locate(l label) (from, to int64) {
	first, wanted := order.Uint64(l[:]), order.Uint16(l[atTime-printBytes:])

	next := sort.Search(x.blocks(), func(i int) bool { return order.Uint64(x.notes[i*blockNoteBytes:]) > first })
	if next == 0 {
		return 0, 0
	}

	from, i := x.start(next - 1)
	to, end := x.start(next)

	for ; i < end; i++ {
		if order.Uint16(x.prints[i*printBytes:]) == wanted {
			return from, to
		}
	}

	return 0, 0
}

// encode returns the index and the footer.
func (x *index) encode() []byte {
	counts := order.AppendUint32(order.AppendUint32(nil, uint32(x.blocks())), uint32(x.records()))
	tail := slices.Concat(x.notes, x.prints, counts)

	return order.AppendUint32(tail, checksum(tail))
}

// tailBytes returns the length of an index with its footer, as the footer has it.
func tailBytes(footer []byte) int64 {
	return int64(order.Uint32(footer))*blockNoteBytes + int64(order.Uint32(footer[4:]))*printBytes + footerBytes
}

// decodeIndex returns the index whose bytes, with its footer, start at an offset. It is nil if they are damaged.
func decodeIndex(tail []byte, offset int64) *index {
	footer := tail[len(tail)-footerBytes:]
	if order.Uint32(footer[8:]) != checksum(tail[:len(tail)-4]) {
		return nil
	}

	notes := int(order.Uint32(footer)) * blockNoteBytes
	x := &index{notes: tail[:notes], prints: tail[notes : len(tail)-footerBytes], end: offset}

	// The checksum still holds if bytes were lost or gained before the index.
	for block := range x.blocks() {
		from, first := x.start(block)
		if to, next := x.start(block + 1); from < 0 || from >= to || first >= next {
			return nil
		}
	}

	return x
}
