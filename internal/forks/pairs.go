package forks

import (
	"cmp"
	"slices"
	"sort"
)

// Pair is two replies to one context, of which the chosen one led to the better score.
type Pair struct {
	Chosen, Rejected Reply
}

// Pairs returns at most limit pairs, in the order of their trials, and for each trial why it is in none.
//
// After one context, an action is worth the mean score of the trials that took it. Two actions make a pair if their
// worths differ by the margin, so no pair comes twice and no two contradict each other. The best trial of the one
// action and the worst of the other stand for them.
func Pairs(trials []Trial, margin float64, limit int) ([]Pair, []Miss) {
	var (
		steps   []step
		scores  extremes
		suitors []suitor
	)

	for i, t := range trials {
		steps = appendSteps(steps, i, t)
		scores.add(scored{t.Score, i, key{Lo: uint64(i)}})
	}

	missed := make(misses, len(trials))

	for i, t := range trials {
		missed[i] = Miss{NoRival, -1}
		if rival := scores.rivalOf(t.Score, key{Lo: uint64(i)}, margin); rival >= 0 {
			missed[i] = Miss{NoSharedPrefix, rival}
		}
	}

	sortSteps(steps)

	for replies := range runs(steps, byContext) {
		if len(replies) > 1 {
			f := newFork(replies, margin)
			f.explain(missed)
			suitors = append(suitors, f.suitors...)
		}
	}

	pairs := deal(suitors, limit)
	for _, pair := range pairs {
		missed[pair.Chosen.Trial], missed[pair.Rejected.Trial] = Miss{Other: -1}, Miss{Other: -1}
	}

	slices.SortFunc(pairs, func(a, b Pair) int {
		return cmp.Or(a.Chosen.compare(b.Chosen), a.Rejected.compare(b.Rejected))
	})

	return pairs, missed
}

// action is the replies to one context that do the same.
type action struct {
	steps []step
	mean  float64

	// best is the reply that is chosen for it, and worst the one that is rejected. Each is nil if none can be.
	best, worst *step

	// wins and loses say that it can be chosen, or rejected, in some pair.
	wins, loses bool
}

func newAction(steps []step) *action {
	a := &action{steps: steps}

	for i := range steps {
		s := &steps[i]
		a.mean += s.score / float64(len(steps))

		if s.grade >= fit && (a.best == nil || cmp.Or(cmp.Compare(a.best.score, s.score), s.compare(a.best.Reply)) < 0) {
			a.best = s
		}

		if s.grade >= whole && (a.worst == nil || cmp.Or(cmp.Compare(s.score, a.worst.score), s.compare(a.worst.Reply)) < 0) {
			a.worst = s
		}
	}

	return a
}

// high is what the action is worth when chosen, and low when rejected. Where its outermost trials cannot be used,
// the score of the one that stands for it counts, so that the two trials of a pair always differ by the margin too.
func (a *action) high() float64 { return min(a.mean, a.best.score) }
func (a *action) low() float64  { return max(a.mean, a.worst.score) }

// suitor is an action that can be chosen, and the actions that it beats, the worst first.
type suitor struct {
	*action

	beaten []*action

	// turn is its place among the suitors of its fork, the best first.
	turn int
}

// rival returns the action that it is paired with in a round. Suitors start at different ones.
func (s suitor) rival(round int) *action { return s.beaten[(s.turn+round)%len(s.beaten)] }

// fork is all the replies to one context.
type fork struct {
	actions []*action
	suitors []suitor
	margin  float64
}

func newFork(replies []step, margin float64) *fork {
	f := &fork{margin: margin}
	for steps := range runs(replies, byAction) {
		f.actions = append(f.actions, newAction(steps))
	}

	good := slices.DeleteFunc(slices.Clone(f.actions), func(a *action) bool { return a.best == nil })
	slices.SortFunc(good, func(a, b *action) int {
		return cmp.Or(cmp.Compare(b.high(), a.high()), a.best.compare(b.best.Reply))
	})

	bad := slices.DeleteFunc(slices.Clone(f.actions), func(a *action) bool { return a.worst == nil })
	slices.SortFunc(bad, func(a, b *action) int {
		return cmp.Or(cmp.Compare(a.low(), b.low()), a.worst.compare(b.worst.Reply))
	})

	for turn, a := range good {
		n := sort.Search(len(bad), func(i int) bool { return !exceeds(a.high(), bad[i].low(), margin) })
		if a.wins = n > 0; a.wins {
			f.suitors = append(f.suitors, suitor{a, bad[:n], turn})
		}
	}

	if len(f.suitors) > 0 {
		for _, a := range f.suitors[0].beaten {
			a.loses = true
		}
	}

	return f
}

// deal gives every suitor one pair in each round, those with the widest gap first. A limit then leaves many different
// replies in the export, and not the best one against all the rest.
func deal(suitors []suitor, limit int) (pairs []Pair) {
	slices.SortFunc(suitors, func(a, b suitor) int {
		return cmp.Or(cmp.Compare(b.high()-b.rival(0).low(), a.high()-a.rival(0).low()), a.best.compare(b.best.Reply))
	})

	for round := 0; len(suitors) > 0; round++ {
		for _, s := range suitors {
			if len(pairs) == limit {
				return pairs
			}

			pairs = append(pairs, Pair{s.best.Reply, s.rival(round).worst.Reply})
		}

		suitors = slices.DeleteFunc(suitors, func(s suitor) bool { return len(s.beaten) == round+1 })
	}

	return pairs
}
