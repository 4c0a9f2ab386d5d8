package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// The columns of a plain row, which a trajectory has too.
const (
	inputColumn  = "input"
	outputColumn = "output"
)

// run is the record of a row, as far as its columns have one.
type run struct{ *trajectory.Trajectory }

// runColumns returns those of the named columns that the rows have as a trajectory would, with the two that say how
// much of it is known.
func runColumns(schema *arrow.Schema, names ...string) []string {
	return slices.DeleteFunc(slices.Concat(names, []string{trajectory.GapsColumn, trajectory.ContentLevelColumn}),
		func(name string) bool { return trajectory.Check(schema, name) != nil })
}

// runsOf returns a reader of some [runColumns].
func runsOf(rows arrow.RecordBatch, names []string) func(row int) run {
	if len(names) == 0 {
		return func(int) run { return run{&trajectory.Trajectory{}} }
	}

	reader := trajectory.NewReader(rows, names...)

	return func(row int) run { return run{reader.At(row)} }
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// need is the parts of a run's record that a verdict rests on.
type need int

const (
	needsOutput    need = 1 << iota // what the agent said last
	needsCalls                      // which tools it called
	needsArguments                  // and with what
	needsResults                    // and what came of that
	needsContext                    // all else that it was told
	needsText                       // the words of any of these, and not only their hashes

	needsAll = needsText<<1 - 1
)

// needOf returns the need of an expression over some columns.
func needOf(reads []string) (n need) {
	for _, name := range reads {
		switch name {
		case inputColumn, outputColumn:
			n |= needsOutput | needsText
		case trajectory.ToolCallsColumn:
			n |= needsCalls | needsArguments | needsResults | needsText
		case trajectory.StepsColumn:
			n |= needsCalls | needsResults
		case trajectory.MessagesColumn:
			n |= needsAll
		}
	}

	return n
}

// hiddenBy returns what a kind of gap may hide.
func hiddenBy(kind string) need {
	switch kind {
	case trajectory.UnknownOutcome, trajectory.UnreadTokenIDs, trajectory.WithheldTokenIDs, trajectory.UnfinishedReply:
		return 0
	case trajectory.MissingSystem, trajectory.InferredContext, trajectory.CompactedContext, trajectory.ShortContext,
		trajectory.OmittedPart:
		return needsContext
	case trajectory.MissingResult, trajectory.MismatchedResult:
		return needsResults
	case trajectory.ResultWithoutCall:
		return needsCalls
	case trajectory.RetypedJSON:
		return needsArguments
	default:
		return needsAll
	}
}

// lack says what the record lacks of a need, and is empty if that is nothing.
func (r run) lack(n need, allowed []string) string {
	if n&needsText != 0 && r.isAbridged() {
		return fmt.Sprintf("the run was read with `content: %s`, which leaves out its text", r.Content)
	}

	for _, gap := range r.Gaps {
		if kind := trajectory.GapKind(gap); hiddenBy(kind)&n != 0 && !slices.Contains(allowed, kind) {
			return "the record of the run has the gap " + kind
		}
	}

	return ""
}

func (r run) isAbridged() bool { return r.Content != "" && r.Content != trajectory.FullContent }

// stepsOf returns the step of a message, if it has one.
func (r run) stepsOf(message *int) []int {
	at := slices.IndexFunc(r.Steps, func(s trajectory.Step) bool {
		return message != nil && s.Message != nil && *s.Message == *message
	})
	if at < 0 {
		return nil
	}

	return []int{at}
}

// stepsOfCall returns the step in which a call ran, or else the one in which the model made it.
func (r run) stepsOfCall(call *trajectory.ToolCall) []int {
	if steps := r.stepsOf(call.Result); steps != nil {
		return steps
	}

	made := r.stepsOf(call.Message)

	// Without a result only its id tells, which a log may use again.
	for at, s := range r.Steps {
		if s.Kind == trajectory.ToolStep && s.ID != "" && s.ID == call.ID && (made == nil || at > made[0]) {
			return []int{at}
		}
	}

	return made
}

// stepsOfOutput returns the step in which the model wrote its last text.
func (r run) stepsOfOutput() []int {
	for at, m := range slices.Backward(r.Messages) {
		if m.Generated && !isBlank(m.Content) {
			return r.stepsOf(&at)
		}
	}

	return nil
}

// stepsWith returns the first step whose message holds a text. Those that the model wrote come first.
func (r run) stepsWith(text string) []int {
	for _, generated := range []bool{true, false} {
		for at, m := range r.Messages {
			holds := func(part string) bool { return strings.Contains(part, text) }

			if m.Generated == generated && text != "" && slices.ContainsFunc(textsOf(&m), holds) {
				return r.stepsOf(&at)
			}
		}
	}

	return nil
}

func textsOf(m *trajectory.Message) []string {
	texts := []string{m.Content, m.Reasoning}
	for _, call := range m.Calls {
		texts = append(texts, call.Name+" "+call.Arguments)
	}

	return texts
}
