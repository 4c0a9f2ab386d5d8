package pq

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	// dictionaryBytes is the size from which a dictionary takes no more, so that later pages do without it.
	dictionaryBytes = 1 << 20

	// boundBytes is the length of the longest bound that statistics hold.
	boundBytes = 4096
)

// texts are the values of an array of strings or of binary.
type texts struct {
	offsets []int32
	bytes   []byte
}

func textsOf(values arrow.Array) texts {
	if values.Len() == 0 {
		return texts{}
	}

	all := texts{offsets: arrow.GetOffsets[int32](values.Data(), 1)}
	if buffer := values.Data().Buffers()[2]; buffer != nil {
		all.bytes = buffer.Bytes()
	}

	return all
}

func (t texts) at(i int) []byte { return t.bytes[t.offsets[i]:t.offsets[i+1]] }

func appendText(dst, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
}

// textEncoder stores each text after its length.
type textEncoder struct {
	plainPage

	// least is nil before the first value.
	least, most []byte
}

func (e *textEncoder) add(values arrow.Array, present []stretch) error {
	all, size := textsOf(values), 0
	for _, s := range present {
		size += 4*(s.to-s.from) + int(all.offsets[s.to]-all.offsets[s.from])
	}

	page := slices.Grow(e.bytes, size)

	for _, s := range present {
		for i := s.from; i < s.to; i++ {
			page = appendText(page, all.at(i))
		}
	}

	e.bytes = page

	return nil
}

func (e *textEncoder) widen(values arrow.Array, present []stretch) {
	all := textsOf(values)

	for _, s := range present {
		for i := s.from; i < s.to; i++ {
			e.takeIn(all.at(i))
		}
	}
}

func (e *textEncoder) takeIn(text []byte) {
	switch {
	case e.least == nil:
		e.least, e.most = append([]byte{}, text...), append([]byte{}, text...)
	case before(e.most, text):
		e.most = append(e.most[:0], text...)
	case before(text, e.least):
		e.least = append(e.least[:0], text...)
	}
}

// before spares the call where the first bytes decide, as they mostly do.
func before(a, b []byte) bool {
	if len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		return a[0] < b[0]
	}

	return bytes.Compare(a, b) < 0
}

func (e *textEncoder) bounds() (least, most []byte) {
	if max(len(e.least), len(e.most)) > boundBytes {
		return nil, nil
	}

	return e.least, e.most
}

// indexEncoder stores texts as indices into a dictionary, until that has grown too large.
type indexEncoder struct {
	textEncoder

	places  map[string]uint32
	known   []byte
	indices []uint32
	plain   bool
}

func (e *indexEncoder) add(values arrow.Array, present []stretch) error {
	if e.plain {
		return e.textEncoder.add(values, present)
	}

	var (
		all   = textsOf(values)
		last  []byte
		place uint32
	)

	for n, s := range present {
		for i := s.from; i < s.to; i++ {
			if text := all.at(i); n == 0 && i == s.from || !bytes.Equal(text, last) {
				last, place = text, e.place(text)
			}

			e.indices = append(e.indices, place)
		}
	}

	return nil
}

func (e *indexEncoder) place(text []byte) uint32 {
	place, found := e.places[string(text)]
	if !found {
		place = uint32(len(e.places))
		e.places[string(text)], e.known = place, appendText(e.known, text)
		e.takeIn(text)
	}

	return place
}

// widen has nothing to do for texts that the dictionary has taken in.
func (e *indexEncoder) widen(values arrow.Array, present []stretch) {
	if e.plain {
		e.textEncoder.widen(values, present)
	}
}

func (e *indexEncoder) full() bool {
	if e.plain {
		return e.textEncoder.full()
	}

	return len(e.indices) >= pageBytes/4 || len(e.known) >= dictionaryBytes
}

func (e *indexEncoder) cut() (values []byte, indexed bool) {
	if e.plain || len(e.indices) == 0 {
		return e.textEncoder.cut()
	}

	values = appendHybrid(e.bytes, e.indices, (bits.Len(uint(len(e.places)))+7)/8)
	e.bytes, e.indices, e.plain = values[:0], e.indices[:0], len(e.known) >= dictionaryBytes

	return values, true
}

func (e *indexEncoder) dictionary() (values []byte, count int) { return e.known, len(e.places) }
