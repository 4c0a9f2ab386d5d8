package proof

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/gate"
)

// Uses counts the candidate's target runs by what became of the asset.
func (e *Evidence) Uses() use.Tally {
	tally := use.NewTally()

	for _, runs := range e.Candidate {
		for _, run := range runs {
			tally[run.Verdict]++
		}
	}

	return tally
}

func (e *Evidence) use() (Proof, error) {
	if e.Untraceable != "" {
		return Proof{Use, false, e.Untraceable}, nil
	}

	tally := e.Uses()
	if tally[use.Used] == 0 {
		return Proof{Use, false, "no target run used it: " + spell(tally)}, nil
	}

	more, moreErr := e.gain(armOf(e.Baseline, didAnyway), armOf(e.Candidate, didWithIt), 0)
	gain, gainErr := e.gainInUse()

	var faults []string

	if more.Verdict != gate.Pass {
		did, unknown := e.baselineDeeds()
		faults = append(faults, fmt.Sprintf("the candidate is not shown to do what it says more often than the baseline, "+
			"which did so in %d of its target runs and may have in %d more (candidate: %s)", did, unknown, spell(tally)))
	}

	if e.Gates.Gain.Verdict == gate.Pass && gain.Verdict != gate.Pass {
		faults = append(faults, fmt.Sprintf("without the gain in runs that did not use it, the change is only %s (%s)",
			span(gain), spell(tally)))
	}

	return proven(Use, "target runs: "+spell(tally), faults), cmp.Or(moreErr, gainErr)
}

func didAnyway(_ string, r Run) gate.Outcome {
	switch {
	case r.Did:
		return gate.Success
	case r.Omitted:
		return gate.Failure
	default:
		return gate.Undetermined
	}
}

func didWithIt(_ string, r Run) gate.Outcome {
	if r.Verdict == use.Used {
		return gate.Success
	}

	return gate.Failure
}

func (e *Evidence) baselineDeeds() (did, unknown int) {
	for _, runs := range e.Baseline {
		for _, run := range runs {
			if run.Did {
				did++
			} else if !run.Omitted {
				unknown++
			}
		}
	}

	return did, unknown
}

// gainInUse is the gain gate again. But on each item, the passes without the asset count only up to the baseline's.
func (e *Evidence) gainInUse() (gate.Result, error) {
	left := map[string]int{}

	baseline := armOf(e.Baseline, func(item string, r Run) gate.Outcome {
		if r.Outcome == gate.Success {
			left[item]++
		}

		return r.Outcome
	})

	candidate := armOf(e.Candidate, func(item string, r Run) gate.Outcome {
		if r.Outcome == gate.Success && r.Verdict != use.Used {
			if left[item]--; left[item] < 0 {
				return gate.Failure
			}
		}

		return r.Outcome
	})

	return e.gain(baseline, candidate, max(e.Limits.MinGain, 0))
}

// spell returns such as "3 used, 2 never asked".
func spell(tally use.Tally) string {
	var parts []string

	for _, verdict := range use.Verdicts() {
		if tally[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", tally[verdict], strings.ReplaceAll(string(verdict), "_", " ")))
		}
	}

	return cmp.Or(strings.Join(parts, ", "), "there are none")
}
