package jaccard

import (
	"iter"
	"math/bits"
	"slices"
)

// index finds kept sets by prefix filtering. Put all grams in one order. Two sets that are alike share so many that
// the first of those must come early in both, so only each set's prefix is indexed and looked up. That is exact for
// any order, and fast if rare grams come first.
type index struct {
	threshold float64

	// Grams are ordered by class, which is the number of bits in how many sets hold them, and then by value. They
	// share the slots here, which only makes some seem more common than they are. Each has two, and the lower counts.
	classes []uint8

	// For most grams, held has the one set whose prefix has it, plus one. For the others it has the complement of a
	// position in often. Groups counts those there, and grouped their sets.
	held            table
	often           [][]group
	groups, grouped int

	sizes []int32

	// The rest is room for results.
	ranked  []uint64
	classOf []uint8
	lone    [1]group
	loneSet [1]int32
}

// group is the sets of one size that have a gram in the same place, in the order kept. Rows made from a template
// fall into a few groups, each of which can be ruled out as a whole. Rest counts that gram and all that come after it.
// The first set to have a gram is taken to have it at the front, which rules out less and spares holding the place.
type group struct {
	size, rest int32
	sets       []int32
}

// newIndex indexes sets that hold that many grams in all.
func newIndex(threshold float64, sets iter.Seq[[]uint64], grams int) *index {
	counts := make([]uint32, 1<<max(bits.Len(uint(grams/8)), 12))

	for set := range sets {
		for _, gram := range set {
			a, b := slotsOf(gram, len(counts))
			counts[a]++
			counts[b]++
		}
	}

	x := &index{threshold: threshold, classes: make([]uint8, len(counts))}

	for slot, count := range counts {
		x.classes[slot] = uint8(bits.Len32(count))
	}

	for set := range sets {
		x.add(len(set), x.prefix(set))
	}

	return x
}

// bytes returns about how much memory it takes, with the room that slices keep spare.
func (x *index) bytes() int {
	return len(x.classes) + 8*len(x.held.slots) + 32*len(x.often) + 48*x.groups + 5*(x.grouped+len(x.sizes))
}

// slotsOf returns a gram's two slots among a power of two.
func slotsOf(gram uint64, slots int) (a, b int) {
	return int(gram) & (slots - 1), int(gram>>32) & (slots - 1)
}

// prefix returns a set's rarest grams, rarest first: one more than it can lose and still be like itself. They are
// valid until the next call.
func (x *index) prefix(grams []uint64) []uint64 {
	length := 1
	for rest := len(grams) - 1; similarity(rest, len(grams), rest) >= x.threshold; rest-- {
		length++
	}

	// This is a counting sort by class, less what would land past the prefix. The grams stay ascending within each.
	var starts [32 + 2]int

	x.classOf = slices.Grow(x.classOf[:0], len(grams))[:len(grams)]
	for i, gram := range grams {
		a, b := slotsOf(gram, len(x.classes))
		x.classOf[i] = min(x.classes[a], x.classes[b])
	}

	for _, class := range x.classOf {
		starts[class+1]++
	}

	for class := 1; class < len(starts); class++ {
		starts[class] += starts[class-1]
	}

	x.ranked = slices.Grow(x.ranked[:0], length)[:length]

	for i, class := range x.classOf {
		if start := &starts[class]; *start < length {
			x.ranked[*start] = grams[i]
			*start++
		}
	}

	x.held.reserve(length)
	x.held.touch(x.ranked)

	return x.ranked
}

// add indexes the next set, by what prefix has just returned.
func (x *index) add(size int, prefix []uint64) {
	set := int32(len(x.sizes))
	x.sizes = append(x.sizes, int32(size))

	for rank, gram := range prefix {
		slot := x.held.find(gram)
		if slot.value == 0 {
			x.held.take(slot, gram, set+1)

			continue
		}

		if first := slot.value - 1; first >= 0 {
			slot.value, x.often = ^int32(len(x.often)), append(x.often, x.join(nil, first, x.sizes[first]))
		}

		x.often[^slot.value] = x.join(x.often[^slot.value], set, int32(size-rank))
	}
}

func (x *index) join(groups []group, set, rest int32) []group {
	size := x.sizes[set]
	x.grouped++

	for i := range groups {
		if g := &groups[i]; g.size == size && g.rest == rest {
			g.sets = append(g.sets, set)

			return groups
		}
	}

	x.groups++

	return append(groups, group{size: size, rest: rest, sets: []int32{set}})
}

// holders returns the sets whose prefix may have a gram. They are valid until the next call.
func (x *index) holders(gram uint64) []group {
	value := x.held.find(gram).value

	switch {
	case value == 0:
		return nil
	case value < 0:
		return x.often[^value]
	}

	size := x.sizes[value-1]
	x.loneSet[0] = value - 1
	x.lone[0] = group{size: size, rest: size, sets: x.loneSet[:]}

	return x.lone[:]
}
