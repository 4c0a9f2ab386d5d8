package expect

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// matching gives as many expected calls as it can a call of their own. To take the first that fits would not do, as a
// loose expectation could take the only call that fits a strict one.
type matching struct {
	expected []Call
	calls    []trajectory.ToolCall

	// fits has, for each expected call, the calls with its name and arguments. Those that failed are among them.
	fits [][]int

	// owners has the expected call that each call stands for, and unmet those that have none.
	owners map[int]int
	unmet  []int
}

func newMatching(expected []Call, calls []trajectory.ToolCall) *matching {
	m := &matching{expected: expected, calls: calls, fits: make([][]int, len(expected)), owners: map[int]int{}}

	for e, want := range expected {
		for at, call := range calls {
			if call.Name == want.Name && hasArguments(call.Arguments, want.Arguments) {
				m.fits[e] = append(m.fits[e], at)
			}
		}

		if !m.assign(e, map[int]bool{}) {
			m.unmet = append(m.unmet, e)
		}
	}

	return m
}

// assign finds a call for an expected one, and for that may move others to calls that have not been tried.
func (m *matching) assign(e int, tried map[int]bool) bool {
	for _, at := range m.fits[e] {
		if tried[at] || m.calls[at].Failed() {
			continue
		}

		tried[at] = true

		if owner, taken := m.owners[at]; !taken || m.assign(owner, tried) {
			m.owners[at] = e

			return true
		}
	}

	return false
}

// excuses reports whether a call is an expected one, or an attempt at one that failed.
func (m *matching) excuses(at int) bool {
	_, taken := m.owners[at]
	fits := func(calls []int) bool { return slices.Contains(calls, at) }

	return taken || m.calls[at].Failed() && slices.ContainsFunc(m.fits, fits)
}

func (m *matching) matched() (calls []int) {
	for at := range m.calls {
		if _, taken := m.owners[at]; taken {
			calls = append(calls, at)
		}
	}

	return calls
}

func (m *matching) whyUnmet(e int) Outcome {
	var namesakes []int

	for at, call := range m.calls {
		if call.Name == m.expected[e].Name {
			namesakes = append(namesakes, at)
		}
	}

	switch succeeded := func(at int) bool { return !m.calls[at].Failed() }; {
	case len(namesakes) == 0:
		return m.breach(e, "was not made", nil)
	case len(m.fits[e]) == 0:
		return m.breach(e, "was not made with its arguments", namesakes)
	case slices.ContainsFunc(m.fits[e], succeeded):
		return m.breach(e, "was not made as often as expected", m.fits[e])
	default:
		return m.breach(e, "failed", m.fits[e])
	}
}

// inOrder looks for the expected calls one after the other. Here the first that fits is always the best.
func (m *matching) inOrder() Outcome {
	var taken []int

	for e, fits := range m.fits {
		next := slices.IndexFunc(fits, func(at int) bool { return !m.calls[at].Failed() && (e == 0 || at > taken[e-1]) })
		if next < 0 {
			return m.breach(e, "was made out of order", slices.Concat(fits, taken[e-1:]))
		}

		taken = append(taken, fits[next])
	}

	return Outcome{Calls: taken}
}

func (m *matching) breach(e int, what string, calls []int) Outcome {
	return Outcome{Breach: fmt.Sprintf("expected call %d, to %q, %s", e+1, m.expected[e].Name, what), Calls: calls}
}
