package ppo

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"
)

// The logs say nothing against an action that the logger never took, so a policy could flee to those from any cost. It
// therefore starts among the actions that the logs have, and pays for leaving them.

const (
	// An imitation is so many minibatches.
	imitationMinibatches = 160
	mostImitations       = 50

	// leastSupport is the share of a policy's choices that the logs must have, and supportCoef weighs the squared lack.
	leastSupport = 0.99
	supportCoef  = 200
)

// imitate moves a new policy towards the one that acted in the logs, until they have what it does.
func (t *logged) imitate(ctx context.Context) error {
	optimizer := newAdam(t.result.Policy.tensors(), t.MaxGradNorm)

	for range mostImitations {
		if t.freeze(); t.lack() <= 0 || ctx.Err() != nil {
			break
		}

		for range imitationMinibatches {
			t.differentiateDivergence(t.deck.deal())

			if err := optimizer.step(t.LearningRate); err != nil {
				return err
			}
		}
	}

	return ctx.Err()
}

// differentiateDivergence adds the gradient of a minibatch's mean w − log w to the policy's, w being a step's weight.
// Unlike the likelihood, that is best where the policy equals the logger, so a small log is not learned by heart.
func (o *objective) differentiateDivergence(steps []int) {
	r := o.rollouts
	o.inputs = r.gather(o.inputs, steps)
	o.actor.refresh()

	outputs := o.actor.forward(o.inputs)
	slopes := o.actor.outputSlopes()

	for i, step := range steps {
		o.actor.set(rowOf(outputs, i, r.Actions), r.masks[step])

		weight := min(math.Exp(o.actor.logProb(r.action(step))-r.logProbs[step]), mostWeight)
		o.actor.derive(rowOf(slopes, i, r.Actions), r.action(step), (weight-1)/float64(len(steps)), 0)
	}

	o.actor.backward()
}

// support is how far the logs are from having what a policy does. The zero value is that of a policy's own steps.
type support struct {
	// lack is that before the update. It falls by so much coverage times the mean change of the ratios.
	lack, coverage float64
}

// lack returns how far the frozen policy's mean weight is below the least support. That mean is 1 if the logger takes
// every action that it does. It gets two standard errors more, so that a rare action is not taken for an absent one.
func (t *logged) lack() float64 {
	n, weights := float64(len(t.anchors)), make([]float64, len(t.anchors))
	for step, anchor := range t.anchors {
		weights[step] = min(math.Exp(anchor-t.rollouts.logProbs[step]), max(mostWeight, math.Sqrt(n)))
	}

	mean, deviation := stat.PopMeanStdDev(weights, nil)

	return leastSupport - mean - 2*deviation/math.Sqrt(n)
}

// penalize returns the penalty of a minibatch, and its gradient by the mean of the ratios.
func (s support) penalize(ratios, shares []float64) (penalty, push float64) {
	lack := s.lack
	for i, ratio := range ratios {
		lack -= s.coverage * shares[i] * (ratio - 1)
	}

	lack = max(0, lack)

	return supportCoef * lack * lack, -2 * supportCoef * lack * s.coverage
}
