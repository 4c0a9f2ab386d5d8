package sft

import (
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// writeTemplated writes a message for a trainer that hands it to the model's own chat template, into an object that
// the caller has opened. Stock templates fail on null content and on a null or empty list of calls, so it writes
// neither. The JSON of each call's arguments goes through writeArguments, to be kept as an object or as a string.
func writeTemplated(e *jx.Encoder, m trajectory.Weighted, writeArguments func(*jx.Encoder, string) bool) {
	writeText(e, "role", roleOf(m))
	writeIfAny(e, "name", m.Name)
	writeIfAny(e, "tool_call_id", m.ToolCallID)
	writeIfAny(e, "reasoning_content", m.Reasoning)
	writeText(e, "content", m.Content)

	if len(m.Calls) == 0 {
		return
	}

	e.FieldStart("tool_calls")
	e.ArrStart()

	for _, call := range m.Calls {
		e.ObjStart()
		writeIfAny(e, "id", call.ID)
		writeText(e, "type", "function")
		e.FieldStart("function")
		e.ObjStart()
		writeText(e, "name", call.Name)
		e.FieldStart("arguments")
		writeArguments(e, jsontext.Compact(call.Arguments))
		e.ObjEnd()
		e.ObjEnd()
	}

	e.ArrEnd()
}

func writeIfAny(e *jx.Encoder, name, text string) {
	if text != "" {
		writeText(e, name, text)
	}
}
