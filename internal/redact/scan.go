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

// cursor remembers the sieve's next hit in a text, so that no byte is sieved twice.
type cursor struct {
	sieve *sieve
	text  string
	hit   int
}

// next returns the first hit at or after from, or the text's length. From must never decrease.
func (c *cursor) next(from int) int {
	if c.hit < from {
		c.hit = c.sieve.next(c.text, from)
	}

	return c.hit
}

// scan appends the secrets in s to sc.found, in order and without overlaps.
func (sc *scanner) scan(s string, depth int) {
	first := len(sc.found)
	hits := cursor{sieve: sc.sieve, text: s, hit: -1}
	swept := 0

	for at := 0; at < len(s); {
		hit := hits.next(at)
		if hit == len(s) && !sc.thorough {
			break
		}

		if start := findLiteral(s, at, hit); start < hit && depth < maxDepth {
			end := sc.literal(s, start, &hits, depth)
			if end > start {
				sc.sweep(s, swept, start)
				swept = end
			}

			at = max(end, start+1)
		} else if at = hit; hit < len(s) {
			at = sc.confirm(s, hit, swept)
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
