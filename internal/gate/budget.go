package gate

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/internal/stats"
)

// The names of the budget's own limits.
const (
	costPerSuccess = "cost_per_success"
	p95MS          = "p95_ms"
	timeoutRate    = "timeout_rate"
	retryRate      = "retry_rate"
)

// IsBuiltIn reports whether a name is that of one of the budget's own limits, and so cannot be a metric's.
func IsBuiltIn(name string) bool {
	return name == costPerSuccess || name == p95MS || name == timeoutRate || name == retryRate
}

// HasBudget reports whether any limit of the budget is set.
func (l *Limits) HasBudget() bool { return l.MaxCostPerSuccess != nil || len(l.measures()) > 0 }

// measures returns the limits of the budget that are set, but for the one on cost.
func (l *Limits) measures() (set []measure) {
	all := []measure{
		{Metric{Name: p95MS, Statistic: "p95", Max: l.MaxP95MS}, duration},
		{Metric{Name: timeoutRate, Statistic: Share, Max: l.MaxTimeoutRate}, timeout},
		{Metric{Name: retryRate, Statistic: Share, Max: l.MaxRetryRate}, retry},
	}

	for _, metric := range l.Metrics {
		all = append(all, measure{metric, metric.valueIn})
	}

	for _, m := range all {
		if m.Min != nil || m.Max != nil {
			set = append(set, m)
		}
	}

	return set
}

func duration(t *Trial) stats.Range {
	switch {
	case t.DurationMS == nil:
		return stats.Range{Most: math.Inf(1)}
	case t.TimedOut != nil && *t.TimedOut:
		// It was cut short, so that a low timeout would otherwise keep any limit on time.
		return stats.Range{Least: *t.DurationMS, Most: math.Inf(1)}
	default:
		return stats.Range{Least: *t.DurationMS, Most: *t.DurationMS}
	}
}

func timeout(t *Trial) stats.Range {
	return whether(t.TimedOut != nil, t.TimedOut != nil && *t.TimedOut)
}

func retry(t *Trial) stats.Range {
	return whether(t.Retries != nil, t.Retries != nil && *t.Retries > 0)
}

func whether(known, holds bool) stats.Range {
	switch {
	case !known:
		return stats.Range{Most: 1}
	case holds:
		return stats.Range{Least: 1, Most: 1}
	default:
		return stats.Range{}
	}
}

func budget(candidate table, limits Limits) Result {
	spent := spendingOf(candidate)
	result := Result{Interval: spent.perSuccess()}

	if limits.MaxCostPerSuccess != nil {
		result.Limits = []Named{{costPerSuccess, spent.within(*limits.MaxCostPerSuccess)}}
	}

	for _, m := range limits.measures() {
		result.Limits = append(result.Limits, Named{m.Name, m.judge(candidate)})
	}

	var unmet []string

	for _, limit := range result.Limits {
		if limit.Verdict != Pass {
			unmet = append(unmet, limit.Name)
		}
	}

	switch result.Verdict = joint(result.Limits); {
	case len(result.Limits) == 0:
		result.Reason = "no limit is set"
	case len(unmet) == 0:
		result.Reason = "every limit is kept"
	default:
		result.Reason = "not shown to be within its limit: " + strings.Join(unmet, ", ")
	}

	if result.Verdict == Inconclusive && len(unmet) == 1 {
		result.MoreItems = result.Limits[0].MoreItems
	}

	return result
}

// spending has each item's totals. Failures cost too.
type spending struct {
	costs, successes []float64

	// unknown counts the trials whose cost is not in costs.
	unknown int
}

func spendingOf(arm table) (s spending) {
	for _, row := range arm {
		var cost float64

		for _, trial := range row {
			if trial.Cost == nil {
				s.unknown++
			} else {
				cost += *trial.Cost
			}
		}

		s.costs, s.successes = append(s.costs, cost), append(s.successes, float64(count(row, Success)))
	}

	return s
}

func (s spending) perSuccess() stats.Interval {
	if s.unknown > 0 || len(s.costs) == 0 {
		return stats.Point(stats.Unknown())
	}

	return stats.Fieller(s.costs, s.successes)
}

func (s spending) within(limit float64) Result {
	result := Result{Verdict: Inconclusive, Interval: s.perSuccess()}

	switch known := stats.Fieller(s.costs, s.successes); {
	case floats.Sum(s.successes) == 0:
		result.Verdict, result.Reason = Fail, "no trial is a success"
	case exceeds(float64(known.Low), limit):
		result.Verdict, result.Reason = Fail, fmt.Sprintf("above %g", limit)
	case s.unknown > 0:
		result.Reason = fmt.Sprintf("the cost of %s is not known", counted(s.unknown, "trial"))
	case known.High.Finite() && !exceeds(float64(known.High), limit):
		result.Verdict, result.Reason = Pass, fmt.Sprintf("at most %g", limit)
	default:
		result.MoreItems = stats.MoreForFieller(s.costs, s.successes, limit)
		result.Reason = fmt.Sprintf("the interval holds %g; %s",
			limit, settling(result.MoreItems, known.Estimate < stats.Number(limit)))
	}

	return result
}

// exceeds reports whether a figure is above another by more than a sum's rounding, by which three costs of 0.1 have a
// mean above 0.1.
func exceeds(figure, other float64) bool {
	const rounding = 1e-10

	return figure > other && (math.IsInf(other, 0) || figure-other > rounding*math.Abs(other))
}
