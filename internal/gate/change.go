package gate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/internal/stats"
)

// change is what is known of the difference between two pass rates. A trial that is missing counts as a failure of the
// candidate, or as a success of the baseline.
type change struct {
	stats.Interval

	// lowest is the least that the low end could be if every missing and undetermined trial were known.
	lowest stats.Number

	// more says how many more items would put the interval on one side of a bound.
	more func(bound float64) int

	// Of so many items, broken have gone from always passing to never, less the whole items that others make up for. It
	// is negative if those are more.
	items, broken int

	missing, undetermined int
}

// pairs has the same items in both tables.
type pairs struct {
	baseline, candidate table
}

func (p pairs) change() change {
	differences := minus(p.candidate.shares(Success), p.baseline.shares(Success, missing))
	least := minus(p.candidate.shares(Success), p.baseline.shares(Success, missing, Undetermined))
	most := minus(p.candidate.shares(Success, missing, Undetermined), p.baseline.shares(Success))

	ranges := make([]stats.Range, len(least))
	for i := range ranges {
		ranges[i] = stats.Range{Least: least[i], Most: most[i]}
	}

	c := change{
		Interval:     stats.Padded(differences),
		items:        len(differences),
		more:         func(bound float64) int { return stats.MoreForPadded(differences, bound) },
		lowest:       stats.LowestPadded(ranges),
		missing:      p.baseline.count(missing) + p.candidate.count(missing),
		undetermined: p.baseline.count(Undetermined) + p.candidate.count(Undetermined),
	}

	lost := floats.Count(func(d float64) bool { return d == -1 }, least)
	c.broken = min(lost, int(math.Ceil(-floats.Sum(least)-1e-9)))

	return c
}

func minus(these, those []float64) []float64 {
	differences := make([]float64, len(these))
	for i := range differences {
		differences[i] = these[i] - those[i]
	}

	return differences
}

// above is the gain gate and the regression gate, which differ only in their bounds.
func (c change) above(bound float64) Result {
	if c.items == 0 {
		return Result{Verdict: Inconclusive, Interval: stats.Point(stats.Unknown()), Reason: "there are no items to compare"}
	}

	result := Result{Verdict: Inconclusive, Interval: c.Interval}

	switch limit := stats.Number(bound); {
	case c.Low > limit && c.lowest > limit:
		if result.MoreItems = c.moreToRuleOutBreaking(-bound); result.MoreItems > 0 {
			result.Reason = fmt.Sprintf("the interval is above %g, but breaking that share of items would show so few "+
				"broken ones more than 5%% of the time; %s without a loss would pass it",
				bound, counted(result.MoreItems, "more item"))
		} else {
			result.Verdict, result.Reason = Pass, fmt.Sprintf("the change in the pass rate is above %g", bound)
		}
	case c.Low > limit:
		result.Reason = fmt.Sprintf("with %s missing or undeterminable, the low end could be %.4f, which is not above %g",
			counted(c.missing+c.undetermined, "trial"), c.lowest, bound)

		return result
	case c.High < limit:
		result.Verdict, result.Reason = Fail, fmt.Sprintf("the change in the pass rate is below %g", bound)
	default:
		result.MoreItems = c.more(bound)
		result.Reason = fmt.Sprintf("the interval holds %g; %s", bound, settling(result.MoreItems, c.Estimate > limit))
	}

	if c.missing > 0 {
		result.Reason += fmt.Sprintf(" (with %s counted against the candidate)", counted(c.missing, "missing trial"))
	}

	return result
}

// moreToRuleOutBreaking covers the padding's weak spot. A candidate that breaks whole items and changes no others gets
// past the interval more than 5% of the time at those counts of items that just tolerate one more broken one.
func (c change) moreToRuleOutBreaking(share float64) int {
	if c.broken < 0 || share <= 0 {
		return 0
	}

	return stats.MoreToRuleOut(c.broken, c.items, share)
}

// settling says what more items would do.
func settling(more int, passes bool) string {
	switch {
	case more == 0:
		return "the estimate is too near it for more items to settle that"
	case passes:
		return fmt.Sprintf("about %s like these would pass it", counted(more, "more item"))
	default:
		return fmt.Sprintf("about %s like these would fail it", counted(more, "more item"))
	}
}
