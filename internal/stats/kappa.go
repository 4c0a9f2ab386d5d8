package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// KappaInterval returns [Confusion.Kappa] with the large-sample interval of Fleiss, Cohen and Everitt. That is taken
// with one row added to each of the four counts, or a few rows without a disagreement would leave no doubt.
func (c Confusion) KappaInterval() Interval {
	estimate := c.Kappa()
	if !estimate.Finite() {
		return Point(estimate)
	}

	padded := Confusion{c.TruePositives + 1, c.FalseNegatives + 1, c.FalsePositives + 1, c.TrueNegatives + 1}
	reach := Number(distuv.UnitNormal.Quantile(1-alpha/2) * math.Sqrt(padded.kappaVariance()))

	return Interval{
		Estimate: estimate,
		Low:      min(estimate, max(-1, padded.Kappa()-reach)),
		High:     max(estimate, min(1, padded.Kappa()+reach)),
	}
}

func (c Confusion) kappaVariance() float64 {
	n, kappa := float64(c.Count()), float64(c.Kappa())
	tp, fn := float64(c.TruePositives)/n, float64(c.FalseNegatives)/n
	fp, tn := float64(c.FalsePositives)/n, float64(c.TrueNegatives)/n

	good, passed := tp+fn, tp+fp
	chance := good*passed + (1-good)*(1-passed)
	square := func(x float64) float64 { return x * x }

	agreeing := tp*square(1-(good+passed)*(1-kappa)) + tn*square(1-(2-good-passed)*(1-kappa))
	differing := square(1-kappa) * (fn*square(1-good+passed) + fp*square(1+good-passed))

	return (agreeing + differing - square(kappa-chance*(1-kappa))) / (n * square(1-chance))
}
