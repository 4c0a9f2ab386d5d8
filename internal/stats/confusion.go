package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Confusion counts a judge's verdicts against reference labels. A positive is a pass. A figure that the counts cannot
// give is unknown.
type Confusion struct {
	TruePositives  int `json:"true_positives"`
	FalseNegatives int `json:"false_negatives"`
	FalsePositives int `json:"false_positives"`
	TrueNegatives  int `json:"true_negatives"`
}

// Add counts one row, by whether the reference and the judge pass it.
func (c *Confusion) Add(reference, judge bool) {
	switch {
	case reference && judge:
		c.TruePositives++
	case reference:
		c.FalseNegatives++
	case judge:
		c.FalsePositives++
	default:
		c.TrueNegatives++
	}
}

// Count returns the number of rows.
func (c Confusion) Count() int {
	return c.TruePositives + c.FalseNegatives + c.FalsePositives + c.TrueNegatives
}

// Sensitivity returns the share of good rows that the judge passes.
func (c Confusion) Sensitivity() Interval {
	return Wilson(c.TruePositives, c.TruePositives+c.FalseNegatives)
}

// Specificity returns the share of bad rows that the judge does not pass.
func (c Confusion) Specificity() Interval {
	return Wilson(c.TrueNegatives, c.TrueNegatives+c.FalsePositives)
}

// Kappa returns Cohen's kappa: 1 where the two always agree, and 0 where they agree as often as chance would have it.
func (c Confusion) Kappa() Number {
	tp, fn := Number(c.TruePositives), Number(c.FalseNegatives)
	fp, tn := Number(c.FalsePositives), Number(c.TrueNegatives)

	return 2 * (tp*tn - fn*fp) / ((tp+fp)*(fp+tn) + (tp+fn)*(fn+tn))
}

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

// Corrected returns the true rate that is implied when the judge passes some share of rows. It is unknown if the judge
// is no better than chance.
func (c Confusion) Corrected(passed float64) Number {
	sensitivity, specificity := c.Sensitivity().Estimate, c.Specificity().Estimate
	if !(sensitivity+specificity > 1) {
		return Unknown()
	}

	return min(1, max(0, (Number(passed)+specificity-1)/(sensitivity+specificity-1)))
}
