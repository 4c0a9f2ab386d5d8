package container

import (
	"errors"
	"iter"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rowmill/rowmill/internal/borrow"
)

// A protobuf field's tag is its number shifted by 3, and its wire type. A field of another type than expected thereby
// is an unknown one, as the specification asks.
const (
	wireVarint  = uint64(protowire.VarintType)
	wireFixed64 = uint64(protowire.Fixed64Type)
	wireBytes   = uint64(protowire.BytesType)
	wireFixed32 = uint64(protowire.Fixed32Type)
)

var (
	errWire     = errors.New("is cut off or is not protobuf")
	errWireText = errors.New("has text that is not valid UTF-8")
	errWireDeep = errors.New("has a value that is nested too deeply")
	errWireTime = errors.New("has a time after the year 2262")
)

// wireField is a field of a protobuf message. Its value is in one of number and data, by its wire type.
type wireField struct {
	tag, number uint64
	data        []byte
}

// wire reads protobuf messages that are never written again, and remembers its first error.
type wire struct{ err error }

func (w *wire) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// fields gives a message's fields, up to the first that is broken.
func (w *wire) fields(message []byte) iter.Seq[wireField] {
	return func(yield func(wireField) bool) {
		for len(message) > 0 {
			f, size := consumeField(message)
			if size < 0 {
				w.fail(errWire)

				return
			}

			if message = message[size:]; !yield(f) {
				return
			}
		}
	}
}

// consumeField returns the first field and its size, which is negative if it is broken. OTLP has no groups.
func consumeField(message []byte) (f wireField, size int) {
	number, kind, head := protowire.ConsumeTag(message)
	if head < 0 {
		return f, head
	}

	switch f.tag = protowire.EncodeTag(number, kind); kind {
	case protowire.VarintType:
		f.number, size = protowire.ConsumeVarint(message[head:])
	case protowire.Fixed64Type:
		f.number, size = protowire.ConsumeFixed64(message[head:])
	case protowire.Fixed32Type:
		_, size = protowire.ConsumeFixed32(message[head:])
	case protowire.BytesType:
		f.data, size = protowire.ConsumeBytes(message[head:])
	default:
		size = -1
	}

	if size < 0 {
		return f, size
	}

	return f, head + size
}

// each gives the data of a message's field 1, which is where OTLP keeps a list's entries and a scope's name.
func (w *wire) each(message []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for f := range w.fields(message) {
			if f.tag == 1<<3|wireBytes && !yield(f.data) {
				return
			}
		}
	}
}

func (w *wire) text(data []byte) string {
	if !utf8.Valid(data) {
		w.fail(errWireText)

		return ""
	}

	return borrow.String(data)
}
