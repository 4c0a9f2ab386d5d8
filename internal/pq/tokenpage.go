package pq

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A data page of version 1 holds repetition levels, definition levels and values. The levels, and values that are
// indices into a dictionary, are in Parquet's hybrid of repeated and bit-packed runs.

// token is the type of an item. Parquet stores both as 32 bits.
type token interface{ int8 | int32 }

// The repetition levels of a list, and the definition levels of one that may be null and hold nulls.
const (
	newRow, sameRow                       = 0, 1
	nullList, emptyList, nullItem, anItem = 0, 1, 2, 3
)

// appendLevels appends both kinds of levels, and returns how many there are of each.
func appendLevels(dst []byte, lists *array.List) (_ []byte, count int) {
	var repetitions, definitions levels

	inner := lists.ListValues()

	for row := range lists.Len() {
		from, to := lists.ValueOffsets(row)
		length := int(to - from)

		switch {
		case lists.IsNull(row):
			length = 0

			definitions.add(nullList, 1)
		case length == 0:
			definitions.add(emptyList, 1)
		case inner.NullN() == 0:
			definitions.add(anItem, length)
		default:
			definitions.addItems(inner, int(from), int(to))
		}

		repetitions.add(newRow, 1)
		repetitions.add(sameRow, length-1)

		count += max(1, length)
	}

	return definitions.appendTo(repetitions.appendTo(dst)), count
}

// levels are written as repeated runs only, as they change just a few times in a long list.
type levels struct {
	runs []byte

	// The last run is still open.
	level byte
	count int
}

func (l *levels) add(level byte, count int) {
	if count <= 0 {
		return
	}

	if level != l.level {
		l.endRun()
	}

	l.level, l.count = level, l.count+count
}

func (l *levels) addItems(items arrow.Array, from, to int) {
	for at := from; at < to; at++ {
		if items.IsNull(at) {
			l.add(nullItem, 1)
		} else {
			l.add(anItem, 1)
		}
	}
}

func (l *levels) endRun() {
	if l.count > 0 {
		l.runs, l.count = append(binary.AppendUvarint(l.runs, uint64(l.count)<<1), l.level), 0
	}
}

func (l *levels) appendTo(dst []byte) []byte {
	l.endRun()

	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(l.runs))), l.runs...)
}

// The values that a dictionary can take: any label for no loss, and the ids of any vocabulary.
const (
	leastValue = math.MinInt8
	valueRange = 1 << 21
)

// dictionary numbers values as they come. They are so small that an array finds them, with no hashing.
type dictionary struct {
	values []int32

	// places holds, for each value from leastValue on, its index plus one, or 0.
	places []uint16
}

// add numbers a new value. It reports false if there is no room.
func (d *dictionary) add(value int32) bool {
	slot := int64(value) - leastValue
	if slot < 0 || slot >= valueRange || len(d.values) == math.MaxUint16 {
		return false
	}

	if missing := int(slot) + 1 - len(d.places); missing > 0 {
		d.places = append(d.places, make([]uint16, missing)...)
	}

	d.values = append(d.values, value)
	d.places[slot] = uint16(len(d.values))

	return true
}

// Indices always have 16 bits. Snappy finds phrases that repeat only in whole bytes, which saves more than packing.
const (
	indexBits = 16

	// group is how many indices a bit-packed run has a multiple of.
	group = 8

	// longRun is how often a value must repeat to be written once.
	longRun = 2 * group
)

// appendIndices appends the indices of values. It reports false if the dictionary cannot take them all.
func appendIndices[T token](dst []byte, d *dictionary, values []T) (_ []byte, fits bool) {
	dst, fits = append(dst, indexBits), true

	for len(values) > 0 && fits {
		count := repeats(values)
		if count >= longRun {
			dst, fits = appendEach(binary.AppendUvarint(dst, uint64(count)<<1), d, values[:1])
		} else {
			count = untilRepeats(values)
			groups := (count + group - 1) / group

			dst, fits = appendEach(binary.AppendUvarint(dst, uint64(groups)<<1|1), d, values[:count])
			dst = append(dst, make([]byte, 2*(groups*group-count))...)
		}

		values = values[count:]
	}

	return dst, fits
}

// repeats returns how many of the first values are equal.
func repeats[T token](values []T) int {
	for i, value := range values {
		if value != values[0] {
			return i
		}
	}

	return len(values)
}

// untilRepeats returns the length of the whole groups before a long run, or that of all values if there is none.
func untilRepeats[T token](values []T) int {
	for at := group; at+longRun <= len(values); at += group {
		if values[at] == values[at+longRun-1] && repeats(values[at:at+longRun]) == longRun {
			return at
		}
	}

	return len(values)
}

func appendEach[T token](dst []byte, d *dictionary, values []T) (_ []byte, fits bool) {
	dst = slices.Grow(dst, 2*len(values))
	out := dst[len(dst):][:2*len(values)]

	for i, value := range values {
		slot := uint64(int64(value) - leastValue)
		if (slot >= uint64(len(d.places)) || d.places[slot] == 0) && !d.add(int32(value)) {
			return dst, false
		}

		binary.LittleEndian.PutUint16(out[2*i:], d.places[slot]-1)
	}

	return dst[:len(dst)+len(out)], true
}

func appendPlain[T token](dst []byte, values []T) []byte {
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(int32(value)))
	}

	return dst
}
