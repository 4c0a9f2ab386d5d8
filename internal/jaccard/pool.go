package jaccard

import (
	"math"
	"math/bits"
	"slices"
)

// taken stands in member.comparedIn, where it keeps the set from any further comparison.
const taken = math.MaxInt

// Pool holds some sets, and is shown any number of others one by one. Each takes out the sets that are like it. It
// never misses a likeness, and holds nothing of a set that it is shown. It is for one goroutine.
type Pool struct {
	threshold float64

	// members are the sets that were left when the pool was last arranged, and numbers are their first positions.
	members  []member
	numbers  []int
	sketches []sketch
	left     int

	// While few sets are left, index is nil. Otherwise present has a bit set for each gram of any member, and the
	// smallest of them has least grams.
	index   *index
	present []uint64
	least   int

	offers int
}

type member struct {
	grams []uint64

	// comparedIn is the last offer that was compared with this set.
	comparedIn int
}

// NewPool returns a pool of sets, which it shares with the caller. They and the threshold are as for a [Sieve].
func NewPool(threshold float64, sets [][]uint64) *Pool {
	p := &Pool{threshold: threshold, left: len(sets)}

	for i, grams := range sets {
		p.members, p.numbers = append(p.members, member{grams: grams}), append(p.numbers, i)
	}

	p.arrange()

	return p
}

// arrange forgets the sets that were taken, and indexes the others.
func (p *Pool) arrange() {
	grams := 0
	p.sketches, p.index = p.sketches[:0], nil

	for i, set := range p.members {
		if set.comparedIn != taken {
			p.numbers[len(p.sketches)] = p.numbers[i]
			p.sketches, grams = append(p.sketches, sketchOf(set.grams)), grams+len(set.grams)
		}
	}

	p.members = slices.DeleteFunc(p.members, func(set member) bool { return set.comparedIn == taken })

	if p.left < crowd {
		return
	}

	p.index, p.least = newIndex(p.threshold, p.sets, grams), grams
	p.present = make([]uint64, 1<<bits.Len(uint(grams/8)))

	for _, set := range p.members {
		p.least = min(p.least, len(set.grams))

		for _, gram := range set.grams {
			p.present[gram/64&uint64(len(p.present)-1)] |= 1 << (gram % 64)
		}
	}
}

func (p *Pool) sets(yield func([]uint64) bool) {
	for _, set := range p.members {
		if !yield(set.grams) {
			return
		}
	}
}

// foreign reports whether a set has too many grams of its own to be like any member. That is cheaper than a search,
// and settles most sets that only share a template with them.
func (p *Pool) foreign(grams []uint64) bool {
	shared := 0
	for _, gram := range grams {
		shared += int(p.present[gram/64&uint64(len(p.present)-1)] >> (gram % 64) & 1)
	}

	return similarity(shared, len(grams), max(shared, p.least)) < p.threshold
}

// Take takes out each set that is like this one, and calls visit with its position in the pool's first list.
func (p *Pool) Take(grams []uint64, visit func(set int, similarity float64)) {
	if p.left == 0 || p.index != nil && p.foreign(grams) {
		return
	}

	p.offers++

	offered := offer{grams: grams, sketch: sketchOf(grams)}

	if p.index == nil {
		for at, set := range p.members {
			p.takeAlike(&offered, []int32{int32(at)}, len(set.grams), visit)
		}
	} else {
		p.search(&offered, visit)
	}

	if p.left <= len(p.members)/2 {
		p.arrange()
	}
}

// search is as in [Sieve].
func (p *Pool) search(offered *offer, visit func(int, float64)) {
	size := len(offered.grams)

	for rank, gram := range p.index.prefix(offered.grams) {
		for _, group := range p.index.holders(gram) {
			if similarity(min(size-rank, int(group.rest)), size, int(group.size)) >= p.threshold {
				p.takeAlike(offered, group.sets, int(group.size), visit)
			}
		}
	}
}

// takeAlike looks among sets of one size.
func (p *Pool) takeAlike(offered *offer, sets []int32, size int, visit func(int, float64)) {
	needed := needed(p.threshold, len(offered.grams), size)
	spare := len(offered.grams) + size - 2*needed

	for {
		passed := offered.sketch.firstWithin(spare, p.sketches, sets)
		if passed == len(sets) {
			return
		}

		at := sets[passed]
		set := &p.members[at]

		if sets = sets[passed+1:]; set.comparedIn >= p.offers {
			continue
		}

		set.comparedIn = p.offers

		if shared, _ := intersect(offered.grams, set.grams, spare); shared >= needed {
			set.comparedIn, p.left = taken, p.left-1
			visit(p.numbers[at], similarity(shared, len(offered.grams), size))
		}
	}
}
