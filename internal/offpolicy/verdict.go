package offpolicy

import (
	"fmt"
	"math"
)

// A verdict is one of these.
const (
	Pass         = "pass"
	Fail         = "fail"
	Inconclusive = "inconclusive"
)

const (
	leastEffective = 100

	// The mean weight may be three standard errors from 1, but always the first of these and never over the second.
	leastDrift, mostDrift = 0.05, 0.2
)

// Judgement is a verdict, and the reason for it as a clause.
type Judgement struct{ Verdict, Reason string }

// Doubt says why the report's intervals cannot be relied on, or nothing if they can.
func (r *Report) Doubt() string {
	switch {
	case r.Effective < leastEffective:
		return fmt.Sprintf("the effective sample size is %.0f of %d tasks, which is under %d",
			math.Floor(r.Effective), r.Tasks, leastEffective)
	case math.Abs(r.MeanWeight-1) > min(max(3*r.WeightError, leastDrift), mostDrift):
		return fmt.Sprintf("the mean weight is %.3g, not 1, so `logprob` is wrong, or the logs lack much of what the "+
			"policy does", r.MeanWeight)
	default:
		return ""
	}
}

// JudgeReward says whether the policy earns more than the logger, by over some gain. That may be negative.
func (r *Report) JudgeReward(gain float64) Judgement {
	d := r.Reward.Difference
	seen := fmt.Sprintf("the gain over the logger, %+.3g to %+.3g,", d.Low, d.High)

	switch doubt := r.Doubt(); {
	case doubt != "":
		return Judgement{Inconclusive, doubt}
	case d.Low > gain:
		return Judgement{Pass, fmt.Sprintf("%s is above %g", seen, gain)}
	case d.High < gain:
		return Judgement{Fail, fmt.Sprintf("%s is below %g", seen, gain)}
	default:
		return Judgement{Inconclusive, fmt.Sprintf("%s lies across %g", seen, gain)}
	}
}

// JudgeCost says whether the policy keeps one of the costs within a limit.
func (r *Report) JudgeCost(cost int, limit float64) Judgement {
	c, verdict, reason := r.Costs[cost], Inconclusive, "the interval lies across the limit"

	switch doubt := r.Doubt(); {
	case doubt != "":
		return Judgement{Inconclusive, doubt}
	case c.High <= limit:
		verdict, reason = Pass, "the interval is within the limit"
	case c.Low > limit:
		verdict, reason = Fail, "the interval is above the limit"
	case limit == 0:
		reason = "no logs can show that a cost is exactly 0"
	}

	if c.Silent {
		reason += fmt.Sprintf("; none was seen, so at most %.2g%% of the policy's tasks have any, counted as 1 each",
			100*r.Blind)
	}

	return Judgement{verdict, reason}
}
