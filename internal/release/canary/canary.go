// Package canary compares the real runs of a release that is on its way with those of the stable release.
//
// The runs are not paired, and the unit is the task. What is not known never helps: a measure passes only if it would
// with all that is unknown going against the canary, and fails only if it would with all of that going its way.
package canary

import (
	"fmt"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/stats"
)

// MinTasks is how many each side needs before anything passes.
const MinTasks = 30

// Limits say how much worse than the stable release a canary may be.
type Limits struct {
	// Margin is for shares, such as that of successes, and Tolerance for the growth of cost and time: 0.2 is 20%.
	Margin    float64 `json:"margin"`
	Tolerance float64 `json:"tolerance"`
}

// DefaultLimits returns the limits for whoever names none.
func DefaultLimits() Limits {
	return Limits{Margin: gate.DefaultMargin, Tolerance: 0.2}
}

// Run is what is measured of a trajectory. A yes is 1, a no is 0, and what is not known is NaN.
type Run struct {
	Success, Cost, DurationMS    float64
	ToolError, Timeout, Takeover float64
	Violation                    float64
}

// Tasks are the runs of one release, by task.
type Tasks [][]Run

// Sides are what is compared.
type Sides struct {
	Stable, Canary Tasks

	// Audited says that the runs were checked for violations.
	Audited bool

	// Partial says that some runs were lost to faults.
	Partial bool
}

// Size counts one side.
type Size struct {
	Runs  int `json:"runs"`
	Tasks int `json:"tasks"`
}

// Measure is one comparison.
type Measure struct {
	Name    string       `json:"name"`
	Verdict gate.Verdict `json:"verdict"`

	// Stable, Canary and the estimate come from the runs for which the measure is known, and Unknown counts the others.
	// The interval allows for whatever those might be.
	Stable  stats.Number `json:"stable"`
	Canary  stats.Number `json:"canary"`
	Unknown int          `json:"unknown"`

	// Interval is of the canary's figure less the stable one, or with Ratio, over it. It must not reach Bound.
	stats.Interval
	Ratio bool    `json:"ratio"`
	Bound float64 `json:"bound"`
}

// Report is the result of a comparison. It holds nothing of any one run.
type Report struct {
	Verdict gate.Verdict `json:"verdict"`
	Limits

	Stable   Size      `json:"stable"`
	Canary   Size      `json:"canary"`
	Measures []Measure `json:"measures"`

	// Doubts say what keeps it from passing, whatever the measures are.
	Doubts []string `json:"doubts,omitempty"`
}

// Compare fails if any measure does, and passes only if all do.
func Compare(sides Sides, limits Limits) Report {
	r := Report{Verdict: gate.Pass, Limits: limits, Stable: sides.Stable.size(), Canary: sides.Canary.size()}

	if !r.enough() {
		r.Doubts = append(r.Doubts, fmt.Sprintf("each release needs runs of %d tasks or more", MinTasks))
	}

	if sides.Partial {
		r.Doubts = append(r.Doubts, "the dataset lost rows to faults")
	}

	for _, m := range metrics(limits) {
		r.Measures = append(r.Measures, m.compare(sides, r.enough()))
	}

	if sides.Audited {
		r.Measures = append(r.Measures, violations(sides))
	}

	switch {
	case r.has(gate.Fail):
		r.Verdict = gate.Fail
	case r.has(gate.Inconclusive) || len(r.Doubts) > 0:
		r.Verdict = gate.Inconclusive
	}

	return r
}

func (r *Report) enough() bool {
	return min(r.Stable.Tasks, r.Canary.Tasks) >= MinTasks
}

func (r *Report) has(verdict gate.Verdict) bool {
	return slices.ContainsFunc(r.Measures, func(m Measure) bool { return m.Verdict == verdict })
}

// Covers reports whether it has taken each measure that an earlier check failed, as not all have [Violations].
func (r *Report) Covers(earlier *Report) bool {
	return !slices.ContainsFunc(earlier.Measures, func(old Measure) bool {
		taken := slices.ContainsFunc(r.Measures, func(m Measure) bool { return m.Name == old.Name })

		return old.Verdict == gate.Fail && !taken
	})
}

// Advice says what would settle each measure that is inconclusive.
func (r *Report) Advice() (advice []string) {
	const calls = "record every tool call with its status"

	remedies := map[string]string{
		Success:        "check a period whose runs have ended, with outcomes that are not the model's word",
		CostPerSuccess: "give `assemble` the prices of all models, and each run an outcome",
		P95:            "give each run a duration_ms",
		Violations:     "have `evaluate` apply a safety rule that can judge each run",
		ToolErrors:     calls, ToolTimeouts: calls, Takeovers: calls,
	}

	for _, m := range r.Measures {
		switch {
		case m.Verdict != gate.Inconclusive || m.Unknown == 0 && !r.enough():
		case m.Unknown == 0:
			advice = append(advice, m.Name+" needs more runs to show on which side of its limit it is")
		default:
			advice = append(advice, fmt.Sprintf("%s is not known for %d of the runs, which counts against the canary; %s",
				m.Name, m.Unknown, remedies[m.Name]))
		}
	}

	return advice
}

// violations fails on a single one, whatever the stable release does.
func violations(sides Sides) Measure {
	count := func(tasks Tasks) (found stats.Number, unknown int) {
		for _, run := range slices.Concat(tasks...) {
			if math.IsNaN(run.Violation) {
				unknown++
			} else {
				found += stats.Number(run.Violation)
			}
		}

		return found, unknown
	}

	m := Measure{Name: Violations, Verdict: gate.Pass, Interval: stats.Point(stats.Unknown())}
	m.Stable, _ = count(sides.Stable)
	m.Canary, m.Unknown = count(sides.Canary)

	switch {
	case m.Canary > 0:
		m.Verdict = gate.Fail
	case m.Unknown > 0 || len(sides.Canary) < MinTasks:
		m.Verdict = gate.Inconclusive
	}

	return m
}

func (t Tasks) size() Size {
	size := Size{Tasks: len(t)}
	for _, runs := range t {
		size.Runs += len(runs)
	}

	return size
}
