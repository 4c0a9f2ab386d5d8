package ppo

import (
	"math"
	"math/rand/v2"
)

// distribution is what a policy's outputs for one observation say of its action. A discrete action is one number.
type distribution interface {
	// refresh must be called after the policy has changed, and then set for each observation. A nil mask allows all.
	refresh()
	set(outputs []float32, mask []bool)

	sample(action []float32, rng *rand.Rand)
	logProb(action []float32) float64
	entropy() float64

	// derive writes a loss's gradient by the outputs, given those by the action's log-probability and by the entropy.
	derive(out, action []float32, byLogProb, byEntropy float64)
}

// categorical is a softmax over the actions that are allowed. The others have a probability of exactly 0.
type categorical struct {
	probs, logs []float64
}

func (*categorical) refresh() {}

func (c *categorical) set(logits []float32, mask []bool) {
	top, sum := math.Inf(-1), 0.0

	for a, logit := range logits {
		if c.logs[a] = float64(logit); mask != nil && !mask[a] {
			c.logs[a] = math.Inf(-1)
		}

		top = max(top, c.logs[a])
	}

	for a, logit := range c.logs {
		c.probs[a] = math.Exp(logit - top)
		sum += c.probs[a]
	}

	shift := top + math.Log(sum)

	for a := range c.logs {
		c.probs[a] /= sum
		c.logs[a] -= shift
	}
}

func (c *categorical) sample(action []float32, rng *rand.Rand) {
	left := rng.Float64()

	// If rounding leaves something over, the last action that can be taken gets it.
	for a := 0; a < len(c.probs) && left >= 0; a++ {
		if c.probs[a] > 0 {
			action[0], left = float32(a), left-c.probs[a]
		}
	}
}

func (c *categorical) logProb(action []float32) float64 { return c.logs[int(action[0])] }

func (c *categorical) entropy() (sum float64) {
	for a, p := range c.probs {
		if p > 0 {
			sum -= p * c.logs[a]
		}
	}

	return sum
}

func (c *categorical) derive(out, action []float32, byLogProb, byEntropy float64) {
	entropy := c.entropy()

	for a, p := range c.probs {
		if out[a] = 0; p > 0 {
			out[a] = float32(-p * (byLogProb + byEntropy*(c.logs[a]+entropy)))
		}
	}

	out[int(action[0])] += float32(byLogProb)
}

// gaussian has the outputs for its means. Its deviations are parameters, and the same for every observation.
type gaussian struct {
	logStd tensor
	means  []float32

	// precisions are one over each deviation, and peak is the log of the density at the means.
	precisions []float64
	peak       float64
}

func (g *gaussian) refresh() {
	g.peak = -float64(len(g.precisions)) * math.Log(2*math.Pi) / 2

	for i, logStd := range g.logStd.values {
		g.precisions[i] = math.Exp(-float64(logStd))
		g.peak -= float64(logStd)
	}
}

func (g *gaussian) set(means []float32, _ []bool) { g.means = means }

func (g *gaussian) sample(action []float32, rng *rand.Rand) {
	for i, mean := range g.means {
		action[i] = mean + float32(rng.NormFloat64()/g.precisions[i])
	}
}

func (g *gaussian) logProb(action []float32) float64 { return g.peak - g.distance(action)/2 }

// distancePortably adds the squared deviations of an action's numbers, from one on, to some sums, and totals those.
func (g *gaussian) distancePortably(sums [4]float64, action []float32, from int) float64 {
	for i := from; i < len(g.means); i++ {
		z := float64(action[i]-g.means[i]) * g.precisions[i]
		sums[i%len(sums)] += z * z
	}

	return sums[0] + sums[1] + sums[2] + sums[3]
}

func (g *gaussian) entropy() float64 { return float64(len(g.precisions))/2 - g.peak }

// derivePortably is derive for the numbers from one on. It also adds to the gradient of the deviations.
func (g *gaussian) derivePortably(out, action []float32, byLogProb, byEntropy float64, from int) {
	for i := from; i < len(g.means); i++ {
		z := float64(action[i]-g.means[i]) * g.precisions[i]
		out[i] = float32(byLogProb * z * g.precisions[i])
		g.logStd.gradient[i] += float32(byLogProb*(z*z-1) + byEntropy)
	}
}
