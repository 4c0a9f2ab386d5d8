package trajectory

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/redact"
)

// Sample is one path through the tree, from the start of a context to a message that is trained.
type Sample struct {
	Messages []Weighted

	// Tools is the JSON array of definitions that its trained messages were written with, or empty if unknown.
	Tools string
}

// Weighted is a message of a sample. One that is not trained is context.
type Weighted struct {
	*Message

	// Position is the message's in [Trajectory.Messages].
	Position int

	Trained bool
}

// Loss says which generated messages carry loss. The zero value is the rule for supervised training: those that were
// recorded whole, finished, left alone by redaction, and none of whose calls went wrong.
type Loss struct {
	// Sampled is the rule for reinforcement learning, which must see the mistakes: whatever the model sampled after a
	// known context counts, failed or unanswered calls and cut-off or empty replies too.
	Sampled bool

	// Passed, if set, keeps the messages for whose positions it is false out of the loss.
	Passed func(position int) bool
}

// Hindrance says why a generated message carries no loss.
type Hindrance string

// The hindrances, each worded to follow a count of messages.
const (
	notWhole   Hindrance = "not recorded whole with their context"
	failedCall Hindrance = "with a failed call"
	openEnded  Hindrance = "with an unanswered call"
	unfinished Hindrance = "cut off or filtered"
	empty      Hindrance = "with neither text nor calls"
	redacted   Hindrance = "changed by redaction"

	// NotPassed counts the messages that only [Loss.Passed] keeps out.
	NotPassed Hindrance = "without a passing step verdict"
)

// ErrNoTree is the error for messages whose parents do not come before them, as after a query that removed some.
var ErrNoTree = errors.New("the positions in messages and tool_calls do not describe a tree")

// Samples returns the fewest samples in which every message that carries loss is trained exactly once, after
// exactly the context and with the tools that the model had. It also counts the generated messages that carry none.
func (t *Trajectory) Samples(loss Loss) ([]Sample, map[Hindrance]int, error) {
	if !t.isTree() {
		return nil, nil, ErrNoTree
	}

	untrained, hindered := make([]bool, len(t.Messages)), map[Hindrance]int{}

	for i, why := range t.hindrances(loss.Sampled) {
		if t.Messages[i].Generated && why == "" && loss.Passed != nil && !loss.Passed(i) {
			why = NotPassed
		}

		if t.Messages[i].Generated && why != "" {
			hindered[why]++
		}

		untrained[i] = t.Messages[i].Generated && why == ""
	}

	var samples []Sample

	for _, end := range t.ends(slices.Clone(untrained)) {
		sample := Sample{Tools: cmp.Or(t.Messages[end].Tools, t.Tools)}

		for at := &end; at != nil; at = t.Messages[*at].Parent {
			trained := untrained[*at] && t.Messages[*at].Tools == t.Messages[end].Tools
			untrained[*at] = untrained[*at] && !trained
			sample.Messages = append(sample.Messages, Weighted{Message: &t.Messages[*at], Position: *at, Trained: trained})
		}

		slices.Reverse(sample.Messages)
		samples = append(samples, sample)
	}

	return samples, hindered, nil
}

// ends returns the untrained messages that no other one with the same tools stands below. Each needs a sample, and
// those samples reach all the rest.
func (t *Trajectory) ends(untrained []bool) []int {
	var ends []int

	for end := range slices.Backward(t.Messages) {
		if !untrained[end] {
			continue
		}

		ends = append(ends, end)

		for at := t.Messages[end].Parent; at != nil; at = t.Messages[*at].Parent {
			untrained[*at] = untrained[*at] && t.Messages[*at].Tools != t.Messages[end].Tools
		}
	}

	slices.Reverse(ends)

	return ends
}

// Misplaced returns the position of the first message whose parent does not come before it, or -1.
func Misplaced(messages []Message) int {
	for i := range messages {
		if parent := messages[i].Parent; parent != nil && (*parent < 0 || *parent >= i) {
			return i
		}
	}

	return -1
}

func (t *Trajectory) isTree() bool {
	return Misplaced(t.Messages) < 0 && !slices.ContainsFunc(t.ToolCalls, func(c ToolCall) bool {
		return c.Message != nil && (*c.Message < 0 || *c.Message >= len(t.Messages))
	})
}

// hindrances returns for each message why it would carry no loss, if anything stands in the way.
func (t *Trajectory) hindrances(sampled bool) []Hindrance {
	why, last := make([]Hindrance, len(t.Messages)), -1

	for i, m := range t.Messages {
		switch {
		case m.Incomplete || m.Parent != nil && why[*m.Parent] == notWhole:
			why[i] = notWhole
		case m.Unfinished && !sampled:
			why[i] = unfinished
		case !sampled && len(m.Calls) == 0 && strings.TrimSpace(m.Content) == "":
			why[i] = empty
		case m.Generated && m.redacted():
			why[i] = redacted
		}

		if m.Generated {
			last = i
		} else if m.Parent != nil && *m.Parent == last {
			last = -1
		}
	}

	for _, made := range t.ToolCalls {
		switch {
		case sampled || made.Message == nil || why[*made.Message] != "":
		case made.Failed():
			why[*made.Message] = failedCall
		case made.Status == Unknown && *made.Message != last:
			why[*made.Message] = openEnded
		}
	}

	return why
}

func (m *Message) redacted() bool {
	return redact.Marked(m.Content) || redact.Marked(m.Reasoning) ||
		slices.ContainsFunc(m.Calls, func(c Call) bool { return redact.Marked(c.Name) || redact.Marked(c.Arguments) })
}
