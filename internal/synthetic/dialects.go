package synthetic

import (
	"encoding/json"
	"fmt"
)

// dialect is one instrumentation's way to put a call into a span's attributes.
type dialect struct {
	name  string
	model func(seen []message, wrote message) object
	tool  func(call message, result string) object
}

var dialects = []dialect{
	{"genai", genAIModel, genAITool},
	{"openinference", openInferenceModel, openInferenceTool},
	{"openllmetry", openLLMetryModel, openLLMetryTool},
}

// tokens guesses the tokens in some messages.
func tokens(messages ...message) int {
	total := 0
	for _, m := range messages {
		total += 4 + (len(m.text)+len(m.tool)+len(m.arguments))/4
	}

	return total
}

func genAIModel(seen []message, wrote message) object {
	list := func(messages ...message) string {
		var all []object

		for _, m := range messages {
			part := object{"type": "text", "content": m.text}

			if m.tool != "" {
				part = object{"type": "tool_call", "id": m.callID, "name": m.tool, "arguments": json.RawMessage(m.arguments)}
			} else if m.callID != "" {
				part = object{"type": "tool_call_response", "id": m.callID, "response": m.text}
			}

			all = append(all, object{"role": m.role, "parts": []object{part}})
		}

		return text(all)
	}

	return object{
		"gen_ai.operation.name":      "chat",
		"gen_ai.request.model":       model,
		"gen_ai.input.messages":      list(seen...),
		"gen_ai.output.messages":     list(wrote),
		"gen_ai.tool.definitions":    text(tools()),
		"gen_ai.usage.input_tokens":  tokens(seen...),
		"gen_ai.usage.output_tokens": tokens(wrote),
	}
}

func genAITool(call message, result string) object {
	return object{
		"gen_ai.operation.name":      "execute_tool",
		"gen_ai.tool.name":           call.tool,
		"gen_ai.tool.call.id":        call.callID,
		"gen_ai.tool.call.arguments": call.arguments,
		"gen_ai.tool.call.result":    result,
	}
}

// spelling is how a dialect with one attribute for each field names the fields of a call.
type spelling struct{ id, name, arguments string }

func (s spelling) put(into object, prefix string, m message) {
	into[prefix+"role"] = m.role

	if m.tool != "" {
		into[prefix+s.id], into[prefix+s.name], into[prefix+s.arguments] = m.callID, m.tool, m.arguments

		return
	}

	if into[prefix+"content"] = m.text; m.callID != "" {
		into[prefix+"tool_call_id"] = m.callID
	}
}

func openInferenceModel(seen []message, wrote message) object {
	const call = "tool_calls.0.tool_call."

	names := spelling{call + "id", call + "function.name", call + "function.arguments"}
	attributes := object{
		"openinference.span.kind":    "LLM",
		"llm.model_name":             model,
		"llm.token_count.prompt":     tokens(seen...),
		"llm.token_count.completion": tokens(wrote),
	}

	for i, m := range seen {
		names.put(attributes, fmt.Sprintf("llm.input_messages.%d.message.", i), m)
	}

	names.put(attributes, "llm.output_messages.0.message.", wrote)

	for i, tool := range tools() {
		attributes[fmt.Sprintf("llm.tools.%d.tool.json_schema", i)] = text(object{"type": "function", "function": tool})
	}

	return attributes
}

func openInferenceTool(call message, result string) object {
	return object{
		"openinference.span.kind": "TOOL",
		"tool.name":               call.tool,
		"input.value":             call.arguments,
		"output.value":            result,
	}
}

func openLLMetryModel(seen []message, wrote message) object {
	names := spelling{"tool_calls.0.id", "tool_calls.0.name", "tool_calls.0.arguments"}
	attributes := object{
		"llm.request.type":               "chat",
		"gen_ai.request.model":           model,
		"gen_ai.usage.prompt_tokens":     tokens(seen...),
		"gen_ai.usage.completion_tokens": tokens(wrote),
	}

	for i, m := range seen {
		names.put(attributes, fmt.Sprintf("gen_ai.prompt.%d.", i), m)
	}

	names.put(attributes, "gen_ai.completion.0.", wrote)

	for i, tool := range tools() {
		attributes[fmt.Sprintf("llm.request.functions.%d.name", i)] = tool["name"]
		attributes[fmt.Sprintf("llm.request.functions.%d.parameters", i)] = text(tool["parameters"])
	}

	return attributes
}

func openLLMetryTool(call message, result string) object {
	return object{
		"traceloop.span.kind":     "tool",
		"traceloop.entity.name":   call.tool,
		"traceloop.entity.input":  call.arguments,
		"traceloop.entity.output": result,
	}
}
