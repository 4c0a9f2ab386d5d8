package gate

import (
	"fmt"

	"github.com/rowmill/rowmill/internal/compat"
	"github.com/rowmill/rowmill/internal/stats"
)

// Tools has the schemas of each version's tools and actions. Nil says that they are not known, and an empty list that
// there are none.
type Tools struct {
	Baseline, Candidate []compat.Tool
}

func (t Tools) judge() Result {
	switch unknown := stats.Point(stats.Unknown()); {
	case t.Baseline == nil && t.Candidate == nil:
		return Result{Verdict: Pass, Interval: stats.Point(0), Reason: "neither arm names any tools"}
	case t.Baseline == nil:
		return Result{Verdict: Inconclusive, Interval: unknown, Reason: "only the candidate names its tools"}
	case t.Candidate == nil:
		return Result{Verdict: Inconclusive, Interval: unknown, Reason: "only the baseline names its tools"}
	}

	var (
		result   Result
		breaking int
	)

	for _, finding := range compat.Compare(t.Baseline, t.Candidate) {
		if result.Changes = append(result.Changes, finding.String()); finding.Breaking {
			breaking++
		}
	}

	switch result.Interval = stats.Point(stats.Number(breaking)); {
	case breaking > 0:
		result.Verdict, result.Reason = Fail, counted(breaking, "change")+" would break callers"
	case len(result.Changes) > 0:
		result.Verdict, result.Reason = Inconclusive, counted(len(result.Changes), "change")+" may break callers"
	default:
		result.Verdict = Pass
		result.Reason = fmt.Sprintf("nothing breaks for the callers of %s", counted(len(t.Baseline), "tool"))
	}

	return result
}
