package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/llm"
)

// chatRequest asks for the next message of a conversation.
type chatRequest struct {
	llm.Chat

	args map[string]json.RawMessage
}

func newChatRequest(chat llm.Chat) (chatRequest, error) {
	args, err := parseArgs(chat.Args)

	return chatRequest{chat, args}, err
}

// CheckArgs reports what is wrong with the Args of an [llm.Chat].
func CheckArgs(text string) error {
	_, err := parseArgs(text)

	return err
}

func parseArgs(text string) (args map[string]json.RawMessage, err error) {
	if text == "" {
		return nil, nil
	}

	if json.Unmarshal([]byte(text), &args) != nil {
		return nil, errors.New("the further fields of a request must be a JSON object")
	}

	for _, name := range []string{"model", "messages", "stream", "n", "tools", "response_format", "input"} {
		if _, found := args[name]; found {
			return nil, fmt.Errorf("the field %q of a request is Rowmill's to set; leave it out", name)
		}
	}

	return args, nil
}

func (chatRequest) path() string { return "chat/completions" }

func (r chatRequest) size() size {
	s := size{input: Estimate(r.Chat), output: int64(r.MaxTokens), replies: true}
	if given := r.limitInArgs(); given != nil {
		s.output = max(gjson.ParseBytes(given).Int(), 0)
	}

	return s
}

func (r chatRequest) limitInArgs() json.RawMessage {
	if limit, found := r.args[newLimitField]; found {
		return limit
	}

	return r.args[oldLimitField]
}

func (r chatRequest) trivial() request {
	r.Messages = []llm.Message{{Role: llm.User, Content: "Reply with a very short JSON object."}}

	return r
}

// narrow leaves out of a style what does not apply to this request.
func (r chatRequest) narrow(s style) style {
	// Servers that enforce a format by a grammar let no call through, and json_object admits nothing but an object.
	mayCall := len(r.Tools) > 0 && !r.NoCalls
	if r.Schema == "" || mayCall || s.format == jsonObject && gjson.Get(r.Schema, "type").Str != "object" {
		s.format = noFormat
	}

	if r.MaxTokens == 0 || r.limitInArgs() != nil {
		s.limitField = ""
	}

	return s
}

func (r chatRequest) body(model string, s style) object {
	body := object{"model": model, "messages": encodeMessages(r.Messages)}

	if r.Temperature != nil {
		body["temperature"] = *r.Temperature
	}

	if r.Seed != nil {
		body["seed"] = *r.Seed
	}

	if s.limitField != "" {
		body[s.limitField] = r.MaxTokens
	}

	for name, value := range r.args {
		body[name] = value
	}

	if len(r.Tools) > 0 {
		body["tools"] = encodeTools(r.Tools)

		if r.NoCalls {
			body["tool_choice"] = "none"
		}
	}

	if s.format != noFormat {
		body["response_format"] = encodeFormat(s.format, r.Schema)
	}

	return body
}

func encodeMessages(messages []llm.Message) []object {
	encoded := make([]object, len(messages))

	for i, message := range messages {
		encoded[i] = object{"role": message.Role, "content": message.Content}

		if message.CallID != "" {
			encoded[i]["tool_call_id"] = message.CallID
		}

		if len(message.Calls) > 0 {
			encoded[i]["tool_calls"] = encodeCalls(message.Calls)
		}
	}

	return encoded
}

func encodeCalls(calls []llm.Call) []object {
	encoded := make([]object, len(calls))
	for i, call := range calls {
		function := object{"name": call.Name, "arguments": call.Arguments}
		encoded[i] = object{"id": call.ID, "type": "function", "function": function}
	}

	return encoded
}

func encodeTools(tools []llm.Tool) []object {
	encoded := make([]object, len(tools))

	for i, tool := range tools {
		parameters := json.RawMessage(cmp.Or(tool.Parameters, `{"type":"object","properties":{}}`))
		function := object{"name": tool.Name, "description": tool.Description, "parameters": parameters}
		encoded[i] = object{"type": "function", "function": function}
	}

	return encoded
}

func (chatRequest) read(reply gjson.Result) (answer, *Fault) {
	choice := reply.Get("choices.0")
	if !choice.IsObject() {
		return answer{}, &Fault{Kind: NoChoices}
	}

	message := choice.Get("message")
	content, refused := readContent(message.Get("content"))
	got := answer{content: content, calls: readCalls(message.Get("tool_calls"))}

	switch finish := strings.ToLower(choice.Get("finish_reason").Str); {
	case refused || message.Get("refusal").Str != "" || slices.Contains(finishRefused, finish):
		return got, &Fault{Kind: refusal}
	case slices.Contains(finishCutOff, finish):
		return got, &Fault{Kind: cutOff}
	case slices.Contains(finishBroken, finish) || choice.Get("error").IsObject():
		return got, &Fault{Kind: Malformed, flaw: "a reply that it broke off"}
	case strings.TrimSpace(content) == "" && len(got.calls) == 0:
		return got, &Fault{Kind: Malformed, flaw: "an empty reply"}
	default:
		return got, nil
	}
}

// What gateways give as finish_reason when a reply is not whole.
var (
	finishRefused = []string{"content_filter", "refusal", "safety", "recitation", "guardrail_intervened"}
	finishCutOff  = []string{"length", "max_tokens", "model_length", "model_context_window_exceeded"}
	finishBroken  = []string{"error", "abort", "insufficient_system_resource"}
)

// readContent takes a text or a list of parts, of which it skips those that are reasoning.
func readContent(content gjson.Result) (text string, refused bool) {
	if !content.IsArray() {
		return content.Str, false
	}

	var joined strings.Builder

	for _, part := range content.Array() {
		switch part.Get("type").Str {
		case "text", "output_text":
			joined.WriteString(part.Get("text").Str)
		case "refusal":
			refused = true
		case "":
			joined.WriteString(cmp.Or(part.Str, part.Get("text").Str))
		}
	}

	return joined.String(), refused
}

// readCalls also takes arguments that are an object, and numbers the calls that have no id.
func readCalls(list gjson.Result) (calls []llm.Call) {
	for i, call := range list.Array() {
		calls = append(calls, llm.Call{
			ID:        cmp.Or(call.Get("id").String(), "call_"+strconv.Itoa(i+1)),
			Name:      call.Get("function.name").Str,
			Arguments: call.Get("function.arguments").String(),
		})
	}

	return calls
}
