package chat

import (
	"testing"
	"unicode"
)

func TestWordBytesAreLettersDigitsAndAllBeyondASCII(t *testing.T) {
	for b := range rune(256) {
		want := b > unicode.MaxASCII || unicode.IsLetter(b) || unicode.IsDigit(b)
		if got := wordBytes(string([]byte{byte(b)})) == 1; got != want {
			t.Errorf("%#x: got %t", b, got)
		}
	}
}
