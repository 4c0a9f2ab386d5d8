package blame

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	// detour is how many successful calls show that a run did without a failed look or command.
	detour = 2

	// mostFaults bounds those of one run that are looked into, and the differently worded errors of each. The last count.
	mostFaults = 32
)

// fault is a tool's last call, which failed, and which the run did not get past.
type fault struct {
	*action.Action

	// steps are those of the tool's calls that failed in the same way, in a row.
	steps []int

	// class is empty if no rule knows the error. Line is what the error says, and remark what else a rule has found.
	class        Class
	line, remark string

	// bypassed says that the run made some other change afterwards.
	bypassed bool
}

// instrument is a tool, or a program that is run through one.
type instrument struct{ tool, program string }

func instrumentOf(a *action.Action) instrument { return instrument{a.Tool, a.Program()} }

// standingFaults returns the faults in the order of their last steps.
func (r Run) standingFaults(own Patterns) []fault {
	var (
		faults []fault
		later  sequel

		// last holds the position in faults of each instrument's, or -1 once earlier calls cannot be part of one.
		last = map[instrument]int{}
	)

	for i := range slices.Backward(r.Actions) {
		a := &r.Actions[i]

		// A call that the end of the run cut off says nothing of those before it.
		if a.Talks() || a.Status == trajectory.Unknown && a.Turn == r.Actions[len(r.Actions)-1].Turn {
			continue
		}

		used := instrumentOf(a)
		at, seen := last[used]

		switch turn := later.turnOf[used]; {
		case seen && at >= 0:
			if !faults[at].extend(a, own) && a.Turn != faults[at].Turn {
				last[used] = -1
			}
		case seen || turn != nil && *turn != a.Turn || later.getsPast(a) || len(faults) == mostFaults:
		default:
			if f, failed := read(a, own); failed {
				f.bypassed = later.all.changes > 0
				last[used], faults = len(faults), append(faults, f)
			}
		}

		later.add(used, a)
	}

	slices.Reverse(faults)

	for i := range faults {
		slices.Reverse(faults[i].steps)
		r.lookInto(&faults[i])
	}

	return faults
}

// sequel is what came after a call.
type sequel struct {
	// turnOf holds the turn of each instrument's last call.
	turnOf map[instrument]*int

	// turn is that of the earliest action. The counts leave it out for its own calls, which are no answer to each other.
	turn          int
	all, previous tally
}

type tally struct{ successes, changes int }

func (s *sequel) add(used instrument, a *action.Action) {
	if s.turnOf == nil {
		s.turnOf = map[instrument]*int{}
	}

	if s.turnOf[used] == nil {
		s.turnOf[used] = &a.Turn
	}

	if a.Turn != s.turn {
		s.turn, s.previous = a.Turn, s.all
	}

	switch {
	case !a.Succeeded():
	case a.Effect == action.Writes:
		s.all.successes, s.all.changes = s.all.successes+1, s.all.changes+1
	case a.Effect == action.Reads && !a.Empty():
		s.all.successes++
	}
}

// getsPast reports whether the run did without a call that failed. There are many ways to learn something or to run
// something, but a tool's write that failed has not been made.
func (s *sequel) getsPast(a *action.Action) bool {
	after := s.all
	if a.Turn == s.turn {
		after = s.previous
	}

	return (a.Effect != action.Writes || a.Command != "") && (after.changes > 0 || after.successes >= detour)
}

// read classifies a call by its status and the words of its result, and reports whether it failed.
func read(a *action.Action, own Patterns) (fault, bool) {
	f := fault{Action: a, steps: []int{a.Step}}
	if !a.Failed && len(own) == 0 {
		return f, false
	}

	lines := action.Gist(a.Text())
	if f.class, f.line = own.match(lines); f.class != "" || !a.Failed {
		return f, f.class != ""
	}

	known := ofTools
	if a.Command != "" {
		known = ofCommands
	}

	if f.class, f.line = known.match(slices.DeleteFunc(slices.Clone(lines), testReport.MatchString)); f.class != "" {
		return f, true
	}

	if a.Status == trajectory.Timeout {
		f.class = Environment
	}

	if len(lines) > 0 {
		if f.line = lines[0]; a.Command != "" || strings.HasPrefix(f.line, "Traceback") {
			f.line = lines[len(lines)-1]
		}
	}

	return f, true
}

// extend adds an earlier call if it failed in the same way, and reports whether it did.
func (f *fault) extend(a *action.Action, own Patterns) bool {
	if a.Failed != f.Failed || a.Status != f.Status || a.Text() != f.Text() {
		if len(f.steps) >= mostFaults {
			return false
		}

		other, failed := read(a, own)
		if !failed || other.class != f.class || f.class == "" && other.signature() != f.signature() {
			return false
		}
	}

	f.steps = append(f.steps, a.Step)

	return true
}

func classified(faults []fault) (found []Finding) {
	for _, f := range slices.Backward(faults) {
		if f.class != "" {
			found = append(found, Finding{Class: f.class, Steps: f.steps, Reason: f.describe()})
		}
	}

	return found
}

func (f *fault) describe() string {
	text := cmp.Or(f.Tool, f.Program()) + " failed"
	if f.Status == trajectory.Timeout {
		text = f.Tool + " timed out"
	}

	if f.line != "" {
		text += fmt.Sprintf(" with %q", f.line)
	}

	return strings.TrimSpace(text + ", and the run did not get past it. " + f.remark)
}

var (
	// particular is what differs between two tasks that meet the same error: a quotation, a path, a number or an id.
	particular = regexp.MustCompile(`"[^"]*"|\B'[^']*'|` + "`[^`]*`" + `|\S*[\d/@]\S*|\w+\.\w+`)

	// filler is the words that any error may have.
	filler = regexp.MustCompile(`\b(error|exception|failed|failure|unknown|unexpected|occurred|an?|tool|` +
		`something went wrong|please|try again|later)\b|[^\pL]+`)

	raised = regexp.MustCompile(`^[\w.]+(Error|Exception): `)
)

// signature returns the tool and the error without its particulars, or nothing if what is left could be any error. Of
// commands only an exception counts: tests that fail in two tasks do not fail for one reason.
func (f *fault) signature() string {
	if f.Command != "" && !raised.MatchString(f.line) || testReport.MatchString(f.line) ||
		uninstalled.MatchString(f.line) {
		return ""
	}

	words := strings.Fields(filler.ReplaceAllString(strings.ToLower(particular.ReplaceAllString(f.line, " ")), " "))
	if len(words) == 0 {
		return ""
	}

	return f.Tool + ": " + strings.Join(words, " ")
}
