// Package proof weighs an experiment for the four proofs that an asset needs, of which none offsets another. It reads
// no lake, and every interval is one of package gate.
package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/gate"
)

// The names of the proofs.
const (
	Target      = "target"
	Independent = "independent"
	Cost        = "cost"
	Use         = "use"
)

// Proof says whether one holds, and why.
type Proof struct {
	Name   string `json:"name"`
	Holds  bool   `json:"holds"`
	Reason string `json:"reason"`
}

// Missing returns the four proofs, all of which lack for one reason.
func Missing(reason string) []Proof {
	return []Proof{{Target, false, reason}, {Independent, false, reason}, {Cost, false, reason}, {Use, false, reason}}
}

// Evidence is a judged experiment whose candidate had the asset, and whose baseline did not.
type Evidence struct {
	Limits gate.Limits
	Gates  gate.Gates
	Design gate.Design

	// Mined has the ids of the items that the asset was made from.
	Mined map[string]bool

	// Baseline and Candidate have the runs of the target items, by item. Those are the items of the gain gate.
	Baseline, Candidate map[string][]Run

	// Untraceable, if set, says why no trace could show the asset's use.
	Untraceable string
}

// Run is one trial.
type Run struct {
	Outcome gate.Outcome

	// Claimed says that the outcome is a model's word.
	Claimed bool

	use.Finding
}

// Weigh returns the four proofs.
func (e *Evidence) Weigh() ([]Proof, error) {
	target, err := e.target()
	if err != nil {
		return nil, err
	}

	used, err := e.use()

	return []Proof{target, e.independent(), e.cost(), used}, err
}

// proven returns a proof that holds unless it has faults.
func proven(name, why string, faults []string) Proof {
	return Proof{name, len(faults) == 0, cmp.Or(strings.Join(faults, "; "), why)}
}

func unpassed(name string, result gate.Result) []string {
	if result.Verdict == gate.Pass {
		return nil
	}

	return []string{fmt.Sprintf("the %s gate says %s: %s", name, result.Verdict, result.Reason)}
}

func span(r gate.Result) string {
	return fmt.Sprintf("%+.2f [%.2f, %.2f]", r.Estimate, r.Low, r.High)
}

func (e *Evidence) target() (Proof, error) {
	faults := unpassed("gain", e.Gates.Gain)

	if e.Limits.MinGain < 0 {
		faults = append(faults, "the plan's gain.min is below 0, so it asks for no improvement")
	}

	// A success that a model gave is left open, which counts against the candidate in either arm.
	verified := func(runs map[string][]Run) gate.Arm {
		return armOf(runs, func(_ string, r Run) gate.Outcome { return r.verified() })
	}

	gain, err := e.gain(verified(e.Baseline), verified(e.Candidate), e.Limits.MinGain)
	if e.Gates.Gain.Verdict == gate.Pass && gain.Verdict != gate.Pass {
		faults = append(faults, "the gain rests on successes that a model judge claims, and those count for nothing")
	}

	return proven(Target, "their pass rate changed by "+span(e.Gates.Gain), faults), err
}

func (r Run) verified() gate.Outcome {
	if r.Claimed && r.Outcome == gate.Success {
		return gate.Undetermined
	}

	return r.Outcome
}

func (e *Evidence) independent() Proof {
	regression := e.Gates.Regression
	faults := unpassed("regression", regression)

	if regression.Verdict == gate.Pass && regression.High < 0 {
		faults = append(faults, "they did get worse, by "+span(regression)+", even if within the margin")
	}

	among := func(what string, is func(gate.Item) bool) {
		found := slices.DeleteFunc(slices.Clone(e.Design.Items), func(i gate.Item) bool { return i.NoRegression || !is(i) })
		if len(found) > 0 {
			faults = append(faults, fmt.Sprintf("%s %d of the regression gate's items, such as %q; leave those out with "+
				"its `where`", what, len(found), found[0].ID))
		}
	}

	among("the target has", func(item gate.Item) bool { return !item.NoGain })
	among("the asset was mined from", func(item gate.Item) bool { return e.Mined[item.ID] })

	return proven(Independent,
		fmt.Sprintf("their pass rate changed by %s, with a margin of %g", span(regression), e.Limits.Margin), faults)
}

func (e *Evidence) cost() Proof {
	faults := unpassed("budget", e.Gates.Budget)

	capped := slices.ContainsFunc(e.Limits.Metrics, func(m gate.Metric) bool { return m.Max != nil })
	if e.Limits.MaxCostPerSuccess == nil && e.Limits.MaxP95MS == nil && !capped {
		faults = append(faults, "the plan's budget has no max_cost_per_success, max_p95_ms or metric with a max")
	}

	return proven(Cost, e.Gates.Budget.Reason, faults)
}

// gain is the gain gate on other outcomes than the experiment's.
func (e *Evidence) gain(baseline, candidate gate.Arm, least float64) (gate.Result, error) {
	arms := gate.Evidence{Baseline: baseline, Candidate: candidate}

	gates, err := gate.Paired(e.Design, arms, gate.Limits{MinGain: least})
	if err != nil {
		return gate.Result{}, err
	}

	return gates.Gain, nil
}

func armOf(runs map[string][]Run, outcome func(item string, r Run) gate.Outcome) gate.Arm {
	arm := gate.Arm{}

	for item, trials := range runs {
		for _, run := range trials {
			arm[item] = append(arm[item], gate.Trial{Outcome: outcome(item, run)})
		}
	}

	return arm
}
