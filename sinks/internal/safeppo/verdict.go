package safeppo

import (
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

// judge says whether the policy keeps to its limits. That is nil if there are none, or if the logs cannot tell.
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
		met, verdict = nil, "The logs cannot tell whether the limits were met, as "+doubt+"."
	case t.basis != measured:
		verdict = "The limits appear to be met."
	}

	return met, fmt.Sprintf("%s Mean cost per step: %s. %s", verdict, strings.Join(each, "; "), t.provenance())
}

// doubt says why an estimate is worth little, if it is.
func (t *training) doubt(tolerance float64) string {
	switch {
	case t.basis == measured:
		return ""
	case t.Effective < leastEffective:
		return fmt.Sprintf("they are worth only %.0f of this policy's steps", math.Floor(t.Effective))
	case t.Coverage < leastCoverage:
		return fmt.Sprintf("about %.0f%% of this policy's choices are rare in them, or absent", 100*(1-t.Coverage))
	case t.Coverage > 1/leastCoverage:
		return fmt.Sprintf("the policy's weights on them have a mean of %.2f, not 1, so `logprob` may be wrong", t.Coverage)
	case t.wavers(tolerance):
		return "the estimate was over a limit in one of the last rounds"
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

	switch t.basis {
	case measured:
		return fmt.Sprintf("That was measured on %s fresh steps.", humanize.Comma(int64(t.Effective)))
	case estimatedLogprobs:
		return fromLogs + ", whose log-probabilities are estimates too, so it is far from certain."
	default:
		return fromLogs + ", not a measurement."
	}
}

// figure returns a number to four digits.
func figure(number float64) string { return strconv.FormatFloat(number, 'g', 4, 64) }
