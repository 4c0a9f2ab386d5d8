package blame

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/stall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

var (
	knowledgeTool = regexp.MustCompile(`(^|_)(retriever|knowledge|kb|rag|faq|docs|memory|memories|recall)(_|$)`)
	compaction    = anyOf(`compact`, `condens`)
	resumption    = anyOf(`resum`, `restor`, `restart`)
)

// emptyKnowledge finds a run that asked its knowledge or its memory, got nothing each time, and learnt nothing after.
func (r Run) emptyKnowledge() []Finding {
	var steps []int

	asks := map[string]bool{}

	for i := range r.Actions {
		a := &r.Actions[i]
		if _, known := asks[a.Tool]; !known {
			asks[a.Tool] = knowledgeTool.MatchString(action.Words(a.Tool))
		}

		switch {
		case a.Effect != action.Reads || a.Talks() || a.Failed:
		case asks[a.Tool] && a.Empty():
			steps = append(steps, a.Step)
		case asks[a.Tool] || steps != nil:
			return nil
		}
	}

	if steps == nil {
		return nil
	}

	return one(Context, steps, "Every search of the agent's knowledge came back empty.")
}

// forgetting finds a run that, after its context was last compacted, did nothing but look up again what it had known.
func (r Run) forgetting() []Finding {
	compacted := r.lastState(compaction)
	if compacted < 0 {
		return nil
	}

	steps, known := []int{compacted}, map[call]bool{}

	for i := range r.Actions {
		switch a := &r.Actions[i]; {
		case a.Talks() || a.Blind || !a.Succeeded():
		case a.Step < compacted:
			known[callOf(a)] = true
		case a.Effect == action.Reads && known[callOf(a)]:
			steps = append(steps, a.Step)
		case a.Effect == action.Reads || a.Effect == action.Writes:
			return nil
		}
	}

	if len(steps) <= detour {
		return nil
	}

	return one(Context, steps, "After its context was compacted, the run only looked up again what it had read before.")
}

// repeatedWrites finds a write that the log marks as one, and that was made again after the run had been resumed.
func (r Run) repeatedWrites() []Finding {
	resumed := r.lastState(resumption)
	if resumed < 0 {
		return nil
	}

	marked, made := map[string]bool{}, map[call]int{}

	for i := range r.ToolCalls {
		if c := &r.ToolCalls[i]; c.SideEffect != nil && *c.SideEffect {
			marked[c.Name] = true
		}
	}

	for i := range r.Actions {
		a := &r.Actions[i]
		if !marked[a.Tool] || a.Effect != action.Writes || a.Blind || !a.Succeeded() {
			continue
		}

		if first, again := made[callOf(a)]; a.Step < resumed {
			made[callOf(a)] = a.Step
		} else if again {
			return one(State, []int{first, resumed, a.Step}, "After it was resumed, the run made the same write with %s again.",
				a.Tool)
		}
	}

	return nil
}

// lastState returns the last change of state with such a name or status, or -1.
func (r Run) lastState(named *regexp.Regexp) int {
	for at := range slices.Backward(r.Steps) {
		if s := &r.Steps[at]; s.Kind == trajectory.StateStep && named.MatchString(s.Name+" "+s.Status) {
			return at
		}
	}

	return -1
}

// loops finds the longest stall that the run never got out of, or stalls that took a quarter of a spent budget.
func (r Run) loops() []Finding {
	var (
		steps   []int
		longest stall.Stall
	)

	for _, s := range r.Stalls {
		if steps = append(steps, s.Steps...); !s.Recovered && len(s.Steps) > len(longest.Steps) {
			longest = s
		}
	}

	if longest.Steps != nil {
		return one(Loop, longest.Steps, "The run was stuck on %s.", describeStall(longest))
	}

	slices.Sort(steps)

	if steps = slices.Compact(steps); r.BudgetExhausted && len(steps) > 0 && 4*len(steps) >= len(r.Actions) {
		return one(Loop, steps, "The run used up its budget, with %d of its %d actions in stalls.",
			len(steps), len(r.Actions))
	}

	return nil
}

func describeStall(s stall.Stall) string {
	switch tools := cmp.Or(strings.Join(s.Tools, ", "), "its replies"); s.Kind {
	case stall.Repeat:
		return fmt.Sprintf("%s: the same call got the same result %d times", tools, s.Repeats)
	case stall.Cycle:
		return fmt.Sprintf("%s: it went through the same cycle %d times", tools, s.Repeats)
	default:
		return fmt.Sprintf("%s: %d turns brought nothing new", tools, s.Repeats)
	}
}
