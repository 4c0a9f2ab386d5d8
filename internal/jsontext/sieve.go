package jsontext

import (
	"bytes"
	"encoding/binary"
)

// KeySieve tells which JSON texts are worth parsing for some keys. It looks only at every fourth run of four bytes,
// since one of those lies within any quoted key of five letters or more. That is several times as fast as a search
// for each key, whose first byte would be the commonest in JSON.
type KeySieve struct {
	quoted  [][]byte
	longest int

	// parts marks the hash of every run of four bytes in a quoted key.
	parts [1 << partBits]bool
}

const (
	partSize = 4
	partBits = 14
)

func partHash(text []byte) uint32 {
	const golden = 0x9E3779B1

	return binary.LittleEndian.Uint32(text) * golden >> (32 - partBits)
}

// NewKeySieve returns a sieve for keys, each of which has five bytes or more.
func NewKeySieve(keys ...string) *KeySieve {
	s := &KeySieve{}

	for _, key := range keys {
		quoted := []byte(`"` + key + `"`)
		s.quoted, s.longest = append(s.quoted, quoted), max(s.longest, len(quoted))

		for at := range len(quoted) - partSize + 1 {
			s.parts[partHash(quoted[at:])] = true
		}
	}

	return s
}

// Spots reports whether one of the keys stands anywhere in the text, between quotes and without escapes.
func (s *KeySieve) Spots(text []byte) bool {
	for at := s.next(text, 0); at >= 0; at = s.next(text, at+partSize) {
		around := text[max(at-s.longest, 0):min(at+s.longest, len(text))]

		for _, quoted := range s.quoted {
			if bytes.Contains(around, quoted) {
				return true
			}
		}
	}

	return false
}

// next returns the position of the next run that may be a part of a key, or -1.
func (s *KeySieve) next(text []byte, at int) int {
	const stride = 4 * partSize

	for ; at+stride <= len(text); at += stride {
		four := (*[stride]byte)(text[at:])
		if s.parts[partHash(four[0:])] || s.parts[partHash(four[4:])] ||
			s.parts[partHash(four[8:])] || s.parts[partHash(four[12:])] {
			break
		}
	}

	for ; at+partSize <= len(text); at += partSize {
		if s.parts[partHash(text[at:])] {
			return at
		}
	}

	return -1
}
