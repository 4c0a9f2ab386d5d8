package pq

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// Levels, and indices into a dictionary, are in Parquet's hybrid of repeated and bit-packed runs.
const (
	// group is how many values a bit-packed run has a multiple of.
	group = 8

	// longRun is how often a value must repeat to be written once.
	longRun = 2 * group
)

// levels are written as repeated runs only, which zstd shrinks if they are many.
type levels struct {
	// most is the highest level that the leaf can have, which sets the width of all.
	most int16
	runs []byte

	// The last run is still open.
	level int16
	count int
}

func (l *levels) add(level int16, count int) {
	if count == 0 || l.most == 0 {
		return
	}

	if level != l.level {
		l.endRun()
	}

	l.level, l.count = level, l.count+count
}

func (l *levels) endRun() {
	if l.count == 0 {
		return
	}

	l.runs, l.count = append(binary.AppendUvarint(l.runs, uint64(l.count)<<1), byte(l.level)), 0
	if l.most > math.MaxUint8 {
		l.runs = append(l.runs, byte(l.level>>8))
	}
}

// moveTo appends the levels as a page has them, and forgets them.
func (l *levels) moveTo(dst []byte) []byte {
	if l.most == 0 {
		return dst
	}

	l.endRun()
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(l.runs))), l.runs...)
	l.runs = l.runs[:0]

	return dst
}

// appendHybrid appends indices of so many bytes each, as runs of one value and runs of any. Whole bytes compress better
// than the fewest bits do.
func appendHybrid(dst []byte, indices []uint32, width int) []byte {
	dst = append(dst, byte(8*width))

	for len(indices) > 0 {
		run := firstRun(indices)
		dst = binary.AppendUvarint(dst, run.header)

		for _, index := range indices[:run.written] {
			dst = binary.LittleEndian.AppendUint32(dst, index)[:len(dst)+width]
		}

		dst, indices = append(dst, make([]byte, width*run.padding)...), indices[run.covered:]
	}

	return dst
}

// hybridRun stands for so many values. After its header come the first of them that are written, and then zeros.
type hybridRun struct {
	header                    uint64
	covered, written, padding int
}

func firstRun[T int8 | int32 | uint32](values []T) hybridRun {
	if count := repeats(values); count >= longRun {
		return hybridRun{header: uint64(count) << 1, covered: count, written: 1}
	}

	count := untilRepeats(values)
	groups := (count + group - 1) / group

	return hybridRun{header: uint64(groups)<<1 | 1, covered: count, written: count, padding: groups*group - count}
}

// repeats returns how many of the first values are equal.
func repeats[T int8 | int32 | uint32](values []T) (count int) {
	const stride = 64

	// A long run equals itself moved by one, which is quick to find.
	for count+stride < len(values) &&
		bytes.Equal(arrow.GetBytes(values[count:count+stride]), arrow.GetBytes(values[count+1:count+1+stride])) {
		count += stride
	}

	for count < len(values) && values[count] == values[0] {
		count++
	}

	return count
}

// untilRepeats returns the length of the whole groups before a long run, or that of all values if there is none.
func untilRepeats[T int8 | int32 | uint32](values []T) int {
	for at := group; at+longRun <= len(values); at += group {
		if values[at] == values[at+longRun-1] && repeats(values[at:at+longRun]) == longRun {
			return at
		}
	}

	return len(values)
}
