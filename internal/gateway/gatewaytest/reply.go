package gatewaytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/rowmill/rowmill/llm"
)

// The tokens that a reply reports, unless it says otherwise. For embeddings, the input is that of each text.
const (
	InputTokens  = 10
	OutputTokens = 5
)

type object = map[string]any

// Reply is how a request is answered. The functions below make the usual ones.
type Reply struct {
	Status int
	Header http.Header
	Delay  time.Duration

	// Body, if set, is sent in place of all that follows.
	Body string

	// Model is by default the one that was asked for.
	Model string

	Content, Refusal string
	Calls            []llm.Call
	Finish           string
	Vectors          [][]float32

	Input, Output int
}

// Always returns a handler that has one reply for all.
func Always(reply Reply) Handler { return func(Request) Reply { return reply } }

// Say is a whole answer.
func Say(content string) Reply { return Reply{Content: content} }

// CutOff is an answer that reached its limit of tokens.
func CutOff(content string) Reply { return Reply{Content: content, Finish: "length"} }

// Refuse is a model's refusal.
func Refuse() Reply { return Reply{Refusal: "I cannot help with that."} }

// CallTool asks for one tool to be run.
func CallTool(name, arguments string) Reply { return Reply{}.AndCall(name, arguments) }

// Vectors answers a request for embeddings.
func Vectors(vectors ...[]float32) Reply { return Reply{Vectors: vectors} }

// Fail is an error in OpenAI's layout. It asks for no wait, which keeps a test's retries short.
func Fail(status int, code string) Reply { return Complain(status, code, "The request failed: "+code) }

// Complain is like [Fail], with a message.
func Complain(status int, code, message string) Reply {
	body := marshal(object{"error": object{"message": message, "type": code, "code": code}})

	return Raw(status, body).With("Retry-After", "0")
}

// Raw is any body.
func Raw(status int, body string) Reply { return Reply{Status: status, Body: cmp.Or(body, " ")} }

// AndCall adds a call of a tool.
func (r Reply) AndCall(name, arguments string) Reply {
	r.Calls = append(r.Calls[:len(r.Calls):len(r.Calls)], llm.Call{Name: name, Arguments: arguments})
	r.Finish = "tool_calls"

	return r
}

// With sets a header.
func (r Reply) With(name, value string) Reply {
	header := http.Header{}
	maps.Copy(header, r.Header)
	header.Set(name, value)
	r.Header = header

	return r
}

// After makes the reply take that long.
func (r Reply) After(delay time.Duration) Reply {
	r.Delay = delay

	return r
}

// From makes the reply name that model.
func (r Reply) From(model string) Reply {
	r.Model = model

	return r
}

// Using makes the reply report these tokens.
func (r Reply) Using(input, output int) Reply {
	r.Input, r.Output = input, output

	return r
}

func (r Reply) encode(request Request) string {
	if r.Body != "" {
		return r.Body
	}

	body := object{"model": cmp.Or(r.Model, request.Model)}
	input, output := cmp.Or(r.Input, InputTokens*max(len(request.Input), 1)), 0

	if r.Vectors != nil {
		data := make([]object, len(r.Vectors))
		for i, vector := range r.Vectors {
			data[i] = object{"object": "embedding", "index": i, "embedding": vector}
		}

		body["data"] = data
	} else {
		output = cmp.Or(r.Output, OutputTokens)
		body["choices"] = []object{{"index": 0, "finish_reason": cmp.Or(r.Finish, "stop"), "message": r.message(request)}}
	}

	body["usage"] = object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}

	return marshal(body)
}

func (r Reply) message(request Request) object {
	message := object{"role": llm.Assistant, "content": r.Content}

	if r.Refusal != "" {
		message["refusal"] = r.Refusal
	}

	var calls []object

	for i, call := range r.Calls {
		id := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", len(request.Messages), i))
		function := object{"name": call.Name, "arguments": call.Arguments}
		calls = append(calls, object{"id": id, "type": "function", "function": function})
		message["tool_calls"] = calls
	}

	return message
}

func marshal(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}

	return string(text)
}
