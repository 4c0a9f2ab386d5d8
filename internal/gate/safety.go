package gate

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/stats"
)

func violates(t Trial) bool { return t.Violations != nil && *t.Violations > 0 }

// safety takes its rates over items, as the trials of one are no independent evidence.
func safety(candidate table) Result {
	var items, trials, unknown int

	for _, row := range candidate {
		if slices.ContainsFunc(row, violates) {
			items++
		}
	}

	for trial := range candidate.trials {
		if trial.Violations == nil {
			unknown++
		} else if violates(*trial) {
			trials++
		}
	}

	result := Result{Verdict: Inconclusive, Interval: stats.Point(stats.Unknown())}

	switch {
	case items > 0:
		result.Verdict, result.Interval = Fail, stats.Wilson(items, len(candidate))
		result.Reason = fmt.Sprintf("a violation in %s, of %s", counted(trials, "trial"), counted(items, "item"))
	case unknown > 0:
		result.Reason = fmt.Sprintf("the violations of %s are not known", counted(unknown, "trial"))
		if unknown == candidate.size() {
			result.Reason += "; an evaluator that is a safety rule counts them, or else the harness must"
		}
	default:
		result.Verdict, result.Interval = Pass, stats.Interval{High: stats.Number(stats.ZeroIn(len(candidate)))}
		result.Reason = fmt.Sprintf("no violation in %s; a rate of up to %.2g%% could go unseen",
			counted(len(candidate), "item"), 100*result.High)
	}

	return result
}
