// Package blame says by rules why a run failed, which steps show it, and what to try first.
//
// A rule needs a fault that still stood when the run ended. What one run cannot show is left to whoever sees them all:
// see [Finding.Error] and [Run.Conduct].
package blame

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/stall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Class is a kind of cause.
type Class string

// The classes, in the order in which they are tested.
const (
	Environment  Class = "environment"
	Context      Class = "context"
	State        Class = "state"
	ToolSchema   Class = "tool_schema"
	Permission   Class = "permission"
	Loop         Class = "loop"
	Verifier     Class = "verifier"
	Model        Class = "model"
	Undetermined Class = "undetermined"
)

// OfOneRun lists the classes that a single run can show, in order.
func OfOneRun() []Class {
	return []Class{Environment, Context, State, ToolSchema, Permission, Loop, Verifier}
}

// Patch returns what to try first.
func (c Class) Patch() string {
	switch c {
	case Environment:
		return "Fix the timeouts, retries or isolation of what failed, and run the task again with the same agent."
	case Context:
		return "Supply the missing fact in the prompt, by retrieval or through a tool, and keep it through compaction."
	case State:
		return "Fix the checkpoints: record what is done, read the state again before a write, and make writes idempotent."
	case ToolSchema:
		return "Fix the tool's description and schema, or make its errors say what a valid call looks like."
	case Permission:
		return "Fix the policy without granting more: tell the agent its limits, and give it a way to ask or hand over."
	case Loop:
		return "Add a stop condition: after an unchanged result, change course or hand over."
	case Verifier:
		return "Fix the check and its criteria, and judge the run again before changing the agent."
	case Model:
		return "Make these runs into golden items, and try examples, another model or training against them."
	default:
		return "Read the run. Change nothing until a cause is known."
	}
}

// Finding is what is made of a failed run.
type Finding struct {
	Class Class

	// Steps holds the positions of the steps that show it, ascending.
	Steps  []int
	Reason string

	// Incomplete says that no rule holds, and that the record lacks what might have made one hold.
	Incomplete bool

	// Error is the mistake that an undetermined run ended with, if any, in words that are the same wherever it is made.
	Error string
}

// Patch returns what to try first.
func (f *Finding) Patch() string {
	if f.Incomplete {
		return "Fix the collection of traces. A gap in the record is not the agent's fault."
	}

	return f.Class.Patch()
}

// Run is a trajectory with what has been worked out of it.
type Run struct {
	*trajectory.Trajectory

	Actions []action.Action
	Stalls  []stall.Stall
}

// Explain returns the finding of the first class whose rules hold for a failed run. It is never [Model].
func Explain(run Run, own Patterns) Finding {
	faults := run.standingFaults(own)

	found := slices.Concat(
		run.failedModelCalls(), run.failedMilestones(own), classified(faults), run.emptyKnowledge(), run.forgetting(),
		run.repeatedWrites(), run.refusals(), run.loops(), run.doubtfulChecks())

	for _, class := range OfOneRun() {
		if at := slices.IndexFunc(found, func(f Finding) bool { return f.Class == class }); at >= 0 {
			return found[at]
		}
	}

	if lack := run.lack(); lack != "" {
		return Finding{Class: Undetermined, Incomplete: true, Reason: "No rule holds, but the record " + lack + "."}
	}

	return run.unexplained(faults)
}

// LastError returns what [Finding.Error] would be for a run that did not fail, and so shows an error to be harmless.
func (r Run) LastError(own Patterns) string {
	_, signature := lastMistake(r.standingFaults(own))

	return signature
}

// lastMistake returns the last fault that no rule knows and that may be the model's own, and its signature. One that
// the run answered with another change is more likely a refusal that it took as it should.
func lastMistake(faults []fault) (fault, string) {
	for _, f := range slices.Backward(faults) {
		if signature := f.signature(); signature != "" && f.class == "" && !f.bypassed {
			return f, signature
		}
	}

	return fault{}, ""
}

// unexplained says what is known of a run whose record is whole.
func (r Run) unexplained(faults []fault) Finding {
	switch mistake, signature := lastMistake(faults); {
	case signature != "":
		return Finding{Class: Undetermined, Steps: mistake.steps, Reason: mistake.describe(), Error: signature}
	case len(faults) > 0:
		last := faults[len(faults)-1]

		return Finding{Class: Undetermined, Steps: last.steps, Reason: last.describe()}
	case r.BudgetExhausted:
		return Finding{Class: Undetermined, Reason: "The run used up its budget, but not by stalling."}
	default:
		return Finding{Class: Undetermined, Reason: "No fault stood when the run ended."}
	}
}

// Recurring returns the finding for an error that was left unexplained in so many different tasks.
func (f *Finding) Recurring(tasks int) Finding {
	return Finding{Class: Model, Steps: f.Steps, Reason: fmt.Sprintf(
		"%s Runs of %d different tasks failed with this error, and with nothing else at fault.", f.Reason, tasks)}
}

// lack says what the record lacks of what the agent did or was answered, if anything.
func (r Run) lack() string {
	if r.abridged() {
		return "was read without its text"
	}

	for _, gap := range r.Gaps {
		switch kind := trajectory.GapKind(gap); kind {
		case trajectory.CutAttribute, trajectory.DroppedAttributes, trajectory.IndexGap, trajectory.MissingMessages,
			trajectory.UnreadMessage, trajectory.ShortContext, trajectory.MissingResult, trajectory.ResultWithoutCall,
			trajectory.MismatchedResult:
			return "has the gap " + kind
		}
	}

	if !slices.ContainsFunc(r.Messages, func(m trajectory.Message) bool { return m.Generated }) {
		return "has nothing that the model wrote"
	}

	return ""
}

func (r Run) abridged() bool { return r.Content != "" && r.Content != trajectory.FullContent }

// one returns a rule's finding.
func one(class Class, steps []int, format string, args ...any) []Finding {
	return []Finding{{Class: class, Steps: steps, Reason: fmt.Sprintf(format, args...)}}
}
