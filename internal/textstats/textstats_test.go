package textstats

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

func TestWorkedExamples(t *testing.T) {
	meter := NewMeter()

	for text, want := range map[string]Stats{
		"":           {},
		"12 + 3\n":   {Chars: 7, Words: 2, Lines: 1},
		"退款 ok 了吗":   {Chars: 8, Words: 5, Lines: 1, Script: "Han"},
		"Привет, Bo": {Chars: 10, Words: 2, Lines: 1, Script: "Cyrillic"},
		"a\x00\xffb": {Chars: 4, Words: 2, Lines: 1, Script: "Latin", Garbled: 0.5},
		`b'\x89P'`:   {Chars: 8, Words: 2, Lines: 1, Script: "Latin", Garbled: 0.5},

		"a\r\n\n a\nb\na": {Chars: 10, Words: 4, Lines: 5, Script: "Latin", RepeatedLines: 0.5, RepeatedChars: 0.1},

		// Five runs of 8 words, of which two differ.
		"a b a b a b a b a b A B": {Chars: 23, Words: 12, Lines: 1, Script: "Latin", RepeatedGrams: 0.6},
	} {
		if diff := cmp.Diff(want, meter.Measure(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestScriptsAgreeWithTheUnicodeTables(t *testing.T) {
	meter := NewMeter()

	for r := rune(0); r <= unicode.MaxRune; r += 1 + r/4096 {
		script := meter.Measure(string(r)).Script

		hasScript := unicode.IsLetter(r) && !unicode.In(r, unicode.Common, unicode.Inherited)
		if hasScript != (script != "") || hasScript && !unicode.Is(unicode.Scripts[script], r) {
			t.Fatalf("%U is in %q", r, script)
		}
	}
}

func TestOddTexts(t *testing.T) {
	random := make([]byte, 3000)
	if _, err := rand.NewChaCha8([32]byte{}).Read(random); err != nil {
		t.Fatal(err)
	}

	var wrapped, listing strings.Builder

	for i := range 50 {
		fmt.Fprintln(&wrapped, base64.StdEncoding.EncodeToString(random[i*57:][:57]))
		fmt.Fprintf(&listing, "\x1b[32m"+`{"flight": "HAT%03d", "status": "available", "seats": %d}`+"\x1b[0m\n", i, i*7)
	}

	for name, c := range map[string]struct {
		text                string
		garbled, repetitive bool
	}{
		"bytes":          {text: strings.ToValidUTF8(string(random), "\uFFFD"), garbled: true},
		"escaped bytes":  {text: fmt.Sprintf("%q", random), garbled: true},
		"base64":         {text: `{"png": "` + base64.StdEncoding.EncodeToString(random) + `"}`, garbled: true},
		"wrapped base64": {text: wrapped.String(), garbled: true},
		"one line":       {text: strings.Repeat("retrying…\n", 40), repetitive: true},
		"one phrase":     {text: strings.Repeat("I am sorry, ", 40), repetitive: true},
		"one character":  {text: strings.Repeat(".", 400), repetitive: true},
		"short":          {text: "ok\nok\nok\nok\nok\nok\nok\nok\nok\nok\nok"},
		"listing":        {text: listing.String()},
	} {
		if s := NewMeter().Measure(c.text); s.IsGarbled() != c.garbled || s.IsRepetitive() != c.repetitive {
			t.Errorf("%s: %+v", name, s)
		}
	}
}
