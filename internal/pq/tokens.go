package pq

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// token is the type of an item in a long list. Parquet stores both as 32 bits.
type token interface{ int8 | int32 }

// longList is the mean length from which lists of integers are taken for tokens.
const longList = 64

// holdsTokens goes by a sample of a column.
func holdsTokens(sample arrow.Array) bool {
	lists, ok := sample.(*array.List)
	if !ok {
		return false
	}

	inner := items(lists)
	id := inner.DataType().ID()

	return (id == arrow.INT32 || id == arrow.INT8) && inner.Len() > longList*lists.Len()
}

// tokenEncoder makes a page of each chunk's tokens.
type tokenEncoder[T token] struct {
	plainPage

	known dictionary

	// plain is set once the dictionary could not take a page's values. All later pages do without it.
	plain bool
}

func (e *tokenEncoder[T]) add(values arrow.Array, present []stretch) error {
	tokens, fits := gather(arrow.GetValues[T](values.Data(), 1), present), false

	if !e.plain {
		e.bytes, fits = appendIndices(e.bytes[:0], &e.known, tokens)
	}

	if !fits {
		e.bytes, e.plain = appendPlain(e.bytes[:0], tokens), true
	}

	return nil
}

func (e *tokenEncoder[T]) full() bool { return true }

func (e *tokenEncoder[T]) cut() (values []byte, indexed bool) {
	values, _ = e.plainPage.cut()

	return values, !e.plain && len(values) > 0
}

func (e *tokenEncoder[T]) dictionary() (values []byte, count int) {
	return arrow.GetBytes(e.known.values), len(e.known.values)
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

// indexBits is always 16. Snappy finds phrases that repeat only in whole bytes, which saves more than packing.
const indexBits = 16

// appendIndices appends the indices of values. It reports false if the dictionary cannot take them all.
func appendIndices[T token](dst []byte, d *dictionary, values []T) (_ []byte, fits bool) {
	dst, fits = append(dst, indexBits), true

	for len(values) > 0 && fits {
		run := firstRun(values)

		dst, fits = appendEach(binary.AppendUvarint(dst, run.header), d, values[:run.written])
		dst, values = append(dst, make([]byte, 2*run.padding)...), values[run.covered:]
	}

	return dst, fits
}

func appendEach[T token](dst []byte, d *dictionary, values []T) (_ []byte, fits bool) {
	dst = slices.Grow(dst, 2*len(values))
	out := dst[len(dst):][:2*len(values)]

	for done := putKnown(out, d.places, values); done < len(values); {
		if !d.add(int32(values[done])) {
			return dst, false
		}

		done += putKnown(out[2*done:], d.places, values[done:])
	}

	return dst[:len(dst)+len(out)], true
}

// putKnown writes the indices of the leading values that have one, and counts them. With no call in its loop, all
// that it needs stays in registers.
//
//go:noinline
func putKnown[T token](out []byte, places []uint16, values []T) int {
	indices := arrow.GetData[uint16](out)[:len(values)]

	for i, value := range values {
		slot := uint64(int64(value) - leastValue)
		if slot >= uint64(len(places)) || places[slot] == 0 {
			return i
		}

		indices[i] = places[slot] - 1
	}

	return len(values)
}

func appendPlain[T token](dst []byte, values []T) []byte {
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(int32(value)))
	}

	return dst
}
