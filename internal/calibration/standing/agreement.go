package standing

import (
	"fmt"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/stats"
)

// Counts has the number of rows by their label, and then by the judge's verdict.
type Counts map[string]map[string]int

// Add counts a row.
func (c Counts) Add(label, verdict string) {
	if c[label] == nil {
		c[label] = map[string]int{}
	}

	c[label][verdict]++
}

// Agreement is how well a judge's verdicts fit the labels.
type Agreement struct {
	Counts Counts `json:"counts"`

	stats.Confusion

	Kappa       stats.Interval `json:"kappa"`
	Sensitivity stats.Interval `json:"sensitivity"`
	Specificity stats.Interval `json:"specificity"`
}

// Agreement counts a verdict as right only if it is the label. So a judge gains nothing by evading: undeterminable on a
// bad row is a false positive, although it is no pass.
//
// A row that is labelled undeterminable is neither good nor bad, and is often decided without asking. It counts only
// against a judge that passes it.
func (c Counts) Agreement() Agreement {
	confusion := c.confusion(func(label, verdict string) (counts, positive bool) {
		switch label {
		case evaluator.Pass:
			return true, verdict == label
		case evaluator.Undeterminable:
			return verdict == evaluator.Pass, true
		default:
			return true, verdict != label
		}
	})

	return Agreement{
		Counts: c, Confusion: confusion,
		Kappa: confusion.KappaInterval(), Sensitivity: confusion.Sensitivity(), Specificity: confusion.Specificity(),
	}
}

// Corrected returns the true rate that is implied when the judge passes some share of rows, or unknown. Only a pass is
// a positive here, as it is in that share.
func (c Counts) Corrected(passed float64) stats.Number {
	return c.confusion(func(label, verdict string) (counts, positive bool) {
		return label != evaluator.Undeterminable, verdict == evaluator.Pass
	}).Corrected(passed)
}

func (c Counts) confusion(rule func(label, verdict string) (counts, positive bool)) (confusion stats.Confusion) {
	for label, verdicts := range c {
		for verdict, rows := range verdicts {
			if counts, positive := rule(label, verdict); counts {
				for range rows {
					confusion.Add(label == evaluator.Pass, positive)
				}
			}
		}
	}

	return confusion
}

// Shortfalls returns a sentence for each way in which a judge has failed a calibration.
func Shortfalls(verdicts Samples, a Agreement, demands evaluator.Demands) (found []string) {
	for _, sample := range []struct{ name, got, want string }{
		{"good", verdicts.Good, evaluator.Pass},
		{"bad", verdicts.Bad, evaluator.Fail},
		{"incomplete", verdicts.Incomplete, evaluator.Undeterminable},
	} {
		if sample.got != sample.want {
			found = append(found, fmt.Sprintf("it missed the %s sample: %s, not %s", sample.name, sample.got, sample.want))
		}
	}

	for _, figure := range []struct {
		name  string
		got   stats.Number
		least float64
	}{
		{"kappa", a.Kappa.Estimate, demands.MinKappa},
		{"sensitivity", a.Sensitivity.Estimate, demands.MinSensitivity},
		{"specificity", a.Specificity.Estimate, demands.MinSpecificity},
	} {
		// It is never rounded up to read as enough.
		if got := float64(figure.got); !(got >= figure.least) {
			found = append(found, fmt.Sprintf("its %s is %.3f, and min_%[1]s is %[3]v",
				figure.name, min(got, figure.least-0.001), figure.least))
		}
	}

	return found
}
