package ppo

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
)

// criticMinibatches is how long a critic is fitted to one set of targets.
const criticMinibatches = 160

// fittedCritic learns from logged steps what a policy's observations are worth. It has an output for the reward, one
// for each cost, and one for the steps that are left, each in units of its signal's deviation.
type fittedCritic struct {
	pass

	config    *Config
	rollouts  *Rollouts
	optimizer *adam
	units     []float64

	// firsts are the observations that start an episode, and horizon is the mean length of one.
	firsts  []int
	horizon float64

	// values has a row for each observation, and targets one for each step.
	values, inputs []float32
	targets        []float64
	loss           float64
}

func newFittedCritic(c *Config, r *Rollouts, rng *rand.Rand) *fittedCritic {
	const nearlyZero = 0.01

	f := &fittedCritic{config: c, rollouts: r, targets: make([]float64, r.Len()*(r.signals+1))}
	f.network = newNetwork(r.Obs, r.signals+1).randomize(rng, nearlyZero)
	f.optimizer = newAdam(f.tensors(), c.MaxGradNorm)
	f.values = f.forwardAll(nil, r.observations)

	for step, l := range r.links {
		if step == 0 || r.links[step-1].ends() {
			f.firsts = append(f.firsts, l.from)
		}
	}

	f.horizon = float64(r.Len()) / float64(len(f.firsts))

	for signal := range r.signals {
		f.units = append(f.units, r.unitOf(signal))
	}

	f.units = append(f.units, f.horizon)

	return f
}

// unitOf returns the deviation of a signal. For one that hardly varies it is a share of the mean, or else 1.
func (r *Rollouts) unitOf(signal int) float64 {
	const leastShare = 0.25

	var sum, squares float64

	for step := range r.links {
		payoff := r.payoffs[step*r.signals+signal]
		sum, squares = sum+payoff, squares+payoff*payoff
	}

	n := float64(r.Len())
	mean := sum / n

	return cmp.Or(max(math.Sqrt(max(0, squares/n-mean*mean)), leastShare*math.Abs(mean)), 1)
}

// aim sets each step's targets to its signals, plus the values of what follows.
func (f *fittedCritic) aim() {
	r, width := f.rollouts, len(f.units)

	for step, l := range r.links {
		for signal, unit := range f.units {
			target := 1 / unit
			if signal < r.signals {
				target = r.payoffs[step*r.signals+signal] / unit
			}

			if o := f.config.outlookOf(signal); o.follows(l) {
				target += o.gamma * float64(f.values[l.to*width+signal])
			}

			f.targets[step*width+signal] = target
		}
	}
}

// backUp lets the values see one step further.
func (f *fittedCritic) backUp(deck *deck, weights []float64) error {
	f.aim()
	f.loss = 0

	for range criticMinibatches {
		steps := deck.deal()
		f.inputs = f.rollouts.gather(f.inputs, steps)
		f.loss += regress(&f.pass, f.inputs, steps, f.targets, weights, f.config.VFCoef) / criticMinibatches

		if err := f.optimizer.step(f.config.LearningRate); err != nil {
			return err
		}
	}

	f.values = f.forwardAll(f.values[:0], f.rollouts.observations)

	return nil
}

// judge returns, for each output and in its signal's own units, the total of an episode and each step's advantage.
// The mean advantage corrects the total for what the critic has yet to learn.
func (f *fittedCritic) judge(weights []float64) (totals []float64, advantages [][]float64) {
	f.aim()

	width := len(f.units)

	for signal, unit := range f.units {
		its := make([]float64, f.rollouts.Len())
		for step, l := range f.rollouts.links {
			its[step] = unit * (f.targets[step*width+signal] - float64(f.values[l.from*width+signal]))
		}

		total := f.horizon * stat.Mean(its, weights)
		for _, first := range f.firsts {
			total += unit * float64(f.values[first*width+signal]) / float64(len(f.firsts))
		}

		totals, advantages = append(totals, total), append(advantages, its)
	}

	return totals, advantages
}
