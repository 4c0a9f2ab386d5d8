package jaccard

import "math/bits"

// sketch has one bit flipped for each gram of a set. Shared grams cancel, so two sketches differ in no more bits
// than their sets differ in grams.
type sketch [4]uint64

func sketchOf(grams []uint64) (s sketch) {
	for _, gram := range grams {
		s[gram>>32%4] ^= 1 << (gram >> 34 % 64)
	}

	return s
}

// firstWithin returns the position of the first of the sets whose sketch differs from this one in at most spare
// bits, or that is past the sketches given. If there is none, it returns their number.
func (s *sketch) firstWithin(spare int, sketches []sketch, sets []int32) int {
	for i, set := range sets {
		if uint(set) >= uint(len(sketches)) {
			return i
		}

		other := &sketches[set]
		differ := bits.OnesCount64(s[0]^other[0]) + bits.OnesCount64(s[1]^other[1]) +
			bits.OnesCount64(s[2]^other[2]) + bits.OnesCount64(s[3]^other[3])

		if differ <= spare {
			return i
		}
	}

	return len(sets)
}
