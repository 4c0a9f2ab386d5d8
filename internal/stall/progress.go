package stall

import (
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/internal/action"
)

var (
	pollingTool = regexp.MustCompile(`(?i)poll|status|wait|progress`)
	underway    = regexp.MustCompile(`(?i)pending|running|queued|waiting|processing|in.progress|starting|not ready|` +
		`\d ?%|(处理|运行|排队|等待|进行|执行)中`)
)

// excuseWaiting marks the polls whose answer changed later on, with nothing done in between to change it.
func (l lane) excuseWaiting() {
	next := map[uint64]*move{}

	for _, m := range slices.Backward(l) {
		later := next[m.call]

		switch {
		case later == nil && m.Effect == action.Writes:
			next = map[uint64]*move{}
		case later == nil || !m.known || !later.known || m.Failed:
		case later.result == m.result:
			m.excused = later.excused
		default:
			m.excused = pollingTool.MatchString(m.Tool) || underway.MatchString(m.Text()[:min(len(m.Text()), 200)])
		}

		next[m.call] = m
	}
}

// markProgress decides of each move whether it got anywhere. One that the record does not show may have.
func (l lane) markProgress() {
	pairs, calls, answers := map[pair]bool{}, map[uint64]bool{}, map[string]bool{}
	good, goodBefore := -1, -1

	for i, m := range l {
		switch {
		case m.Effect == action.Thinks || m.Effect == action.Sleeps:
		case !m.known:
			m.progress = !m.Failed
			m.change = m.progress && m.Effect == action.Writes
		case pairs[m.pair]:
			m.progress = m.excused
		case m.Talks():
			m.progress = !answers[m.Text()]
		case calls[m.call]:
			m.progress, m.change = true, !m.Failed
		case m.Failed:
		case m.Effect == action.Reads:
			m.progress = !m.Empty()
		default:
			m.progress, m.change = true, m.Effect == action.Writes
		}

		pairs[m.pair], calls[m.call] = true, true

		if m.Talks() {
			answers[m.Text()] = true
		}

		if i > 0 && l[i-1].Turn != m.Turn {
			goodBefore = good
		}

		if m.good = goodBefore; m.progress && m.Succeeded() {
			good = max(good, m.Step)
		}
	}
}

// mayHide reports whether a call was made often enough for a stall, with results that cannot be compared. Those of an
// abridged run cannot if they differ, as they may do so only in a time.
func (l lane) mayHide(repeats int, abridged bool) bool {
	calls, tools, blind := map[uint64]int{}, map[string]int{}, map[string]bool{}
	doubted := map[uint64]bool{}

	for _, m := range l {
		calls[m.call]++
		tools[m.Tool]++
		blind[m.Tool] = blind[m.Tool] || m.Blind
		doubted[m.call] = doubted[m.call] || !m.known || abridged

		if calls[m.call] >= repeats && doubted[m.call] || tools[m.Tool] >= repeats && blind[m.Tool] {
			return true
		}
	}

	return false
}
