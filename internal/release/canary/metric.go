package canary

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/stats"
)

// The names of the measures.
const (
	Success        = "success"
	CostPerSuccess = "cost_per_success"
	P95            = "p95_ms"
	ToolErrors     = "tool_errors"
	ToolTimeouts   = "tool_timeouts"
	Takeovers      = "takeovers"
	Violations     = "violations"
)

// metric says how a [Measure] is taken.
type metric struct {
	name string

	// bound is a ceiling for the change, or with floor set, a floor.
	bound        float64
	ratio, floor bool

	known  func(Run) bool
	figure func(Tasks) float64
	change func(stable, canary Tasks) stats.Interval
}

func metrics(limits Limits) []metric {
	success := share(Success, -limits.Margin, func(r Run) float64 { return r.Success })
	success.floor = true

	return []metric{
		success,
		costPerSuccess(1 + limits.Tolerance),
		p95(1 + limits.Tolerance),
		share(ToolErrors, limits.Margin, func(r Run) float64 { return r.ToolError }),
		share(ToolTimeouts, limits.Margin, func(r Run) float64 { return r.Timeout }),
		share(Takeovers, limits.Margin, func(r Run) float64 { return r.Takeover }),
	}
}

// share is the mean over tasks of the share of their runs of which something is true.
func share(name string, bound float64, of func(Run) float64) metric {
	shares := func(t Tasks) []float64 {
		return mapped(t.values(of), func(values []float64) float64 { return stat.Mean(values, nil) })
	}

	return metric{
		name: name, bound: bound,
		known:  func(r Run) bool { return !math.IsNaN(of(r)) },
		figure: func(t Tasks) float64 { return stat.Mean(shares(t), nil) },
		change: func(stable, canary Tasks) stats.Interval { return stats.Unpaired(shares(stable), shares(canary)) },
	}
}

func costPerSuccess(bound float64) metric {
	totals := func(t Tasks) stats.Totals {
		return stats.Totals{
			Numerators:   mapped(t.values(func(r Run) float64 { return r.Cost }), floats.Sum),
			Denominators: mapped(t.values(func(r Run) float64 { return r.Success }), floats.Sum),
		}
	}

	return metric{
		name: CostPerSuccess, bound: bound, ratio: true,
		known: func(r Run) bool { return !math.IsNaN(r.Cost + r.Success) },
		figure: func(t Tasks) float64 {
			sums := totals(t)
			return floats.Sum(sums.Numerators) / floats.Sum(sums.Denominators)
		},
		change: func(stable, canary Tasks) stats.Interval { return stats.RatioGrowth(totals(stable), totals(canary)) },
	}
}

func p95(bound float64) metric {
	quantile := func(t Tasks) stats.Interval {
		// No time is 0, so that any two have a ratio.
		return stats.ClusteredQuantile(t.values(func(r Run) float64 { return max(1, r.DurationMS) }), 0.95)
	}

	return metric{
		name: P95, bound: bound, ratio: true,
		known:  func(r Run) bool { return !math.IsNaN(r.DurationMS) },
		figure: func(t Tasks) float64 { return float64(quantile(t).Estimate) },
		change: func(stable, canary Tasks) stats.Interval { return stats.Growth(quantile(stable), quantile(canary)) },
	}
}

// compare takes the measure. Without enough tasks only a share can fail, as only its interval is padded.
func (m metric) compare(sides Sides, enough bool) Measure {
	stable, canary := sides.Stable.only(m.known), sides.Canary.only(m.known)
	taken := Measure{
		Name: m.name, Verdict: gate.Inconclusive, Ratio: m.ratio, Bound: m.bound,
		Stable: stats.Number(m.figure(stable)), Canary: stats.Number(m.figure(canary)),
		Unknown:  sides.Stable.size().Runs - stable.size().Runs + sides.Canary.size().Runs - canary.size().Runs,
		Interval: stats.Point(m.change(stable, canary).Estimate),
	}

	if len(sides.Stable) == 0 || len(sides.Canary) == 0 || m.ratio && !enough {
		return taken
	}

	best, worst := bestRun(), sides.worstRun()
	against := m.change(sides.Stable.filled(best), sides.Canary.filled(worst))
	favoured := m.change(sides.Stable.filled(worst), sides.Canary.filled(best))
	bound := stats.Number(m.bound)

	taken.Low, taken.High = favoured.Low, against.High
	passes, fails := taken.High < bound, taken.Low > bound

	if m.floor {
		taken.Low, taken.High = against.Low, favoured.High
		passes, fails = taken.Low > bound, taken.High < bound
	}

	switch {
	case fails:
		taken.Verdict = gate.Fail
	case passes && enough:
		taken.Verdict = gate.Pass
	}

	return taken
}

func bestRun() Run {
	return Run{Success: 1}
}

func (s Sides) worstRun() Run {
	return Run{Cost: s.worstCost(), DurationMS: math.Inf(1), ToolError: 1, Timeout: 1, Takeover: 1}
}

// worstCost is that of the dearest run. A cost has no ceiling, so that stands in only for a few that are not known.
func (s Sides) worstCost() (dearest float64) {
	const oneIn = 20

	for _, side := range []Tasks{s.Stable, s.Canary} {
		known := slices.DeleteFunc(slices.Concat(side.values(func(r Run) float64 { return r.Cost })...), math.IsNaN)
		if runs := side.size().Runs; len(known) == 0 || (runs-len(known))*oneIn > runs {
			return math.Inf(1)
		}

		dearest = max(dearest, slices.Max(known))
	}

	return dearest
}

// filled returns the tasks with one run's figures in place of those that are not known.
func (t Tasks) filled(with Run) Tasks {
	or := func(value, otherwise float64) float64 {
		if math.IsNaN(value) {
			return otherwise
		}

		return value
	}

	return mapped(t, func(runs []Run) []Run {
		return mapped(runs, func(r Run) Run {
			return Run{
				Success: or(r.Success, with.Success), Cost: or(r.Cost, with.Cost), DurationMS: or(r.DurationMS, with.DurationMS),
				ToolError: or(r.ToolError, with.ToolError), Timeout: or(r.Timeout, with.Timeout),
				Takeover: or(r.Takeover, with.Takeover),
			}
		})
	})
}

func (t Tasks) only(wanted func(Run) bool) (kept Tasks) {
	for _, runs := range t {
		if runs = slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return !wanted(r) }); len(runs) > 0 {
			kept = append(kept, runs)
		}
	}

	return kept
}

func (t Tasks) values(of func(Run) float64) [][]float64 {
	return mapped(t, func(runs []Run) []float64 { return mapped(runs, of) })
}

// mapped returns what a function makes of each of some things.
func mapped[T, V any](things []T, of func(T) V) []V {
	made := make([]V, len(things))
	for i, thing := range things {
		made[i] = of(thing)
	}

	return made
}
