package ppo

import (
	"fmt"
	"math/rand/v2"
)

// Space says what a policy sees and does.
type Space struct {
	// Obs is the length of an observation. Actions is how many there are, or if they are Continuous, the length of one.
	Obs, Actions int
	Continuous   bool
}

// Width is the number of floats that hold an action.
func (s Space) Width() int {
	if s.Continuous {
		return s.Actions
	}

	return 1
}

func (s Space) String() string {
	if s.Continuous {
		return fmt.Sprintf("observations of length %d and continuous actions of length %d", s.Obs, s.Actions)
	}

	return fmt.Sprintf("observations of length %d and %d actions", s.Obs, s.Actions)
}

// Policy gives the chances of actions. Once trained, it is safe for many goroutines, each with its own [Actor].
type Policy struct {
	Space

	network *network
	logStd  tensor // empty unless the actions are continuous
}

func newPolicy(space Space) *Policy {
	p := &Policy{Space: space, network: newNetwork(space.Obs, space.Actions)}
	if space.Continuous {
		p.logStd = newTensor(space.Actions)
	}

	return p
}

// firstPolicy returns the policy that a training starts from.
func (c *Config) firstPolicy(space Space, rng *rand.Rand) (*Policy, error) {
	const nearlyUniform = 0.01

	p := newPolicy(space)

	switch {
	case c.Start == nil:
		p.network.randomize(rng, nearlyUniform)
	case c.Start.Space != space:
		return nil, fmt.Errorf("the policy to start from has %s, but these rollouts have %s", c.Start.Space, space)
	default:
		for i, t := range c.Start.tensors() {
			copy(p.tensors()[i].values, t.values)
		}
	}

	return p, nil
}

func (p *Policy) tensors() []tensor { return append(p.network.tensors(), p.logStd) }

// Actor applies a policy, on one goroutine.
type Actor struct {
	pass
	distribution

	choice Choice
}

// Actor returns a new actor.
func (p *Policy) Actor() *Actor {
	a := &Actor{pass: pass{network: p.network}, choice: Choice{Action: make([]float32, p.Width())}}

	if p.Continuous {
		a.distribution = &gaussian{logStd: p.logStd, precisions: make([]float64, p.Actions)}
	} else {
		a.choice.Probs = make([]float64, p.Actions)
		a.distribution = &categorical{probs: a.choice.Probs, logs: make([]float64, p.Actions)}
	}

	a.refresh()

	return a
}

// Choice is a sampled action. Its slices are valid until the actor's next one.
type Choice struct {
	Action  []float32
	LogProb float64

	// Probs has the chance of each discrete action.
	Probs []float64
}

// Act samples an action. The mask is nil, or allows at least one. It reports false if the network overflows.
func (a *Actor) Act(obs []float32, mask []bool, rng *rand.Rand) (Choice, bool) {
	a.set(a.forward(obs), mask)
	a.sample(a.choice.Action, rng)
	a.choice.LogProb = a.logProb(a.choice.Action)

	return a.choice, finite(a.choice.LogProb)
}

// Score returns the choice in which the actor takes a given action, one that the mask allows. It reports as Act does.
func (a *Actor) Score(obs []float32, mask []bool, action []float32) (Choice, bool) {
	a.set(a.forward(obs), mask)
	copy(a.choice.Action, action)
	a.choice.LogProb = a.logProb(action)

	return a.choice, finite(a.choice.LogProb)
}
