package split

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/charset"
)

// class is a set of the kinds of character that the scanners tell apart. Each character is of one kind.
type class uint8

const (
	upper    class = 1 << iota // Lu, Lt
	lower                      // Ll
	caseless                   // Lm, Lo
	mark                       // M
	number                     // N
	space                      // \s
	sign                       // P, S
	other

	letter = upper | lower | caseless
	symbol = mark | sign | other // [^\s\p{L}\p{N}]
)

// classes gives the kind of every character.
type classes [unicode.MaxRune + 1]class

var allClasses = sync.OnceValue(func() *classes {
	c := new(classes)
	c.fill(charset.Set{}.Complement(), other)
	c.fill(charset.Space(), space)

	for name, kind := range map[string]class{
		"Lu": upper, "Lt": upper, "Ll": lower, "Lm": caseless, "Lo": caseless, "M": mark, "N": number, "P": sign, "S": sign,
	} {
		c.fill(charset.Property(name), kind)
	}

	return c
})

func (c *classes) fill(set charset.Set, kind class) {
	for _, r := range set {
		for char := r.Low; char <= r.High; char++ {
			c[char] = kind
		}
	}
}

// peek returns the kind of the character at a place, and where it ends. At the end of the text there is no kind.
func (c *classes) peek(text []byte, at int) (kind class, end int) {
	if at >= len(text) {
		return 0, at
	}

	if first := text[at]; first < utf8.RuneSelf {
		return c[first], at + 1
	}

	char, size := utf8.DecodeRune(text[at:])

	return c[char], at + size
}

// run returns the end of the characters of some kinds that start at a place.
func (c *classes) run(text []byte, at int, kinds class) int {
	for at < len(text) {
		if first := text[at]; first < utf8.RuneSelf {
			if c[first]&kinds == 0 {
				break
			}

			at++

			continue
		}

		if isIdeograph(text[at]) && kinds&caseless != 0 {
			at += 3

			continue
		}

		char, size := utf8.DecodeRune(text[at:])
		if c[char]&kinds == 0 {
			break
		}

		at += size
	}

	return at
}

// isIdeograph reports whether a byte starts a character from U+5000 to U+9FFF, all of which are letters without case.
func isIdeograph(first byte) bool { return first-0xe5 <= 0xe9-0xe5 }

// numbers scans \p{N}{0,most}.
func (c *classes) numbers(text []byte, at, most int) int {
	for range most {
		kind, end := c.peek(text, at)
		if kind != number {
			break
		}

		at = end
	}

	return at
}

// blanks scans \s+(?!\S)|\s+ from white space: all of it, but for the last character if something follows.
func (c *classes) blanks(text []byte, at int) int {
	end := c.run(text, at, space)
	if _, size := utf8.DecodeLastRune(text[:end]); end < len(text) && end-size > at {
		return end - size
	}

	return end
}

// lines scans \s*[\r\n]+|\s+(?!\S)|\s+ from white space.
func (c *classes) lines(text []byte, at int) int {
	for end := c.run(text, at, space); end > at; end-- {
		if isBreak(text[end-1]) {
			return end
		}
	}

	return c.blanks(text, at)
}

func isBreak(b byte) bool { return b == '\n' || b == '\r' }

// breaks scans [\r\n]*.
func breaks(text []byte, at int) int {
	for at < len(text) && isBreak(text[at]) {
		at++
	}

	return at
}

// contraction scans (?:'s|'t|'re|'ve|'m|'ll|'d)?, in either case if folded is set.
func contraction(text []byte, at int, folded bool) int {
	if at+1 >= len(text) || text[at] != '\'' {
		return at
	}

	var next [2]byte

	copy(next[:], text[at+1:])

	if folded {
		if string(next[:]) == "ſ" {
			return at + 3
		}

		next[0] |= 'a' - 'A'
		next[1] |= 'a' - 'A'
	}

	switch string(next[:]) {
	case "re", "ve", "ll":
		return at + 3
	}

	switch next[0] {
	case 's', 't', 'm', 'd':
		return at + 2
	}

	return at
}
