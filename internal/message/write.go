package message

import (
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// WriteFields writes a message in OpenAI's shape into an object that the caller has opened, and may add to.
func WriteFields(e *jx.Encoder, m *trajectory.Message) {
	writeHead(e, m.Role, m)

	if e.FieldStart("content"); m.Content == "" && len(m.Calls) > 0 {
		e.Null()
	} else {
		e.Str(m.Content)
	}

	writeCalls(e, m.Calls, func(call trajectory.Call) {
		textField(e, "name", call.Name)
		textField(e, "arguments", call.Arguments)
	})
}

// writeHead writes the fields that come before the content.
func writeHead(e *jx.Encoder, role string, m *trajectory.Message) {
	textField(e, "role", role)
	textField(e, "name", m.Name)
	textField(e, "tool_call_id", m.ToolCallID)
	textField(e, "reasoning_content", m.Reasoning)
}

// writeCalls writes the field of the calls, if there are any. function writes the name and the arguments of each.
func writeCalls(e *jx.Encoder, calls []trajectory.Call, function func(trajectory.Call)) {
	if len(calls) == 0 {
		return
	}

	e.FieldStart("tool_calls")
	e.ArrStart()

	for _, call := range calls {
		e.ObjStart()
		textField(e, "id", call.ID)
		textField(e, "type", "function")
		e.FieldStart("function")
		e.ObjStart()
		function(call)
		e.ObjEnd()
		e.ObjEnd()
	}

	e.ArrEnd()
}

// textField writes a field unless it is empty.
func textField(e *jx.Encoder, name, text string) {
	if text != "" {
		e.FieldStart(name)
		e.Str(text)
	}
}
