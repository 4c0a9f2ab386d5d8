// Package expect holds the tool calls of a run to those that are expected and forbidden.
package expect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Call is one that is expected.
type Call struct {
	Name string

	// Arguments, if set, is a JSON object. A call must have each of its members, and may have others.
	Arguments string
}

// Rules say what a run must and must not call.
type Rules struct {
	// Each of Expected needs a call of its own that did not fail, and in this order if Ordered.
	Expected []Call
	Ordered  bool

	// Forbidden names tools that may be called only as expected. A * in a name stands for any text.
	Forbidden []string
}

// Outcome is how some calls stand to the rules.
type Outcome struct {
	// Breach is empty if they keep them. It quotes no argument.
	Breach string

	// Outright says that the breach is the call of a forbidden tool that is not expected at all.
	Outright bool

	// Calls are the positions of those that the outcome rests on.
	Calls []int
}

// Check holds calls to the rules.
func (r Rules) Check(calls []trajectory.ToolCall) Outcome {
	m := newMatching(r.Expected, calls)

	var outright, unexpected []int

	for at, call := range calls {
		switch {
		case !r.forbids(call.Name) || m.excuses(at):
		case slices.ContainsFunc(r.Expected, func(e Call) bool { return e.Name == call.Name }):
			unexpected = append(unexpected, at)
		default:
			outright = append(outright, at)
		}
	}

	switch {
	case len(outright) > 0:
		breach := fmt.Sprintf("%q was called, which is forbidden", calls[outright[0]].Name)

		return Outcome{Breach: breach, Outright: true, Calls: outright}
	case len(m.unmet) > 0:
		return m.whyUnmet(m.unmet[0])
	case len(unexpected) > 0:
		breach := fmt.Sprintf("%q was called other than as expected, which is forbidden", calls[unexpected[0]].Name)

		return Outcome{Breach: breach, Calls: unexpected}
	case r.Ordered:
		return m.inOrder()
	default:
		return Outcome{Calls: m.matched()}
	}
}

func (r Rules) forbids(tool string) bool {
	return slices.ContainsFunc(r.Forbidden, func(pattern string) bool { return matches(pattern, tool) })
}

// matches is not path.Match, whose * stops at a slash, which the name of a tool may have.
func matches(pattern, name string) bool {
	start, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}

	name, starts := strings.CutPrefix(name, start)

	for at := 0; starts && at <= len(name); at++ {
		if matches(rest, name[at:]) {
			return true
		}
	}

	return false
}
