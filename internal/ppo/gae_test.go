package ppo

import "testing"

// Two episodes of two steps differ only in how they end, and a third is still going on. Each step pays and costs 1.
func TestAdvantagesTellTerminatedFromTruncated(t *testing.T) {
	obs := func(value float32) []float32 { return []float32{value} }
	r := NewRollouts(Space{Obs: 1, Actions: 1}, 1)

	for _, step := range []Step{
		{Obs: obs(2)},
		{Obs: obs(4), Terminated: true, Truncated: true, Next: obs(10)},
		{Obs: obs(2)},
		{Obs: obs(4), Truncated: true, Next: obs(10)},
		{Obs: obs(2), Next: obs(6)},
	} {
		step.Reward, step.Costs = 1, []float64{1}
		r.Add(step)
	}

	// An observation is worth its own number.
	c, got := Config{Gamma: 0.5}, make([]float64, r.Len())

	r.gae(got, 0, r.observations, c.outlookOf(0), 0.8)
	near(t, "the reward's", got, []float64{1 + 0.4*-3, 1 - 4, 1 + 0.4*2, 1 + 5 - 4, 1 + 3 - 2}, 1e-12)

	r.gae(got, 1, r.observations, c.outlookOf(1), 0.8)
	near(t, "the cost's", got, []float64{3 + 0.8*-3, 1 - 4, 3 + 0.8*-3, 1 - 4, 1 + 6 - 2}, 1e-12)
}
