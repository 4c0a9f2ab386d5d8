package stall

import (
	"slices"

	"github.com/rowmill/rowmill/internal/action"
)

// longestLap is the most calls in one lap of a cycle. A longer one is found as a stretch without progress.
const longestLap = 16

// finding is a stall as the moves that make it.
type finding struct {
	kind    string
	moves   lane
	repeats int
}

func claim(kind string, moves lane, repeats int) finding {
	for _, m := range moves {
		m.claimed = true
	}

	return finding{kind, moves, repeats}
}

func (m *move) same(other *move) bool {
	return m.known && other.known && !m.excused && m.pair == other.pair
}

// cycles finds the stretches that go through the same laps, whatever the model thinks in between.
func (l lane) cycles(laps int) (found []finding) {
	l = slices.DeleteFunc(slices.Clone(l), func(m *move) bool {
		return m.Effect == action.Thinks || m.Effect == action.Sleeps
	})

	for lap := 2; lap <= longestLap; lap++ {
		for from, to := 0, lap; to < len(l); from, to = to-lap+1, to+1 {
			for to < len(l) && l[to].same(l[to-lap]) {
				to++
			}

			if count := (to - from) / lap; count >= laps && !l[from:from+lap].periodic() {
				found = append(found, claim(Cycle, l[from:to], count))
			}
		}
	}

	return found
}

// periodic reports whether the moves are several laps of something shorter.
func (l lane) periodic() bool {
	for lap := 1; lap <= len(l)/2; lap++ {
		if len(l)%lap == 0 && slices.EqualFunc(l[lap:], l[:len(l)-lap], (*move).same) {
			return true
		}
	}

	return false
}

// repeats finds the calls that were made again without cause. Any progress is cause to look again at something, but
// only a change is cause to try again what has failed.
func (l lane) repeats(least int) (found []finding) {
	type streak struct {
		moves lane
		since int
	}

	var (
		all               []*streak
		open              = map[uint64]*streak{}
		progress, changes int
	)

	for _, m := range l {
		clock := &progress
		if m.Failed {
			clock = &changes
		}

		s := open[m.call]
		goesOn := s != nil && s.since == *clock && m.same(s.moves[0])

		if m.progress {
			progress++
		}

		if m.change {
			changes++
		}

		switch {
		case m.claimed || m.Effect == action.Sleeps:
		case goesOn:
			s.moves, s.since = append(s.moves, m), *clock
		default:
			open[m.call] = &streak{lane{m}, *clock}
			all = append(all, open[m.call])
		}
	}

	for _, s := range all {
		if len(s.moves) >= least {
			found = append(found, claim(Repeat, s.moves, len(s.moves)))
		}
	}

	return found
}

// lulls finds the stretches without progress that have so many turns beside those of other stalls. Turns that only
// think or sleep are not counted beside such a stall, of which they are a part.
func (l lane) lulls(patience int) (found []finding) {
	for from, to := 0, 0; from < len(l); from = to + 1 {
		for to = from; to < len(l) && !l[to].progress; {
			to++
		}

		stretch := l[from:to]
		stalled := slices.ContainsFunc(stretch, func(m *move) bool { return m.claimed })

		stretch = slices.DeleteFunc(slices.Clone(stretch), func(m *move) bool {
			return m.claimed || stalled && (m.Effect == action.Thinks || m.Effect == action.Sleeps)
		})

		if turns := stretch.turns(); turns >= patience {
			found = append(found, claim(NoProgress, stretch, turns))
		}
	}

	return found
}

func (l lane) turns() (count int) {
	for i, m := range l {
		if i == 0 || m.Turn != l[i-1].Turn {
			count++
		}
	}

	return count
}
