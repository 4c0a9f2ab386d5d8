package ppo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	sampleSteps = 24
	sampleObs   = 5
)

func normals[T float32 | float64](rng *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(rng.NormFloat64())
	}

	return values
}

// sampleObjective has uneven weights, masks, two costs of which only the first is over its limit, and ratios inside
// the clip range and on both sides of it, none of them near a kink.
func sampleObjective(c *Config, continuous bool) (*objective, *Policy, []int) {
	rng, space := c.random(), Space{Obs: sampleObs, Actions: 4, Continuous: continuous}
	policy, steps := newPolicy(space), rng.Perm(sampleSteps)

	policy.network.randomize(rng, 1)

	for i := range policy.logStd.values {
		policy.logStd.values[i] = 0.3 * float32(rng.NormFloat64())
	}

	o := newObjective(c, policy, NewRollouts(space, len(c.Limits)))

	for i := range steps {
		step := Step{Obs: normals[float32](rng, sampleObs), Costs: []float64{0, 0}, Terminated: true}
		if !continuous && i%2 == 0 {
			step.Mask = []bool{true, false, true, true}
		}

		choice, _ := o.actor.Act(step.Obs, step.Mask, rng)
		step.Action = choice.Action

		o.rollouts.Add(step)
		o.anchors = append(o.anchors, choice.LogProb-math.Log([]float64{0.5, 0.95, 1.05, 1.6}[i/2%4]))
		o.weights = append(o.weights, 0.5+rng.Float64())
	}

	for signal := range o.advantages {
		o.advantages[signal] = normals[float64](rng, sampleSteps)
	}

	o.excess, o.horizon = []float64{2, -9}, 3
	o.begin(0, nil)

	return o, policy, steps
}

// checkGradient holds each tensor's gradient against central differences: along the gradient itself, along a random
// direction, and in its largest coordinate.
func checkGradient(t *testing.T, tensors []tensor, loss func() float64) {
	t.Helper()

	rng := rand.New(rand.NewPCG(1, 2))

	for i, tensor := range tensors {
		if len(tensor.values) == 0 {
			continue
		}

		largest, single := 0, make([]float32, len(tensor.values))

		for j, g := range tensor.gradient {
			if math.Abs(float64(g)) > math.Abs(float64(tensor.gradient[largest])) {
				largest = j
			}
		}

		single[largest] = 1

		size := math.Sqrt(dot(tensor.gradient, tensor.gradient))
		if size < 1e-4 {
			t.Errorf("tensor %d has no gradient", i)

			continue
		}

		for _, direction := range [][]float32{tensor.gradient, normals[float32](rng, len(single)), single} {
			got := dot(tensor.gradient, direction) / math.Sqrt(dot(direction, direction))
			if want := slope(tensor.values, direction, loss); math.Abs(got-want) > 0.002*size+2e-5 {
				t.Errorf("tensor %d: the slope is %g, but the gradient says %g", i, want, got)
			}
		}
	}
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}

	return sum
}

func slope(values, direction []float32, loss func() float64) float64 {
	const step = 0.005

	start, length := append([]float32{}, values...), math.Sqrt(dot(direction, direction))
	defer copy(values, start)

	at := func(distance float64) float64 {
		for i := range values {
			values[i] = start[i] + float32(distance/length)*direction[i]
		}

		return loss()
	}

	return (at(step) - at(-step)) / (2 * step)
}

func TestThePolicysGradientMatchesFiniteDifferences(t *testing.T) {
	for name, c := range map[string]struct {
		config Config
		reward bool
	}{
		"clipped":    {Config{}, true},
		"entropy":    {Config{EntCoef: 1}, false},
		"penalty":    {Config{PenaltyCoef: 20}, false},
		"support":    {Config{}, false},
		"all":        {Config{EntCoef: 0.3, PenaltyCoef: 0.2}, true},
		"multiplier": {Config{Lagrangian: true, MultiplierRate: 1, PenaltyCoef: 20}, false},
		"lagrangian": {Config{Lagrangian: true, MultiplierRate: 1, EntCoef: 0.3}, true},
	} {
		for _, continuous := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " continuous ", continuous), func(t *testing.T) {
				config := c.config
				config.ClipRange, config.Limits = 0.2, []float64{0, 0}

				o, policy, steps := sampleObjective(&config, continuous)
				for step := 0; step < sampleSteps && !c.reward; step++ {
					o.advantages[0][step] = -o.multipliers[0] * o.advantages[1][step]
				}

				if name == "support" {
					o.support = support{lack: 0.5, coverage: 0.4}
				}

				loss := func() float64 {
					terms := o.evaluate(steps)

					return terms.policy + terms.penalty - config.EntCoef*terms.entropy
				}

				loss()
				o.differentiate(steps)

				tensors := policy.tensors()
				if name == "entropy" && continuous {
					tensors = []tensor{policy.logStd} // a Gaussian's entropy does not depend on its means
				}

				checkGradient(t, tensors, loss)
			})
		}
	}
}

func TestACriticsGradientMatchesFiniteDifferences(t *testing.T) {
	const coef = 0.5

	for _, outputs := range []int{1, 3} {
		rng := rand.New(rand.NewPCG(3, 4))
		critic := &pass{network: newNetwork(sampleObs, outputs).randomize(rng, 1)}
		inputs, targets := normals[float32](rng, sampleSteps*sampleObs), normals[float64](rng, sampleSteps*outputs)
		steps, weights := rng.Perm(sampleSteps), make([]float64, sampleSteps)

		for i := range weights {
			weights[i] = rng.Float64()
		}

		regress(critic, inputs, steps, targets, weights, coef)

		// With a coefficient of 0 it adds nothing to the gradient.
		loss := func() float64 { return coef * regress(critic, inputs, steps, targets, weights, 0) }
		checkGradient(t, critic.tensors(), loss)
	}
}

// A policy of zeros gives each of two actions a half. They had 1/3 and 1, so the ratios are 1.5 and 0.5.
func TestTheLossOfAWorkedExample(t *testing.T) {
	c, space := &Config{ClipRange: 0.2, PenaltyCoef: 20, Limits: []float64{0}}, Space{Obs: 1, Actions: 2}
	o := newObjective(c, newPolicy(space), NewRollouts(space, 1))

	for action := range 2 {
		o.rollouts.Add(Step{Obs: []float32{1}, Action: []float32{float32(action)}, Costs: []float64{0}, Terminated: true})
	}

	o.anchors, o.weights = []float64{math.Log(1.0 / 3), 0}, []float64{1, 1}
	o.advantages, o.excess, o.horizon = [][]float64{{7, 3}, {0.5, 0.1}}, []float64{0.1}, 4
	o.begin(0, nil)

	// The reward's advantages become 1 and -1, and the cost's 0.2 and -0.2. The excess is 0.1 + 4 × 0.5 × 0.2.
	got := o.evaluate([]int{0, 1})
	near(t, "the terms", []float64{got.policy, got.penalty, got.entropy, got.kl, got.clipped},
		[]float64{-(1.2 - 0.8) / 2, 20 * 0.5 * 0.5, math.Ln2, -math.Log(0.75) / 2, 1}, 1e-6)
}

func near(t *testing.T, what string, got, want []float64, within float64) {
	t.Helper()

	for i := range want {
		if len(got) != len(want) || !(math.Abs(got[i]-want[i]) <= within) {
			t.Errorf("%s: got %.4g, want %.4g within %g", what, got, want, within)

			return
		}
	}
}

// The values are those of torch.optim.Adam(lr=0.1, eps=1e-5) after clip_grad_norm_(…, 0.5).
func TestAdamStepsAsTorchDoes(t *testing.T) {
	weights := tensor{values: []float32{1, -2}, gradient: make([]float32, 2)}
	optimizer := newAdam([]tensor{weights}, 0.5)

	for _, gradient := range [][]float32{{3, 4}, {-0.1, 0}, {0.00001, 0.2}} {
		copy(weights.gradient, gradient)

		if err := optimizer.step(0.1); err != nil {
			t.Fatal(err)
		}
	}

	near(t, "the weights", []float64{float64(weights.values[0]), float64(weights.values[1])},
		[]float64{0.8290460, -2.2419078}, 1e-6)
}

// The divergence is tested where no weight is capped.
func TestTheGradientOfImitationMatchesFiniteDifferences(t *testing.T) {
	for _, continuous := range []bool{false, true} {
		o, policy, _ := sampleObjective(&Config{Limits: []float64{0, 0}}, continuous)
		o.rollouts.logProbs = slices.Clone(o.anchors)
		training := &logged{objective: o}

		o.differentiateDivergence(rand.New(rand.NewPCG(1, 2)).Perm(sampleSteps))

		checkGradient(t, policy.tensors(), func() (mean float64) {
			training.freeze()

			for step, anchor := range o.anchors {
				change := anchor - o.rollouts.logProbs[step]
				mean += (math.Exp(change) - change) / sampleSteps
			}

			return mean
		})
	}
}
