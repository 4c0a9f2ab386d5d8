// Package counted puts texts among other bytes, each after its length as a varint. Content hashes and trajectory ids
// are made of this encoding, so it must never change.
package counted

import "encoding/binary"

// Append appends a text.
func Append(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// Cut returns the text that [Append] put at the start of src, and what follows it.
func Cut(src []byte) (text string, rest []byte) {
	size, from := binary.Uvarint(src)

	return string(src[from:][:size]), src[from:][size:]
}
