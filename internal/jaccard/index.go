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
	// share the slots here, which only makes some seem more common than they are.
	classes []uint8

	// Most grams are in the prefix of only one set, and take less room for it.
	once  map[key]holder
	often map[key][]group
	sizes []int32

	// groups counts those in often, and grouped their sets.
	groups, grouped int

	// The rest is room for results.
	ranked  []uint64
	lone    [1]group
	loneSet [1]int32
}

// key is half of a gram. Grams that share one only bring up a few more sets to compare.
type key uint32

func keyOf(gram uint64) key { return key(gram >> 32) }

// holder says where a set has a gram: rest counts that gram and all that come after it.
type holder struct {
	set, rest int32
}

// group is the sets of one size that have a gram in the same place, in the order kept. Rows made from a template
// fall into a few groups, each of which can be ruled out as a whole.
type group struct {
	size, rest int32
	sets       []int32
}

// newIndex indexes sets that hold that many grams in all.
func newIndex(threshold float64, sets iter.Seq[[]uint64], grams int) *index {
	counts := make([]uint32, 1<<max(bits.Len(uint(grams/8)), 12))

	for set := range sets {
		for _, gram := range set {
			counts[gram&uint64(len(counts)-1)]++
		}
	}

	x := &index{
		threshold: threshold, classes: make([]uint8, len(counts)),
		once: map[key]holder{}, often: map[key][]group{},
	}

	for slot, count := range counts {
		x.classes[slot] = uint8(bits.Len32(count))
	}

	for set := range sets {
		x.add(len(set), x.prefix(set))
	}

	return x
}

// bytes returns about how much memory it takes, with the room that maps and slices keep spare.
func (x *index) bytes() int {
	return len(x.classes) + 22*len(x.once) + 56*len(x.often) + 48*x.groups + 5*(x.grouped+len(x.sizes))
}

func (x *index) class(gram uint64) uint8 {
	return x.classes[gram&uint64(len(x.classes)-1)]
}

// prefix returns a set's rarest grams, rarest first: one more than it can lose and still be like itself. They are
// valid until the next call.
func (x *index) prefix(grams []uint64) []uint64 {
	// This is a counting sort by class. The grams are ascending, and stay so within each.
	var starts [32 + 2]int

	for _, gram := range grams {
		starts[x.class(gram)+1]++
	}

	for class := 1; class < len(starts); class++ {
		starts[class] += starts[class-1]
	}

	x.ranked = slices.Grow(x.ranked[:0], len(grams))[:len(grams)]

	for _, gram := range grams {
		start := &starts[x.class(gram)]
		x.ranked[*start] = gram
		*start++
	}

	length := 1
	for rest := len(grams) - 1; similarity(rest, len(grams), rest) >= x.threshold; rest-- {
		length++
	}

	return x.ranked[:length]
}

// add indexes the next set.
func (x *index) add(size int, prefix []uint64) {
	set := int32(len(x.sizes))
	x.sizes = append(x.sizes, int32(size))

	for rank, gram := range prefix {
		at, added := keyOf(gram), holder{set: set, rest: int32(size - rank)}

		groups, often := x.often[at]
		if !often {
			first, once := x.once[at]
			if !once {
				x.once[at] = added

				continue
			}

			delete(x.once, at)
			groups = x.join(nil, first)
		}

		x.often[at] = x.join(groups, added)
	}
}

func (x *index) join(groups []group, h holder) []group {
	size := x.sizes[h.set]
	x.grouped++

	for i := range groups {
		if g := &groups[i]; g.size == size && g.rest == h.rest {
			g.sets = append(g.sets, h.set)

			return groups
		}
	}

	x.groups++

	return append(groups, group{size: size, rest: h.rest, sets: []int32{h.set}})
}

// holders returns the sets whose prefix may have a gram. They are valid until the next call.
func (x *index) holders(gram uint64) []group {
	if groups, ok := x.often[keyOf(gram)]; ok {
		return groups
	}

	only, ok := x.once[keyOf(gram)]
	if !ok {
		return nil
	}

	x.loneSet[0] = only.set
	x.lone[0] = group{size: x.sizes[only.set], rest: only.rest, sets: x.loneSet[:]}

	return x.lone[:]
}
