package container

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/borrow"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/tape"
)

var (
	errType   = errors.New("wrong type")
	errSyntax = errors.New("not JSON")
)

// decoder reads one record. It walks objects and arrays itself, so that it can jump over what it has read before,
// and leaves odd strings and all other values to jx. Nothing that it returns shares the record's memory.
type decoder struct {
	// rest is what has not been read. It is never written to.
	rest []byte

	values jx.Decoder

	// unescaped is where a string gathers, and attributes where a list of them does.
	unescaped  []byte
	attributes span.Attributes

	// texts holds the latest short strings, one after another.
	texts strings.Builder

	// echoes is nil unless the spans of earlier records are remembered.
	echoes *span.Echoes[entry]
}

func newDecoder(record string) *decoder { return &decoder{rest: borrow.Bytes(record)} }

// peek moves past white space, and returns the next byte, or 0 at the end.
func (d *decoder) peek() byte {
	for ; len(d.rest) > 0; d.rest = d.rest[1:] {
		if c := d.rest[0]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}

	return 0
}

// take moves past a byte if that comes next.
func (d *decoder) take(c byte) bool {
	found := d.peek() == c
	if found {
		d.rest = d.rest[1:]
	}

	return found
}

func (d *decoder) atEnd() bool  { return d.peek() == 0 && len(d.rest) == 0 }
func (d *decoder) atNull() bool { return d.peek() == 'n' }

// raw returns the next value as it is written.
func (d *decoder) raw() ([]byte, error) {
	d.peek()
	d.values.ResetBytes(d.rest)

	raw, err := d.values.Raw()
	d.rest = d.rest[len(raw):]

	return raw, err
}

// Skip passes over a value, unless it is nested too deeply.
func (d *decoder) Skip() error {
	raw, err := d.raw()
	if jsontext.TooDeep(borrow.String(raw)) {
		return errTooDeep
	}

	return err
}

// string reads the string that comes next. The result is valid until the next one is read.
func (d *decoder) string() (_ []byte, err error) {
	var size int

	if d.unescaped, size = tape.AppendUnescaped(d.unescaped[:0], d.rest[1:]); d.closeString(1 + size) {
		return d.unescaped, nil
	}

	raw, err := d.raw()
	if err == nil {
		d.values.ResetBytes(raw)
		d.unescaped, err = d.values.StrAppend(d.unescaped[:0])
	}

	return d.unescaped, err
}

// closeString moves past a quote at that position, if there is one.
func (d *decoder) closeString(at int) bool {
	found := at < len(d.rest) && d.rest[at] == '"'
	if found {
		d.rest = d.rest[at+1:]
	}

	return found
}

// key reads a key and its colon.
func (d *decoder) key() (key []byte, err error) {
	if d.peek() != '"' {
		return nil, errSyntax
	}

	end := 1
	for end < len(d.rest) && d.rest[end] > '"' && d.rest[end] != '\\' {
		end++
	}

	if key = d.rest[1:end]; !d.closeString(end) {
		key, err = d.string()
		key = bytes.Clone(key)
	}

	if err == nil && !d.take(':') {
		err = errSyntax
	}

	return key, err
}

// keep returns a copy of a text. Short ones share an allocation.
func (d *decoder) keep(text []byte) string {
	const short, block = 128, 1024

	if len(text) > short {
		return string(text)
	}

	if d.texts.Cap()-d.texts.Len() < len(text) {
		d.texts.Reset()
		d.texts.Grow(block)
	}

	d.texts.Write(text)

	return d.texts.String()[d.texts.Len()-len(text):]
}

// eachField visits the fields of an object, with null as an empty one. Each visit must read the field's value.
func eachField(d *decoder, visit func(key []byte) error) error {
	return d.each('{', '}', func() error {
		key, err := d.key()
		if err != nil {
			return err
		}

		return visit(key)
	})
}

// eachItem visits the items of an array, with null as an empty one.
func eachItem(d *decoder, visit func() error) error { return d.each('[', ']', visit) }

func (d *decoder) each(opener, closer byte, visit func() error) error {
	switch {
	case d.atNull():
		return d.Skip()
	case !d.take(opener):
		return errType
	case d.take(closer):
		return nil
	}

	for more := true; more; more = d.take(',') {
		if err := visit(); err != nil {
			return err
		}
	}

	if !d.take(closer) {
		return errSyntax
	}

	return nil
}
