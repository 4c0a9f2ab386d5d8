package ppo

import (
	"math/rand/v2"
	"testing"
)

// noise is an environment of dense observations that takes next to no time.
type noise struct {
	obs   []float32
	width int
	steps int
}

func (n *noise) Reset(int64) (Outcome, error) { return Outcome{Obs: n.obs[:n.width]}, nil }

func (n *noise) Step(action []float32) (Outcome, error) {
	n.steps++

	return Outcome{Obs: n.obs[n.steps%n.width:][:n.width], Reward: float64(action[0]), Truncated: n.steps%64 == 0}, nil
}

// BenchmarkOnline is one update of 320 minibatches, and its rollouts.
func BenchmarkOnline(b *testing.B) {
	for name, space := range map[string]Space{"wide": {778, 768, true}, "small": {16, 4, false}} {
		b.Run(name, func(b *testing.B) {
			env := &noise{width: space.Obs}
			for range 2 * space.Obs {
				env.obs = append(env.obs, rand.Float32()-0.5)
			}

			c := Defaults()
			c.TargetKL = 0

			for b.Loop() {
				if _, err := Online(b.Context(), c, env, space, c.NSteps, func(Step) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
