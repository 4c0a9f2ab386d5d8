package dialect

import (
	"slices"

	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Reader reads the spans of one run. It remembers what it has parsed, as each call repeats most of the one before.
// The zero value is ready to use.
type Reader struct {
	history message.History
	tools   map[string][]trajectory.Definition

	indexed indexedHistory
	request request
}

// ModelCall reads a span of kind [Model].
func (r *Reader) ModelCall(s *span.Span) *trajectory.ModelCall {
	call := r.read(s)
	forgetFalseIDs(s, call)

	if s.DroppedAttributes > 0 {
		addGap(call, trajectory.DroppedAttributes, "some are lost")
	}

	switch {
	case len(call.Gaps) > 0:
	case !holdsPrompt(call.Input):
		addGap(call, trajectory.MissingMessages, "no input")
	case !slices.ContainsFunc(call.Output, saysAnything) && call.Failure == "":
		addGap(call, trajectory.MissingMessages, "no output")
	case slices.ContainsFunc(call.Input, isEmptyPrompt):
		addGap(call, trajectory.MissingMessages, "a user's message is empty")
	}

	return call
}

// Brief returns what a span of kind [Agent] says that the agent was given: its system prompt, the user's messages, or
// both. Some producers record these nowhere else. It returns nothing if the record of them is not whole.
func (r *Reader) Brief(s *span.Span) []*trajectory.Turn {
	call := r.read(s)
	if len(call.Input) == 0 {
		call.Input = instructions(call, s.Attributes.Get(instructionKeys...))
	}

	if len(call.Gaps) > 0 {
		return nil
	}

	return call.Input
}

// read returns what the span holds of a call. What it lacks altogether is no gap yet: another part may bring it.
func (r *Reader) read(s *span.Span) *trajectory.ModelCall {
	a := s.Attributes
	call := &trajectory.ModelCall{Timing: timing(s), Failure: failure(s, "")}
	readFacts(a, call)

	for i := range dialects {
		dialects[i].model(r, s, call)
	}

	r.readBodies(a, call)
	addInstructions(call, a.Get(instructionKeys...))
	checkTexts(call)

	if key := keyAtLimit(a); key != "" {
		addGap(call, trajectory.CutAttribute, key)
	}

	if lacksCalls(a, call.Output) && KindOf(s) == Model {
		addGap(call, trajectory.MissingMessages, "the calls that the reply ended on")
	}

	if call.Stopped == nil {
		call.Stopped = stopped(a, call.Output)
	}

	readTokens(a.Get("output.value"), call.Output)

	return call
}

// holdsPrompt is false for what is left of a context when content is switched off: roles, and the names of tools.
func holdsPrompt(input []*trajectory.Turn) bool {
	asks := func(turn *trajectory.Turn) bool {
		return turn.Role != trajectory.Assistant && turn.Role != trajectory.Tool
	}

	if !slices.ContainsFunc(input, asks) {
		return slices.ContainsFunc(input, saysAnything)
	}

	return slices.ContainsFunc(input, func(turn *trajectory.Turn) bool { return asks(turn) && saysAnything(turn) })
}

func saysAnything(turn *trajectory.Turn) bool {
	return turn.Content != "" || turn.Reasoning != "" || len(turn.Calls) > 0
}

// isEmptyPrompt is true for what a producer makes of an item that it does not know.
func isEmptyPrompt(turn *trajectory.Turn) bool {
	return turn.Role == trajectory.User && !saysAnything(turn)
}

// readHistory takes the call's input from the JSON list under a key, unless it has one.
func (r *Reader) readHistory(call *trajectory.ModelCall, a span.Attributes, key string) {
	if len(call.Input) > 0 {
		return
	}

	if text := shown(call, a, key); text != "" {
		turns, err := r.history.Read(text)
		addUnread(call, key, err)
		call.Input = turns
	}
}

// readTools takes the call's definitions from the JSON under a key, unless it has some.
func (r *Reader) readTools(call *trajectory.ModelCall, a span.Attributes, key string) {
	if len(call.Tools) > 0 {
		return
	}

	if text := shown(call, a, key); text != "" {
		call.Tools = r.definitions(call, key, text)
	}
}

// definitions parses tool definitions, once for each different text. Trouble becomes a gap that names the key.
func (r *Reader) definitions(call *trajectory.ModelCall, key, text string) []trajectory.Definition {
	tools, known := r.tools[text]
	if known {
		return tools
	}

	tools, err := message.ReadTools(text)
	if err != nil {
		addUnread(call, key, err)

		return nil
	}

	r.remember(text, tools)

	return tools
}

func (r *Reader) remember(text string, tools []trajectory.Definition) {
	if r.tools == nil {
		r.tools = map[string][]trajectory.Definition{}
	}

	r.tools[text] = tools
}

// choices returns the messages that a call's output items make. Unless several were asked for, items that look like
// the pieces of one message are joined.
func choices(a span.Attributes, items []*trajectory.Turn) []*trajectory.Turn {
	// Results among the output are those of tools that the provider ran, which a message cannot hold.
	if slices.ContainsFunc(items, func(t *trajectory.Turn) bool { return t.Role == trajectory.Tool }) {
		whole := *trajectory.Join(items)
		whole.Role, whole.Gap = trajectory.Assistant, trajectory.Gap(trajectory.OmittedPart, "a provider's tool")

		return []*trajectory.Turn{&whole}
	}

	for _, item := range items {
		item.Role = trajectory.Assistant
	}

	if len(items) < 2 {
		return items
	}

	if n := integer(a, "gen_ai.request.choice.count"); n != nil && *n > 1 {
		return items
	}

	var messages []*trajectory.Turn

	for len(items) > 0 {
		n := trajectory.Items(items)
		messages, items = append(messages, trajectory.Join(items[:n])), items[n:]
	}

	return messages
}

// said returns a message of plain text, as a list that is empty if the text is.
func said(role, text string) []*trajectory.Turn {
	if text == "" {
		return nil
	}

	return []*trajectory.Turn{{Role: role, Content: text}}
}
