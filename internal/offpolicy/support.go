package offpolicy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// mostUnsupported is the share of its steps at which a policy may do what the logger could not. It is not 0, as a
	// softmax gives every action some chance.
	mostUnsupported = 0.01

	// leastMissed is how often a policy must be expected to take an action that the logs lack, before that counts as
	// one which the logger could not take, and not as bad luck.
	leastMissed = 30

	// certain is the least log-probability that stands for a probability of 1.
	certain = -1e-9
)

// ErrDeterministic says that the logger never had a choice.
var ErrDeterministic = errors.New("the logger is deterministic: every `logprob` is 0, so the logs say nothing of " +
	"any other action; let it choose at random on some tasks, and log the chance of each choice")

// UnsupportedError says that a policy takes actions that the logger could not.
type UnsupportedError struct {
	// Share is that of the steps at which it does, and Action the one that it takes most often there.
	Share  float64
	Action int
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("at %.1f%% of the steps the policy takes an action that the logger could not take", 100*e.Share)
}

// checkSupport returns how many times in an episode the policy takes an action of which the logs can say nothing.
func checkSupport(episodes []Episode) (float64, error) {
	actions := len(episodes[0].Steps[0].Policy)
	if actions == 0 {
		return 0, nil
	}

	taken, steps, chose := make([]bool, actions), 0.0, false

	for _, e := range episodes {
		for _, s := range e.Steps {
			taken[s.Action], steps, chose = true, steps+1, chose || s.LoggedLogProb < certain
		}
	}

	if !chose {
		return 0, ErrDeterministic
	}

	barred, absent := make([]float64, actions), make([]float64, actions)

	for _, e := range episodes {
		for _, s := range e.Steps {
			s.addUnsupported(barred, absent, taken)
		}
	}

	all := floats.Sum(barred) + floats.Sum(absent)

	for action, missed := range absent {
		if missed >= leastMissed {
			barred[action] += missed
		}
	}

	if share := floats.Sum(barred) / steps; share > mostUnsupported {
		return 0, &UnsupportedError{Share: share, Action: floats.MaxIdx(barred)}
	}

	return all / float64(len(episodes)), nil
}

// addUnsupported adds the policy's chance of each action that the logger is known not to have had to barred, and of
// each that it may have had, but never took, to absent.
func (s *Step) addUnsupported(barred, absent []float64, taken []bool) {
	for action, chance := range s.Policy {
		switch {
		case action == s.Action:
		case s.LoggedLogProb >= certain, s.Logger != nil && s.Logger[action] == 0:
			barred[action] += chance
		case s.Logger == nil && !taken[action]:
			absent[action] += chance
		}
	}
}

// spot is something that can happen in a task: how many tasks of the logs, and of the policy, it stands for.
type spot struct{ logger, policy float64 }

// hidden returns the largest share of the policy's tasks that the logs could have missed by chance.
//
// What none of n tasks shows happens in at most 1 − 0.05^(1/n) of the logger's, which is about three of them. At
// worst those are the three that weigh most. The effective sample size in place of n would be too bold, as it stands
// for a usual weight.
func hidden(tasks []*task) float64 {
	var spots []spot

	for _, t := range tasks {
		for _, r := range t.runs {
			spots = r.appendSpots(spots, 1/float64(len(t.runs)))
		}
	}

	slices.SortStableFunc(spots, func(a, b spot) int { return cmp.Compare(b.policy/b.logger, a.policy/a.logger) })

	n := float64(len(tasks))
	left, sum := n*(1-math.Pow(0.05, 1/n)), 0.0

	for _, s := range spots {
		if left <= 0 {
			break
		}

		sum, left = sum+s.policy*min(1, left/s.logger), left-s.logger
	}

	return sum / n
}

// appendSpots appends what was logged or, where all their chances are known, everything that might have been.
func (r *run) appendSpots(spots []spot, share float64) []spot {
	s := &r.steps[0]
	if len(r.steps) > 1 || s.Logger == nil {
		return append(spots, spot{logger: share, policy: share * r.weight()})
	}

	for action, chance := range s.Logger {
		if chance > 0 {
			spots = append(spots, spot{logger: share * chance, policy: share * s.Policy[action]})
		}
	}

	return spots
}
