package container

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/internal/borrow"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/tape"
)

// Reader is [Read] for the records of one file, one after another. In OTLP, what a span repeats of an earlier one
// costs it only a comparison of bytes. Its zero value is ready.
type Reader struct {
	decoder decoder
	echoes  span.Echoes[entry]
}

// Read returns the spans of a record. They do not share its memory.
func (r *Reader) Read(record []byte) (Record, error) {
	r.decoder.rest, r.decoder.echoes = record, &r.echoes

	if items, ok := readSoundOTLP(&r.decoder); ok {
		return Record{Format: otlpJSON, Items: items}, nil
	}

	return readAny(string(record))
}

// entry is an attribute's object in a span's list of them.
type entry struct {
	raw   []byte
	value string

	// body is where the string that is the value starts in raw, if the entry is spelled in the usual way, and else 0.
	body int
}

// The usual spelling of an attribute that is a string.
const (
	beforeKey   = `{"key":"`
	beforeValue = `,"value":{"stringValue":"`
	afterValue  = `"}}`
)

// readSpanAttributes is [readAttributes] for a span's own.
func readSpanAttributes(d *decoder, s *span.Span) (span.Attributes, error) {
	if d.echoes == nil {
		return readAttributes(d)
	}

	size := len(d.rest)

	d.echoes.Begin(s)
	defer func() { d.echoes.End(size - len(d.rest)) }()

	return gatherAttributes(d, func() (span.Attribute, error) {
		key, e, err := d.readEntry()
		if err == nil {
			d.echoes.Keep(key, e)
		}

		return span.Attribute{Key: key, Value: e.value}, err
	})
}

func (d *decoder) readEntry() (key string, _ entry, err error) {
	d.peek()

	if key, expected := d.echoes.Expected(); expected != nil && bytes.HasPrefix(d.rest, expected.raw) {
		d.echoes.Earlier(key)
		d.rest = d.rest[len(expected.raw):]

		return key, *expected, nil
	}

	var (
		start   = d.rest
		e       entry
		earlier *entry
	)

	if key, earlier, e = d.readUsualEntry(); e.body == 0 {
		var v value

		d.rest = start
		if key, v, err = readKeyValue(d, 0); earlier == nil {
			earlier, _ = d.echoes.Earlier(key)
		}

		e.value = v.text
	}

	if earlier != nil {
		e.raw = earlier.raw[:0]
	}

	e.raw = append(e.raw, start[:len(start)-len(d.rest)]...)

	return key, e, err
}

// readUsualEntry reads an entry but for its raw bytes. If it is not spelled in the usual way, its body is 0.
func (d *decoder) readUsualEntry() (key string, earlier *entry, e entry) {
	start := d.rest
	if !bytes.HasPrefix(start, []byte(beforeKey)) {
		return "", nil, e
	}

	d.rest = start[len(beforeKey)-1:]

	key, err := readText(d)
	if err != nil || !bytes.HasPrefix(d.rest, []byte(beforeValue)) {
		return "", nil, e
	}

	earlier, _ = d.echoes.Earlier(key)
	body := d.rest[len(beforeValue):]
	known, skipped := d.repeated(earlier, body)

	var size int

	d.unescaped, size = tape.AppendUnescaped(d.unescaped[:0], body[skipped:])
	if d.rest = body[skipped+size:]; !bytes.HasPrefix(d.rest, []byte(afterValue)) {
		return key, earlier, e
	}

	if d.rest, e.body = d.rest[len(afterValue):], len(start)-len(body); known == "" {
		e.value = d.keep(d.unescaped)
	} else {
		e.value = known + borrow.String(d.unescaped)
	}

	return key, earlier, e
}

// repeated returns the start of a string's text that is known from an earlier entry, and its size in the body.
func (d *decoder) repeated(earlier *entry, body []byte) (text string, size int) {
	const longestEscape = len(`\u0000`)

	if earlier == nil || earlier.body == 0 {
		return "", 0
	}

	old := earlier.raw[earlier.body : len(earlier.raw)-len(afterValue)]

	// No escape, and no pair of them, spans a place that has no backslash close before it.
	size = span.SharedPrefix(borrow.String(old), borrow.String(body))
	for size > len(old)/2 && slices.Contains(old[max(0, size-longestEscape):size], '\\') {
		size--
	}

	if size <= len(old)/2 {
		return "", 0
	}

	d.unescaped, _ = tape.AppendUnescaped(d.unescaped[:0], old[size:])

	return earlier.value[:len(earlier.value)-len(d.unescaped)], size
}
