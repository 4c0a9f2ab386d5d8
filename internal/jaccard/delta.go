package jaccard

import (
	"math/bits"
	"slices"
)

// base is a set that others are held as differences from. Sets that are worth comparing at all share most of their
// grams, and each of those then takes a bit in place of 64.
type base []uint64

// delta is a set as it differs from a base: a bit for each gram of that, and then the grams of its own, ascending.
type delta []uint64

func (b base) words() int { return (len(b) + 63) / 64 }

// split returns the delta of a set. It writes over a buffer, which may be nil.
func (b base) split(buffer delta, grams []uint64) delta {
	d := slices.Grow(buffer[:0], b.words())[:b.words()]
	clear(d)

	at := 0

	for _, gram := range grams {
		for at < len(b) && b[at] < gram {
			at++
		}

		if at < len(b) && b[at] == gram {
			d[at/64] |= 1 << (at % 64)
			at++
		} else {
			d = append(d, gram)
		}
	}

	return d
}

// join undoes split.
func (b base) join(buffer []uint64, d delta) []uint64 {
	grams, own := buffer[:0], d[b.words():]

	for at, gram := range b {
		if d[at/64]>>(at%64)&1 == 0 {
			continue
		}

		for ; len(own) > 0 && own[0] < gram; own = own[1:] {
			grams = append(grams, own[0])
		}

		grams = append(grams, gram)
	}

	return append(grams, own...)
}

// intersect is the function of that name, for deltas.
func (b base) intersect(x, y delta, spare int) (shared, steps int) {
	words := b.words()

	for i := range words {
		shared, spare = shared+bits.OnesCount64(x[i]&y[i]), spare-bits.OnesCount64(x[i]^y[i])
	}

	own, steps := intersect(x[words:], y[words:], spare)

	return shared + own, words + steps
}
