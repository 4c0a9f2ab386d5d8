package blame

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/trajectory"
)

var (
	// endings is how harnesses name the end of a run.
	endings = Patterns{
		Environment: {anyOf(`exit_(api|environment|command_timeout)`, `infrastructure_error`, `^user_error$`)},
		Context:     {anyOf(`exit_context`, `context_?(window|length)`)},
		ToolSchema:  {anyOf(`exit_format`)},
	}

	brokeDown  = regexp.MustCompile(`(?i)^(error|errored|failed|failure|timeout|timed.out|crashed|corrupt\w*)$`)
	checkpoint = anyOf(`checkpoint`, `snapshot`, `resum`, `restor`)
)

// failedModelCalls finds a run whose last calls of the model got no answer. Under a spent budget, that is the budget.
func (r Run) failedModelCalls() []Finding {
	var steps []int

	for at := range r.Steps {
		switch s := &r.Steps[at]; {
		case s.Kind != trajectory.ModelStep:
		case s.Status == trajectory.Error || s.Status == trajectory.Timeout:
			steps = append(steps, at)
		default:
			steps = nil
		}
	}

	if steps == nil || r.BudgetExhausted {
		return nil
	}

	return one(Environment, steps, "The last call of the model failed.")
}

// failedMilestones finds the states, waits and deliveries that went wrong, and that the run did not get past.
func (r Run) failedMilestones(own Patterns) (found []Finding) {
	superseded := map[[2]string]bool{}
	wentOn := r.wentOnAfter()

	for at := range slices.Backward(r.Steps) {
		s := &r.Steps[at]
		if s.Kind != trajectory.StateStep && s.Kind != trajectory.WaitStep && s.Kind != trajectory.DeliverStep {
			continue
		}

		key := [2]string{s.Kind, s.Name}
		if superseded[key] {
			continue
		}

		superseded[key] = true

		// What a lost checkpoint held stays lost, however well the run goes on.
		if class, line := classOfMilestone(s, own); class == State || class != "" && at > wentOn {
			found = append(found, one(class, []int{at}, "The %s ended as %q%s.", title(s), s.Status, saying(line))...)
		}
	}

	return found
}

func classOfMilestone(s *trajectory.Step, own Patterns) (Class, string) {
	if class, _ := own.match([]string{s.Status}); class != "" {
		return class, ""
	}

	if class, _ := endings.match([]string{s.Status}); class != "" || !brokeDown.MatchString(s.Status) {
		return class, ""
	}

	for _, patterns := range []Patterns{own, ofMilestones} {
		if class, line := patterns.match(action.Gist(s.Evidence)); class != "" {
			return class, line
		}
	}

	switch {
	case s.Kind == trajectory.StateStep && checkpoint.MatchString(s.Name):
		return State, ""
	case s.Kind != trajectory.StateStep && strings.HasPrefix(strings.ToLower(s.Status), "time"):
		return Environment, ""
	default:
		return "", ""
	}
}

// wentOnAfter returns the last step that a [detour] of successful calls starts with, or -1.
func (r Run) wentOnAfter() int {
	count := 0

	for i := range slices.Backward(r.Actions) {
		if a := &r.Actions[i]; a.Succeeded() && !a.Talks() && (a.Effect == action.Reads || a.Effect == action.Writes) {
			if count++; count == detour {
				return a.Step
			}
		}
	}

	return -1
}

// refusals finds an approval that was denied or never answered, and a guardrail that blocked the run.
func (r Run) refusals() []Finding {
	wentOn, answered := r.wentOnAfter(), false

	for at := len(r.Steps) - 1; at > wentOn; at-- {
		switch s := &r.Steps[at]; {
		case s.Kind == trajectory.VerifyStep && strings.EqualFold(s.Status, "blocked"):
			return one(Permission, []int{at}, "The %s blocked the run.", title(s))
		case s.Kind == trajectory.ToolStep && s.Status == trajectory.OK:
			answered = true
		case s.Kind != trajectory.ApprovalStep:
		case s.Status == trajectory.Denied:
			return one(Permission, []int{at}, "The %s was denied, and the run found no other way.", title(s))
		case s.Status == trajectory.Requested && !answered:
			return one(Permission, []int{at}, "The %s was requested and never answered.", title(s))
		case s.Status == trajectory.Approved:
			return nil
		}
	}

	return nil
}

// title names a milestone in a sentence.
func title(s *trajectory.Step) string {
	kind := cmp.Or(map[string]string{trajectory.VerifyStep: "check", trajectory.DeliverStep: "delivery"}[s.Kind], s.Kind)

	return strings.TrimSpace(kind + " " + s.Name)
}

func saying(line string) string {
	if line == "" {
		return ""
	}

	return ": " + line
}
