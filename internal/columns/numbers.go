package columns

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// A list of token ids has up to millions of items, and no null among them. The functions here move
// such items in one loop, to and from the very bytes that they would have one by one.

// itemsFunc appends the encodings of a range of values.
type itemsFunc func(dst []byte, from, to int) []byte

func itemsEncoder(values arrow.Array) itemsFunc {
	// A float's bytes are not always its encoding; see appendFloat32.
	if t := values.DataType(); width(t) > 0 && values.NullN() == 0 && !arrow.IsFloating(t.ID()) {
		raw, offset, w := buffer(values.Data(), 1), values.Data().Offset(), width(t)

		return func(dst []byte, from, to int) []byte {
			if from == to {
				return dst
			}

			return appendPresent(dst, raw[(offset+from)*w:(offset+to)*w], w)
		}
	}

	encode := encoder(values)

	return func(dst []byte, from, to int) []byte {
		for item := from; item < to; item++ {
			dst = encode(dst, item)
		}

		return dst
	}
}

// appendPresent appends values of a width, each after the byte that says it is not null.
func appendPresent(dst, values []byte, width int) []byte {
	size := len(values) + len(values)/width
	dst = slices.Grow(dst, size)
	out := dst[len(dst):][:size]

	switch width {
	case 1:
		for ; len(values) >= 4 && len(out) >= 8; values, out = values[4:], out[8:] {
			spread := uint64(values[0]) | uint64(values[1])<<16 | uint64(values[2])<<32 | uint64(values[3])<<48
			binary.LittleEndian.PutUint64(out, spread<<8|0x0001_0001_0001_0001)
		}

		for i, value := range values {
			binary.LittleEndian.PutUint16(out[2*i:], 1|uint16(value)<<8)
		}
	case 4:
		// Four values and their marks fill 20 bytes.
		for ; len(values) >= 16 && len(out) >= 20; values, out = values[16:], out[20:] {
			ab, cd := binary.LittleEndian.Uint64(values), binary.LittleEndian.Uint64(values[8:])

			binary.LittleEndian.PutUint64(out, 1|ab<<32>>24|1<<40|ab>>32<<48)
			binary.LittleEndian.PutUint64(out[8:], ab>>48|1<<16|cd<<32>>8|1<<56)
			binary.LittleEndian.PutUint32(out[16:], uint32(cd>>32))
		}

		for ; len(values) >= 4 && len(out) >= 5; values, out = values[4:], out[5:] {
			out[0] = 1
			*(*[4]byte)(out[1:]) = [4]byte(values)
		}
	default:
		for ; len(values) > 0; values, out = values[width:], out[1+width:] {
			out[0] = 1
			copy(out[1:], values[:width])
		}
	}

	return dst[:len(dst)+size]
}

// decodeItems adds that many values from the start of src, and returns the rest.
func (c *column) decodeItems(src []byte, count int) []byte {
	for count > 0 {
		if c.width == 0 || src[0] == 0 {
			src, count = c.decode(src), count-1

			continue
		}

		taken := c.decodePresent(src, count)
		src, count = src[taken*(1+c.width):], count-taken
	}

	return src
}

// decodePresent adds values of a fixed width, up to a count or to the first null, and returns how many.
func (c *column) decodePresent(src []byte, count int) (taken int) {
	w := c.width
	c.reserve(count * w)
	out := c.values[len(c.values):][:count*w]

	for at := 0; taken < count && src[at] != 0; taken, at = taken+1, at+1+w {
		switch w {
		case 1:
			out[taken] = src[at+1]
		case 4:
			*(*[4]byte)(out[4*taken:]) = [4]byte(src[at+1:])
		default:
			copy(out[taken*w:], src[at+1:][:w])
		}
	}

	missing := int(bitutil.BytesForBits(int64(c.n+taken))) - len(c.validity)
	c.validity = append(c.validity, make([]byte, missing)...)
	bitutil.SetBitsTo(c.validity, int64(c.n), int64(taken), true)

	c.values, c.n = c.values[:len(c.values)+taken*w], c.n+taken

	return taken
}
