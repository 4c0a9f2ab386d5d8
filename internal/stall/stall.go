// Package stall finds where a run went round in circles, or went on without getting anywhere.
package stall

import (
	"cmp"
	"slices"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The kinds of stalls.
const (
	// Repeat is one call that was made again and again, with the same result.
	Repeat = "repeat"

	// Cycle is several calls that were, in the same order.
	Cycle = "cycle"

	// NoProgress is a long stretch of other calls, none of which brought anything new.
	NoProgress = "no_progress"
)

// Limits says how much it takes to make a stall.
type Limits struct {
	// Repeats counts the calls of a [Repeat] and the laps of a [Cycle], the first one too. It is at least 2.
	Repeats int

	// Patience counts the model's turns in a stretch of [NoProgress].
	Patience int
}

// DefaultLimits lets a call be retried once.
func DefaultLimits() Limits { return Limits{Repeats: 3, Patience: 10} }

// Stall is one place at which a run was stuck.
type Stall struct {
	Kind string

	// Tools names each tool once. It is empty if the agent only talked.
	Tools []string

	// Steps holds positions in the run's steps, ascending.
	Steps []int

	// Repeats counts what [Limits] does.
	Repeats int

	// Resume is the last step that got anywhere before the run was stuck, if there is one.
	Resume *int

	// Recovered says that the run got further afterwards.
	Recovered bool
}

// Find returns the stalls of a run with these actions, by their first steps. Sure is false if the record leaves open
// whether there are more.
func Find(t *trajectory.Trajectory, actions []action.Action, limits Limits) (stalls []Stall, sure bool) {
	lanes := lanesOf(actions)
	for _, l := range lanes {
		l.excuseWaiting()
		l.markProgress()
	}

	course := courseOf(t, lanes)
	sure = unrecorded(t) < limits.Repeats

	for _, l := range lanes {
		// Each kind passes over the moves that the kinds before it have claimed.
		for _, found := range slices.Concat(l.cycles(limits.Repeats), l.repeats(limits.Repeats), l.lulls(limits.Patience)) {
			stalls = append(stalls, course.describe(found))
		}

		sure = sure && !l.mayHide(limits.Repeats, cmp.Or(t.Content, trajectory.FullContent) != trajectory.FullContent)
	}

	slices.SortStableFunc(stalls, func(a, b Stall) int { return cmp.Compare(a.Steps[0], b.Steps[0]) })

	return stalls, sure
}

// unrecorded counts the replies of the model that the record lacks.
func unrecorded(t *trajectory.Trajectory) (count int) {
	for i := range t.Steps {
		if s := &t.Steps[i]; s.Kind == trajectory.ModelStep && s.Status == trajectory.OK && s.Message == nil {
			count++
		}
	}

	return count
}
