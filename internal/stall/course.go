package stall

import (
	"slices"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// course is how a run went as a whole, over all of its lanes. Each number is a step.
type course struct {
	// asked holds the user's steps, ascending.
	asked []int

	// talked, advanced and changed are the last progress in words, by a call, and by a change, and worked the last of each
	// tool. All are 0 without any, which comes after no stall.
	talked, advanced, changed int
	worked                    map[string]int
}

func courseOf(t *trajectory.Trajectory, lanes []lane) *course {
	c := &course{worked: map[string]int{}}

	for at := range t.Steps {
		if t.Steps[at].Kind == trajectory.UserStep {
			c.asked = append(c.asked, at)
		}
	}

	for _, m := range slices.Concat(lanes...) {
		switch {
		case !m.progress || !m.Succeeded() || m.Effect == action.Ends:
		case m.Talks():
			c.talked = max(c.talked, m.Step)
		default:
			c.advanced, c.worked[m.Tool] = max(c.advanced, m.Step), max(c.worked[m.Tool], m.Step)

			if m.change {
				c.changed = max(c.changed, m.Step)
			}
		}
	}

	return c
}

func (c *course) describe(found finding) Stall {
	s := Stall{Kind: found.kind, Repeats: found.repeats, Resume: c.resume(found.moves)}

	for _, m := range found.moves {
		if s.Steps = append(s.Steps, m.Step); m.Tool != "" {
			s.Tools = append(s.Tools, m.Tool)
		}
	}

	slices.Sort(s.Steps)
	slices.Sort(s.Tools)
	s.Tools = slices.Compact(s.Tools)
	s.Recovered = c.lastWayOut(found.moves) > s.Steps[len(s.Steps)-1]

	return s
}

// resume returns the last good step before the first move that got nowhere, or else what the user last said by then.
func (c *course) resume(moves lane) *int {
	stuck := moves[max(0, slices.IndexFunc(moves, func(m *move) bool { return !m.progress }))]
	good := stuck.good

	if before, _ := slices.BinarySearch(c.asked, moves[0].Step); before > 0 {
		good = max(good, c.asked[before-1])
	}

	if good < 0 {
		return nil
	}

	return &good
}

// lastWayOut returns the last step that would show the run to have got past such moves. Looking around does not get it
// past a call that fails, and a farewell gets it past no call.
func (c *course) lastWayOut(moves lane) int {
	if at := slices.IndexFunc(moves, func(m *move) bool { return m.Failed }); at >= 0 {
		return max(c.changed, c.worked[moves[at].Tool])
	}

	if slices.ContainsFunc(moves, func(m *move) bool { return !m.Talks() }) {
		return c.advanced
	}

	return max(c.advanced, c.talked)
}
