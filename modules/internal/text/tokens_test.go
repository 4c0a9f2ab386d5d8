package text_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/spantest"
)

// sampled is what a sampler records of a reply, with an id that a search of the lake can find.
const sampled = `"prompt_token_ids":[1,2],"token_ids":[424242],"logprobs":[-0.25]`

// tokensOf returns for each trajectory which assistant messages have tokens, and then the kinds of its gaps.
func tokensOf(mill *milltest.Mill) (all []string) {
	for _, row := range mill.Rows("out") {
		var parts []string

		for _, m := range row["messages"].([]any) {
			if m := m.(object); m["role"] == "assistant" {
				parts = append(parts, fmt.Sprint(m["prompt_token_ids"] != nil || m["completion_token_ids"] != nil ||
					m["logprobs"] != nil))
			}
		}

		for _, gap := range row["gaps"].([]any) {
			kind, _, _ := strings.Cut(gap.(string), "_")
			parts = append(parts, kind)
		}

		all = append(all, strings.Join(parts, " "))
	}

	return all
}

func TestTokensOfChatsGoWithTheirSecrets(t *testing.T) {
	chat := func(first, second, tool string) string {
		return fmt.Sprintf(`{"tools":[{"name":"f","description":%q}],"messages":[{"role":"user","content":"q"},`+
			`{"role":"assistant","content":%q,%s},{"role":"user","content":%q},{"role":"assistant","content":"z",%[3]s}]}`+
			"\n", tool, first, sampled, second)
	}

	const none, changed = "false false withheld withheld", "false false withheld"

	for steps, want := range map[string][]string{
		"}}":                                  {"true true", "true false withheld", none, none},
		", redact: false}}":                   {"true true", "true true", "true true", "true true"},
		", content: structured}}":             {none, none, none, none},
		", redact: false}}\n- {uses: redact}": {"true true", changed, changed, changed},
	} {
		mill := milltest.New(t)
		path := mill.Write("c.jsonl", chat("a", "b", "c")+chat("a", token, "c")+chat(token, "b", "c")+chat("a", "b", token))

		mill.Run(fmt.Sprintf("- {uses: read_chats, with: {path: %q%s\n- {uses: dataset, with: {name: out}}", path, steps))
		equal(t, want, tokensOf(mill))
	}
}

func TestTokensOfSpansGoWithTheirSecrets(t *testing.T) {
	calls := func(trace int, said string) []spantest.Span {
		return []spantest.Span{{Trace: trace, Number: 1, Attributes: spantest.Attributes{
			"gen_ai.operation.name":  "chat",
			"gen_ai.input.messages":  `[{"role":"user","content":"` + said + `"}]`,
			"gen_ai.output.messages": `[{"role":"assistant","content":"a",` + sampled + `}]`,
			"mine.token_ids.0":       "424242",
		}}, {Trace: trace + 1, Number: 1, Attributes: spantest.Attributes{
			"openinference.span.kind":           "LLM",
			"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": said,
			"llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": "a",
			"output.value": `{"prompt_token_ids":[1,2],"choices":[{"token_ids":[424242],` +
				`"logprobs":{"content":[{"token":"token_id:424242","logprob":-0.25}]}}]}`,
		}}}
	}

	const none = "false withheld"

	for steps, want := range map[string][]string{
		"}}":                                  {"true", "true", none, none},
		", content: digest}}":                 {none, none, none, none},
		", redact: false}}\n- {uses: redact}": {"true", "true", none, none},
	} {
		mill := milltest.New(t)
		path := mill.Write("t.jsonl", spantest.Lines(append(calls(1, "q"), calls(3, token)...)...))

		mill.Run(fmt.Sprintf("- {uses: read_traces, with: {path: %q%s\n- {uses: dataset, with: {name: spans}}\n"+
			"- {uses: assemble}\n- {uses: dataset, with: {name: out}}", path, steps))
		equal(t, want, tokensOf(mill))

		for i, span := range mill.SQL("SELECT contains(attributes::text, '424242') AS has FROM spans") {
			equal(t, want[i] != none, span["has"])
		}
	}
}

func TestOtherRowsLoseTheirTokensWhereTheyChange(t *testing.T) {
	row := func(k, text string, ids any) object {
		return object{"k": k, "text": text, "response_ids": []any{"r1"}, "turns": []any{object{"token_ids": ids}}}
	}

	ids := []any{1.0, 2.0}
	_, got := milltest.New(t).Through([]object{row("1", "a", ids), row("2", token, ids), row("3", "b", ids)},
		"- {uses: redact}")

	for _, row := range got {
		delete(row, "_id")
	}

	equal(t, []object{row("1", "a", ids), row("2", "[REDACTED:github_token]", nil), row("3", "b", ids)}, got)
}
