package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	oiInput      = "llm.input_messages."
	oiOutput     = "llm.output_messages."
	oiChoices    = "llm.choices."
	oiPrompts    = "llm.prompts"
	oiTools      = "llm.tools."
	oiParameters = "llm.invocation_parameters"
)

// openInference is the convention of Arize and Phoenix, with one attribute for each field of each message.
func openInference() dialect {
	return dialect{
		name:  "OpenInference",
		kind:  openInferenceKind,
		model: openInferenceModel,
		tool: func(s *span.Span, run *trajectory.ToolRun) {
			run.ID = cmp.Or(run.ID, s.Attributes.Get("tool_call.id"))
			fillRun(run, s.Attributes, "tool.id", "tool.name", "input.value", "output.value")
		},
		content: []string{oiInput, oiOutput, oiTools, oiPrompts, oiChoices, oiParameters},
	}
}

func openInferenceKind(s *span.Span) Kind {
	a := s.Attributes

	switch strings.ToUpper(a.Get("openinference.span.kind")) {
	case "":
		if a.Get(oiInput+"0.message.role", oiOutput+"0.message.role") != "" {
			return Model
		}

		return Unknown
	case "UNKNOWN":
		// LangChain's templates and parsers are of this kind, and list the messages that they were given.
		if a.Get(oiOutput+"0.message.role") != "" {
			return Model
		}

		return Unknown
	case "LLM":
		return Model
	case "TOOL":
		// The Agents SDK's handoff follows from a call of the model's, and has neither its name nor its result.
		if strings.HasPrefix(s.Name, "handoff to ") && a.Get("tool.name") == "" {
			return Other
		}

		return Tool
	case "AGENT":
		return Agent
	case "EVALUATOR", "GUARDRAIL":
		return Judge
	default:
		return Other
	}
}

func openInferenceModel(r *Reader, s *span.Span, call *trajectory.ModelCall) {
	a, f := s.Attributes, flattened{call: call}

	for _, side := range []string{"input", "output"} {
		if a.Get(side+".mime_type") == "application/json" {
			f.learnLimit(a.Get(side + ".value"))
		}
	}

	if len(call.Input) == 0 {
		call.Input = r.openInferenceInput(&f, a)
		r.addRequestedSystem(a, call)
	}

	// A text completion has a list of prompts. With several, it is not known which of them a reply is to.
	if prompts := a.Get(oiPrompts); len(call.Input) == 0 && strings.HasPrefix(prompts, `["`) && jsontext.Valid(prompts) {
		if list := gjson.Parse(prompts).Array(); len(list) == 1 {
			call.Input = said(trajectory.User, list[0].Str)
		}
	}

	if len(call.Output) == 0 {
		call.Output = f.openInferenceReplies(a)
	}

	if len(call.Tools) == 0 {
		for _, entry := range f.list(a, oiTools, 0) {
			call.Tools = append(call.Tools, r.definitions(call, "llm.tools", entry.Get("tool.json_schema"))...)
		}
	}

	if len(call.Tools) == 0 {
		call.Tools = r.requestedTools(a, call)
	}

	r.readCopies(a, call)
}

func (r *Reader) openInferenceInput(f *flattened, a span.Attributes) []*trajectory.Turn {
	entries := f.openInferenceEntries(a, oiInput)
	if len(entries) == 0 {
		return nil
	}

	if r.requestOf(a).hasMore(entries) {
		f.gap(trajectory.ShortContext, "input.value holds more than "+oiInput)
	}

	// Texts that were whole may be cut under a limit, and some producers' turns are changed once they are read.
	if f.limit > 0 || isGoogles(a) || slices.ContainsFunc(entries, hasSmolagentsRole) {
		return f.openInferenceTurns(&indexedHistory{}, entries, oiInput, "")
	}

	known := r.indexed.shared(entries)

	turns := f.openInferenceTurns(&known, entries, oiInput, "")
	if len(f.call.Gaps) == 0 && !slices.ContainsFunc(turns, hasItemID) {
		r.indexed = known
	}

	return turns
}

func (f *flattened) openInferenceReplies(a span.Attributes) []*trajectory.Turn {
	entries := f.openInferenceEntries(a, oiOutput)
	replies := choices(a, f.openInferenceTurns(&indexedHistory{}, entries, oiOutput, trajectory.Assistant))

	// More replies than were asked for, of which some are lost, are the chunks of a stream.
	lost := slices.Contains(f.call.Gaps, trajectory.Gap(trajectory.IndexGap, strings.TrimSuffix(oiOutput, ".")))
	if lost && len(replies) > 1 && fieldIn(a.Get(oiParameters), "n").Int() < 2 {
		return []*trajectory.Turn{trajectory.Join(replies)}
	}

	if len(replies) == 0 {
		for _, entry := range f.list(a, oiChoices, 0) {
			replies = append(replies, said(trajectory.Assistant, f.text(entry, "completion.text"))...)
		}
	}

	return replies
}

func (f *flattened) openInferenceEntries(a span.Attributes, prefix string) []span.Attributes {
	entries, whole := entriesOf(a, prefix, 0)
	if !whole {
		return f.list(a, prefix, firstIndex(a.Get("output.value"), prefix))
	}

	return entries
}

// openInferenceTurns returns the turns of some entries, and adds those that it lacks to what is known of their start.
func (f *flattened) openInferenceTurns(
	known *indexedHistory, entries []span.Attributes, prefix, role string,
) []*trajectory.Turn {
	for _, entry := range entries[len(known.entries):] {
		d := message.Draft{Turn: trajectory.Turn{
			Role:       message.Role(cmp.Or(entry.Get("message.role"), role)),
			Name:       entry.Get("message.name"),
			ToolCallID: entry.Get("message.tool_call_id"),
			Stopped:    message.Stopped(entry.Get("message.finish_reason")),
		}}

		if d.Role == "" {
			f.gap(trajectory.IndexGap, prefix)
		} else {
			f.openInferenceContent(&d, entry)
			f.openInferenceCalls(&d, entry)
			known.turns = append(known.turns, d.Turns()...)
		}

		known.ends = append(known.ends, len(known.turns))
	}

	if known.entries = entries; slices.ContainsFunc(entries, hasSmolagentsRole) {
		return asSmolagentsSends(known.turns)
	}

	return slices.Clip(known.turns)
}

func hasSmolagentsRole(entry span.Attributes) bool {
	role := entry.Get("message.role")

	return role == "tool-call" || role == "tool-response"
}

// asSmolagentsSends turns the memory that smolagents records into what it sends the model: results are the user's
// words, and neighbours of one role are one message.
func asSmolagentsSends(memory []*trajectory.Turn) []*trajectory.Turn {
	var sent []*trajectory.Turn

	for _, turn := range memory {
		if turn.Role == trajectory.Tool {
			turn.Role = trajectory.User
		}

		if len(sent) == 0 || sent[len(sent)-1].Role != turn.Role {
			sent = append(sent, turn)

			continue
		}

		last := sent[len(sent)-1]
		last.Content += "\n" + turn.Content
		last.Media, last.Gap = append(last.Media, turn.Media...), cmp.Or(last.Gap, turn.Gap)
	}

	return sent
}

// firstIndex returns where a list may start. For OpenAI's Responses API, input 0 is kept for instructions even if
// there are none, and output 0 may be reasoning that is not shown.
func firstIndex(response, prefix string) int {
	if gjson.Get(response, "object").Str != "response" {
		return 0
	}

	if prefix == oiInput && gjson.Get(response, "instructions").Type == gjson.Null ||
		prefix == oiOutput && gjson.Get(response, "output.0.type").Str == "reasoning" {
		return 1
	}

	return 0
}

func (f *flattened) openInferenceContent(d *message.Draft, entry span.Attributes) {
	whole := f.text(entry, "message.content")
	parts := f.list(entry, "message.contents.", 0)

	addText := func(text string) {
		if d.AddText(text); isHidden(text) {
			f.gap(trajectory.MissingMessages, "hidden text")
		}
	}

	addText(whole)

	for _, part := range parts {
		switch kind, text := part.Get("message_content.type"), f.text(part, "message_content.text"); kind {
		case "", "text", "input_text", "output_text":
			if text != whole {
				addText(text)
			}
		case "reasoning", "thinking":
			d.Reasoning += text
		case "tool_use":
			// The call is listed under tool_calls too.
		case "image", "audio", "video", "document":
			at := "message_content." + kind + "." + kind
			d.AddMedia(kind, part.Get(at+".mime_type"), part.Get(at+".url"))
		default:
			d.Omit(kind, text)
		}
	}
}

func (f *flattened) openInferenceCalls(d *message.Draft, entry span.Attributes) {
	for _, call := range f.list(entry, "message.tool_calls.", 0) {
		f.addCall(d, call, call.Get("tool_call.id"), "tool_call.function.name", "tool_call.function.arguments")
	}

	// For an item of the Responses API, LiteLLM's instrumentation has the call's id here, and the item's above.
	if d.Role == trajectory.Assistant && d.ToolCallID != "" && len(d.Calls) == 1 {
		d.Calls[0].ID, d.ToolCallID = d.ToolCallID, ""
	}

	if entry.Get("message.function_call_name") != "" {
		f.addCall(d, entry, "", "message.function_call_name", "message.function_call_arguments_json")
	}
}
