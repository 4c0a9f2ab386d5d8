// Package credit works out how much each turn of a task's trials is to thank for how they went.
//
// Every method judges a trial by its net score: the reward less the weighted costs. Whatever in a method is not linear,
// such as a deviation or a tanh, is found from the net score and applied to the reward and to each cost alike. So all
// share one scale, and the net advantage is the reward's less the weighted costs'.
package credit

import (
	"math"
	"slices"
)

// Largest bounds the size of rewards, costs and weights, so that no sum of squares overflows.
const Largest = 1e50

// Score holds a net value, then the reward's, then each cost's. All scores that meet have one length.
type Score []float64

// NewScore returns the score of a trial. There is a weight for each cost.
func NewScore(reward float64, costs, weights []float64) Score {
	var penalty float64
	for k, cost := range costs {
		penalty += float64(weights[k] * cost)
	}

	return append(Score{difference(reward, penalty), reward}, costs...)
}

// Net returns the reward less the weighted costs.
func (s Score) Net() float64 { return s[0] }

// Reward returns the reward's part.
func (s Score) Reward() float64 { return s[1] }

// Costs returns each cost's part, without its weight.
func (s Score) Costs() []float64 { return s[2:] }

// Trial is one run of a task. Its score falls on its last turn.
type Trial struct {
	Score Score
	Turns []Turn
}

// Turn is one message that the model wrote.
type Turn struct {
	// Message is its position in the trajectory.
	Message int

	// Observation is a hash of what the model had just been shown. Only [GiGPO] reads it.
	Observation uint64

	// Signature stands for what the model did. Only [A3] reads it.
	Signature []uint64
}

// Tied reports whether all trials have the same net score.
func Tied(trials []Trial) bool {
	differs := func(t Trial) bool { return difference(t.Score.Net(), trials[0].Score.Net()) != 0 }

	return !slices.ContainsFunc(trials, differs)
}

// difference returns a - b, or 0 if rounding can explain it. Scaling would blow such noise up to a full advantage.
func difference(a, b float64) float64 {
	if math.Abs(a-b) <= 1e-12*max(math.Abs(a), math.Abs(b)) {
		return 0
	}

	return a - b
}

func (s Score) zero() Score { return make(Score, len(s)) }

func (s Score) minus(other Score) Score {
	out := s.zero()
	for i := range out {
		out[i] = difference(s[i], other[i])
	}

	return out
}

// plus returns s + factor·other.
func (s Score) plus(factor float64, other Score) Score {
	out := s.zero()
	for i := range out {
		out[i] = difference(s[i], -float64(factor*other[i]))
	}

	return out
}

func (s Score) times(factor float64) Score { return s.zero().plus(factor, s) }

// squashed returns the score at the scale that makes its net value tanh(net).
func (s Score) squashed() Score {
	if s.Net() == 0 {
		return s
	}

	return s.times(math.Tanh(s.Net()) / s.Net())
}

func mean(scores []Score) Score {
	sum := scores[0].zero()
	for _, s := range scores {
		sum = sum.plus(1, s)
	}

	return sum.times(1 / float64(len(scores)))
}

func scoresOf(trials []Trial) []Score {
	scores := make([]Score, len(trials))
	for i, t := range trials {
		scores[i] = t.Score
	}

	return scores
}
