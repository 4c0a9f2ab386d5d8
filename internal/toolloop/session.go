package toolloop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/llm"
)

// session is the loop of one row.
type session struct {
	loop  *Loop
	row   *Row
	trail Trail

	// ids has those of the calls so far, and long the results that did not fit one page.
	ids  map[string]bool
	long []paged
}

// answer runs a reply's calls in order, and returns the messages that carry the chat on: the reply, and their results.
func (s *session) answer(ctx context.Context, reply llm.Reply) ([]llm.Message, error) {
	calls := reply.Calls[:min(len(reply.Calls), s.loop.limits.Calls)]
	messages := []llm.Message{{Role: llm.Assistant, Content: reply.Content}}

	for _, call := range calls {
		result, err := s.call(ctx, call)

		wrong, failed := errors.AsType[*callError](err)
		if failed {
			result = "The call failed.\n" + s.show(wrong.text)
		} else if err != nil {
			return nil, err
		}

		s.trail.Calls = append(s.trail.Calls,
			TrailCall{Turn: s.trail.Turns, Tool: call.Name, Arguments: jsontext.Compact(call.Arguments), Failed: failed})

		call = s.mend(call)
		messages[0].Calls = append(messages[0].Calls, call)
		messages = append(messages, llm.Message{Role: llm.ToolResult, CallID: call.ID, Content: result})
	}

	if len(calls) < len(reply.Calls) {
		messages[len(calls)].Content += fmt.Sprintf("\n\nOnly the first %d of your %d calls were made, which is the "+
			"most for one turn.", len(calls), len(reply.Calls))
	}

	return messages, nil
}

func (s *session) call(ctx context.Context, call llm.Call) (string, error) {
	tool := s.loop.find(call.Name)
	if tool == nil {
		var names []string
		for _, tool := range s.loop.tools {
			names = append(names, tool.Name)
		}

		return "", wrongf("no tool %q%s", call.Name, suggest.Hint(call.Name, names))
	}

	arguments, err := tool.check(call.Arguments)
	if err != nil {
		return "", err
	}

	result, err := tool.run(ctx, s, arguments)
	if err != nil || tool.verbatim {
		return result, err
	}

	return s.show(result), nil
}

// mend returns a call in a form that gateways take back. They refuse a chat in which a call has no id of its own, a
// name that no tool could have, or arguments that are no JSON object.
func (s *session) mend(call llm.Call) llm.Call {
	// Some want exactly nine letters and digits.
	for n := len(s.ids) + 1; call.ID == "" || s.ids[call.ID]; n++ {
		call.ID = fmt.Sprintf("call%05d", n)
	}

	s.ids[call.ID] = true

	if !toolName.MatchString(call.Name) {
		call.Name = "unknown"
	}

	if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !jsontext.Valid(call.Arguments) {
		call.Arguments = "{}"
	}

	return call
}

// withoutNulls returns an object without the members that are null, and any other text as it is.
func withoutNulls(text string) string {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &members) != nil {
		return text
	}

	before := len(members)
	maps.DeleteFunc(members, func(_ string, value json.RawMessage) bool { return string(value) == "null" })

	if len(members) == before {
		return text
	}

	return jsonOf(members)
}
