package redact

import (
	"strings"

	"github.com/rowmill/rowmill/internal/borrow"
)

// colourStart opens a terminal's colour code.
const colourStart = "\x1b["

// colourLength returns the length of the code that s starts with, or 0. Beside colours, grep writes the one with K.
func colourLength(s string) int {
	if !strings.HasPrefix(s, colourStart) {
		return 0
	}

	end := len(colourStart)
	for oneOf(s, end, "0123456789;:") {
		end++
	}

	if !oneOf(s, end, "mK") {
		return 0
	}

	return end + 1
}

// scanWithoutColours searches s as a terminal shows it. The codes around a secret stay.
func (sc *scanner) scanWithoutColours(label Label, s string, depth int) {
	shown := sc.decoded[depth][:0]

	for at := 0; at < len(s); at++ {
		if code := colourLength(s[at:]); code > 0 {
			at += code - 1
		} else {
			shown = append(shown, s[at])
		}
	}

	if sc.decoded[depth] = shown; len(shown) == len(s) {
		return
	}

	first, text := len(sc.found), borrow.String(shown)
	sc.scan(label, text, sc.sieve.next(text, 0), depth+1)

	// locate returns the place in s of shown[i], for an i that never falls.
	at, passed := 0, 0
	locate := func(i int) int {
		for {
			switch code := colourLength(s[at:]); {
			case code > 0:
				at += code
			case passed < i:
				at, passed = at+1, passed+1
			default:
				return at
			}
		}
	}

	for i := first; i < len(sc.found); i++ {
		f := &sc.found[i]
		f.Start = locate(f.Start)
		f.End = locate(f.End-1) + 1
	}
}
