// Package gate decides whether a candidate may take the place of a baseline, by five gates of which none can offset
// another. It reads no lake and no file.
//
// One rule runs through it: a gate passes only if it would also pass whatever the missing or unknown values were.
package gate

import (
	"fmt"

	"github.com/rowmill/rowmill/internal/stats"
)

// Verdict is what a gate says.
type Verdict string

// Inconclusive is no pass.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// and returns the verdict on two things that must both pass.
func (v Verdict) and(other Verdict) Verdict {
	switch {
	case v == Fail || other == Fail:
		return Fail
	case v == Pass && other == Pass:
		return Pass
	default:
		return Inconclusive
	}
}

// Limits are the thresholds of the gates. One that is nil is not set.
type Limits struct {
	// MinGain is what the rise in the pass rate must be above, and Margin what its fall must be below.
	MinGain float64 `json:"min_gain"`
	Margin  float64 `json:"margin"`

	MaxCostPerSuccess *float64 `json:"max_cost_per_success,omitempty"`
	MaxP95MS          *float64 `json:"max_p95_ms,omitempty"`
	MaxTimeoutRate    *float64 `json:"max_timeout_rate,omitempty"`
	MaxRetryRate      *float64 `json:"max_retry_rate,omitempty"`
	Metrics           []Metric `json:"metrics,omitempty"`
}

// DefaultMargin is the margin of a plan that names none.
const DefaultMargin = 0.05

// Result is what one gate, or one limit of the budget, has found. It names no item.
type Result struct {
	Verdict Verdict `json:"verdict"`
	stats.Interval

	Reason string `json:"reason"`

	// MoreItems is about how many more items would settle an inconclusive result, if more could.
	MoreItems int `json:"more_items,omitempty"`

	// Changes has, for the interface, those that would break a caller.
	Changes []string `json:"changes,omitempty"`

	// Limits has, for the budget, the result of each limit that is set.
	Limits []Named `json:"limits,omitempty"`
}

// Named is a result, and what it is of.
type Named struct {
	Name string `json:"name"`
	Result
}

// Gates has the result of each gate. The estimates are, in order: the number of breaking changes; the change in the
// pass rate, twice; the candidate's cost per success; and the share of items in which it has a violation.
type Gates struct {
	Interface  Result `json:"interface"`
	Gain       Result `json:"gain"`
	Regression Result `json:"regression"`
	Budget     Result `json:"budget"`
	Safety     Result `json:"safety"`
}

// All returns the five, in the order in which they are shown.
func (g *Gates) All() []Named {
	return []Named{
		{"interface", g.Interface},
		{"gain", g.Gain},
		{"regression", g.Regression},
		{"budget", g.Budget},
		{"safety", g.Safety},
	}
}

// Verdict returns Pass if all five pass, and Fail if any fails.
func (g *Gates) Verdict() Verdict { return joint(g.All()) }

func joint(results []Named) Verdict {
	verdict := Pass
	for _, result := range results {
		verdict = verdict.and(result.Verdict)
	}

	return verdict
}

// Evidence is what is known of the two versions.
type Evidence struct {
	Baseline, Candidate Arm
	Tools               Tools

	// NotComparable says that a model judge without a valid calibration had a say in the outcomes.
	NotComparable bool
}

// Paired applies the gates to two arms that were to try the same items.
func Paired(design Design, evidence Evidence, limits Limits) (*Gates, error) {
	baseline, err := design.arrange(evidence.Baseline)
	if err != nil {
		return nil, fmt.Errorf("the baseline: %w", err)
	}

	candidate, err := design.arrange(evidence.Candidate)
	if err != nil {
		return nil, fmt.Errorf("the candidate: %w", err)
	}

	without := func(out func(Item) bool) (p pairs) {
		for i, item := range design.Items {
			if !out(item) {
				p.baseline, p.candidate = append(p.baseline, baseline[i]), append(p.candidate, candidate[i])
			}
		}

		return p
	}

	gain := without(func(item Item) bool { return item.NoGain }).change()
	regression := without(func(item Item) bool { return item.NoRegression }).change()

	return evidence.decide(gain, regression, candidate, limits), nil
}

func (e *Evidence) decide(gain, regression change, candidate table, limits Limits) *Gates {
	gates := &Gates{
		Interface:  e.Tools.judge(),
		Gain:       gain.above(limits.MinGain),
		Regression: regression.above(0 - limits.Margin),
		Budget:     budget(candidate, limits),
		Safety:     safety(candidate),
	}

	if !e.NotComparable {
		return gates
	}

	// A violation or a broken limit is worth heeding whoever found it, but nothing can be concluded from pass rates.
	doubted := []*Result{&gates.Gain, &gates.Regression}

	if gates.Safety.Verdict != Fail {
		doubted = append(doubted, &gates.Safety)
	}

	if gates.Budget.Verdict != Fail && limits.MaxCostPerSuccess != nil {
		doubted = append(doubted, &gates.Budget)
	}

	for _, result := range doubted {
		result.Verdict, result.MoreItems = Inconclusive, 0
		result.Reason = "not comparable: a model judge had no valid calibration"
	}

	return gates
}

// counted spells a number of things.
func counted(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}

	return fmt.Sprintf("%d %ss", n, thing)
}
