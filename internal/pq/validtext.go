package pq

import (
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// ValidText reports whether all strings in the values from one position up to another are UTF-8. Parquet requires
// that, but not every writer checks it, and [File.Read] does not.
func ValidText(values arrow.Array, from, to int) bool {
	switch values := values.(type) {
	case *array.String:
		return from == to || textsOf(values).valid(from, to)
	case *array.Struct:
		for i := range values.NumField() {
			if !ValidText(values.Field(i), from, to) {
				return false
			}
		}
	case array.ListLike:
		if from < to {
			first, _ := values.ValueOffsets(from)
			_, last := values.ValueOffsets(to - 1)

			return ValidText(values.ListValues(), int(first), int(last))
		}
	}

	return true
}

// valid checks the texts as one. Each is then valid by itself too, unless it starts in the middle of a character.
func (t texts) valid(from, to int) bool {
	end := t.offsets[to]

	for _, start := range t.offsets[from:to] {
		if start < end && !utf8.RuneStart(t.bytes[start]) {
			return false
		}
	}

	return utf8.Valid(t.bytes[t.offsets[from]:end])
}
