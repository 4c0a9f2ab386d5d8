package duck

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
)

// series is a value for each row of a batch. Nothing changes one, as it may be a column's own memory.
type series[T any] struct {
	values []T

	// valid is nil if none is null. The value of a null is arbitrary.
	valid []bool
}

// tableau is the rows that a [term] is worked out on.
type tableau struct {
	arrow.RecordBatch

	// overflowed says that the result is of no use. Whether that is an error is for DuckDB to say.
	overflowed bool
}

// term works out a part of a simple expression.
type term[T any] func(*tableau) series[T]

func constant[T any](value T) term[T] {
	return func(t *tableau) series[T] { return series[T]{values: slices.Repeat([]T{value}, int(t.NumRows()))} }
}

// column reads each value of a column, also those that are null.
func column[T any](name string, read func(arrow.Array) []T) term[T] {
	return func(t *tableau) series[T] {
		values := columns.Named(t, name)
		if values.NullN() == 0 {
			return series[T]{values: read(values)}
		}

		return series[T]{values: read(values), valid: validity(values)}
	}
}

func each[T any](count int, value func(int) T) []T {
	all := make([]T, count)
	for i := range all {
		all[i] = value(i)
	}

	return all
}

func validity(values arrow.Array) []bool {
	return each(values.Len(), func(i int) bool { return !columns.IsNull(values, i) })
}

func readBools(values arrow.Array) []bool     { return each(values.Len(), values.(*array.Boolean).Value) }
func readTexts(values arrow.Array) []string   { return each(values.Len(), values.(*array.String).Value) }
func readFloats(values arrow.Array) []float64 { return values.(*array.Float64).Values() }
func readBigInts(values arrow.Array) []int64  { return values.(*array.Int64).Values() }

func readInts(values arrow.Array) []int64 {
	narrow := values.(*array.Int32).Values()

	return each(len(narrow), func(i int) int64 { return int64(narrow[i]) })
}

// readLengths counts the items of lists, or the characters of texts.
func readLengths(values arrow.Array) []int64 {
	if texts, ok := values.(*array.String); ok {
		return each(texts.Len(), func(i int) int64 { return int64(characters(texts.Value(i))) })
	}

	lists := values.(*array.List)

	return each(lists.Len(), func(i int) int64 {
		from, to := lists.ValueOffsets(i)

		return to - from
	})
}

// characters counts those of valid UTF-8, eight bytes at a time: all bytes but those that go on with a character.
func characters(text string) int {
	const highBits = 0x8080808080808080

	count := len(text)

	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		count -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}

	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			count--
		}
	}

	return count
}

// combine gives null where either side is null. It returns nil if either side is nil.
func combine[T, R any](left, right term[T], apply func(a, b T) R) term[R] {
	if left == nil || right == nil {
		return nil
	}

	return func(t *tableau) series[R] {
		a, b := left(t), right(t)

		made := series[R]{values: make([]R, len(a.values)), valid: a.valid}
		for i, value := range a.values {
			made.values[i] = apply(value, b.values[i])
		}

		if a.valid == nil {
			made.valid = b.valid
		} else if b.valid != nil {
			made.valid = each(len(a.valid), func(i int) bool { return a.valid[i] && b.valid[i] })
		}

		return made
	}
}

// add adds or subtracts.
func add(left, right term[int64], subtract bool) term[int64] {
	if left == nil || right == nil {
		return nil
	}

	return func(t *tableau) series[int64] {
		return combine(left, right, func(a, b int64) int64 {
			result, grows := a+b, b > 0
			if subtract {
				result, grows = a-b, b < 0
			}

			if result > a != grows {
				t.overflowed = true
			}

			return result
		})(t)
	}
}

// connect is OR if decisive is true, and else AND. One side that is decisive settles it, though the other is null.
func connect(left, right term[bool], decisive bool) term[bool] {
	if left == nil || right == nil {
		return nil
	}

	return func(t *tableau) series[bool] {
		a, b := left(t), right(t)
		made := series[bool]{values: make([]bool, len(a.values)), valid: make([]bool, len(a.values))}

		for i := range made.values {
			knowsA, knowsB := a.valid == nil || a.valid[i], b.valid == nil || b.valid[i]
			settled := knowsA && a.values[i] == decisive || knowsB && b.values[i] == decisive

			made.values[i], made.valid[i] = settled == decisive, settled || knowsA && knowsB
		}

		return made
	}
}
