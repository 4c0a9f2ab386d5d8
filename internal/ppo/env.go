package ppo

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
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

	// episodic says that the environment has ended an episode, in any collection. The tally is that of the latest.
	episodic bool
	tally    tally
}

func (c *collector) reset(ctx context.Context) error {
	first, err := c.env.Reset(int64(c.rng.Int32()))
	c.see(first)
	c.length, c.earned = 0, 0

	return cmp.Or(ctx.Err(), err)
}

func (c *collector) see(o Outcome) {
	c.obs, c.mask = append(c.obs[:0], o.Obs...), slices.Clone(o.Mask)
}

// collect fills an objective's rollouts with so many new steps, and measures them.
func (c *collector) collect(
	ctx context.Context, o *objective, steps int, cutOff bool, keep func(Step) error,
) (Point, error) {
	o.rollouts.reset()
	c.begin(o)

	for left := steps; left > 0; left-- {
		step, next, err := c.act(ctx, o.actor)
		if err != nil {
			return Point{}, err
		}

		step.Truncated = !step.Terminated && (step.Truncated || cutOff && left == 1)
		if !step.Terminated && (step.Truncated || left == 1) {
			step.Next = next.Obs
		}

		o.rollouts.Add(step)

		if err := keep(step); err != nil {
			return Point{}, err
		}

		if err := c.advance(ctx, next, step.Truncated); err != nil {
			return Point{}, err
		}
	}

	return c.tally.point(), nil
}

// measure plays NSteps, and so many spare ones at most to finish the last episode, whose costs may all come late. It
// spends none of those on an environment that has never ended one. It notes in the result how sure the point is.
func (c *collector) measure(ctx context.Context, o *objective, spare int, result *Result) (Point, error) {
	c.begin(o)

	for step := 0; step < o.NSteps || c.episodic && c.length > 0 && step < o.NSteps+spare; step++ {
		_, next, err := c.act(ctx, o.actor)
		if err == nil {
			err = c.advance(ctx, next, false)
		}

		if err != nil {
			return Point{}, err
		}
	}

	result.Effective, result.Episodes = float64(c.tally.steps), c.tally.episodes

	for _, costs := range c.tally.costs {
		result.MostCosts = append(result.MostCosts, mostMean(costs))
	}

	return c.tally.point(), nil
}

func (c *collector) begin(o *objective) {
	c.tally = tally{costs: make([][]float64, len(o.Limits))}

	o.actor.refresh()
}

// advance counts the answer to an action, and goes on from it, or to a new episode if that one has ended or is cut off.
func (c *collector) advance(ctx context.Context, next Outcome, cutOff bool) error {
	ends := next.Terminated || next.Truncated

	c.length, c.earned, c.episodic = c.length+1, c.earned+next.Reward, c.episodic || ends
	c.tally.add(next.Costs, c.length, c.earned, ends)

	if ends || cutOff {
		return c.reset(ctx)
	}

	c.see(next)

	return nil
}

func (c *collector) act(ctx context.Context, actor *Actor) (Step, Outcome, error) {
	choice, ok := actor.Act(c.obs, c.mask, c.rng)
	if !ok {
		return Step{}, Outcome{}, ErrDiverged
	}

	next, err := c.env.Step(choice.Action)

	return Step{
		Obs: c.obs, Mask: c.mask, Action: choice.Action, LogProb: choice.LogProb,
		Reward: next.Reward, Costs: next.Costs, Terminated: next.Terminated, Truncated: next.Truncated,
	}, next, cmp.Or(ctx.Err(), err)
}
