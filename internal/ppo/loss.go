package ppo

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// objective is the policy's loss: PPO's clipped one, less the entropy, plus a penalty on the costs that the new policy
// is predicted to have. A penalty on the costs that were seen would have no gradient.
type objective struct {
	*Config

	actor    *Actor
	rollouts *Rollouts

	// These have a number for each step: its log-probability before the update, its weight in a minibatch, and for each
	// signal its advantage.
	anchors, weights []float64
	advantages       [][]float64

	// excess is how far an episode is above each limit before the update, and horizon how many steps it has.
	excess  []float64
	horizon float64

	multipliers []float64
	support     support

	// These are for one minibatch. Pushes has the penalty's gradient by each predicted excess, and pull that by
	// the mean of the ratios.
	inputs                        []float32
	ratios, gains, shares, pushes []float64
	pull                          float64
}

func newObjective(c *Config, policy *Policy, rollouts *Rollouts) *objective {
	costs := len(c.Limits)

	return &objective{
		Config: c, actor: policy.Actor(), rollouts: rollouts, advantages: make([][]float64, 1+costs),
		excess: make([]float64, costs), multipliers: make([]float64, costs), pushes: make([]float64, costs),
	}
}

// begin starts an update, once the advantages and the excess are set. Importances are nil if all steps count alike.
func (o *objective) begin(rate float64, importances []float64) *Update {
	for _, advantages := range o.advantages {
		floats.AddConst(-stat.Mean(advantages, importances), advantages)
	}

	if !o.Lagrangian {
		return &Update{LearningRate: rate}
	}

	for k, excess := range o.excess {
		o.multipliers[k] = max(0, o.multipliers[k]+o.MultiplierRate*excess)
		floats.AddScaled(o.advantages[0], -o.multipliers[k], o.advantages[1+k])
	}

	return &Update{LearningRate: rate, Multipliers: slices.Clone(o.multipliers)}
}

// terms is what the loss of a minibatch is made of, and how far the policy has moved on it.
type terms struct {
	policy, penalty, entropy, kl, clipped float64
}

// strays reports whether the policy has moved so far that the update must end.
func (o *objective) strays(t terms) bool {
	return o.TargetKL > 0 && t.kl > 1.5*o.TargetKL
}

// evaluate returns the loss of a minibatch. It leaves the observations in inputs.
func (o *objective) evaluate(steps []int) (t terms) {
	r, n := o.rollouts, len(steps)
	o.inputs, o.ratios = r.gather(o.inputs, steps), sized(o.ratios, n)
	o.standardize(steps)
	o.actor.refresh()

	outputs := o.actor.forward(o.inputs)

	for i, step := range steps {
		o.actor.set(rowOf(outputs, i, r.Actions), r.masks[step])

		change, share := o.actor.logProb(r.action(step))-o.anchors[step], o.shares[i]
		ratio := math.Exp(change)
		clipped := max(1-o.ClipRange, min(1+o.ClipRange, ratio))

		if o.ratios[i] = ratio; clipped != ratio {
			t.clipped += share
		}

		t.policy -= share * min(ratio*o.gains[i], clipped*o.gains[i])
		t.entropy += share * o.actor.entropy()
		t.kl += share * (ratio - 1 - change)
	}

	if t.penalty, o.pull = o.support.penalize(o.ratios, o.shares); !o.Lagrangian {
		t.penalty += o.penalize(steps)
	}

	return t
}

// standardize sets each step's share of the minibatch's means, and its advantage in deviations from the mean.
func (o *objective) standardize(steps []int) {
	o.gains, o.shares = sized(o.gains, len(steps)), sized(o.shares, len(steps))

	for i, step := range steps {
		o.gains[i], o.shares[i] = o.advantages[0][step], o.weights[step]/float64(len(steps))
	}

	if mean, deviation := stat.PopMeanStdDev(o.gains, o.shares); deviation > 0 {
		floats.AddConst(-mean, o.gains)
		floats.Scale(1/(deviation+1e-8), o.gains)
	}
}

func (o *objective) penalize(steps []int) (penalty float64) {
	for k, excess := range o.excess {
		for i, step := range steps {
			excess += o.horizon * o.shares[i] * (o.ratios[i] - 1) * o.advantages[1+k][step]
		}

		excess = max(0, excess)
		o.pushes[k] = 2 * o.PenaltyCoef * excess
		penalty += o.PenaltyCoef * excess * excess
	}

	return penalty
}

// differentiate adds the gradient of the loss that was last evaluated to the policy's.
func (o *objective) differentiate(steps []int) {
	r, outputs, slopes := o.rollouts, o.actor.outputs(), o.actor.outputSlopes()

	for i, step := range steps {
		ratio, gain, byRatio := o.ratios[i], o.gains[i], o.pull
		if gain > 0 && ratio <= 1+o.ClipRange || gain < 0 && ratio >= 1-o.ClipRange {
			byRatio -= gain
		}

		for k, push := range o.pushes {
			byRatio += push * o.horizon * o.advantages[1+k][step]
		}

		o.actor.set(rowOf(outputs, i, r.Actions), r.masks[step])
		o.actor.derive(rowOf(slopes, i, r.Actions), r.action(step), o.shares[i]*byRatio*ratio, -o.shares[i]*o.EntCoef)
	}

	o.actor.backward()
}

// add takes one more minibatch into the means.
func (u *Update) add(t terms, valueLoss float64) {
	u.Minibatches++

	move := func(mean *float64, value float64) { *mean += (value - *mean) / float64(u.Minibatches) }

	move(&u.PolicyLoss, t.policy)
	move(&u.ValueLoss, valueLoss)
	move(&u.Penalty, t.penalty)
	move(&u.Entropy, t.entropy)
	move(&u.KL, t.kl)
	move(&u.ClipFraction, t.clipped)
}

// regress returns a critic's weighted squared error on a minibatch, summed over its outputs, and adds coef times the
// gradient of that to the critic's. Targets has a row for every step.
func regress(critic *pass, inputs []float32, steps []int, targets, weights []float64, coef float64) (loss float64) {
	values := critic.forward(inputs)
	slopes, width := critic.outputSlopes(), len(values)/len(steps)

	for i, step := range steps {
		share := weights[step] / float64(len(steps))

		for j, target := range rowOf(targets, step, width) {
			miss := float64(values[i*width+j]) - target
			loss += share * miss * miss
			slopes[i*width+j] = float32(2 * coef * share * miss)
		}
	}

	critic.backward()

	return loss
}
