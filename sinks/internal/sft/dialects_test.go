package sft_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

// The functions here spell messages of a transcript.

func say(role, text string) string { return fmt.Sprintf(`{"role":%q,"content":%q}`, role, text) }
func user(text string) string      { return say("user", text) }
func reply(text string) string     { return say("assistant", text) }

func with(message, fields string) string {
	return strings.TrimSuffix(message, "}") + "," + fields + "}"
}
func untrained(text string) string { return with(reply(text), `"weight":0`) }

func result(id, text string) string {
	return with(say("tool", text), fmt.Sprintf(`"tool_call_id":%q`, id))
}

// calls is a reply that calls f once for each of the arguments. The ids are a, b and so on.
func calls(text string, arguments ...string) string {
	made := make([]string, len(arguments))
	for i, each := range arguments {
		made[i] = fmt.Sprintf(`{"id":"%c","function":{"name":"f","arguments":%q}}`, 'a'+i, each)
	}

	return with(reply(text), `"tool_calls":[`+strings.Join(made, ",")+"]")
}

func chat(messages ...string) string { return `"messages":[` + strings.Join(messages, ",") + "]" }

// transcripts returns a step that reads a record of each set of fields, under its key as its id.
func transcripts(mill *milltest.Mill, records map[string]string) string {
	var text strings.Builder
	for _, id := range slices.Sorted(maps.Keys(records)) {
		fmt.Fprintf(&text, "{\"k\":%q,%s}\n", id, records[id])
	}

	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n", mill.Write("c.jsonl", text.String()))
}

func export(options string) string {
	return "- {uses: sft, with: {name: out, verified: true, " + options + "}}"
}

func TestALineOfEachDialect(t *testing.T) {
	const (
		arguments = `{"n":2.5,"for":"<王>"}`
		quoted    = `"{\"n\":2.5,\"for\":\"<王>\"}"`
		tools     = `"tools":"[{\"type\":\"function\",\"function\":{\"name\":\"f\"}}]"`
	)

	mill := milltest.New(t)
	read := transcripts(mill, map[string]string{"t": `"tools":[{"name":"f"}],` + chat(
		say("developer", "Be brief."), user("q"), calls("Wait.", `{ "n": 2.5, "for": "<\u738b>" }`), result("a", "r"),
		with(reply("Done."), `"reasoning_content":"So."`))})

	for format, want := range map[string]string{
		"trl": `{"prompt":[{"role":"system","content":"Be brief."},{"role":"user","content":"q"}],"completion":[` +
			`{"role":"assistant","content":"Wait.","tool_calls":[{"id":"a","type":"function","function":` +
			`{"name":"f","arguments":` + arguments + `}}]},{"role":"tool","tool_call_id":"a","content":"r"},` +
			`{"role":"assistant","reasoning_content":"So.","content":"Done."}],`,
		"axolotl": `{"messages":[{"role":"system","content":"Be brief.","train":false},` +
			`{"role":"user","content":"q","train":false},` +
			`{"role":"assistant","content":"Wait.","tool_calls":[{"id":"a","type":"function","function":` +
			`{"name":"f","arguments":` + quoted + `}}],"train":true},` +
			`{"role":"tool","tool_call_id":"a","content":"r","train":false},` +
			`{"role":"assistant","reasoning_content":"So.","content":"Done.","train":true}],`,
		"swift": `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"q"},` +
			`{"role":"assistant","content":"Wait.","loss":true},` +
			`{"role":"tool_call","content":"{\"name\":\"f\",\"arguments\":{\"n\":2.5,\"for\":\"<王>\"}}","loss":true},` +
			`{"role":"tool_response","content":"r"},` +
			`{"role":"assistant","content":"<think>\nSo.\n</think>\n\nDone.","loss":true}],`,
		"sharegpt": `{"conversations":[{"from":"system","value":"Be brief."},{"from":"human","value":"q"},` +
			`{"from":"function_call","value":` +
			`"Wait.<tool_call>{\"name\":\"f\",\"arguments\":{\"n\":2.5,\"for\":\"\\u003c王>\"}}</tool_call>"},` +
			`{"from":"observation","value":"r"},{"from":"gpt","value":"<think>\nSo.\n</think>\n\nDone."}],`,
	} {
		mill.Run(read + export("format: "+format))

		lines := milltest.RowsAs[json.RawMessage](mill, "out")
		own, _, _ := strings.Cut(fmt.Sprintf("%s", lines), `,"trajectory_id":"t","agent_release":null,"versions":{`)

		equal(t, own, "["+want+tools)
		equal(t, mill.SQL("SELECT trajectory_id AS id FROM out"), []map[string]any{{"id": "t"}})
	}
}

func TestOpenAIGetsTheIdsAndArgumentsThatALogLeftOut(t *testing.T) {
	mill := milltest.New(t)
	mill.Run(transcripts(mill, map[string]string{"t": chat(
		user("q"), `{"role":"assistant","function_call":{"name":"f","arguments":""}}`, say("function", "r"), reply("a"),
	)}) + export("format: openai"))

	equal(t, mill.SQL(`SELECT messages[2].tool_calls[1].function.arguments AS arguments,
		messages[2].tool_calls[1].id = messages[3].tool_call_id AS paired FROM out`),
		[]map[string]any{{"arguments": "{}", "paired": true}})
}

func TestWhatATrainerWouldGetWrongIsDropped(t *testing.T) {
	const mask, turns, value = "unsupported_mask", "unsupported_turns", "unsupported_value"

	q, a, r, two := user("q"), reply("a"), result("a", "r"), calls("", "{}", "{}")
	call := func(arguments string) string { return chat(q, calls("", arguments), r, a) }
	tool := func(schema string) string { return `"tools":[{"name":"f","parameters":` + schema + "}]," + chat(q, a) }

	cases := map[string]struct{ record, trl, axolotl, swift, sharegpt string }{
		"plain":                {chat(q, a, q, a), "", "", "", ""},
		"context first":        {chat(q, untrained("x"), q, a), "", "", "", mask},
		"context between":      {chat(q, a, q, untrained("x"), q, a), mask, "", "", mask},
		"failed call":          {chat(q, a, q, calls("", "{}"), result("a", "Error: no"), a), mask, "", "", mask},
		"user after result":    {chat(q, calls("", "{}"), r, q, a), "", "", turns, turns},
		"two users":            {chat(q, q, a), "", "", turns, turns},
		"two replies":          {chat(q, a, reply("b")), "", "", turns, turns},
		"late system":          {chat(q, a, say("system", "s"), q, a), "", "", turns, turns},
		"greeting":             {chat(say("system", "s"), a, q, a), "", "", turns, turns},
		"no context":           {chat(a, q, a), turns, turns, turns, turns},
		"other role":           {chat(say("critic", "s"), q, a), turns, turns, turns, turns},
		"two results":          {chat(q, two, r, result("b", "s"), a), "", "", "", ""},
		"one of two results":   {chat(q, two, result("b", "s"), a), "", "", turns, turns},
		"two calls at the end": {chat(q, two), "", "", "", ""},
		"list as arguments":    {call("[1]"), value, value, value, value},
		"broken arguments":     {call(`{"a":`), value, value, value, value},
		"inexact float":        {call(`{"a":0.3}`), value, "", "", ""},
		"long integer":         {call(`{"a":[123456789012345678901234]}`), value, "", "", ""},
		"inexact definition":   {tool(`{"minimum":0.3}`), "", "", value, ""},
		"slot in a definition": {tool(`{"title":"{{QUERY}}"}`), "", "", value, ""},
		"slot of swift":        {chat(user("{{ROUND0}}"), a), "", "", value, ""},
		"slot of the factory":  {chat(user("{{idx}}"), a), "", "", "", value},
		"tag beside a call":    {chat(q, calls("<tool_call>", "{}")), "", "", "", value},
		"only dates":           {chat(user("2025-08-01"), reply("2025-08-02T10:00:00Z")), "", value, value, value},
		"one date":             {chat(q, reply("2025-08-02")), "", "", "", ""},
	}

	records, want := map[string]string{}, map[string]map[string]string{}

	for id, c := range cases {
		records[id] = c.record

		for format, reason := range map[string]string{
			"openai": "", "trl": c.trl, "axolotl": c.axolotl, "swift": c.swift, "sharegpt": c.sharegpt,
		} {
			if want[format] == nil {
				want[format] = map[string]string{}
			}

			want[format][id] = reason
		}
	}

	for format, fates := range want {
		t.Run(format, func(t *testing.T) {
			mill := milltest.New(t)
			run, got := mill.Run(transcripts(mill, records)+export("format: "+format)), map[string]string{}

			for _, drop := range mill.Drops(run) {
				if got[drop.RowID] = drop.Reason; !strings.HasSuffix(drop.Detail, "can export it") {
					t.Errorf("%s: the detail %q names no remedy", drop.RowID, drop.Detail)
				}
			}

			for _, id := range exported(mill) {
				got[id] = ""
			}

			equal(t, got, fates)

			for reason, n := range run.DropReasons {
				warned(t, run.Warnings, fmt.Sprintf("%s (%d)", reason, n))
			}
		})
	}
}

func warned(t *testing.T, warnings []string, want string) {
	t.Helper()

	if !strings.Contains(fmt.Sprint(warnings), want) {
		t.Errorf("no warning has %q: %q", want, warnings)
	}
}

func TestSwiftGetsResultsInTheOrderOfTheirCalls(t *testing.T) {
	mill := milltest.New(t)
	mill.Run(transcripts(mill, map[string]string{"t": chat(
		user("q"), calls("", "{}", "{}"), result("b", "second"), result("a", "first"), reply("a"),
	)}) + export("format: swift"))

	equal(t, mill.SQL("SELECT messages[4].content || ' ' || messages[5].content AS results FROM out"),
		[]map[string]any{{"results": "first second"}})
}

func TestShareGPTJoinsTheResultsOfOneTurn(t *testing.T) {
	mill := milltest.New(t)
	run := mill.Run(transcripts(mill, map[string]string{"t": chat(
		user("q"), calls("", "{}", "{}"), result("b", "second"), result("a", "first"), reply("a"),
	)}) + export("format: sharegpt"))

	equal(t, mill.SQL("SELECT len(conversations) AS turns, conversations[3].value AS results FROM out"),
		[]map[string]any{{"turns": 4.0, "results": "first\n</tool_response>\n<tool_response>\nsecond"}})
	warned(t, run.Warnings, "joined into one observation (turns: 1, samples: 1)")
}

// line is a line of trl or sharegpt, of messages that are only text.
type line struct {
	Prompt, Completion []struct{ Role, Content string }
	Conversations      []struct{ Value string }
}

// trained returns each reply that the trainer would put loss on, after its context.
func (l line) trained() (all []string) {
	var seen string

	for _, m := range l.Conversations {
		seen += m.Value
		all = []string{seen}
	}

	for i, m := range slices.Concat(l.Prompt, l.Completion) {
		if seen += m.Content; i >= len(l.Prompt) && m.Role == "assistant" {
			all = append(all, seen)
		}
	}

	return all
}

func TestCutLinesTrainEachReplyOnceAfterItsWholeContext(t *testing.T) {
	var (
		random  = rand.New(rand.NewPCG(1, 2))
		records = map[string]string{}
		want    []string
		runs    int
	)

	for id := range 100 {
		var (
			messages []string
			seen     string
			inRun    bool
		)

		for turn := range 1 + random.IntN(8) {
			asked, said := fmt.Sprintf("q%d.%d ", id, turn), fmt.Sprintf("a%d ", turn)
			if seen += asked + said; random.IntN(3) == 0 {
				messages, inRun = append(messages, user(asked), untrained(said)), false

				continue
			}

			if !inRun {
				runs++
			}

			messages, want, inRun = append(messages, user(asked), reply(said)), append(want, seen), true
		}

		records[fmt.Sprint(id)] = chat(messages...)
	}

	mill := milltest.New(t)

	for options, count := range map[string]int{
		"format: trl, cut_at: untrained": runs, "format: trl, cut_at: turn": len(want),
		"format: sharegpt, cut_at: turn": len(want),
	} {
		mill.Run(transcripts(mill, records) + export(options))

		var got []string

		lines := milltest.RowsAs[line](mill, "out")
		for _, l := range lines {
			got = append(got, l.trained()...)
		}

		equal(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		equal(t, len(lines), count)
	}
}

func TestOptionsOfAnotherFormatAreRefused(t *testing.T) {
	mill := milltest.New(t)
	read := transcripts(mill, map[string]string{"t": chat(user("q"), reply("a"))})
	mill.Run(read + export("format: sharegpt"))

	for options, want := range map[string]string{
		"format: swift, cut_at: turn":                  "cut_at is for the formats trl and sharegpt",
		"format: sharegpt, cut_at: untrained":          "needs `cut_at: turn`",
		"format: trl, max_tokens: 5":                   "max_tokens is for the format tokens",
		"format: sharegpt, cut_at: turn, mode: append": "cut_at",
	} {
		if _, err := mill.Try(read + export(options)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", options, err)
		}
	}
}
