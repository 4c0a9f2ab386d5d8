package recall

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/draw"
)

const (
	// neighbours is the number of past states that an advantage is taken over.
	neighbours = 10

	// mostRuns, the most alike, are searched for those states.
	mostRuns = 100

	// lookBack is how many of the last steps make a state.
	lookBack = 3
)

// lotOf returns the number that orders equally alike runs. Their ids would not do: those that number the rows of a
// file put its oldest runs, or its successes, first.
func lotOf(id string) float64 { return draw.NewTicket("recall", 0, id).Point() }

// sampleJudged returns up to mostRuns of the records whose outcome is known, in the order of their lots.
func sampleJudged(records []record) (judged []*record) {
	for i := range records {
		if records[i].known() {
			judged = append(judged, &records[i])
		}
	}

	slices.SortStableFunc(judged, func(x, y *record) int { return cmp.Compare(x.lot, y.lot) })

	return slices.Clone(judged[:min(len(judged), mostRuns)])
}

// state is a moment of a past run, just before one of its steps.
type state struct {
	run      *record
	next     int
	likeness float64
}

// reward returns the state's return: a verified success is worth 1 at the last step, and half as much at each before.
func (s state) reward() float64 {
	if !s.run.won() {
		return 0
	}

	return math.Ldexp(1, s.next+1-len(s.run.course.steps))
}

func nearerFirst(x, y state) int {
	if x.likeness != y.likeness {
		return cmp.Compare(y.likeness, x.likeness)
	}

	return cmp.Compare(x.run.lot, y.run.lot)
}

// nearestRuns returns the first states of the most alike runs whose outcome is known.
func (s *shelf) nearestRuns(alike []hit) (runs []state) {
	for _, h := range alike {
		if len(runs) == mostRuns && h.score < runs[mostRuns-1].likeness {
			break
		}

		for _, r := range s.groups[h.number].judged {
			start := state{run: r, likeness: h.score}

			at, _ := slices.BinarySearchFunc(runs, start, nearerFirst)
			if at == mostRuns {
				break
			}

			runs = slices.Insert(runs[:min(len(runs), mostRuns-1)], at, start)
		}
	}

	return runs
}

// nearestStates returns the states that are most like that of a run after some steps, at most one of each past run.
func (s *shelf) nearestStates(alike []hit, steps []Step) (states []state) {
	for _, start := range s.nearestRuns(alike) {
		if next, agreement := nearestMoment(start.run.course.steps, steps); agreement > 0 {
			states = append(states, state{start.run, next, start.likeness * float64(agreement)})
		}
	}

	slices.SortStableFunc(states, nearerFirst)

	return states[:min(len(states), neighbours)]
}

// nearestMoment returns the step of a past run before which it was most as the present run is now, and how many of
// their last steps agree. Among equals it is the one that is nearest to being as far into its run.
func nearestMoment(past, present []Step) (next, agreement int) {
	off := func(at int) int { return max(at-len(present), len(present)-at) }

	for at := range past {
		if n := agreeing(past[:at], present); n > agreement || n == agreement && off(at) < off(next) {
			next, agreement = at, n
		}
	}

	return next, agreement
}

// agreeing counts the steps that two runs have in common at their ends, up to lookBack. Equal runs agree in full.
func agreeing(x, y []Step) int {
	for n := range lookBack {
		switch {
		case n == len(x) && n == len(y):
			return lookBack
		case n == len(x) || n == len(y) || x[len(x)-1-n] != y[len(y)-1-n]:
			return n
		}
	}

	return lookBack
}

// advantages returns, for each action that was taken in the nearest states, its mean return less that of them all.
func (s *shelf) advantages(alike []hit, steps []Step) []Action {
	states := s.nearestStates(alike, steps)
	actions, returns, total := []Action{}, map[string]float64{}, 0.0

	for _, st := range states {
		name := st.run.course.steps[st.next].Action

		at := slices.IndexFunc(actions, func(a Action) bool { return a.Action == name })
		if at < 0 {
			at, actions = len(actions), append(actions, Action{Action: name})
		}

		if actions[at].Count++; st.run.won() {
			actions[at].Successes++
		}

		returns[name] += st.reward()
		total += st.reward()
	}

	for i := range actions {
		a := &actions[i]
		a.Advantage = rounded(returns[a.Action]/float64(a.Count) - total/float64(len(states)))
		a.Confidence = confidence(a.Successes, a.Count)
	}

	slices.SortFunc(actions, func(x, y Action) int {
		return cmp.Or(cmp.Compare(y.Advantage, x.Advantage), y.Count-x.Count, strings.Compare(x.Action, y.Action))
	})

	return actions
}
