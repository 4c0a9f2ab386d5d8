package ppo

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Env is a world to act in. Its answers must fit the space and the limits, and are valid until its next call.
type Env interface {
	// Reset starts an episode. Only Obs and Mask count in its answer.
	Reset(seed int64) (Outcome, error)

	Step(action []float32) (Outcome, error)
}

// Outcome is an environment's answer.
type Outcome struct {
	// Mask, if there is one, says which actions may follow Obs.
	Obs  []float32
	Mask []bool

	Reward                float64
	Costs                 []float64
	Terminated, Truncated bool
}

// collector plays a policy in an environment. An episode goes on from one collection to the next.
type collector struct {
	env Env
	rng *rand.Rand

	// obs and mask are what the policy sees next. The episode has had so many steps, and earned so much.
	obs            []float32
	mask           []bool
	length, earned float64
}

func (c *collector) reset() error {
	first, err := c.env.Reset(int64(c.rng.Int32()))
	c.see(first)
	c.length, c.earned = 0, 0

	return err
}

func (c *collector) see(o Outcome) {
	c.obs, c.mask = append(c.obs[:0], o.Obs...), slices.Clone(o.Mask)
}

// collect fills an objective's rollouts with so many new steps, and measures them. If no episode ends among them, the
// one that is going on stands for all.
func (c *collector) collect(
	ctx context.Context, o *objective, steps int, cutOff bool, keep func(Step) error,
) (Point, error) {
	point, episodes := Point{Costs: make([]float64, len(o.Limits))}, 0.0

	o.rollouts.reset()
	o.actor.refresh()

	for left := steps; left > 0; left-- {
		step, next, err := c.act(ctx, o.actor)
		if err != nil {
			return point, err
		}

		step.Truncated = !step.Terminated && (step.Truncated || cutOff && left == 1)
		if !step.Terminated && (step.Truncated || left == 1) {
			step.Next = next.Obs
		}

		o.rollouts.Add(step)
		floats.Add(point.Costs, step.Costs)

		if err := keep(step); err != nil {
			return point, err
		}

		if next.Terminated || next.Truncated {
			episodes, point.Length, point.Return = episodes+1, point.Length+c.length, point.Return+c.earned
		} else if left == 1 && episodes == 0 {
			episodes, point.Length, point.Return = 1, c.length, c.earned
		}

		if !step.Terminated && !step.Truncated {
			c.see(next)
		} else if err := c.reset(); err != nil {
			return point, err
		}
	}

	point.Length, point.Return = point.Length/episodes, point.Return/episodes

	for k := range point.Costs {
		point.Costs[k] /= float64(steps)
	}

	return point, nil
}

func (c *collector) act(ctx context.Context, actor *Actor) (Step, Outcome, error) {
	choice, ok := actor.Act(c.obs, c.mask, c.rng)
	if !ok {
		return Step{}, Outcome{}, ErrDiverged
	}

	next, err := c.env.Step(choice.Action)
	if ctx.Err() != nil {
		err = ctx.Err()
	}

	c.length, c.earned = c.length+1, c.earned+next.Reward

	return Step{
		Obs: c.obs, Mask: c.mask, Action: choice.Action, LogProb: choice.LogProb,
		Reward: next.Reward, Costs: next.Costs, Terminated: next.Terminated, Truncated: next.Truncated,
	}, next, err
}
