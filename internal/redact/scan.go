package redact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/borrow"
)

// maxDepth is how many layers of quoting are decoded. Deeper ones are searched as they stand.
const maxDepth = 12

// scanner holds the state of one search, and keeps its buffers for the next.
type scanner struct {
	*Redactor

	found   []Finding
	frames  []frame
	decoded [maxDepth][]byte
}

// scan appends the secrets in s to sc.found, in order and without overlaps. Hit is the sieve's first in s. The
// label counts if s is a list or an object.
func (sc *scanner) scan(label Label, s string, hit, depth int) {
	first := len(sc.found)

	if label.rule != nil && !oneOf(s, space.skip(s, 0), "[{") {
		label = Label{}
	}

	sc.scanAsWritten(label, s, hit, depth)

	// A colour code may be all that sets a key apart from the word before it, so both readings count.
	if hit < len(s) && depth < maxDepth && strings.Contains(s[hit:], colourStart) {
		sc.scanWithoutColours(label, s, depth)
	}

	sc.found = sc.found[:first+len(merge(sc.found[first:]))]
}

// scanAsWritten appends findings in any order. List is the label of the literal that comes next, if it has one.
func (sc *scanner) scanAsWritten(list Label, s string, hit, depth int) {
	swept := 0

	for at := 0; at < len(s); {
		if hit < at {
			hit = sc.sieve.next(s, at)
		}

		if hit == len(s) && !sc.thorough && list.rule == nil {
			break
		}

		var start int
		if list.rule == nil {
			start = findLiteral(s, at, hit)
		} else {
			start = space.skip(s, at)
		}

		switch {
		case start < hit && depth < maxDepth:
			w := walk{scanner: sc, text: s, hit: hit, depth: depth, label: list}

			if end := w.literal(start); end > start {
				sc.sweep(s, swept, start)
				swept = end
			}

			at, hit, list = max(swept, start+1), w.hit, Label{}
		case hit < len(s):
			at, list = sc.confirm(s, hit, swept)
		default:
			at = hit
		}
	}

	sc.sweep(s, swept, len(s))
}

// confirm tries the triggers at a hit, and returns where to go on, with the label of the literal there if it has one.
// A finding is cut off at floor, where the last literal ended.
func (sc *scanner) confirm(s string, hit, floor int) (int, Label) {
	for _, t := range sc.sieve.candidates(s, hit) {
		if t.match == nil || !t.starts(s[hit:]) {
			continue
		}

		if f := t.match(s, hit); f.list.rule != nil {
			return f.Start, f.list
		} else if f.Kind != "" {
			f.Start = max(f.Start, floor)
			sc.found = append(sc.found, f)

			return max(f.End, hit+1), Label{}
		}
	}

	return hit + 1, Label{}
}

// merge sorts findings and joins those that overlap, under the kind of the first.
func merge(found []Finding) []Finding {
	if len(found) < 2 {
		return found
	}

	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })

	merged := found[:1]
	for _, f := range found[1:] {
		if last := &merged[len(merged)-1]; f.Start < last.End {
			last.End = max(last.End, f.End)
		} else {
			merged = append(merged, f)
		}
	}

	return merged
}

// decode returns the text that a string's body stands for. It is valid until the next call at the same depth.
func (sc *scanner) decode(body string, depth int) string {
	if !hasEscape(body) {
		return body
	}

	text := appendUnescaped(sc.decoded[depth][:0], body)
	sc.decoded[depth] = text

	return borrow.String(text)
}
