package message

import (
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// WriteFields writes a message in OpenAI's shape into an object that the caller has opened, and may add to.
func WriteFields(e *jx.Encoder, m *trajectory.Message) {
	textField(e, "role", m.Role)
	textField(e, "name", m.Name)
	textField(e, "tool_call_id", m.ToolCallID)
	textField(e, "reasoning_content", m.Reasoning)

	if e.FieldStart("content"); m.Content == "" && len(m.Calls) > 0 {
		e.Null()
	} else {
		e.Str(m.Content)
	}

	if len(m.Calls) == 0 {
		return
	}

	e.FieldStart("tool_calls")
	e.ArrStart()

	for _, call := range m.Calls {
		e.ObjStart()
		textField(e, "id", call.ID)
		textField(e, "type", "function")
		e.FieldStart("function")
		e.ObjStart()
		textField(e, "name", call.Name)
		textField(e, "arguments", call.Arguments)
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
