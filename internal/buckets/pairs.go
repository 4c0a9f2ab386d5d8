package buckets

import (
	"cmp"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/vectors"
)

// pairs are duplicates of one kind that a layout is tried on.
type pairs struct {
	codes, partners []vectors.Code

	// spared is how many of them need not meet.
	spared int
}

// add adds a pair that is exactly at the threshold.
func (p *pairs) add(code, toward vectors.Code, threshold float64) {
	p.codes, p.partners = append(p.codes, code), append(p.partners, turn(code, toward, threshold))
	p.spared = (len(p.codes) - 1) / pairsPerMiss
}

// audit returns the real pairs as they are, which are a fair draw from all. So few are spared that a layout in which
// less than 95% of all meet would pass less than once in 100 times. If there are too few to tell, spared is negative.
func audit(sample, partners []vectors.Code) (found pairs) {
	for i, partner := range partners {
		if partner != nil && len(found.codes) < mostTrials {
			found.codes, found.partners = append(found.codes, sample[i]), append(found.partners, partner)
		}
	}

	found.spared = len(found.codes)/pairsPerMiss - 2

	return found
}

// thin leaves out each code that is like one before it, so that no crowd of copies speaks for the rest. It also
// returns the real pairs of those that remain, moved apart.
func thin(sample, partners []vectors.Code, threshold float64) (distinct []vectors.Code, apart pairs) {
	const codesPerPass = 128

	kept, least := vectors.NewSet(), vectors.LeastScore(threshold, sample[0].Len())

	for start := 0; start < len(sample); start += codesPerPass {
		some, settled := sample[start:min(start+codesPerPass, len(sample))], kept.Len()
		like := make([]bool, len(some))
		kept.Find(some, 0, least, func(i, _ int) { like[i] = true })

		for i, code := range some {
			if kept.Find(some[i:i+1], settled, least, func(_, _ int) { like[i] = true }); like[i] {
				continue
			}

			kept.Add(code)
			distinct = append(distinct, code)

			if partner := partners[start+i]; partner != nil && len(apart.codes) < mostTrials && !slices.Equal(code, partner) {
				apart.add(code, partner, threshold)
			}
		}
	}

	return distinct, apart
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
		kinds = append(kinds, pairs{near.codes[:count], near.partners[:count], (count - 1) / pairsPerMiss})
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
