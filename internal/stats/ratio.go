package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// ratio sums up pairs of values, neither of which is negative.
type ratio struct {
	// value is the ratio of the means, and below the mean of the denominators.
	value, below float64

	// A residual is by how much a numerator exceeds value times its denominator. Working with those, and not with the
	// numerators, keeps the digits that the roots would lose when the two are nearly in proportion.
	residualVariance, belowVariance, covariance float64
}

func ratioOf(numerators, denominators []float64) ratio {
	r := ratio{below: stat.Mean(denominators, nil)}
	r.value = stat.Mean(numerators, nil) / r.below

	residuals := make([]float64, len(numerators))
	for i := range residuals {
		residuals[i] = numerators[i] - r.value*denominators[i]
	}

	r.residualVariance, r.belowVariance = stat.Variance(residuals, nil), stat.Variance(denominators, nil)
	r.covariance = stat.Covariance(residuals, denominators, nil)

	return r
}

// interval solves a·x² + 2b·x - c <= 0, where x is the distance from the estimate, for n pairs.
func (r ratio) interval(n float64) Interval {
	found := Interval{Number(r.value), 0, Number(math.Inf(1))}

	t := student(n - 1)
	scale := t * t / n
	a, b, c := r.below*r.below-scale*r.belowVariance, scale*r.covariance, scale*r.residualVariance
	root := math.Sqrt(b*b + a*c)

	switch {
	case a > 0:
		found.Low, found.High = Number(max(0, r.value-(b+root)/a)), Number(r.value+(root-b)/a)
	case a < 0 && b < 0 && root > 0 && r.value+(root-b)/a <= 0:
		// The solutions are two rays, and only the one that holds the estimate has any ratio above zero.
		found.Low = Number(max(0, r.value-(b+root)/a))
	}

	return found
}

// Fieller returns the ratio of two sums with Fieller's interval, from each item's pair of totals. None may be negative.
// The high end is infinite if the denominators cannot be told from zero.
func Fieller(numerators, denominators []float64) Interval {
	return ratioOf(numerators, denominators).interval(float64(len(numerators)))
}

// MoreForFieller is [MoreForPadded] for [Fieller].
func MoreForFieller(numerators, denominators []float64, bound float64) int {
	r := ratioOf(numerators, denominators)

	return more(len(numerators), func(n float64) bool { return r.interval(n).excludes(bound) })
}
