// Package jsontext works on JSON held as text, without ever turning a number into a float or an object into a map.
package jsontext

import (
	"bytes"
	"io"
	"strings"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/borrow"
)

const space = " \t\r\n"

// Decoder returns a decoder that reads the text in place. What it returns must not be written to.
func Decoder(text string) *jx.Decoder {
	return jx.DecodeBytes(borrow.Bytes(text))
}

// atEnd reports whether the decoder has nothing left but white space.
func atEnd(d *jx.Decoder) bool {
	return d.Skip() == io.EOF //nolint:errorlint // A wrapped EOF is a value that was cut off.
}

// Valid reports whether the text is one JSON value, nested no deeper than the functions here can follow.
func Valid(text string) bool {
	d := Decoder(text)

	return d.Skip() == nil && atEnd(d)
}

// Nested reports whether the text starts like an object or an array.
func Nested(text string) bool {
	text = strings.TrimLeft(text, space)

	return text != "" && (text[0] == '{' || text[0] == '[')
}

// Compact returns the value without white space and with its characters in UTF-8 instead of escapes. Digits and the
// order of keys stay. Text that is not JSON is returned as it is.
func Compact(text string) string {
	compact, ok := Rewrite(text, func(key string) string { return key }, func(_, value string) string { return value })
	if !ok {
		return text
	}

	return compact
}

// Rewrite is [Compact] with every key and every string replaced. A string is handed over with the key that it
// stands under, directly or in an array. It reports false if the text is not JSON.
func Rewrite(text string, key func(string) string, value func(key, text string) string) (string, bool) {
	if !Valid(text) {
		return "", false
	}

	r := rewriter{key: key, value: value}
	r.out.Grow(len(text))
	err := r.copy(Decoder(text), "")

	return string(r.out.Bytes()), err == nil
}

type rewriter struct {
	out   jx.Encoder
	key   func(string) string
	value func(key, text string) string
}

func (r *rewriter) copy(d *jx.Decoder, under string) error {
	switch d.Next() {
	case jx.Object:
		r.out.ObjStart()
		defer r.out.ObjEnd()

		return d.Obj(func(d *jx.Decoder, key string) error {
			r.out.FieldStart(r.key(key))

			return r.copy(d, key)
		})
	case jx.Array:
		r.out.ArrStart()
		defer r.out.ArrEnd()

		return d.Arr(func(d *jx.Decoder) error { return r.copy(d, under) })
	case jx.String:
		text, err := d.Str()
		r.out.Str(r.value(under, text))

		return err
	default:
		raw, err := d.Raw()
		r.out.Raw(bytes.TrimSpace(raw))

		return err
	}
}

// Fingerprint returns a hash that stays the same when a value is parsed and written again: white space, escapes,
// the order of keys and zeros that end a fraction do not count. Text that is not JSON is hashed as it is.
func Fingerprint(text string) uint64 {
	d := Decoder(text)

	sum, err := fingerprint(d, 0)
	if err != nil || !atEnd(d) {
		return xxh3.HashString(text)
	}

	return sum
}

func fingerprint(d *jx.Decoder, seed uint64) (uint64, error) {
	kind := d.Next()
	sum := xxh3.HashSeed([]byte{byte(kind)}, seed)

	switch kind {
	case jx.Object:
		seed = sum
		err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			member, err := fingerprint(d, xxh3.HashSeed(key, seed))
			sum += member

			return err
		})

		return sum, err
	case jx.Array:
		err := d.Arr(func(d *jx.Decoder) (err error) {
			sum, err = fingerprint(d, sum)

			return err
		})

		return xxh3.HashStringSeed("]", sum), err
	case jx.String:
		text, err := d.StrBytes()

		return xxh3.HashSeed(text, sum), err
	default:
		raw, err := d.Raw()
		if raw = bytes.TrimSpace(raw); bytes.ContainsRune(raw, '.') && !bytes.ContainsAny(raw, "eE") {
			raw = bytes.TrimSuffix(bytes.TrimRight(raw, "0"), []byte("."))
		}

		return xxh3.HashSeed(raw, sum), err
	}
}
