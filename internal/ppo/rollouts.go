package ppo

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Rollouts holds steps in order, episode after episode. Its methods trust their arguments to fit the space.
type Rollouts struct {
	Space

	// signals is 1 for the reward, and 1 more for each cost.
	signals int
	links   []link

	// observations has a row for each that a link names. The others have one for each step.
	observations []float32
	actions      []float32
	masks        [][]bool
	payoffs      []float64
	logProbs     []float64
}

// link says between which observations a step lies, and whether an episode ends with it.
type link struct {
	from, to              int
	terminated, truncated bool
}

func (l link) ends() bool { return l.terminated || l.truncated }

// Step is one action and what came of it.
type Step struct {
	Obs     []float32
	Mask    []bool
	Action  []float32
	LogProb float64
	Reward  float64
	Costs   []float64

	// Terminated says that nothing could follow, and Truncated that the episode was cut off. The first counts for more.
	Terminated, Truncated bool

	// Next is the observation that followed. It may be nil if the step is terminated, or if the next step's is meant.
	Next []float32
}

// NewRollouts returns empty rollouts whose steps have so many costs.
func NewRollouts(space Space, costs int) *Rollouts {
	return &Rollouts{Space: space, signals: 1 + costs}
}

// Len returns the number of steps.
func (r *Rollouts) Len() int { return len(r.links) }

// Add copies a step to the end, all but its mask, which must not change.
func (r *Rollouts) Add(s Step) {
	from := len(r.observations) / r.Obs
	r.links = append(r.links, link{from, from + 1, s.Terminated, s.Truncated && !s.Terminated})

	if r.observations = append(r.observations, s.Obs...); !s.Terminated {
		r.observations = append(r.observations, s.Next...)
	}

	r.actions, r.masks = append(r.actions, s.Action...), append(r.masks, s.Mask)
	r.payoffs, r.logProbs = append(append(r.payoffs, s.Reward), s.Costs...), append(r.logProbs, s.LogProb)
}

func (r *Rollouts) reset() {
	r.links, r.observations, r.actions = r.links[:0], r.observations[:0], r.actions[:0]
	r.masks, r.payoffs, r.logProbs = r.masks[:0], r.payoffs[:0], r.logProbs[:0]
}

func (r *Rollouts) action(step int) []float32 { return rowOf(r.actions, step, r.Width()) }

// shift adds an amount to a signal of every step.
func (r *Rollouts) shift(signal int, amount float64) {
	for step := range r.links {
		r.payoffs[step*r.signals+signal] += amount
	}
}

// returnRange returns the least and the most that an episode earns, discounted. One cut off could earn anything.
func (r *Rollouts) returnRange(gamma float64) (least, most float64) {
	var earned float64

	least, most = math.Inf(1), math.Inf(-1)

	for step, l := range slices.Backward(r.links) {
		if l.truncated {
			return math.Inf(-1), math.Inf(1)
		}

		if earned = r.payoffs[step*r.signals] + gamma*earned; step == 0 || r.links[step-1].ends() {
			least, most, earned = min(least, earned), max(most, earned), 0
		}
	}

	return least, most
}

// gather copies the observations of some steps into a buffer.
func (r *Rollouts) gather(buffer []float32, steps []int) []float32 {
	buffer = buffer[:0]
	for _, step := range steps {
		buffer = append(buffer, rowOf(r.observations, r.links[step].from, r.Obs)...)
	}

	return buffer
}

// deck deals out the numbers of steps as minibatches, and is shuffled whenever it runs out.
type deck struct {
	all, left []int
	size      int
	rng       *rand.Rand
}

func newDeck(steps, size int, rng *rand.Rand) *deck {
	return &deck{all: rng.Perm(steps), size: size, rng: rng}
}

// perEpoch is the number of minibatches that have each step once.
func (d *deck) perEpoch() int { return (len(d.all) + d.size - 1) / d.size }

func (d *deck) deal() (steps []int) {
	if len(d.left) == 0 {
		d.rng.Shuffle(len(d.all), func(i, j int) { d.all[i], d.all[j] = d.all[j], d.all[i] })
		d.left = d.all
	}

	size := min(d.size, len(d.left))
	steps, d.left = d.left[:size], d.left[size:]

	return steps
}
