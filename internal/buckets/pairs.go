package buckets

import (
	"cmp"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/vectors"
)

// pairs are duplicates of one kind, each exactly at the threshold, that a layout is tried on.
type pairs struct {
	codes, partners []vectors.Code
}

func (p *pairs) add(code, toward vectors.Code, threshold float64) {
	p.codes, p.partners = append(p.codes, code), append(p.partners, turn(code, toward, threshold))
}

// thin leaves out each code that is like one before it, so that no crowd of copies speaks for the rest. Those that it
// leaves out show how real duplicates differ, and it returns a pair for each code that has any.
func thin(sample []vectors.Code, threshold float64) (distinct []vectors.Code, found pairs) {
	const codesPerPass = 128

	kept, paired := vectors.NewSet(), map[int]bool{}
	least := vectors.LeastScore(threshold, sample[0].Len())

	for some := range slices.Chunk(sample, codesPerPass) {
		like, settled := slices.Repeat([]int{-1}, len(some)), kept.Len()
		kept.Find(some, 0, least, func(i, position int) { like[i] = position })

		for i, code := range some {
			kept.Find(some[i:i+1], settled, least, func(_, position int) { like[i] = position })

			switch {
			case like[i] < 0:
				kept.Add(code)
				distinct = append(distinct, code)
			case !paired[like[i]] && len(paired) < mostTrials && !slices.Equal(code, distinct[like[i]]):
				paired[like[i]] = true
				found.add(code, distinct[like[i]], threshold)
			}
		}
	}

	return distinct, found
}

// makeUp gives each code a duplicate that is turned toward any other row, and one that is turned toward the nearest.
// Both cross borders more often than noise would, as the rows' own directions drew those.
//
// Real duplicates gather where rows are dense, so the codes with the nearest neighbours also count as kinds apart.
func makeUp(codes, others []vectors.Code, threshold float64) []pairs {
	nearest, densest := vectors.NewSet(others...).Nearest(codes), make([]int, len(codes))
	for i := range densest {
		densest[i] = i
	}

	slices.SortStableFunc(densest, func(a, b int) int { return cmp.Compare(nearest[b].Score, nearest[a].Score) })

	var far, near pairs

	for _, i := range densest {
		far.add(codes[i], others[i], threshold)
		near.add(codes[i], others[nearest[i].Position], threshold)
	}

	kinds := []pairs{far}
	for count := len(codes); count >= leastPairs; count /= 6 {
		kinds = append(kinds, pairs{near.codes[:count], near.partners[:count]})
	}

	return kinds
}

// turn returns the code that has a given cosine to another, on the way to a third.
func turn(from, toward vectors.Code, cosine float64) vectors.Code {
	v, aside := from.Floats(nil), toward.Floats(nil)
	along := vectors.Dot(v, aside) / vectors.Dot(v, v)

	for i := range aside {
		aside[i] -= float64(along * v[i])
	}

	if vectors.Admit(aside) != nil {
		return from
	}

	sine := math.Sqrt((1 - float64(cosine*cosine)) * vectors.Dot(v, v) / vectors.Dot(aside, aside))
	for i := range v {
		v[i] = float64(cosine*v[i]) + float64(sine*aside[i])
	}

	return vectors.Encode(nil, v)
}
