// Package action reads a trajectory as what the agent did: each call beside its step and its result, with what kind of
// thing it does and whether it failed, flagged or not.
package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Action is a call of a tool, or a reply without calls that the user answered.
type Action struct {
	// Step is the position of the tool's step, or of the model's for a reply.
	Step int

	// Turn is shared by the calls of one message, and by no others.
	Turn int

	// Lane is shared by the actions that one agent took in a row. Sub-agents and branches have their own.
	Lane int

	// Tool is empty for a reply, whose Arguments are its text, or the command that it ends on.
	Tool, Arguments string

	// Command is the command line or the code that it ran, if it ran any.
	Command string

	Effect Effect

	// Status is that of the call in the trajectory.
	Status string

	// Result is nil if the record lacks it, or part of it.
	Result *trajectory.Message

	// Blind says that the record lacks the arguments.
	Blind bool

	// Failed says that the call is flagged as failed, or that its result is an error message.
	Failed bool
}

// Succeeded reports whether the action is known to have worked.
func (a *Action) Succeeded() bool { return !a.Failed && a.Status == trajectory.OK }

// Talks reports whether the action is only words to the user.
func (a *Action) Talks() bool { return a.Tool == "" && a.Command == "" }

// Text returns that of the result, if there is one.
func (a *Action) Text() string {
	if a.Result == nil {
		return ""
	}

	return a.Result.Content
}

// Columns names those of a trajectory that [Of] needs.
func Columns() []string {
	return []string{trajectory.MessagesColumn, trajectory.StepsColumn, trajectory.ToolCallsColumn}
}

// Of returns a run's actions in the order of their steps. It also reads the run's gaps.
func Of(t *trajectory.Trajectory) []Action {
	r := reader{Trajectory: t, lanes: newLanes(t), effects: map[string]Effect{}, replies: map[agent]int{}}
	_, r.cut = t.FirstGap(trajectory.CutAttribute)

	calls := callsByStep(t)

	for at := range t.Steps {
		switch s := &t.Steps[at]; {
		case calls[at] != nil:
			r.addCall(at, calls[at])
		case s.Kind == trajectory.ModelStep:
			r.noteReply(at)
		case s.Kind == trajectory.UserStep:
			r.addReply(s)
		}
	}

	slices.SortStableFunc(r.actions, func(a, b Action) int { return cmp.Compare(a.Step, b.Step) })

	return r.actions
}

type reader struct {
	*trajectory.Trajectory

	actions []Action
	lanes   *lanes

	// effects remembers what the name of each tool says.
	effects map[string]Effect

	// replies holds the step of each agent's reply that waits for the user.
	replies map[agent]int

	// cut says that some text of the run was cut short.
	cut bool
}

func (r *reader) addCall(at int, call *trajectory.ToolCall) {
	a := Action{
		Step: at, Turn: -1 - at, Lane: r.lanes.of(&r.Steps[at], call.Message, call.Status != trajectory.Unknown),
		Tool: cmp.Or(call.Name, "?"), Arguments: call.Arguments, Command: commandOf(call.Call), Status: call.Status,
		Result: r.result(call.Result), Blind: call.Arguments == "" && call.Message == nil,
	}

	if call.Message != nil {
		a.Turn = *call.Message
	}

	a.Effect = r.effectOf(call, a.Command)
	a.Failed = call.Failed() || a.readsAsError()
	r.actions = append(r.actions, a)
}

func (r *reader) noteReply(at int) {
	s := &r.Steps[at]

	if m := message(r.Trajectory, s.Message); m != nil && len(m.Calls) == 0 {
		r.replies[agentOf(s)] = at
	} else {
		delete(r.replies, agentOf(s))
	}
}

// addReply adds the reply that a user's step answers. Agents without tool calls work in such turns.
func (r *reader) addReply(answer *trajectory.Step) {
	at, waits := r.replies[agentOf(answer)]
	if !waits {
		return
	}

	delete(r.replies, agentOf(answer))

	s := &r.Steps[at]
	text := r.Messages[*s.Message].Content
	a := Action{
		Step: at, Turn: *s.Message, Lane: r.lanes.of(s, s.Message, true), Arguments: text, Effect: Reads,
		Status: trajectory.OK, Result: r.result(answer.Message),
	}

	if command := closingBlock(text); command != "" {
		a.Arguments, a.Command, a.Effect = command, command, effectOfCommand(command)
		a.Failed = a.readsAsError()
	}

	r.actions = append(r.actions, a)
}

func (r *reader) result(at *int) *trajectory.Message {
	m := message(r.Trajectory, at)
	if m != nil && m.Incomplete && (r.cut || strings.Contains(m.Content, "__REDACTED__")) {
		return nil
	}

	return m
}

// message returns nil for a position that a query has left pointing nowhere.
func message(t *trajectory.Trajectory, at *int) *trajectory.Message {
	if at == nil || *at < 0 || *at >= len(t.Messages) {
		return nil
	}

	return &t.Messages[*at]
}

// callsByStep returns the call of each step, or nil. Ids may repeat, so they count only where there is no result.
func callsByStep(t *trajectory.Trajectory) []*trajectory.ToolCall {
	type key struct {
		result int
		id     string
	}

	keyOf := func(result *int, id, name string) key {
		if result != nil {
			return key{result: *result}
		}

		return key{result: -1, id: cmp.Or(id, name)}
	}

	waiting := make(map[key][]*trajectory.ToolCall, len(t.ToolCalls))

	for i := range t.ToolCalls {
		call := &t.ToolCalls[i]
		k := keyOf(call.Result, call.ID, call.Name)
		waiting[k] = append(waiting[k], call)
	}

	calls := make([]*trajectory.ToolCall, len(t.Steps))

	for at := range t.Steps {
		s := &t.Steps[at]
		if k := keyOf(s.Message, s.ID, s.Name); s.Kind == trajectory.ToolStep && len(waiting[k]) > 0 {
			calls[at], waiting[k] = waiting[k][0], waiting[k][1:]
		}
	}

	return calls
}
