package sft

import (
	"slices"

	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// dialogue is a sample as ms-swift and LLaMA-Factory see it: strictly in turns, and without the ids of calls.
type dialogue struct {
	// system has one message or none.
	system []trajectory.Weighted
	rounds []round
}

// round is what the model was told, and its reply.
type round struct {
	// told is a user's message, or the results of the calls in the round before, in the order of those calls.
	told  []trajectory.Weighted
	reply trajectory.Weighted
}

// inRounds is the limit of the trainers that read a [dialogue].
func inRounds(sample trajectory.Sample) *dag.Drop {
	_, why := dialogueOf(sample)

	return why
}

func dialogueOf(sample trajectory.Sample) (d dialogue, why *dag.Drop) {
	messages := sample.Messages
	if message.TemplateRole(messages[0].Message) == trajectory.System {
		d.system, messages = messages[:1], messages[1:]
	}

	var (
		calls []trajectory.Call
		from  int
	)

	for i, m := range messages {
		if cause := outOfTurn(messages[from:i], m); cause != "" {
			return dialogue{}, refuse(intake.UnsupportedTurns, m, cause, useAxolotl)
		}

		if m.Role != trajectory.Assistant {
			continue
		}

		told, paired := inOrderOf(calls, messages[from:i])
		if !paired {
			return dialogue{}, refuse(intake.UnsupportedTurns, m, "does not follow exactly one result for each call", useAxolotl)
		}

		d.rounds = append(d.rounds, round{told: told, reply: m})
		calls, from = m.Calls, i+1
	}

	return d, nil
}

// outOfTurn says why a message cannot come after those that the model was told since its last reply, if it cannot.
func outOfTurn(told []trajectory.Weighted, m trajectory.Weighted) string {
	switch {
	case message.TemplateRole(m.Message) == trajectory.System:
		return "is a system message that is not the first"
	case m.Role == trajectory.Assistant && len(told) == 0:
		return "is a reply that follows neither a user nor a tool"
	case m.Role == trajectory.Assistant || len(told) == 0:
		return ""
	case m.Role == trajectory.User && told[0].Role == trajectory.Tool:
		return "is a user's message right after a tool's result"
	case told[0].Role == trajectory.User:
		return "comes between a user's message and the reply"
	default:
		return ""
	}
}

// inOrderOf sorts results as their calls are, since nothing else will say which answers which.
func inOrderOf(calls []trajectory.Call, told []trajectory.Weighted) (sorted []trajectory.Weighted, paired bool) {
	if told[0].Role == trajectory.User {
		return told, true
	}

	left := slices.Clone(told)

	for _, call := range calls {
		at := slices.IndexFunc(left, func(m trajectory.Weighted) bool { return m.ToolCallID == call.ID })
		if at < 0 {
			return nil, false
		}

		sorted = append(sorted, left[at])
		left = slices.Delete(left, at, at+1)
	}

	return sorted, len(left) == 0
}

// proseOf returns a reply's text, after its reasoning in the tags that both trainers look for.
func proseOf(reply trajectory.Weighted) string {
	if reply.Reasoning == "" {
		return reply.Content
	}

	return "<think>\n" + reply.Reasoning + "\n</think>\n\n" + reply.Content
}

// writeCall writes a call whose arguments are an object.
func writeCall(e *jx.Encoder, call trajectory.Call) {
	e.ObjStart()
	writeText(e, "name", call.Name)
	e.FieldStart("arguments")
	e.RawStr(jsontext.Compact(call.Arguments))
	e.ObjEnd()
}
