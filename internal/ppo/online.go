package ppo

import (
	"context"
	"math/rand/v2"
	"slices"
)

// online is one training on an environment.
type online struct {
	*objective

	collector *collector
	critics   []*pass // one for each signal
	optimizer *adam
	rng       *rand.Rand

	values  []float32
	returns [][]float64
}

// Online trains a policy on so many steps of an environment, whose first observation completes the space. It then
// runs the policy for NSteps more and to the end of that episode, to measure it.
//
// Keep is given each step that is trained on, in order, and valid during the call. The last is cut off if need be, so
// that they make whole episodes.
func Online(ctx context.Context, c Config, env Env, space Space, steps int, keep func(Step) error) (*Result, error) {
	t := &online{rng: c.random()}
	t.collector = &collector{env: env, rng: t.rng}

	if err := t.collector.reset(ctx); err != nil {
		return nil, err
	}

	space.Obs = len(t.collector.obs)

	policy, err := c.firstPolicy(space, t.rng)
	if err != nil {
		return nil, err
	}

	t.equip(&c, policy)

	result := &Result{Policy: policy, Coverage: 1}

	for done := 0; done < steps; done += c.NSteps {
		share := float64(done) / float64(steps)

		point, err := t.collector.collect(ctx, t.objective, min(c.NSteps, steps-done), done+c.NSteps >= steps, keep)
		if err != nil {
			return nil, err
		}

		point.Updates, point.Steps, point.Limits = len(result.Curves), done+t.rollouts.Len(), c.limitsAt(share)

		if point.Update, err = t.update(ctx, point, c.rateAt(share)); err != nil {
			return nil, err
		}

		result.record(&c, point)
	}

	point, err := t.collector.measure(ctx, t.objective, steps, result)
	if err != nil {
		return nil, err
	}

	point.Updates, point.Steps, point.Limits = len(result.Curves), steps, c.Limits
	result.record(&c, point)

	return result, nil
}

func (t *online) equip(c *Config, policy *Policy) {
	t.objective = newObjective(c, policy, NewRollouts(policy.Space, len(c.Limits)))
	t.returns = make([][]float64, t.rollouts.signals)

	tensors := policy.tensors()

	for range t.returns {
		critic := newNetwork(policy.Obs, 1).randomize(t.rng, 1)
		t.critics, tensors = append(t.critics, &pass{network: critic}), append(tensors, critic.tensors()...)
	}

	t.optimizer = newAdam(tensors, c.MaxGradNorm)
}

// update trains on the latest rollouts, which the point describes.
func (t *online) update(ctx context.Context, point Point, rate float64) (*Update, error) {
	t.estimate(point)

	update, deck := t.begin(rate, nil), newDeck(t.rollouts.Len(), t.BatchSize, t.rng)

	for i := 0; i < t.NEpochs*deck.perEpoch() && ctx.Err() == nil; i++ {
		steps := deck.deal()

		terms := t.evaluate(steps)
		if update.StoppedEarly = t.strays(terms); update.StoppedEarly {
			break
		}

		t.differentiate(steps)

		var valueLoss float64
		for signal, critic := range t.critics {
			valueLoss += regress(critic, t.inputs, steps, t.returns[signal], t.weights, t.VFCoef)
		}

		if err := t.optimizer.step(rate); err != nil {
			return nil, err
		}

		update.add(terms, valueLoss)
	}

	return update, ctx.Err()
}

// estimate sets what the objective and the critics aim at.
func (t *online) estimate(point Point) {
	r := t.rollouts
	t.anchors, t.weights, t.horizon = r.logProbs, slices.Repeat([]float64{1}, r.Len()), point.Length

	// A limit is on a mean over steps, which a step raises only by what it costs beyond that mean. By the costs as they
	// are, to end an episode would always seem safest.
	for k, cost := range point.Costs {
		t.excess[k] = point.Length * (cost - point.Limits[k])
		r.shift(1+k, -cost)
	}

	for signal, critic := range t.critics {
		advantages, returns := sized(t.advantages[signal], r.Len()), sized(t.returns[signal], r.Len())
		t.advantages[signal], t.returns[signal] = advantages, returns

		t.values = critic.forwardAll(t.values[:0], r.observations)
		r.gae(advantages, signal, t.values, t.outlookOf(signal), t.GAELambda)

		for step, l := range r.links {
			returns[step] = advantages[step] + float64(t.values[l.from])
		}
	}
}
