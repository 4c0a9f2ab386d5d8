package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/loose"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// settingsOf returns the attributes in which an OpenInference span may have a request's fields, less its messages.
func (r *Reader) settingsOf(a span.Attributes) [2]span.Attribute {
	return [...]span.Attribute{
		{Key: oiParameters, Value: a.Get(oiParameters)}, {Key: "input.value", Value: r.requestOf(a).settings},
	}
}

// requestedTools returns the definitions that an OpenInference span has only in its copy of the request.
func (r *Reader) requestedTools(a span.Attributes, call *trajectory.ModelCall) []trajectory.Definition {
	for _, given := range r.settingsOf(a) {
		if tools := listIn(given.Value, "tools", "functions"); tools.Exists() {
			return r.definitions(call, given.Key, tools.Raw)
		}
	}

	return nil
}

// addRequestedSystem puts ahead of indexed messages the system prompt that only the copy of the request has.
func (r *Reader) addRequestedSystem(a span.Attributes, call *trajectory.ModelCall) {
	if len(call.Input) == 0 || call.Input[0].Instructs() {
		return
	}

	for _, given := range r.settingsOf(a) {
		if system := fieldIn(given.Value, "system"); system.Type == gjson.String || system.IsArray() {
			addInstructions(call, loose.Text(system))

			return
		}
	}
}

// readCopies takes the ids that an OpenInference span has only in its copies of the request and the response.
func (r *Reader) readCopies(a span.Attributes, call *trajectory.ModelCall) {
	response := a.Get("output.value")
	call.ResponseID = cmp.Or(call.ResponseID, responseID(response))

	for _, body := range []string{a.Get(oiParameters), r.requestOf(a).settings, response} {
		call.Continues = cmp.Or(call.Continues, fieldIn(body, "previous_response_id").Str)

		if kept := fieldIn(body, "conversation"); kept.Str != "" && len(kept.Str) < 100 || kept.Get("id").Exists() {
			addGap(call, trajectory.ShortContext, "the provider keeps the conversation")
		}
	}
}

// responseID returns the id of a provider's response. A reply that is JSON itself may have a field of that name too.
func responseID(response string) string {
	id := fieldIn(response, "id").Str
	if id == "" || !fieldIn(response, "model").Exists() {
		return ""
	}

	return id
}

// fieldIn returns a field of a JSON object. Most lack it, which a search for its name shows sooner than parsing.
func fieldIn(object, name string) gjson.Result {
	if !strings.HasPrefix(object, "{") || !strings.Contains(object, name+`"`) {
		return gjson.Result{}
	}

	return gjson.Get(object, name)
}

// readTokens gives replies the token ids in an OpenInference span's copy of the response, where vLLM puts the prompt's
// at the top and each reply's in its choice.
func readTokens(response string, replies []*trajectory.Turn) {
	if !strings.Contains(response, "token_id") || !jsontext.Valid(response) {
		return
	}

	if choices := listIn(response, "choices").Array(); len(choices) == len(replies) {
		for i, choice := range choices {
			message.ReadTokens(replies[i], gjson.Parse(response), choice, choice.Get("message"))
		}
	}
}

// listIn returns the first of the named fields of a JSON object that is a list.
func listIn(object string, names ...string) gjson.Result {
	if strings.HasPrefix(object, "{") {
		for _, name := range names {
			if list := gjson.Get(object, name); list.IsArray() {
				return list
			}
		}
	}

	return gjson.Result{}
}

// hasMore reports whether an OpenInference span's copy of the request shows that its indexed messages lost their end:
// it has more of them, or content in a last one of which only the role is left.
func (c *messageCount) hasMore(entries []span.Attributes) bool {
	if c.count > len(entries) {
		return true
	}

	hasContent := slices.ContainsFunc(entries[len(entries)-1], func(a span.Attribute) bool {
		return a.Key != "message.role" && a.Key != "message.name" && a.Key != "message.tool_call_id"
	})

	return !hasContent && (c.last.Get("content").Str != "" || c.last.Get("output").Str != "")
}

// messageCount is the fewest indexed messages that a request's items can make, and the last such item. The calls of
// the Responses API are items of their own, which a producer may or may not join to the message before.
type messageCount struct {
	count    int
	last     gjson.Result
	replying bool
}

func (c *messageCount) add(item gjson.Result) {
	role, kind := item.Get("role").Str, ""
	if role == "" {
		kind = item.Get("type").Str
	}

	if role != "" || kind == "function_call_output" || kind == "function_call" && !c.replying {
		c.count, c.last, c.replying = c.count+1, item, role == trajectory.Assistant || kind == "function_call"
	}
}
