package bpe

import "unicode/utf8"

// A byte-level vocabulary spells each byte as a visible character. Those of Latin-1 stand for themselves, and the 68
// other bytes take the code points from 256 on, in order.

func byteChar(b byte) rune {
	switch char := rune(b); {
	case b <= ' ':
		return 256 + char
	case b >= 0x7f && b <= 0xa0:
		return 289 + char - 0x7f
	case b == 0xad:
		return 323
	default:
		return char
	}
}

func charByte(char rune) (b byte, found bool) {
	switch {
	case char < 256:
		b = byte(char)
	case char < 289:
		b = byte(char - 256)
	case char < 323:
		b = byte(char - 289 + 0x7f)
	default:
		b = 0xad
	}

	return b, byteChar(b) == char
}

// appendSpelled appends bytes as a byte-level vocabulary spells them.
func appendSpelled(dst, text []byte) []byte {
	for _, b := range text {
		dst = utf8.AppendRune(dst, byteChar(b))
	}

	return dst
}

// appendUnspelled appends the bytes that a token of a byte-level vocabulary stands for. A token with a character
// from outside the alphabet stands for itself.
func appendUnspelled(dst, token []byte) []byte {
	start := len(dst)

	for _, char := range string(token) {
		b, found := charByte(char)
		if !found {
			return append(dst[:start], token...)
		}

		dst = append(dst, b)
	}

	return dst
}
