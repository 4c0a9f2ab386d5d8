package stats

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// Totals has two sums for each of some items, as [Fieller] takes them.
type Totals struct {
	Numerators, Denominators []float64
}

// RatioGrowth returns how many times the ratio of some items' sums is that of others, which are unrelated. The
// interval is Welch's on the logarithms, by the delta method. A ratio of 0 or without bound gives a single point.
func RatioGrowth(before, after Totals) Interval {
	a, b := ratioOf(before.Numerators, before.Denominators), ratioOf(after.Numerators, after.Denominators)
	na, nb := float64(len(before.Numerators)), float64(len(after.Numerators))

	growth := b.value / a.value
	if a.value == 0 && b.value == 0 {
		growth = 1
	}

	va, vb := a.logVariance(na), b.logVariance(nb)
	if growth == 0 || math.IsInf(growth, 1) || va+vb == 0 {
		return Interval{Number(growth), Number(growth), Number(growth)}
	}

	reach := math.Exp(welch(va, na, vb, nb))

	return Interval{Number(growth), Number(growth / reach), Number(growth * reach)}
}

// logVariance is the square of the standard error of the ratio's logarithm, for n pairs.
func (r ratio) logVariance(n float64) float64 {
	if r.value == 0 {
		return 0
	}

	above := r.value * r.below

	return r.residualVariance / (n * above * above)
}

// ClusteredQuantile returns [Quantile] of positive values that come in groups, such as the trials of a task. Its
// interval lies between two of the values, or reaches 0 or infinity where they are too few. Values that go together
// count as fewer.
func ClusteredQuantile(groups [][]float64, q float64) Interval {
	values := slices.Concat(groups...)
	found := Interval{Number(Quantile(values, q)), 0, Number(math.Inf(1))}

	n := int(float64(len(values)) / designEffect(groups, float64(found.Estimate)))
	if len(groups) < 2 || n < 1 {
		return found
	}

	// Of n values, the count of those below the true quantile is binomial.
	below := distuv.Binomial{N: float64(n), P: q}
	lowRank := sort.Search(n, func(k int) bool { return below.CDF(float64(k)) > alpha/2 })
	highRank := 1 + sort.Search(n, func(k int) bool { return below.CDF(float64(k)) >= 1-alpha/2 })

	if lowRank >= 1 {
		found.Low = Number(Quantile(values, float64(lowRank)/float64(n)))
	}

	if highRank <= n {
		found.High = Number(Quantile(values, float64(highRank)/float64(n)))
	}

	return found
}

// designEffect returns how many of the values are worth one independent one, for the share that is above a bound. If
// none is above it, a group counts as one.
func designEffect(groups [][]float64, bound float64) float64 {
	var (
		above                 = make([]float64, len(groups))
		all, allAbove, square float64
	)

	for i, group := range groups {
		for _, value := range group {
			if value > bound {
				above[i]++
			}
		}

		size := float64(len(group))
		all, allAbove, square = all+size, allAbove+above[i], square+size*size
	}

	if allAbove == 0 {
		return square / all
	}

	share, scatter := allAbove/all, 0.0
	for i, group := range groups {
		scatter += math.Pow(above[i]-share*float64(len(group)), 2)
	}

	// Rounding must not make single values count as fewer.
	return max(1, scatter/(all*share*(1-share))-1e-9)
}

// Growth returns how many times one positive figure is another, from an interval of each and for unrelated items. It
// joins their reaches on the scale of logarithms, as variances add.
func Growth(before, after Interval) Interval {
	reach := func(high, low Number) float64 { return math.Log(float64(high / low)) }
	down := math.Hypot(reach(after.Estimate, after.Low), reach(before.High, before.Estimate))
	up := math.Hypot(reach(after.High, after.Estimate), reach(before.Estimate, before.Low))
	growth := after.Estimate / before.Estimate

	return Interval{growth, growth / Number(math.Exp(down)), growth * Number(math.Exp(up))}
}
