// Package message reads chat messages and tool definitions in the shapes that model APIs and tracing conventions
// give them, and writes them in OpenAI's. Traces and transcripts share it.
//
// Every function that takes a gjson.Result expects JSON that has been validated.
package message

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Read returns the turns of one message: mostly one, but each tool result inside it is a turn of its own. It reports
// false for a value that is no message.
func Read(value gjson.Result) ([]*trajectory.Turn, bool) {
	if !value.IsObject() {
		return nil, false
	}

	var r reading

	value.ForEach(func(key, field gjson.Result) bool {
		r.add(key.Str, field)

		return true
	})

	return r.finish()
}

// reading is a message whose fields are being read. Its content waits for its role, which may come last.
type reading struct {
	draft   Draft
	role    string
	content gjson.Result
}

func (r *reading) add(name string, field gjson.Result) {
	switch {
	case field.Type == gjson.Null:
	case name == "role":
		r.role = field.Str
	case name == "content" && !r.content.Exists(), name == "parts":
		r.content = field
	default:
		r.draft.field(name, field)
	}
}

func (r *reading) finish() ([]*trajectory.Turn, bool) {
	if r.role == "" {
		return nil, false
	}

	d := &r.draft
	d.Role = Role(r.role)
	d.AddContent(r.content)

	if d.Role == trajectory.Assistant {
		d.Recorded, d.TokenGap = d.tokens.read()
	}

	return d.Turns(), true
}

// field takes a field of a message other than its role and content.
func (d *Draft) field(name string, value gjson.Result) {
	switch name {
	case "name":
		d.Name = Text(value)
	case "tool_call_id":
		d.ToolCallID = Text(value)
	case "tool_calls":
		d.addCalls(value)
	case "function_call":
		d.addCall(value)
	case "reasoning_content", "reasoning", "thinking":
		d.Reasoning = cmp.Or(d.Reasoning, value.Str)
	case "refusal":
		d.refusal = value.Str
	case "audio", "images":
		if len(value.Raw) > len("[]") {
			d.Omit(name, value.Raw)
		}
	case "weight", "train", "loss":
		d.Copied = d.Copied || isZero(Text(value))
	case "finish_reason", "finishReason", "stop_reason", "stopReason":
		d.Stopped = cmp.Or(d.Stopped, Stopped(value.Str))
	case "is_error", "isError":
		d.Failed = d.Failed || value.Bool()
	case "status":
		d.Failed = d.Failed || value.Str == "error"
		d.Stopped = cmp.Or(d.Stopped, Stopped(value.Str))
	default:
		d.tokens.add(name, value)
	}
}

func isZero(weight string) bool {
	weight = strings.TrimSpace(weight)
	n, err := strconv.ParseFloat(weight, 64)

	return err == nil && n == 0 || strings.EqualFold(weight, "false")
}

// Stopped returns a finish reason in its usual spelling if it says that the reply was cut off or filtered, and
// otherwise nothing.
func Stopped(reason string) string {
	// Python prints an enum with the name of its class.
	reason = reason[strings.LastIndexByte(reason, '.')+1:]

	switch reason = strings.ReplaceAll(strings.ToLower(reason), "-", "_"); reason {
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return "length"
	case "content_filter", "content_filtered", "guardrail_intervened", "refusal",
		"safety", "recitation", "blocklist", "prohibited_content", "spii":
		return "content_filter"
	case "error", "incomplete":
		return reason
	default:
		return ""
	}
}

func (d *Draft) addCalls(calls gjson.Result) {
	if calls.Type == gjson.String && jsontext.Valid(calls.Str) {
		calls = gjson.Parse(calls.Str)
	}

	for _, call := range calls.Array() {
		d.addCall(call)
	}
}

// addCall takes a call whose name and arguments stand beside its id, or under `function`.
func (d *Draft) addCall(call gjson.Result) {
	function := call.Get("function")
	if !function.IsObject() {
		function = call
	}

	name := function.Get("name").Str
	if name == "" {
		d.Omit("tool_call", call.Raw)

		return
	}

	d.AddCall(Text(call.Get("id")), name, Text(first(function, "arguments", "args", "input")))
}

// Role returns the usual spelling of a role.
func Role(role string) string {
	switch role = strings.ToLower(role); role {
	case "human":
		return trajectory.User
	case "model", "ai", "tool-call":
		return trajectory.Assistant
	case "function", "tool-response":
		return trajectory.Tool
	default:
		return role
	}
}

// Text returns a string's value, nothing for null, and any other value as compact JSON.
func Text(value gjson.Result) string {
	switch value.Type {
	case gjson.String, gjson.Null:
		return value.Str
	case gjson.JSON:
		return jsontext.Compact(value.Raw)
	default:
		return value.Raw
	}
}

// first returns the first of the fields that the object has.
func first(object gjson.Result, names ...string) gjson.Result {
	for _, name := range names {
		if value := object.Get(name); value.Type != gjson.Null {
			return value
		}
	}

	return gjson.Result{}
}
