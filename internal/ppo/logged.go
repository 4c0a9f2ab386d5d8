package ppo

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// mostWeight caps how many of the policy's own steps a logged one may stand for.
	mostWeight = 20

	// The critic's targets are renewed so many times in the first round and in each later one.
	firstBackups = 10
	laterBackups = 2

	policyMinibatches = 320
)

// logged is one training on rollouts.
type logged struct {
	*objective

	critic    *fittedCritic
	optimizer *adam
	deck      *deck
	result    *Result
	outputs   []float32

	// importances has, for each step, how many of the policy's own it stands for. Their mean is 1.
	importances []float64
}

// Logged trains a policy on whole episodes of another's, of which there must be one at least.
//
// A single update would stay near the policy that acted. So each round weighs the steps as if the latest policy had
// taken them, fits the critic to that, and updates again. This holds only if an observation is the whole state.
func Logged(ctx context.Context, c Config, rollouts *Rollouts) (*Result, error) {
	rng := c.random()

	policy, err := c.firstPolicy(rollouts.Space, rng)
	if err != nil {
		return nil, err
	}

	t := &logged{
		objective: newObjective(&c, policy, rollouts), critic: newFittedCritic(&c, rollouts, rng),
		optimizer: newAdam(policy.tensors(), c.MaxGradNorm), deck: newDeck(rollouts.Len(), c.BatchSize, rng),
		result: &Result{Policy: policy}, importances: make([]float64, rollouts.Len()),
	}
	t.result.WorstReturn, t.result.BestReturn = rollouts.returnRange(c.Gamma)
	t.anchors, t.weights = make([]float64, rollouts.Len()), make([]float64, rollouts.Len())

	if c.Start == nil {
		if err := t.imitate(ctx); err != nil {
			return nil, err
		}
	}

	for round := range c.Rounds {
		share := float64(round) / float64(c.Rounds)

		point, err := t.assess(ctx, round, c.limitsAt(share))
		if err != nil {
			return nil, err
		}

		if point.Update, err = t.update(c.rateAt(share)); err != nil {
			return nil, err
		}

		t.result.record(&c, point)
	}

	point, err := t.assess(ctx, c.Rounds, c.Limits)
	if err != nil {
		return nil, err
	}

	t.result.record(&c, point)

	return t.result, nil
}

// assess estimates how the policy does, and sets what the objective aims at.
func (t *logged) assess(ctx context.Context, round int, limits []float64) (Point, error) {
	backups := laterBackups
	if round == 0 {
		backups = firstBackups
	}

	err := t.anchor()
	for i := 0; i < backups && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = t.critic.backUp(t.deck, t.weights)
		}
	}

	if err != nil {
		return Point{}, err
	}

	totals, advantages := t.critic.judge(t.importances)
	last := len(totals) - 1
	point := Point{
		Updates: round, Steps: t.rollouts.Len(), Return: totals[0], Length: max(1, totals[last]), Limits: limits,
	}

	t.advantages, t.horizon = advantages[:last], t.critic.horizon
	t.support = support{lack: t.lack(), coverage: t.result.Coverage}
	t.result.Astray = false

	// A limit is on a mean over steps. An action raises that by what it costs beyond the mean for the steps that it adds.
	for k, limit := range limits {
		base := t.critic.bases[1+k]
		estimate := base + totals[1+k]/point.Length
		cost := t.plausible(1+k, estimate)

		point.Costs, t.excess[k] = append(point.Costs, cost), point.Length*(estimate-limit)
		floats.AddScaled(advantages[1+k], base-cost, advantages[last])
		t.critic.rebase(1+k, cost)
	}

	return point, nil
}

// plausible returns a critic's estimate of a cost's mean, but no more than the most that any step has. One below the
// least is the critic's noise, which could make a cost seem to meet a limit of 0, and the weighted mean of the steps
// takes its place. That mean is no use otherwise: it is over the logger's states, not the policy's. So
// if the estimate is lower than noise explains, the result is marked as astray.
func (t *logged) plausible(signal int, estimate float64) float64 {
	// noise is a share of the costs' range.
	const noise = 0.05

	r, least, most, mean := t.rollouts, math.Inf(1), math.Inf(-1), 0.0

	for step, weight := range t.importances {
		payoff := r.payoffs[step*r.signals+signal]
		least, most, mean = min(least, payoff), max(most, payoff), mean+weight*payoff/float64(r.Len())
	}

	if most > least && estimate < least-noise*(most-least) {
		t.result.Astray = true
	}

	if estimate > least {
		return min(estimate, most)
	}

	return mean
}

// freeze notes the policy's log-probability of each logged action.
func (t *logged) freeze() {
	r := t.rollouts
	t.outputs = t.actor.forwardAll(t.outputs[:0], r.observations)
	t.actor.refresh()

	for step, l := range r.links {
		t.actor.set(rowOf(t.outputs, l.from, r.Actions), r.masks[step])
		t.anchors[step] = t.actor.logProb(r.action(step))
	}
}

// anchor freezes the policy, and weighs each step by how much likelier it is than it was.
func (t *logged) anchor() error {
	var sum, squares float64

	r := t.rollouts
	t.freeze()

	for step, anchor := range t.anchors {
		weight := min(math.Exp(anchor-r.logProbs[step]), mostWeight)
		t.importances[step], sum, squares = weight, sum+weight, squares+weight*weight
	}

	if !finite(sum) {
		return ErrDiverged
	} else if squares == 0 {
		return errors.New("the policy gives no chance to any logged `action`; scale continuous ones to about -1 to 1")
	}

	t.result.Coverage, t.result.Effective = sum/float64(r.Len()), sum*sum/squares
	floats.Scale(1/t.result.Coverage, t.importances)
	t.restack()

	return nil
}

// restack puts an important step into the deck several times, and lowers its weight to match, so that none is above 2.
// Under a skewed logger a minibatch would otherwise rest on one or two steps, and its noise would end each update.
func (t *logged) restack() {
	due := t.deck.rng.Float64()
	t.deck.all, t.deck.left = t.deck.all[:0], nil

	for step, importance := range t.importances {
		copies := (1 + importance) / 2
		t.weights[step] = importance / copies

		for due += copies; due >= 1; due-- {
			t.deck.all = append(t.deck.all, step)
		}
	}
}

func (t *logged) update(rate float64) (*Update, error) {
	update := t.begin(rate, t.importances)

	for range policyMinibatches {
		steps := t.deck.deal()

		terms := t.evaluate(steps)
		if update.StoppedEarly = t.strays(terms); update.StoppedEarly {
			break
		}

		t.differentiate(steps)

		if err := t.optimizer.step(rate); err != nil {
			return nil, err
		}

		update.add(terms, t.critic.loss)
	}

	return update, nil
}
