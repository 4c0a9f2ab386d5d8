package stats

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

// Corrected returns the true rate that is implied when the judge passes some share of rows. It is unknown if the judge
// is no better than chance.
func (c Confusion) Corrected(passed float64) Number {
	sensitivity, specificity := c.Sensitivity().Estimate, c.Specificity().Estimate
	if !(sensitivity+specificity > 1) {
		return Unknown()
	}

	return min(1, max(0, (Number(passed)+specificity-1)/(sensitivity+specificity-1)))
}
