// Package forks finds where the trials of one task part, and what their scores say of the replies there: which of two
// is the better, or whether one is good or bad.
//
// Every generated message is keyed by its context and by its action, and the keys are sorted. So the cost grows with
// the messages and the pairs that are asked for, never with the pairs that there could be.
package forks

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Trial is one run of the task. Its score is finite, and higher is better.
type Trial struct {
	*trajectory.Trajectory

	Score float64

	// Passed is [trajectory.Loss.Passed]. A reply that it does not pass can only be a bad example.
	Passed func(position int) bool

	// Unwritable marks by position the messages that the export cannot hold. It is nil if there are none.
	Unwritable []bool
}

// Reply names a generated message by the positions of its trial and of itself.
type Reply struct {
	Trial, Message int
}

func (r Reply) compare(other Reply) int {
	return cmp.Or(cmp.Compare(r.Trial, other.Trial), cmp.Compare(r.Message, other.Message))
}

// Reason says why nothing is exported of a trial. Of several that hold, the greatest is given: it is the one that
// came closest to an example.
type Reason int

// The reasons. The zero value is for a trial that is exported.
const (
	// NoRival: no other trial's score differs by the margin.
	NoRival Reason = iota + 1

	// NoSharedPrefix: it parts from every rival elsewhere than at two generated messages.
	NoSharedPrefix

	// SameAction: where it parts from a rival, both do the same in other words.
	SameAction

	// Contradicted: other trials did the same after the same context, and their scores say otherwise.
	Contradicted

	// Unfit: its reply, or the other one of the pair, cannot be trained on.
	Unfit

	// Unwritable: its reply, or the context of that, is [Trial.Unwritable].
	Unwritable

	// Duplicate: another trial stands for what it did.
	Duplicate

	// OverMaxPairs: it would be in a pair if more were allowed.
	OverMaxPairs
)

// Miss says why a trial gives no example.
type Miss struct {
	Reason Reason

	// Other is the position of a trial that explains it, or -1.
	Other int
}

// misses holds the best account so far of each trial.
type misses []Miss

func (m misses) raise(trial int, reason Reason, other int) {
	if reason > m[trial].Reason {
		m[trial] = Miss{reason, other}
	}
}

// runs yields the stretches of a sorted slice whose items have equal keys.
func runs(steps []step, of func(*step) key) iter.Seq[[]step] {
	return func(yield func([]step) bool) {
		for len(steps) > 0 {
			n := 1
			for n < len(steps) && of(&steps[n]) == of(&steps[0]) {
				n++
			}

			if !yield(steps[:n]) {
				return
			}

			steps = steps[n:]
		}
	}
}

func byContext(s *step) key { return s.context }
func byAction(s *step) key  { return s.action }
func byText(s *step) key    { return s.text }

// sortSteps brings equal contexts together, within those equal actions, and within those equal messages.
func sortSteps(steps []step) {
	slices.SortFunc(steps, func(a, b step) int {
		if a.context != b.context {
			return a.context.compare(b.context)
		}

		return cmp.Or(a.action.compare(b.action), a.text.compare(b.text), a.compare(b.Reply))
	})
}

// exceeds reports whether one score is above another, and by the margin at least. It forgives the rounding of floats,
// by which 0.3 - 0.1 is less than 0.2.
func exceeds(better, worse, margin float64) bool {
	const rounding = 1e-12

	noise := rounding * max(math.Abs(better), math.Abs(worse))

	return better-worse > noise && better-worse >= margin-noise
}
