package redact

import (
	"cmp"
	"slices"
	"unsafe"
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

// scan appends the secrets in s to sc.found, in order and without overlaps. Hit is the sieve's first in s, or -1 if
// that is not known yet.
func (sc *scanner) scan(s string, hit, depth int) {
	first, swept := len(sc.found), 0

	for at := 0; at < len(s); {
		if hit < at {
			hit = sc.sieve.next(s, at)
		}

		if hit == len(s) && !sc.thorough {
			break
		}

		start := findLiteral(s, at, hit)

		switch {
		case start < hit && depth < maxDepth:
			w := walk{scanner: sc, text: s, hit: hit, depth: depth}

			if end := w.literal(start); end > start {
				sc.sweep(s, swept, start)
				swept = end
			}

			at, hit = max(swept, start+1), w.hit
		case hit < len(s):
			at = sc.confirm(s, hit, swept)
		default:
			at = hit
		}
	}

	sc.sweep(s, swept, len(s))
	sc.found = sc.found[:first+len(merge(sc.found[first:]))]
}

// confirm tries the triggers at a hit, and returns where to go on. A finding is cut off at floor, where the last
// literal ended.
func (sc *scanner) confirm(s string, hit, floor int) int {
	for _, t := range sc.sieve.candidates(s, hit) {
		if t.match == nil || !t.starts(s[hit:]) {
			continue
		}

		if f := t.match(s, hit); f.Kind != "" {
			f.Start = max(f.Start, floor)
			sc.found = append(sc.found, f)

			return max(f.End, hit+1)
		}
	}

	return hit + 1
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

	return unsafe.String(unsafe.SliceData(text), len(text))
}
