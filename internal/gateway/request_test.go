package gateway

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/prices"
	"github.com/rowmill/rowmill/llm"
)

const closedSchema = `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"integer"}},` +
	`"required":["z","a"],"additionalProperties":false}`

func withSchema(text string) llm.Chat {
	chat := saying(text)
	chat.Schema = closedSchema

	return chat
}

func TestTheBodyIsExact(t *testing.T) {
	run(t, Config{}, fake.Always(fake.Say("hi")), func(r *rig) {
		reply, err := r.chat(llm.Chat{
			Messages: []llm.Message{
				{Role: llm.User, Content: "a < b & c"},
				{Role: llm.Assistant, Calls: []llm.Call{{ID: "c", Name: "look", Arguments: "{"}}},
				{Role: llm.ToolResult, CallID: "c"},
			},
			Tools: []llm.Tool{{Name: "look", Description: "Looks.", Parameters: `{"type": "object"}`}}, NoCalls: true,
			Schema: closedSchema, Temperature: new(0.0), Seed: new(int64(0)), MaxTokens: 7,
			Args: `{"top_p": 0.10, "big": 12345678901234567890}`, Rows: []string{"secret"},
		})
		equal(r.T, fmt.Sprint(reply, err), "{hi [] small} <nil>")

		sent := r.Requests()[0]
		equal(r.T, sent.Path+" "+sent.Header.Get("Authorization"), "/v1/chat/completions Bearer "+testKey)
		equal(r.T, strings.TrimSpace(sent.Body), `{"big":12345678901234567890,"max_tokens":7,"messages":[`+
			`{"content":"a < b & c","role":"user"},{"content":"","role":"assistant","tool_calls":`+
			`[{"function":{"arguments":"{","name":"look"},"id":"c","type":"function"}]},`+
			`{"content":"","role":"tool","tool_call_id":"c"}],"model":"small","response_format":{"json_schema":`+
			`{"name":"answer","schema":`+closedSchema+`,"strict":true},"type":"json_schema"},"seed":0,"temperature":0,`+
			`"tool_choice":"none","tools":[{"function":{"description":"Looks.","name":"look","parameters":`+
			`{"type":"object"}},"type":"function"}],"top_p":0.10}`)
	})
}

func TestNoFormatIsSentWhileAToolMayBeCalled(t *testing.T) {
	run(t, Config{}, fake.Always(fake.CallTool("look", `{"q": 1}`)), func(r *rig) {
		chat := withSchema("go")
		chat.Tools = []llm.Tool{{Name: "look"}}

		reply, err := r.chat(chat)
		equal(r.T, fmt.Sprint(reply.Calls, err), `[{call_1_0 look {"q": 1}}] <nil>`)
		equal(r.T, r.Requests()[0].Format, "")
	})
}

func TestCheckArgs(t *testing.T) {
	for args, fine := range map[string]bool{
		"": true, `{"top_p": 1}`: true, `[]`: false, `{`: false, `{"stream": true}`: false, `{"\u006e": 2}`: false,
	} {
		if err := CheckArgs(args); (err == nil) != fine {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestStrictIsSentOnlyForSchemasThatQualify(t *testing.T) {
	around := func(inner string) string {
		return `{"type":"object","properties":{"a":` + inner + `},"required":["a"],"additionalProperties":false}`
	}

	for schema, want := range map[string]bool{
		around(`{"type":["string","null"],"enum":["x",null]}`):             true,
		around(`{"type":"array","items":` + closedSchema + `}`):            true,
		around(`{"anyOf":[{"type":"null"},` + closedSchema + `]}`):         true,
		around(`{"type":"array"}`):                                         false,
		around(`{"type":"object"}`):                                        false,
		around(`{"enum":[1]}`):                                             false,
		around(`true`):                                                     false,
		around(`{"type":"array","items":{"type":"string"},"contains":{}}`): false,
		strings.Replace(closedSchema, `["z","a"]`, `["z"]`, 1):             false,
		strings.Replace(closedSchema, `false`, `true`, 1):                  false,
		`{"type":"string"}`:                                                false,
	} {
		if _, got := encodeFormat(jsonSchema, schema)[jsonSchema].(object)["strict"]; got != want {
			t.Errorf("strict is %v for %s", got, schema)
		}
	}
}

func (r *rig) formats() (sent []string) {
	for _, request := range r.Requests() {
		sent = append(sent, cmp.Or(request.Format, noFormat))
	}

	return sent
}

func refusingFormats(status int) fake.Handler {
	return func(r fake.Request) fake.Reply {
		if r.Format != "" {
			return fake.Complain(status, "invalid_request_error", "This response_format type is unavailable now")
		}

		return fake.Say("{}")
	}
}

func TestTheFormatStepsDownForGood(t *testing.T) {
	for _, status := range []int{400, 422, 500} {
		run(t, Config{Concurrency: 1, Retries: new(0)}, refusingFormats(status), func(r *rig) {
			equal(r.T, r.askEach(3, func(int) llm.Chat { return withSchema("row") }), "map[ok:3]")
			equal(r.T, r.formats(), "[json_schema json_object none none none]")
		})
	}
}

func TestAChosenFormatThatIsRefusedStopsTheRun(t *testing.T) {
	run(t, Config{Concurrency: 1, Format: jsonSchema}, refusingFormats(400), func(r *rig) {
		within(r.T, "what was stopped", r.askEach(50, func(int) llm.Chat { return withSchema("row") })["stop"], 48, 50)
		mentions(r.T, r.ask("more"), "response_format type is unavailable")
	})
}

func TestARowWhoseErrorRepeatsTheRequestChangesNoOtherRowsFormat(t *testing.T) {
	run(t, Config{}, func(r fake.Request) fake.Reply {
		if r.Last() == "bad" {
			return fake.Complain(422, "invalid", "cannot process "+r.Body)
		}

		return fake.Say("{}")
	}, func(r *rig) {
		for _, text := range []string{"ok", "bad", "ok"} {
			_, err := r.chat(withSchema(text))
			equal(r.T, end(err) == "ok", text == "ok")
		}

		equal(r.T, r.formats(), "[json_schema json_schema json_object none json_schema]")
	})
}

func TestTheLimitIsRenamedButATemperatureIsNeverDropped(t *testing.T) {
	run(t, Config{}, func(r fake.Request) fake.Reply {
		switch {
		case r.Get("max_tokens").Exists():
			return fake.Complain(400, "unsupported_parameter", "Use 'max_completion_tokens' instead.")
		case r.Get("temperature").Exists():
			return fake.Complain(400, "unsupported_value", "'temperature' does not support 0 with this model.")
		default:
			return fake.Say(r.Get("max_completion_tokens").Raw)
		}
	}, func(r *rig) {
		chat := saying("row")
		chat.MaxTokens = 9

		reply, _ := r.chat(chat)
		equal(r.T, reply.Content, "9")

		chat.Temperature = new(0.0)
		equal(r.T, r.askEach(20, func(int) llm.Chat { return chat })["ok"], 0)
		mentions(r.T, r.ask("more"), "every request fails", "'temperature' does not support 0")
	})
}

func TestRepliesInOtherLayoutsAreRead(t *testing.T) {
	for message, want := range map[string]string{
		`{"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"a"},"b"]}`: "{ab [] small}",
		`{"content":null,"tool_calls":[{"function":{"name":"f","arguments":{"b":1,"a":2}}}]}`: "{ [{call_1 f " +
			`{"b":1,"a":2}}] small}`,
		`{"content":"a","refusal":null,"tool_calls":null}`: "{a [] small}",
		`{"content":"it is ` + testKey + `."}`:             "{it is [key]. [] small}",
		"{\"content\":\"a\xffb\"}":                         "{a\ufffdb [] small}",
	} {
		run(t, Config{}, fake.Always(fake.Raw(200, `{"error":null,"choices":[{"message":`+message+`}]}`)), func(r *rig) {
			reply, err := r.chat(saying("row"))
			equal(r.T, fmt.Sprint(reply, err), want+" <nil>")
			equal(r.T, r.spent.EstimatedCalls, 1)
		})
	}
}

func TestUsageIsPriced(t *testing.T) {
	const body = `{"choices":[{"finish_reason":"length","message":{}}],"usage":{"prompt_tokens":1000,` +
		`"completion_tokens":100,"total_tokens":1500,"prompt_tokens_details":{"cached_tokens":600}}}`

	run(t, Config{Price: &prices.Price{Input: 2, Cached: new(0.5), Output: 8}}, fake.Always(fake.Raw(200, body)),
		func(r *rig) {
			equal(r.T, end(r.ask("row")), llm.Truncated)
			equal(r.T, []any{r.spent.InputTokens, r.spent.OutputTokens, *r.spent.Cost}, "[1000 500 0.0051]")
		})
}

func TestEmbeddings(t *testing.T) {
	const one = `{"index":0,"embedding":[1,2]},`

	for data, want := range map[string]string{
		`{"index":1,"embedding":[3,4]},{"index":0,"embedding":[1,2]}`: "[{[1 2] small} {[3 4] small}]",
		`{"embedding":[1,2]},{"index":1,"embedding":"AABAQAAAgEA="}`:  "[{[1 2] small} {[3 4] small}]",
		`{"index":0,"embedding":[1,2]}`:                               "1 vectors for 2 texts",
		one + `{"index":0,"embedding":[3,4]}`:                         "`index`",
		one + `{"index":2,"embedding":[3,4]}`:                         "`index`",
		one + `{"index":1,"embedding":[]}`:                            "empty",
		one + `{"index":1,"embedding":[3,null]}`:                      "finite",
		one + `{"index":1,"embedding":[3,1e39]}`:                      "finite",
		one + `{"index":1,"embedding":"AADAfwAAgEA="}`:                "finite",
		one + `{"index":1,"embedding":[3]}`:                           "different lengths",
	} {
		run(t, Config{}, fake.Always(fake.Raw(200, `{"data":[`+data+`]}`)), func(r *rig) {
			vectors, err := r.client.Embed(r.Context(), []string{"a", "b"}, 0, r.spend)
			if err == nil {
				equal(r.T, vectors, want)
			} else {
				mentions(r.T, err, llm.Unanswered, want)
			}
		})
	}
}

func TestIgnoredDimensionsStopTheRun(t *testing.T) {
	run(t, Config{}, fake.Always(fake.Vectors([]float32{1, 2, 3})), func(r *rig) {
		_, err := r.client.Embed(r.Context(), []string{"a"}, 2, nil)
		equal(r.T, end(err), "stop")
		mentions(r.T, err, "vectors of 3 numbers", "`dimensions`")
		equal(r.T, r.Requests()[0].Get("dimensions").Raw, "2")
	})
}
