package rollouts

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	// reply is the action of a message that calls no tool. Tools' names have no parentheses.
	reply = "(reply)"

	badRollout = "bad_rollout"
)

// episode is one trajectory, on its way to rows.
type episode struct {
	// row is the trajectory's, in its batch.
	row      int
	messages []trajectory.Message
	score

	steps []step

	// after is set where the episode was cut short, and has what a next step would have seen.
	after *step
}

type step struct {
	// message is the position of the generated message, and before that of the last one in its context, or nil.
	message int
	before  *int

	obs []float32

	// The action is a name, with a number once that is known, or else floats.
	name   string
	number *int64
	floats []float32

	logprob *float64
}

// episodeOf returns a step for each generated message, with its ready-made action, or why there is none.
func episodeOf(messages []trajectory.Message) (*episode, *dag.Drop) {
	if why := checkTree(messages); why != nil {
		return nil, why
	}

	e := &episode{messages: messages}

	for i := range messages {
		if m := &messages[i]; m.Generated {
			e.steps = append(e.steps, step{message: i, before: m.Parent, name: chosen(m)})
		}
	}

	if e.steps == nil {
		return nil, &dag.Drop{Reason: "no_generated_message"}
	}

	return e, nil
}

// choiceAbout returns an episode of one step, which has seen the task and nothing else.
func choiceAbout(task string) *episode {
	return &episode{messages: justAsked(task), steps: []step{{before: new(0)}}}
}

func justAsked(task string) []trajectory.Message {
	return []trajectory.Message{{Role: trajectory.User, Content: task}}
}

// checkTree makes sure that a walk from parent to parent ends, which a user's query may have spoiled.
func checkTree(messages []trajectory.Message) *dag.Drop {
	if at := trajectory.Misplaced(messages); at >= 0 {
		return lost("bad_messages", "the parent of message %d does not come before it", at)
	}

	return nil
}

func lost(reason, format string, args ...any) *dag.Drop {
	return &dag.Drop{Reason: reason, Fault: true, Detail: fmt.Sprintf(format, args...)}
}

func chosen(m *trajectory.Message) string {
	if len(m.Calls) == 0 {
		return reply
	}

	return m.Calls[0].Name
}

// truncate adds the step that would have come next: after the last one's message, and those in a line below it.
func (e *episode) truncate() {
	last := e.steps[len(e.steps)-1].message
	end := last

	for i := last + 1; i < len(e.messages); i++ {
		if parent := e.messages[i].Parent; parent != nil && *parent == end {
			end = i
		}
	}

	e.after = &step{message: last, before: &end}
}

// pathTo returns the positions of a message and those before it in its context, in order. Nil has none.
func pathTo(messages []trajectory.Message, last *int) (path []int) {
	for at := last; at != nil; at = messages[*at].Parent {
		path = append(path, *at)
	}

	slices.Reverse(path)

	return path
}

// observed returns the steps that need an observation.
func (e *episode) observed() []*step {
	all := make([]*step, len(e.steps), len(e.steps)+1)
	for i := range e.steps {
		all[i] = &e.steps[i]
	}

	if e.after != nil {
		all = append(all, e.after)
	}

	return all
}
