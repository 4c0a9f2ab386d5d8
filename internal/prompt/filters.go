package prompt

import (
	"cmp"
	"errors"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	fenceName      = "fence"
	transcriptName = "transcript"
)

var errNoMessages = errors.New("it takes a list of messages, each with a role and content")

func fenceFilter() jinja.Filter {
	return jinja.Filter{Name: fenceName, Run: func(subject jinja.Operand, _ []jinja.Operand) (string, error) {
		return Fence(subject.Text()), nil
	}}
}

func transcriptFilter() jinja.Filter {
	return jinja.Filter{Name: transcriptName, Signature: "system? reasoning? max_result? max_chars?", Run: transcribe}
}

func transcribe(subject jinja.Operand, arguments []jinja.Operand) (string, error) {
	off := func(argument jinja.Operand) bool { return argument.Given() && !argument.Truth() }
	view := View{NoSystem: off(arguments[0]), NoReasoning: off(arguments[1])}

	for i, limit := range []*int{&view.MaxResult, &view.MaxChars} {
		if n, ok := arguments[2+i].Int(); ok && n > 0 {
			*limit = n
		} else if arguments[2+i].Given() {
			return "", errors.New("max_result and max_chars must be whole numbers above 0")
		}
	}

	items, ok := subject.Items()
	if !ok {
		return "", errNoMessages
	}

	turns := make([]turn, len(items))

	for i, item := range items {
		if turns[i] = turnOf(item, i); turns[i].Role == "" {
			return "", errNoMessages
		}
	}

	return view.show(turns), nil
}

// turnOf reads a trajectory's message, or one in OpenAI's layout, which follows the one before it.
func turnOf(item jinja.Operand, index int) turn {
	t := turn{position: index, Message: &trajectory.Message{
		Role: item.Field("role").Text(), Name: item.Field("name").Text(), Content: item.Field("content").Text(),
		Reasoning:  cmp.Or(item.Field("reasoning").Text(), item.Field("reasoning_content").Text()),
		ToolCallID: item.Field("tool_call_id").Text(),
		Incomplete: item.Field("incomplete").Truth(), Unfinished: item.Field("unfinished").Truth(),
	}}

	if position, inTree := item.Field(positionField).Int(); inTree {
		t.position, t.Generated = position, item.Field("generated").Truth()

		if parent, ok := item.Field("parent").Int(); ok {
			t.Parent = &parent
		}
	} else if t.Generated = true; index > 0 {
		t.Parent = new(index - 1)
	}

	calls, _ := item.Field("tool_calls").Items()
	if single := item.Field("function_call"); single.Given() {
		calls = append(calls, single)
	}

	for _, call := range calls {
		id := call.Field("id").Text()
		if function := call.Field("function"); function.Given() {
			call = function
		}

		t.Calls = append(t.Calls, trajectory.Call{
			ID: id, Name: call.Field("name").Text(), Arguments: call.Field("arguments").Text(),
		})
	}

	return t
}
