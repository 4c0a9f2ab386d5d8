package ppo

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// criticMinibatches is how long a critic is fitted to one set of targets.
const criticMinibatches = 160

// fittedCritic learns from logged steps what a policy's observations are worth. It has an output for the reward, one
// for each cost, and one for the steps that are left, each in units of its signal's deviation.
//
// Of a cost it learns only what lies beyond a mean for each step. The whole cost of a long episode is too large
// for the network, and drops to nothing at a cut that the observation may not foretell, which drowns all else.
type fittedCritic struct {
	pass

	config    *Config
	rollouts  *Rollouts
	optimizer *adam

	// A signal is taken less its base, which is 0 for the reward, and over its unit.
	bases, units []float64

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
		mean, unit := r.scaleOf(signal)
		f.bases, f.units = append(f.bases, mean), append(f.units, unit)
	}

	f.bases[0] = 0
	f.units = append(f.units, f.horizon)

	return f
}

// scaleOf returns a signal's mean, and its deviation. If it hardly varies, that is a share of the mean, or else 1.
func (r *Rollouts) scaleOf(signal int) (mean, unit float64) {
	const leastShare = 0.25

	var sum, squares float64

	for step := range r.links {
		payoff := r.payoffs[step*r.signals+signal]
		sum, squares = sum+payoff, squares+payoff*payoff
	}

	n := float64(r.Len())
	mean = sum / n

	return mean, cmp.Or(max(math.Sqrt(max(0, squares/n-mean*mean)), leastShare*math.Abs(mean)), 1)
}

// rebase gives a cost another base. Its output moves by the change for each step that is left, so nothing is unlearnt.
func (f *fittedCritic) rebase(signal int, base float64) {
	width, head := len(f.units), f.network[len(f.network)-1]
	factor := float32((f.bases[signal] - base) * f.horizon / f.units[signal])

	for _, rows := range [][]float32{head.weights.values, head.biases.values, f.values} {
		for row := range slices.Chunk(rows, width) {
			row[signal] += factor * row[width-1]
		}
	}

	f.bases[signal] = base
}

// aim sets each step's targets to its signals, plus the values of what follows.
func (f *fittedCritic) aim() {
	r, width := f.rollouts, len(f.units)

	for step, l := range r.links {
		for signal, unit := range f.units {
			target := 1 / unit
			if signal < r.signals {
				target = (r.payoffs[step*r.signals+signal] - f.bases[signal]) / unit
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
// A cost's are beyond its base. The mean advantage corrects the total for what the critic has yet to learn.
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
