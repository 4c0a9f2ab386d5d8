package columns

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Texts builds a column of strings, in a fraction of the time that Arrow's builder takes for short ones. They must
// fill less than 2 GiB.
type Texts struct{ column }

// NewTexts returns a builder with room for so many strings, of so many bytes in all.
func NewTexts(count, bytes int) *Texts {
	return &Texts{column{
		t: arrow.BinaryTypes.String, id: arrow.STRING, offsets: make([]int32, 1, count+1), values: make([]byte, 0, bytes),
	}}
}

// Append adds a string.
func (t *Texts) Append(text string) {
	t.reserve(len(text))
	t.values = append(t.values, text...)
	t.end()
}

// AppendWith adds the string that a function appends to the bytes that it is given.
func (t *Texts) AppendWith(appendText func([]byte) []byte) {
	t.values = appendText(t.values)
	t.end()
}

func (t *Texts) end() {
	t.offsets, t.validity = append(t.offsets, int32(len(t.values))), appendBit(t.validity, t.n, 1)
	t.n++
}

// AppendOptional adds a string, or a null for the empty one.
func (t *Texts) AppendOptional(text string) {
	if text == "" {
		t.addNull()
	} else {
		t.Append(text)
	}
}

// Len returns the count of strings since the last Flush.
func (t *Texts) Len() int { return t.n }

// Flush returns the strings since the last Flush.
func (t *Texts) Flush() arrow.Array { return array.NewStringData(t.flush()) }
