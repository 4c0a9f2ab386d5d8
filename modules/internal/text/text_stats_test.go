package text_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestStatsOfAnExpression(t *testing.T) {
	mill := milltest.New(t)
	mill.Through([]object{{"k": "1", "a": "día\n", "b": "día"}, {"k": "2", "a": "", "b": ""}, {"k": "3", "a": "x"}},
		`- {uses: text_stats, with: {text: a || b}}`)

	equal(t, []object{
		{"stats": []any{7.0, 2.0, 2.0, 0.5, 0.0, 0.0}, "text_script": "Latin"},
		{"stats": []any{0.0, 0.0, 0.0, 0.0, 0.0, 0.0}, "text_script": nil},
		{"stats": []any{nil, nil, nil, nil, nil, nil}, "text_script": nil},
	}, mill.SQL(`
		SELECT [text_chars, text_words, text_lines, text_repeated_lines, text_repeated_grams, text_garbled] AS stats,
			text_script
		FROM "out" ORDER BY k`))
}

func TestStatsOfTrajectories(t *testing.T) {
	messages := []object{{"role": "user", "content": "héllo"}}

	for i, result := range []string{" ", "", "\x00\x01\x02x", strings.Repeat("wait\n", 60), "fine"} {
		call := object{"id": fmt.Sprint(i), "function": object{"name": "run", "arguments": "{}"}}
		messages = append(messages,
			object{"role": "assistant", "tool_calls": []object{call}},
			object{"role": "tool", "tool_call_id": fmt.Sprint(i), "content": result})
	}

	messages = append(messages,
		object{"role": "user", "content": "and?"}, object{"role": "assistant", "content": strings.Repeat("a", 400)})

	// The messages have 12 parts with text, and so 11 line breaks between them.
	for with, chars := range map[string]float64{"{}": 5 + 5*2 + 1 + 4 + 300 + 4 + 4 + 400 + 11, "{text: input}": 5} {
		mill := milltest.New(t)
		mill.Run(fmt.Sprintf(`
			- {uses: read_chats, with: {path: %q}}
			- {uses: text_stats, with: %s}
			- {uses: dataset, with: {name: out}}`, mill.JSONL([]object{{"messages": messages}}), with))

		equal(t, []object{{
			"text_chars": chars, "longest_message_chars": 400.0, "user_input_chars": 9.0,
			"longest_tool_result_chars": 300.0,
			"empty_tool_results":        2.0, "garbled_tool_results": 1.0, "repetitive_tool_results": 1.0,
		}}, mill.SQL(`SELECT COLUMNS('_chars$|_tool_results$') FROM "out"`))
	}
}

func TestPlainRowsMustNameTheirText(t *testing.T) {
	mill := milltest.New(t)

	_, err := mill.Try(mill.Around([]object{{"k": "1"}}, `- {uses: text_stats}`))
	if err == nil || !strings.Contains(err.Error(), "text must say what to measure") {
		t.Errorf("got %v", err)
	}
}
