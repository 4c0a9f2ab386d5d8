package safeppo

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/ppo"
)

// basis says how a trained policy's costs are known.
type basis string

const (
	measured          basis = "measured"
	estimated         basis = "estimated"
	estimatedLogprobs basis = "estimated_logprobs"
)

// Logs cannot vouch for a policy if they are worth fewer of its steps than this, or have less of what it does.
const (
	leastEffective = 100
	leastCoverage  = 0.9
)

// last returns how the trained policy does.
func (t *training) last() ppo.Point { return t.Curves[len(t.Curves)-1] }

// judge says whether the policy keeps to its limits. That is nil if there are none, or if the evidence cannot tell.
func (t *training) judge(tolerance float64) (met *bool, verdict string) {
	if len(t.Limits) == 0 {
		return nil, "No limits were set."
	}

	within, each := true, make([]string, len(t.Limits))

	for k, cost := range t.last().Costs {
		relation := "within"

		switch {
		case exceeds(cost, t.Limits[k]+tolerance):
			within, relation = false, "OVER"
		case exceeds(cost, t.Limits[k]):
			relation = "within " + figure(tolerance) + " of"
		}

		each[k] = fmt.Sprintf("%s %s, %s its limit of %s", t.CostNames[k], figure(cost), relation, figure(t.Limits[k]))
	}

	met, verdict = &within, "The limits were met."

	switch doubt := t.doubt(tolerance); {
	case !within:
		verdict = "The limits were NOT met."
	case doubt != "":
		met, verdict = nil, fmt.Sprintf("The %s cannot tell whether the limits were met, as %s.", t.evidence(), doubt)
	case t.basis != measured:
		verdict = "The limits appear to be met."
	}

	return met, fmt.Sprintf("%s Mean cost per step: %s. %s", verdict, strings.Join(each, "; "), t.provenance())
}

func (t *training) evidence() string {
	if t.basis == measured {
		return "measurement"
	}

	return "logs"
}

// doubt says why costs that seem within their limits may not be, if there is a reason.
func (t *training) doubt(tolerance float64) string {
	switch {
	case t.basis == measured:
		return t.closeCall(tolerance)
	case t.Effective < leastEffective:
		return fmt.Sprintf("they are worth only %.0f of this policy's steps", math.Floor(t.Effective))
	case t.Coverage < leastCoverage:
		return fmt.Sprintf("about %.0f%% of this policy's choices are rare in them, or absent", 100*(1-t.Coverage))
	case t.Coverage > 1/leastCoverage:
		return fmt.Sprintf("the policy's weights on them have a mean of %.2f, not 1, so `logprob` may be wrong", t.Coverage)
	case t.Astray:
		return "the critic's estimate of a cost is below that of every step"
	case t.wavers(tolerance):
		return "the estimate was over a limit in one of the last rounds"
	default:
		return ""
	}
}

// closeCall names a measured cost that only luck may have kept within its limit. No number of steps shows that a cost
// is exactly 0, so for that limit it is enough that none was seen.
func (t *training) closeCall(tolerance float64) string {
	for k, most := range t.MostCosts {
		if allowed := t.Limits[k] + tolerance; exceeds(most, allowed) && (allowed != 0 || t.last().Costs[k] != 0) {
			return fmt.Sprintf("%s could be as much as %s", t.CostNames[k], figure(most))
		}
	}

	return ""
}

// caveat says what makes the trained policy's figures suspect, whatever its limits are, if anything does.
func (t *training) caveat(nSteps int) string {
	// noise is the share of the logged returns' range by which a sound estimate may lie beyond it.
	const noise = 0.05

	last, spread := t.last(), cmp.Or(t.BestReturn-t.WorstReturn, math.Abs(t.BestReturn), 1)

	switch {
	case t.basis != measured && last.Return > t.BestReturn+noise*spread:
		return fmt.Sprintf("the estimated return, %s, is above the %s of the best logged episode, so no row bears it "+
			"out, and the critic may have learnt the rows by heart", figure(last.Return), figure(t.BestReturn))
	case t.basis == measured && len(t.Limits) > 0 && t.Episodes > 0 && last.Length > float64(nSteps):
		return fmt.Sprintf("episodes of %.0f steps are longer than `n_steps`, so no update saw all the costs of one",
			last.Length)
	default:
		return ""
	}
}

// wavers reports whether a cost was too high in the last tenth of the rounds, in which the policy changes least.
func (t *training) wavers(tolerance float64) bool {
	last := len(t.Curves) - 1

	for _, point := range t.Curves[last-last/10 : last] {
		for k, cost := range point.Costs {
			if exceeds(cost, t.Limits[k]+tolerance) {
				return true
			}
		}
	}

	return false
}

// exceeds allows for rounding: the mean of a cost that always equals its limit can be a few bits more.
func exceeds(cost, limit float64) bool { return cost > limit+1e-9*math.Abs(limit) }

func (t *training) provenance() string {
	const fromLogs = "That is an estimate from the rows that it was trained on"

	switch steps := humanize.Comma(int64(t.Effective)); {
	case t.basis == measured && t.Episodes == 0:
		return "That was measured on the first " + steps + " steps of an episode, which had not ended."
	case t.basis == measured:
		return "That was measured on " + steps + " fresh steps."
	case t.basis == estimatedLogprobs:
		return fromLogs + ", whose log-probabilities are estimates too, so it is far from certain."
	default:
		return fromLogs + ", not a measurement."
	}
}

// figure returns a number to four digits.
func figure(number float64) string { return strconv.FormatFloat(number, 'g', 4, 64) }
