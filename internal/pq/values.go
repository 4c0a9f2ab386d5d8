package pq

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// pageBytes is the size of its values at which a page ends. zstd gains little from more.
const pageBytes = 768 << 10

// encoder makes the values of a leaf's pages, for one row group.
type encoder interface {
	// add takes values that are not null. The stretches are never empty.
	add(values arrow.Array, present []stretch) error

	// full reports whether the page should end.
	full() bool

	// cut ends the page. Its values are valid until the next add, and may be indices into the dictionary.
	cut() (values []byte, indexed bool)

	dictionary() (values []byte, count int)

	// widen has the bounds take in some values.
	widen(values arrow.Array, present []stretch)

	// bounds returns the least and the greatest value as statistics have them, or nil.
	bounds() (least, most []byte)
}

// newEncoder takes a type that is [columns.Supported], and the leaf that Arrow has chosen for it.
func newEncoder(t arrow.DataType, leaf *schema.Column) encoder {
	switch t.ID() {
	case arrow.NULL:
		return &nullEncoder{}
	case arrow.BOOL:
		return &boolEncoder{}
	case arrow.STRING, arrow.BINARY:
		return &textEncoder{}
	case arrow.DECIMAL128, arrow.DECIMAL256:
		return &fixedEncoder{width: leaf.TypeLength(), reversed: true}
	case arrow.FLOAT16, arrow.FIXED_SIZE_BINARY:
		return &fixedEncoder{width: leaf.TypeLength()}
	default:
		return newNumberEncoder(t)
	}
}

// gather returns the values of some stretches. Those of a single stretch are not copied.
func gather[T any](all []T, present []stretch) (found []T) {
	if len(present) == 1 {
		return all[present[0].from:present[0].to]
	}

	for _, s := range present {
		found = append(found, all[s.from:s.to]...)
	}

	return found
}

// plainPage is an encoder's values in the plain encoding, with neither a dictionary nor bounds.
type plainPage struct{ bytes []byte }

func (p *plainPage) full() bool { return len(p.bytes) >= pageBytes }

func (p *plainPage) cut() (values []byte, indexed bool) {
	values, p.bytes = p.bytes, p.bytes[:0]

	return values, false
}

func (*plainPage) dictionary() ([]byte, int)    { return nil, 0 }
func (*plainPage) widen(arrow.Array, []stretch) {}
func (*plainPage) bounds() (least, most []byte) { return nil, nil }

type nullEncoder struct{ plainPage }

func (*nullEncoder) add(arrow.Array, []stretch) error { return nil }

type boolEncoder struct {
	plainPage

	count int
}

func (e *boolEncoder) add(values arrow.Array, present []stretch) error {
	if len(e.bytes) == 0 {
		e.count = 0
	}

	bools := values.(*array.Boolean)

	for _, s := range present {
		for i := s.from; i < s.to; i++ {
			if e.count%8 == 0 {
				e.bytes = append(e.bytes, 0)
			}

			if bools.Value(i) {
				e.bytes[e.count/8] |= 1 << (e.count % 8)
			}

			e.count++
		}
	}

	return nil
}

// fixedEncoder stores the first so many bytes of each value. Reversed, they are a decimal as Parquet has it.
type fixedEncoder struct {
	plainPage

	width    int
	reversed bool
}

func (e *fixedEncoder) add(values arrow.Array, present []stretch) error {
	data := values.Data()
	all, held := data.Buffers()[1].Bytes(), data.DataType().(arrow.FixedWidthDataType).Bytes()

	for _, s := range present {
		for i := s.from; i < s.to; i++ {
			if e.bytes = append(e.bytes, all[(data.Offset()+i)*held:][:e.width]...); e.reversed {
				slices.Reverse(e.bytes[len(e.bytes)-e.width:])
			}
		}
	}

	return nil
}
