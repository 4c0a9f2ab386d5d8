package words

import (
	"math/bits"
	"slices"
)

// GramSet returns the hashes of a text's distinct n-grams, in ascending order. It writes over buffer, which may be
// nil. The memory that it takes follows the number of distinct grams, not the length of the text.
func (s *Splitter) GramSet(buffer []uint64, text string, n int) []uint64 {
	set, limit := buffer[:0], 1<<16

	s.Grams(text, n, func(grams []uint64) {
		if set = append(set, grams...); len(set) > limit {
			slices.Sort(set)
			set = slices.Compact(set)
			limit = max(limit, 2*len(set))
		}
	})

	s.sort(set)

	return slices.Compact(set)
}

// sort borrows the buffers for edges and grams. Hashes are spread evenly, so dealing them out by their top bits
// leaves little for an insertion sort to do.
func (s *Splitter) sort(hashes []uint64) {
	if len(hashes) > len(s.grams) {
		slices.Sort(hashes)

		return
	}

	width := bits.Len(uint(len(hashes)))
	starts, dealt := s.edges[:1<<width], s.grams[:len(hashes)]
	clear(starts)

	for _, hash := range hashes {
		starts[hash>>(64-width)]++
	}

	var before uint16
	for i, count := range starts {
		starts[i], before = before, before+count
	}

	for _, hash := range hashes {
		start := &starts[hash>>(64-width)]
		dealt[*start] = hash
		*start++
	}

	for i, hash := range dealt {
		for ; i > 0 && hashes[i-1] > hash; i-- {
			hashes[i] = hashes[i-1]
		}

		hashes[i] = hash
	}
}
