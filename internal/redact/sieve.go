package redact

import "strings"

// trigger ties a matcher to a literal without which it cannot match.
type trigger struct {
	literal string

	// anyCase makes the literal, which is then in lower case, match in either.
	anyCase bool

	// plausible, if set, rules out a literal by what follows it. It must not do so where match would succeed once the
	// text is decoded. It spares most texts the walk through their JSON.
	plausible func(rest string) bool

	// match is given a text and the place of the literal in it. Its result has no Kind if there is no secret. To
	// keep the search linear, it may read far only if it succeeds or if no later literal can make it read there again.
	match func(s string, at int) Finding
}

func (t *trigger) starts(s string) bool {
	found := t.anyCase && hasPrefixFold(s, t.literal) || !t.anyCase && strings.HasPrefix(s, t.literal)

	return found && (t.plausible == nil || t.plausible(s[len(t.literal):]))
}

// sieve finds any of many literals in one pass. It hashes the three bytes at each place into a table that is almost
// empty, so that a place costs a few instructions, none of which waits for the place before.
type sieve struct {
	// slots holds the number of a bucket for each hash. Bucket 0 is empty.
	slots   [1 << 16]uint8
	buckets [256][]*trigger
}

const gramBytes = 3

func hashGram(gram uint32) uint16 {
	// The multiplier's low byte is 0, which pushes a fourth byte out of the product.
	return uint16(gram * 0x9E377900 >> 16)
}

func newSieve(triggers []trigger) *sieve {
	sv := &sieve{}

	for i := range triggers {
		t := &triggers[i]

		for _, gram := range t.grams() {
			hash := hashGram(gram)
			sv.slots[hash] = uint8(hash%255) + 1

			if bucket := &sv.buckets[sv.slots[hash]]; len(*bucket) == 0 || (*bucket)[len(*bucket)-1] != t {
				*bucket = append(*bucket, t)
			}
		}
	}

	return sv
}

// grams returns every three bytes that a match of the literal can start with.
func (t *trigger) grams() []uint32 {
	grams := []uint32{0}

	for i := range gramBytes {
		var longer []uint32

		for c := range uint32(256) {
			if i >= len(t.literal) || byte(c) == t.literal[i] || t.anyCase && toLower(byte(c)) == t.literal[i] {
				for _, gram := range grams {
					longer = append(longer, gram|c<<(8*i))
				}
			}
		}

		grams = longer
	}

	return grams
}

// candidates returns the triggers that may start at s[i], in the order in which they were given.
func (sv *sieve) candidates(s string, i int) []*trigger {
	gram := uint32(s[i]) | uint32(byteAt(s, i+1))<<8 | uint32(byteAt(s, i+2))<<16

	return sv.buckets[sv.slots[hashGram(gram)]]
}

// next returns the first place in s[from:] where a literal starts, or len(s).
func (sv *sieve) next(s string, from int) int {
	for i := from; i < len(s); i++ {
		i = sv.skip(s, i)

		for _, t := range sv.candidates(s, i) {
			if t.starts(s[i:]) {
				return i
			}
		}
	}

	return len(s)
}

// skip passes over places whose slots are empty. It stops short of the end of s.
func (sv *sieve) skip(s string, i int) int {
	for ; i+8 <= len(s); i += 4 {
		b := s[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56

		switch {
		case sv.slots[hashGram(uint32(w))] != 0:
			return i
		case sv.slots[hashGram(uint32(w>>8))] != 0:
			return i + 1
		case sv.slots[hashGram(uint32(w>>16))] != 0:
			return i + 2
		case sv.slots[hashGram(uint32(w>>24))] != 0:
			return i + 3
		}
	}

	return i
}
