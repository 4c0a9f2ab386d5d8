package container

import (
	"math/big"
	"strconv"
)

// readText reads a string, or the spelling of a number or a boolean; null is empty.
func readText(d *decoder) (string, error) {
	read := (*decoder).raw

	switch d.peek() {
	case '"':
		read = (*decoder).string
	case 'n':
		return "", d.Skip()
	case '{', '[':
		return "", errType
	}

	text, err := read(d)

	return d.keep(text), err
}

// readInt reads an integer in any spelling that protobuf's JSON allows, without rounding it.
func readInt(d *decoder) (int64, error) {
	text, err := readText(d)
	if err != nil || text == "" {
		return 0, err
	}

	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}

	// The float only shows that the exponent is small enough to work with.
	if rough, err := strconv.ParseFloat(text, 64); err != nil || len(text) > 40 || rough != 0 && rough < 1 {
		return 0, errType
	}

	exact, _, err := big.ParseFloat(text, 10, 256, big.ToZero)
	if err != nil {
		return 0, errType
	}

	n, accuracy := exact.Int64()
	if accuracy != big.Exact {
		return 0, errType
	}

	return n, nil
}

// readEnum reads a number or a name, and gives it to the enum's parser.
func readEnum(d *decoder, parse func(string) string) (string, error) {
	text, err := readText(d)

	return parse(text), err
}

// readID reads an id of size bytes, in the form of [normalID].
func readID(d *decoder, size int) (string, error) {
	text, err := readText(d)

	return normalID(text, size), err
}

// onlyField reads one field of an object and skips the rest.
func onlyField(d *decoder, name string, read func() error) error {
	return eachField(d, func(key []byte) error {
		if string(key) != name {
			return d.Skip()
		}

		return read()
	})
}
