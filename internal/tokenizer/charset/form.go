package charset

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Normalizer brings text into a normal form. It takes its data from package norm, but not the algorithm: that one
// knows newer characters than the library does, and puts a joiner into a long run of marks.
type Normalizer struct {
	form, decomposed norm.Form
	known            Set // the characters that decompose or combine in the library's version of Unicode
}

// NewNormalizer returns the Normalizer of a form. It is safe for concurrent use.
func NewNormalizer(form norm.Form) *Normalizer {
	n := &Normalizer{form: form, decomposed: norm.NFD, known: sets()["normalizable"]}
	if form == norm.NFKC || form == norm.NFKD {
		n.decomposed = norm.NFKD
	}

	// A core is idle while a tokenizer loads. Later, every thread would wait for this table.
	if form == norm.NFC || form == norm.NFKC {
		go composites()
	}

	return n
}

// composites maps a character and the one that combines with it to the result.
var composites = sync.OnceValue(func() map[[2]rune]rune {
	pairs := map[[2]rune]rune{}

	for _, known := range sets()["normalizable"] {
		for char := known.Low; char <= known.High; char++ {
			text := string(char)
			if parts := norm.NFD.String(text); parts != text && norm.NFC.String(parts) == text {
				last, size := utf8.DecodeLastRuneInString(parts)
				first, _ := utf8.DecodeRuneInString(norm.NFC.String(parts[:len(parts)-size]))
				pairs[[2]rune{first, last}] = char
			}
		}
	}

	return pairs
})

// Unsettled yields the start and end of each stretch of a text that may not be in the normal form. Each can be
// normalized by itself.
func (n *Normalizer) Unsettled(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for at := skipSettled(text, 0); at < len(text); at = skipSettled(text, at) {
			end := at
			for end < len(text) && text[end] >= utf8.RuneSelf && !startsIdeograph(text[end]) {
				end++
			}

			// A mark may combine with the ASCII character before it.
			if at > 0 && text[at-1] < utf8.RuneSelf {
				at--
			}

			for at < end {
				start := at + n.form.QuickSpan(text[at:end])
				if at = n.nextBoundary(text[:end], start); start < at && !yield(start, at) {
					return
				}
			}
		}
	}
}

// skipSettled passes over the commonest characters that are in every normal form.
func skipSettled(text []byte, at int) int {
	for at < len(text) {
		switch {
		case at+8 <= len(text) && binary.LittleEndian.Uint64(text[at:])&0x8080808080808080 == 0:
			at += 8
		case text[at] < utf8.RuneSelf:
			at++
		case startsIdeograph(text[at]):
			at += 3
		default:
			return at
		}
	}

	return at
}

// startsIdeograph reports whether a byte starts a character from U+4000 to U+9FFF, which combine with nothing.
func startsIdeograph(b byte) bool { return b >= 0xe4 && b <= 0xe9 }

// nextBoundary returns the first place after at across which nothing combines or changes places.
func (n *Normalizer) nextBoundary(text []byte, at int) int {
	for start := at; at < len(text); {
		next := n.form.Properties(text[at:])

		lead := next
		if parts := next.Decomposition(); parts != nil {
			lead = n.form.Properties(parts)
		}

		if at > start && lead.BoundaryBefore() {
			break
		}

		at += next.Size()
	}

	return at
}

// classed is a character with its canonical combining class.
type classed struct {
	char  rune
	class uint8
}

// Append appends the normal form of a text.
func (n *Normalizer) Append(dst, text []byte) []byte {
	chars := n.decompose(make([]classed, 0, 32), text)
	sortMarks(chars)

	if n.form != n.decomposed {
		chars = n.compose(chars)
	}

	for _, c := range chars {
		dst = utf8.AppendRune(dst, c.char)
	}

	return dst
}

func (n *Normalizer) decompose(chars []classed, text []byte) []classed {
	for _, char := range string(text) {
		if !n.known.Contains(char) {
			chars = append(chars, classed{char, 0})

			continue
		}

		parts := n.decomposed.String(string(char))
		for at, part := range parts {
			chars = append(chars, classed{part, norm.NFD.PropertiesString(parts[at:]).CCC()})
		}
	}

	return chars
}

func sortMarks(chars []classed) {
	for start := 0; start < len(chars); start++ {
		end := start
		for end < len(chars) && chars[end].class != 0 {
			end++
		}

		slices.SortStableFunc(chars[start:end], func(a, b classed) int { return cmp.Compare(a.class, b.class) })
		start = end
	}
}

func (n *Normalizer) compose(chars []classed) []classed {
	out, starter, pairs := chars[:0], -1, composites()

	for _, next := range chars {
		if last := len(out) - 1; starter >= 0 && (starter == last || out[last].class < next.class) {
			if composite, found := pairs[[2]rune{out[starter].char, next.char}]; found {
				out[starter].char = composite

				continue
			}
		}

		if next.class == 0 {
			starter = len(out)
		}

		out = append(out, next)
	}

	return out
}
