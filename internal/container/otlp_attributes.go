package container

import (
	"math/bits"
	"slices"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/span"
)

// maxNesting bounds lists and maps within one attribute.
const maxNesting = 100

// value is an OTLP AnyValue: a string, or else JSON. An unset one is an empty text that is no string.
type value struct {
	text     string
	isString bool
}

func (v value) write(e *jx.Encoder) {
	switch {
	case v.isString:
		e.Str(v.text)
	case v.text == "":
		e.Null()
	default:
		e.RawStr(v.text)
	}
}

func readAttributes(d *decoder) (span.Attributes, error) {
	return gatherAttributes(d, func() (span.Attribute, error) {
		key, v, err := readKeyValue(d, 0)

		return span.Attribute{Key: key, Value: v.text}, err
	})
}

// gatherAttributes reads a list of attributes, each with next.
func gatherAttributes(d *decoder, next func() (span.Attribute, error)) (span.Attributes, error) {
	all := d.attributes[:0]

	err := eachItem(d, func() error {
		attribute, err := next()
		all = append(all, attribute)

		return err
	})

	if d.attributes = all; len(all) == 0 {
		return nil, err
	}

	return slices.Clone(lastOfEachKey(all)), err
}

// lastOfEachKey removes attributes that a later one overwrites, as a map column must not repeat a key.
func lastOfEachKey(all span.Attributes) span.Attributes {
	if !mayRepeatKey(all) {
		return all
	}

	last := map[string]int{}
	for i, attribute := range all {
		last[attribute.Key] = i
	}

	kept := all[:0]

	for i, attribute := range all {
		if last[attribute.Key] == i {
			kept = append(kept, attribute)
		}
	}

	return kept
}

// mayRepeatKey reports whether two keys have the same hash.
func mayRepeatKey(all span.Attributes) bool {
	var scratch [512]uint32

	slots := scratch[:]
	if 2*len(all) > len(slots) {
		slots = make([]uint32, 1<<bits.Len(uint(2*len(all))))
	}

	for _, attribute := range all {
		hash := xxh3.HashString(attribute.Key)
		at, mark := int(hash>>33)&(len(slots)-1), uint32(hash)|1

		for ; slots[at] != 0; at = (at + 1) & (len(slots) - 1) {
			if slots[at] == mark {
				return true
			}
		}

		slots[at] = mark
	}

	return false
}

func readKeyValue(d *decoder, depth int) (key string, v value, err error) {
	err = eachField(d, func(field []byte) (err error) {
		switch string(field) {
		case "key":
			key, err = readText(d)
		case "value":
			v, err = readValue(d, depth)
		default:
			err = d.Skip()
		}

		return err
	})

	return key, v, err
}

func readValue(d *decoder, depth int) (v value, err error) {
	if depth > maxNesting {
		return v, errType
	}

	err = eachField(d, func(field []byte) (err error) {
		if d.atNull() {
			return d.Skip()
		}

		switch string(field) {
		case "stringValue", "string_value", "bytesValue", "bytes_value":
			v.isString = true
			v.text, err = readText(d)
		case "intValue", "int_value", "doubleValue", "double_value", "boolValue", "bool_value":
			// NaN and Infinity are not JSON, and stay strings.
			v.text, err = readText(d)
			v.isString = depth > 0 && !jsontext.Valid(v.text)
		case "arrayValue", "array_value":
			v.text, err = readArray(d, depth+1)
		case "kvlistValue", "kvlist_value":
			v.text, err = readMap(d, depth+1)
		default:
			err = d.Skip()
		}

		return err
	})

	return v, err
}

func readArray(d *decoder, depth int) (string, error) {
	var e jx.Encoder

	e.ArrStart()
	err := eachValue(d, func() error {
		v, err := readValue(d, depth)
		v.write(&e)

		return err
	})
	e.ArrEnd()

	return string(e.Bytes()), err
}

func readMap(d *decoder, depth int) (string, error) {
	var e jx.Encoder

	e.ObjStart()
	err := eachValue(d, func() error {
		key, v, err := readKeyValue(d, depth)
		e.FieldStart(key)
		v.write(&e)

		return err
	})
	e.ObjEnd()

	return string(e.Bytes()), err
}

func eachValue(d *decoder, visit func() error) error {
	return onlyField(d, "values", func() error { return eachItem(d, visit) })
}
