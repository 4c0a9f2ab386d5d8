package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Wilson returns the share that some of all are, with Wilson's interval.
func Wilson(some, all int) Interval {
	if all == 0 {
		return Interval{Unknown(), 0, 1}
	}

	z, n := distuv.UnitNormal.Quantile(1-alpha/2), float64(all)
	p, pull := float64(some)/n, z*z/n

	found := around(p, (p+pull/2)/(1+pull), z*math.Sqrt((p*(1-p)+pull/4)/n)/(1+pull))
	found.Low, found.High = max(0, found.Low), min(1, found.High)

	return found
}

// ZeroIn returns the highest rate at which something could still be missed in n tries, one time in twenty. That is
// about 3/n.
func ZeroIn(n int) float64 { return -math.Expm1(math.Log(alpha) / float64(n)) }

// MoreToRuleOut returns how many more tries without a hit it takes until a rate would give so few hits at most one
// time in twenty, which is the exact binomial test. The rate must be above 0.
func MoreToRuleOut(hits, tries int, rate float64) int {
	enough := func(n float64) bool { return distuv.Binomial{N: n, P: rate}.CDF(float64(hits)) <= alpha }
	if enough(float64(tries)) {
		return 0
	}

	return cmp.Or(more(tries, enough), mostItems)
}

// PassK returns pass^k, the chance that k trials of an item all pass, from each item's passes among so many trials.
func PassK(passes []int, trials, k int) float64 {
	var sum float64

	for _, passed := range passes {
		chance := 1.0
		for drawn := range k {
			chance *= float64(max(0, passed-drawn)) / float64(trials-drawn)
		}

		sum += chance
	}

	return sum / float64(len(passes))
}

// Quantile returns the least of the values that at least the share q of them do not exceed, or NaN if there are none.
// It never interpolates, so values may be infinite.
func Quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}

	// A product such as 0.07 * 100 comes out a hair above the whole number that it is.
	rank := int(math.Ceil(q*float64(len(values)) - 1e-9))

	return slices.Sorted(slices.Values(values))[max(rank, 1)-1]
}
