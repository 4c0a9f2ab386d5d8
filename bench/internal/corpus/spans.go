package corpus

import (
	"fmt"
	"strings"

	"github.com/go-faster/jx"
)

const model = "qwen2.5-coder-32b"

// task is a run of the agent that is under way.
type task struct {
	convention

	id, traceID, rootID string
	started, now        int64

	// coming has the messages that no span has told of yet, and call is the last call of a tool.
	coming []Message
	call   ToolCall

	history
}

// history is a task's messages so far. Each is escaped once, however often it is logged.
type history struct {
	// list is the inside of a JSON list, escaped for a string, and flat is attributes, each after a comma.
	list, flat []byte

	messages, size int
}

// convention is one instrumentation's way to log a task.
type convention struct {
	service, scope string

	// remember adds a message to a history. The other two append the attributes of a span.
	remember func(*history, Message)
	chat     func(out []byte, seen *history, reply Message) []byte
	tool     func(out []byte, call ToolCall, result string) []byte
}

func conventions() []convention {
	return []convention{
		{"coder", "opentelemetry.instrumentation.openai_v2", rememberGenAI, appendGenAIChat, appendGenAITool},
		{"reviewer", "openinference.instrumentation.openai", rememberFlat, appendFlatChat, appendFlatTool},
	}
}

// envelope returns all of a resource's entry that comes before its first span.
func (c convention) envelope() string {
	resource := appendTexts(nil, "service.name", c.service, "service.version", "2.3.0",
		"telemetry.sdk.language", "python", "telemetry.sdk.name", "opentelemetry", "telemetry.sdk.version", "1.38.0")

	return fmt.Sprintf(`{"resource":{"attributes":[%s]},"scopeSpans":[{"scope":{"name":%q},"spans":[`,
		resource[1:], c.scope)
}

// begin starts the task on a conversation.
func (t *task) begin(chat Chat) { t.coming, t.history = chat.Messages, history{} }

// take moves the next message to the history.
func (t *task) take() {
	t.remember(&t.history, t.coming[0])
	t.messages, t.size, t.coming = t.messages+1, t.size+len(t.coming[0].Content), t.coming[1:]
}

// appendNext appends the span of the next call of the model or of a tool.
func (t *task) appendNext(out []byte, id string, end int64) []byte {
	for t.coming[0].Role == "system" || t.coming[0].Role == "user" {
		t.take()
	}

	m, start := t.coming[0], t.now
	t.now = end

	defer t.take()

	if m.Role == "tool" {
		return t.appendSpan(out, id, t.rootID, "execute_tool "+t.call.Function.Name, start, func(out []byte) []byte {
			return t.tool(out, t.call, m.Content)
		})
	}

	if len(m.ToolCalls) > 0 {
		t.call = m.ToolCalls[0]
	}

	return t.appendSpan(out, id, t.rootID, "chat "+model, start, func(out []byte) []byte {
		return t.chat(out, &t.history, m)
	})
}

func (t *task) appendRoot(out []byte, end int64) []byte {
	t.now = end

	return t.appendSpan(out, t.rootID, "", "handle task", t.started, func(out []byte) []byte {
		return appendTexts(out, "task_id", t.id)
	})
}

// appendSpan appends a span that ends now.
func (t *task) appendSpan(out []byte, id, parent, name string, start int64, attributes func([]byte) []byte) []byte {
	out = fmt.Appendf(out, `{"traceId":%q,"spanId":%q,"parentSpanId":%q,"flags":256,"name":%q,"kind":1,`+
		`"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":`, t.traceID, id, parent, name, start, t.now)

	first := len(out)
	out = attributes(out)
	out[first] = '[' // in place of the first one's comma

	return append(out, `],"status":{}}`...)
}

// appendTexts appends attributes, each after a comma, from keys and values in turn.
func appendTexts(out []byte, pairs ...string) []byte {
	for i := 0; i < len(pairs); i += 2 {
		out = fmt.Appendf(out, `,{"key":"%s","value":{"stringValue":%s}}`, pairs[i], asJSON(pairs[i+1]))
	}

	return out
}

// appendUsage appends a call's tokens, guessed from its bytes.
func appendUsage(out []byte, inputKey, outputKey string, seen *history, reply Message) []byte {
	const count = `,{"key":"%s","value":{"intValue":"%d"}}`

	return fmt.Appendf(out, count+count, inputKey, seen.size/4, outputKey, 1+len(reply.Content)/4)
}

// appendList appends an attribute that is JSON with the history's list between two other texts.
func (h *history) appendList(out []byte, key, before, after string) []byte {
	return fmt.Appendf(out, `,{"key":"%s","value":{"stringValue":"%s[%s]%s"}}`, key, escape(before), h.list, escape(after))
}

func (h *history) addToList(message string) {
	if len(h.list) > 0 {
		h.list = append(h.list, ',')
	}

	h.list = append(h.list, escape(message)...)
}

func asJSON(text string) []byte {
	var e jx.Encoder

	e.Grow(len(text) + len(text)/4)
	e.Str(text)

	return e.Bytes()
}

func escape(text string) []byte {
	quoted := asJSON(text)

	return quoted[1 : len(quoted)-1]
}

// OpenTelemetry's own convention has each list of messages as JSON in one attribute.

func rememberGenAI(h *history, m Message) { h.addToList(asParts(m, "")) }

func asParts(m Message, more string) string {
	parts := fmt.Sprintf(`{"type":"text","content":%s}`, asJSON(m.Content))
	if m.Role == "tool" {
		parts = fmt.Sprintf(`{"type":"tool_call_response","id":%q,"response":%s}`, m.ToolCallID, asJSON(m.Content))
	}

	for _, call := range m.ToolCalls {
		parts += fmt.Sprintf(`,{"type":"tool_call","id":%q,"name":%q,"arguments":%s}`,
			call.ID, call.Function.Name, call.Function.Arguments)
	}

	return fmt.Sprintf(`{"role":%q,"parts":[%s]%s}`, m.Role, parts, more)
}

func finishReason(reply Message) string {
	if len(reply.ToolCalls) > 0 {
		return "tool_calls"
	}

	return "stop"
}

func appendGenAIChat(out []byte, seen *history, reply Message) []byte {
	out = appendTexts(out, "gen_ai.operation.name", "chat", "gen_ai.provider.name", "openai",
		"gen_ai.request.model", model, "gen_ai.tool.definitions", tools)
	out = seen.appendList(out, "gen_ai.input.messages", "", "")
	out = appendTexts(out, "gen_ai.response.model", model,
		"gen_ai.output.messages", "["+asParts(reply, `,"finish_reason":"`+finishReason(reply)+`"`)+"]")

	return appendUsage(out, "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", seen, reply)
}

func appendGenAITool(out []byte, call ToolCall, result string) []byte {
	return appendTexts(out, "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", call.Function.Name,
		"gen_ai.tool.call.id", call.ID, "gen_ai.tool.call.arguments", call.Function.Arguments,
		"gen_ai.tool.call.result", result)
}

// OpenInference has an attribute for each field of each message, and the whole request and response as JSON besides.

func rememberFlat(h *history, m Message) {
	h.flat = appendFlat(h.flat, fmt.Sprintf("llm.input_messages.%d.message.", h.messages), m)
	h.addToList(asOpenAI(m))
}

func appendFlat(out []byte, prefix string, m Message) []byte {
	out = appendTexts(out, prefix+"role", m.Role, prefix+"content", m.Content)
	if m.Role == "tool" {
		out = appendTexts(out, prefix+"tool_call_id", m.ToolCallID)
	}

	for i, call := range m.ToolCalls {
		at := fmt.Sprintf("%stool_calls.%d.tool_call.", prefix, i)
		out = appendTexts(out, at+"id", call.ID, at+"function.name", call.Function.Name,
			at+"function.arguments", call.Function.Arguments)
	}

	return out
}

func asOpenAI(m Message) string {
	var more string
	if m.Role == "tool" {
		more = fmt.Sprintf(`,"tool_call_id":%q`, m.ToolCallID)
	}

	for _, call := range m.ToolCalls {
		more = fmt.Sprintf(`,"tool_calls":[{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]`,
			call.ID, call.Function.Name, asJSON(call.Function.Arguments))
	}

	return fmt.Sprintf(`{"role":%q,"content":%s%s}`, m.Role, asJSON(m.Content), more)
}

func appendFlatChat(out []byte, seen *history, reply Message) []byte {
	const opening = `{"type":"function"`

	out = appendTexts(out, "openinference.span.kind", "LLM", "llm.provider", "openai", "llm.system", "openai")
	out = seen.appendList(out, "input.value", `{"messages":`, `,"model":"`+model+`","tools":`+tools+`}`)
	out = appendTexts(out, "input.mime_type", "application/json", "llm.invocation_parameters", `{"model":"`+model+`"}`)

	for i, rest := range strings.Split(tools[1:len(tools)-1], opening)[1:] {
		out = appendTexts(out, fmt.Sprintf("llm.tools.%d.tool.json_schema", i), opening+strings.TrimSuffix(rest, ","))
	}

	response := fmt.Sprintf(`{"choices":[{"finish_reason":%q,"index":0,"message":%s}],"model":%q,`+
		`"object":"chat.completion"}`, finishReason(reply), asOpenAI(reply), model)

	out = appendTexts(append(out, seen.flat...),
		"output.value", response, "output.mime_type", "application/json", "llm.model_name", model)
	out = appendUsage(out, "llm.token_count.prompt", "llm.token_count.completion", seen, reply)

	return appendFlat(out, "llm.output_messages.0.message.", reply)
}

func appendFlatTool(out []byte, call ToolCall, result string) []byte {
	return appendTexts(out, "openinference.span.kind", "TOOL", "tool.name", call.Function.Name,
		"input.value", call.Function.Arguments, "output.value", result)
}
