// Package jaccard keeps the first of each kind among sets of hashes, by their exact Jaccard similarity.
package jaccard

import "slices"

const (
	// crowd is the number of kept sets from which on they are indexed. Until then, each is looked at.
	crowd = 32

	// patience is the number of steps of searching for each kept gram that cost more than making the index again.
	patience = 32
)

// Sieve is offered sets one by one, and keeps each that is not like one that it kept before. It never misses a
// likeness, and holds nothing of a set that it does not keep. It is for one goroutine.
type Sieve struct {
	threshold float64

	// The sketches of the kept sets lie apart from them, as most comparisons read nothing else.
	kept     []keptSet
	sketches []sketch

	// base is the first set. The two counts are of all that are kept.
	base              base
	grams, deltaBytes int

	// steps counts the work of searching, and indexedAt is what it stood at when the index was made of so many sets.
	steps, indexedAt, indexed int

	// index is nil while few sets are kept.
	index *index

	// offered is the set at hand, and offers numbers it.
	offered offer
	offers  int
}

type keptSet struct {
	delta delta
	size  int

	// comparedIn is the last offer that was compared with this set.
	comparedIn int
}

type offer struct {
	grams  []uint64
	sketch sketch

	// A sieve's offer also has these. The prefix is nil without an index.
	delta  delta
	prefix []uint64
}

// Match names a kept set, by how many were kept before it.
type Match struct {
	Kept       int
	Similarity float64
}

// NewSieve returns a sieve for which two sets are alike if |A∩B| / |A∪B|, in float64, is the threshold or more. The
// threshold is above 0 and at most 1.
func NewSieve(threshold float64) *Sieve {
	return &Sieve{threshold: threshold}
}

// Offer returns the first kept set that is like this one, or else keeps a copy of it. The grams must be distinct,
// ascending and at least one, and their bits should look random.
func (s *Sieve) Offer(grams []uint64) (match Match, found bool) {
	if s.base == nil {
		s.base = slices.Clone(grams)
	}

	if match, found = s.Find(grams); !found {
		s.keep(&s.offered)
	}

	return match, found
}

// Find is Offer, but keeps nothing.
func (s *Sieve) Find(grams []uint64) (match Match, found bool) {
	if s.needsIndex() {
		s.index = nil // so that there are never two
		s.index, s.indexedAt, s.indexed = newIndex(s.threshold, s.sets, s.grams), s.steps, len(s.kept)
	}

	s.offers++
	s.offered = offer{grams: grams, sketch: sketchOf(grams), delta: s.base.split(s.offered.delta, grams)}

	if s.index == nil {
		match = s.scan(&s.offered)
	} else {
		s.offered.prefix = s.index.prefix(grams)
		match = s.search(&s.offered)
	}

	return match, match.Kept < len(s.kept)
}

// needsIndex reports whether to make an index. That ranks grams by how common they are then, and once this misleads it,
// it is made again: sooner if the sets have grown manyfold, which cannot happen often.
func (s *Sieve) needsIndex() bool {
	const manyfold = 4

	if s.index == nil {
		return len(s.kept) >= crowd
	}

	searching := s.steps - s.indexedAt

	return searching > patience*s.grams || searching > s.grams && len(s.kept) >= manyfold*s.indexed
}

// Bytes returns about how much memory the kept sets take.
func (s *Sieve) Bytes() int {
	const perSet = 96

	bytes := 8*len(s.base) + s.deltaBytes + perSet*len(s.kept)
	if s.index != nil {
		bytes += s.index.bytes()
	}

	return bytes
}

func (s *Sieve) keep(offered *offer) {
	if s.index != nil {
		s.index.add(len(offered.grams), offered.prefix)
	}

	kept := keptSet{delta: slices.Clone(offered.delta), size: len(offered.grams)}
	s.kept, s.sketches = append(s.kept, kept), append(s.sketches, offered.sketch)
	s.grams, s.deltaBytes = s.grams+kept.size, s.deltaBytes+8*cap(kept.delta)
}

// sets yields the grams of each kept set, which are valid until the next.
func (s *Sieve) sets(yield func([]uint64) bool) {
	var grams []uint64

	for _, kept := range s.kept {
		if grams = s.base.join(grams, kept.delta); !yield(grams) {
			return
		}
	}
}

// scan and search return a match past the last kept set if there is none.
func (s *Sieve) scan(offered *offer) Match {
	best := Match{Kept: len(s.kept)}

	for at, kept := range s.kept {
		if best = s.firstAlike(offered, []int32{int32(at)}, kept.size, best); best.Kept == at {
			break
		}
	}

	return best
}

func (s *Sieve) search(offered *offer) Match {
	best, size := Match{Kept: len(s.kept)}, len(offered.grams)

	for rank, gram := range offered.prefix {
		for _, group := range s.index.holders(gram) {
			s.steps++

			// If this is the rarest gram that two sets share, they can share only those from it on. If it is not,
			// the pair had its turn at a rarer one.
			if similarity(min(size-rank, int(group.rest)), size, int(group.size)) >= s.threshold {
				best = s.firstAlike(offered, group.sets, int(group.size), best)
			}
		}
	}

	return best
}

// firstAlike looks among kept sets of one size for a match that was kept before the best so far.
func (s *Sieve) firstAlike(offered *offer, sets []int32, size int, best Match) Match {
	needed := needed(s.threshold, len(offered.grams), size)
	spare := len(offered.grams) + size - 2*needed

	for {
		passed := offered.sketch.firstWithin(spare, s.sketches[:best.Kept], sets)
		if s.steps += passed; passed == len(sets) || int(sets[passed]) >= best.Kept {
			return best
		}

		at := int(sets[passed])
		sets = sets[passed+1:]

		if s.steps++; s.kept[at].comparedIn == s.offers {
			continue
		}

		shared, steps := s.base.intersect(offered.delta, s.kept[at].delta, spare)
		if shared >= needed {
			return Match{Kept: at, Similarity: similarity(shared, len(offered.grams), size)}
		}

		// Only a comparison that fails is work that a better index could save.
		s.steps += steps
		s.kept[at].comparedIn = s.offers
	}
}

// needed returns the fewest grams that sets of two sizes must share to be alike. Algebra gives a close guess, and
// the very division that defines likeness settles it.
func needed(threshold float64, a, b int) int {
	shared := max(int(threshold/(1+threshold)*float64(a+b))-1, 0)
	for similarity(shared, a, b) < threshold {
		shared++
	}

	return shared
}

func similarity(shared, a, b int) float64 {
	return float64(shared) / float64(a+b-shared)
}

// intersect counts the grams that two sets share. It gives up once more than spare are in only one of them.
func intersect(a, b []uint64, spare int) (shared, steps int) {
	i, j := 0, 0

	for i < len(a) && j < len(b) && i+j-2*shared <= spare {
		switch {
		case a[i] == b[j]:
			i, j, shared = i+1, j+1, shared+1
		case a[i] < b[j]:
			i++
		default:
			j++
		}
	}

	return shared, i + j - shared
}
