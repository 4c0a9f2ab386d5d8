package gate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/rowmill/rowmill/internal/stats"
)

// Share is the statistic of values that are 0 or 1. It is their mean, but an unknown one can be no worse than either.
const Share = "share"

// Metric is a further limit of the budget, on a statistic of one value of the candidate's trials.
type Metric struct {
	Name string `json:"name"`

	// Statistic is Share, mean, p50, p95, p99 or max.
	Statistic string `json:"statistic"`

	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

func (m Metric) valueIn(t *Trial) stats.Range {
	switch value, known := t.Metrics[m.Name]; {
	case known && stats.Number(value).Finite():
		return stats.Range{Least: value, Most: value}
	case m.Statistic == Share:
		return stats.Range{Most: 1}
	default:
		return stats.Range{Least: math.Inf(-1), Most: math.Inf(1)}
	}
}

// of returns the statistic of some values, or NaN.
func (m Metric) of(values []float64) float64 {
	switch m.Statistic {
	case Share, "mean":
		return stat.Mean(values, nil)
	case "p50":
		return stats.Quantile(values, 0.50)
	case "p95":
		return stats.Quantile(values, 0.95)
	case "p99":
		return stats.Quantile(values, 0.99)
	case "max":
		return stats.Quantile(values, 1)
	default:
		return math.NaN()
	}
}

// measure is a metric, and how a trial's value of it is found.
type measure struct {
	Metric

	value func(*Trial) stats.Range
}

// observe returns the statistic as it was observed, between the least and the most that the unknown values could make
// it, and how many those are. That is no confidence interval.
func (m measure) observe(arm table) (found stats.Interval, unknown int) {
	var least, most []float64

	for trial := range arm.trials {
		value := m.value(trial)
		if least, most = append(least, value.Least), append(most, value.Most); value.Least != value.Most {
			unknown++
		}
	}

	found = stats.Interval{Estimate: stats.Unknown(), Low: stats.Number(m.of(least)), High: stats.Number(m.of(most))}
	if found.Low == found.High {
		found.Estimate = found.Low
	}

	return found, unknown
}

func (m measure) judge(arm table) Result {
	found, unknown := m.observe(arm)
	low, high := float64(found.Low), float64(found.High)
	result := Result{Verdict: Inconclusive, Interval: found}

	switch {
	case math.IsNaN(low) || math.IsNaN(high):
		result.Reason = "there is nothing to take it of"
	case m.Max != nil && exceeds(low, *m.Max):
		result.Verdict, result.Reason = Fail, fmt.Sprintf("above %g", *m.Max)
	case m.Min != nil && exceeds(*m.Min, high):
		result.Verdict, result.Reason = Fail, fmt.Sprintf("below %g", *m.Min)
	case m.Max != nil && exceeds(high, *m.Max) || m.Min != nil && exceeds(*m.Min, low):
		result.Reason = fmt.Sprintf("it depends on %s whose value is not known", counted(unknown, "trial"))
	default:
		result.Verdict, result.Reason = Pass, m.bounds()
	}

	return result
}

func (m Metric) bounds() string {
	switch {
	case m.Min == nil:
		return fmt.Sprintf("at most %g", *m.Max)
	case m.Max == nil:
		return fmt.Sprintf("at least %g", *m.Min)
	default:
		return fmt.Sprintf("from %g to %g", *m.Min, *m.Max)
	}
}
