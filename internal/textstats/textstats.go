// Package textstats measures a text: its lengths, its script, and how repetitive or garbled it is.
package textstats

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/words"
)

// gramWords is the length of the runs of words whose repeats are counted.
const gramWords = 8

// Stats are the measures of one text. Shares are from 0 to 1, and 0 where there is nothing to count.
type Stats struct {
	// Chars counts code points. A last line needs no line break.
	Chars, Words, Lines int

	// Script is Unicode's name for the script that most letters are in, or empty if there are none.
	Script string

	// RepeatedLines is the share of lines, blank ones aside, that equal an earlier one after trimming.
	RepeatedLines float64

	// RepeatedGrams is the share of the runs of 8 words that equal an earlier one.
	RepeatedGrams float64

	// RepeatedChars is the share of characters that equal the one before.
	RepeatedChars float64

	// Garbled is the share of characters that stand for bytes and not for text: control and replacement characters,
	// their escapes, and long runs of base64.
	Garbled float64
}

// IsGarbled reports whether much of the text is binary data or decoded wrongly.
func (s Stats) IsGarbled() bool { return s.Garbled >= 0.3 }

// IsRepetitive reports whether a text of some length is almost all repeats.
func (s Stats) IsRepetitive() bool {
	return s.Chars >= 200 && max(s.RepeatedLines, s.RepeatedGrams, s.RepeatedChars) >= 0.9
}

// Meter measures texts. It is for one goroutine.
type Meter struct {
	splitter *words.Splitter
	hashes   []uint64
	letters  letterCounts
}

// NewMeter returns a meter.
func NewMeter() *Meter {
	return &Meter{splitter: words.NewSplitter(), letters: newLetterCounts()}
}

// Measure returns a text's measures.
func (m *Meter) Measure(text string) Stats {
	var s Stats

	m.measureChars(text, &s)
	m.measureLines(text, &s)

	m.splitter.Words(text, func(hashes []uint64) { s.Words += len(hashes) })

	if grams := s.Words - gramWords + 1; grams > 1 {
		m.hashes = m.splitter.GramSet(m.hashes, text, gramWords)
		s.RepeatedGrams = share(grams-len(m.hashes), grams)
	}

	return s
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

func (m *Meter) measureChars(text string, s *Stats) {
	garbled, repeated, previous := base64Chars(text), 0, rune(-1)

	for at, r := range text {
		s.Chars++

		if r == previous {
			repeated++
		}

		switch previous = r; {
		case 'a' <= r|0x20 && r|0x20 <= 'z':
			m.letters.addLatin()
		case r == '\\':
			garbled += byteEscapeLength(text[at:])
		case isGarbage(r):
			garbled++
		case r >= utf8.RuneSelf && unicode.IsLetter(r):
			m.letters.add(r)
		}
	}

	s.Script = m.letters.takeMost()
	s.RepeatedChars, s.Garbled = share(repeated, s.Chars), share(min(garbled, s.Chars), s.Chars)
}

// isGarbage leaves out white space, and the escape that starts a terminal's colour code.
func isGarbage(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) && r != '\x1b'
}

// byteEscapeLength returns the length of the \x9f, or of the \u0000 for garbage, that s starts with, or else 0.
func byteEscapeLength(s string) int {
	const hex = "0123456789abcdefABCDEF"

	switch {
	case len(s) >= 4 && s[1] == 'x' && strings.Trim(s[2:4], hex) == "" && s[2:4] != "1b":
		return 4
	case len(s) >= 6 && (s[1:5] == "u000" || s[1:5] == "u001" && s[5] != 'b' || strings.EqualFold(s[1:6], "ufffd")):
		return 6
	default:
		return 0
	}
}

// base64Chars counts the characters in long runs of base64, which may be broken into lines.
func base64Chars(text string) (total int) {
	const (
		minRun = 256

		hasLower, hasUpper, hasDigit = 1, 2, 4
	)

	for at := 0; at < len(text); at++ {
		start, line, seen := at, at, 0

	run:
		for ; at < len(text); at++ {
			switch c := text[at]; {
			case 'a' <= c && c <= 'z':
				seen |= hasLower
			case 'A' <= c && c <= 'Z':
				seen |= hasUpper
			case '0' <= c && c <= '9':
				seen |= hasDigit
			case c == '\n' && at-line >= 60:
				line = at + 1
			case c != '+' && c != '/' && c != '=' && c != '\r':
				break run
			}
		}

		if at-start >= minRun && seen == hasLower|hasUpper|hasDigit {
			total += at - start
		}
	}

	return total
}

func (m *Meter) measureLines(text string, s *Stats) {
	m.hashes = m.hashes[:0]

	for line := range strings.Lines(text) {
		s.Lines++

		if line = strings.TrimSpace(line); line != "" {
			m.hashes = append(m.hashes, xxh3.HashString(line))
		}
	}

	slices.Sort(m.hashes)
	s.RepeatedLines = share(len(m.hashes)-len(slices.Compact(m.hashes)), len(m.hashes))
}
