package columns

import (
	"encoding/hex"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// IDText returns a value that is not null as the text of an id. It may share the array's memory.
func IDText(values arrow.Array, row int) string {
	switch values := values.(type) {
	case *array.FixedSizeBinary:
		return hex.EncodeToString(values.Value(row))
	case *array.Binary:
		// Older writers do not mark their text as such.
		if utf8.Valid(values.Value(row)) {
			return values.ValueString(row)
		}

		return hex.EncodeToString(values.Value(row))
	default:
		return values.ValueStr(row)
	}
}
