package failure_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
)

type object = map[string]any

// chat is a transcript in which one call gets these results in turn. Its name is TENANT/TASK/TRIAL.
func chat(name, outcome string, results ...string) object {
	messages := []object{{"role": "user", "content": "Book it."}}

	for i, result := range results {
		id := fmt.Sprint("c", i)
		call := object{"id": id, "type": "function", "function": object{"name": "book", "arguments": "{}"}}
		messages = append(messages, object{"role": "assistant", "tool_calls": []object{call}},
			object{"role": "tool", "tool_call_id": id, "content": result})
	}

	parts := strings.Split(name, "/")

	return object{
		"k": name, "tenant_id": parts[0], "task_id": parts[1], "outcome": outcome, "outcome_source": "verifier",
		"messages": append(messages, object{"role": "assistant", "content": "Done."}),
	}
}

func around(m *milltest.Mill, chats []object, reading, steps string) string {
	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k, %s}}\n%s\n"+
		"- {uses: dataset, with: {name: out}}",
		m.JSONL(chats), reading, steps)
}

// expect compares an expression's value in each row.
func expect(t *testing.T, m *milltest.Mill, expr string, want map[string]string) {
	t.Helper()

	got := map[string]string{}
	for _, row := range m.SQL("SELECT _id, concat_ws(' ', " + expr + ") AS v FROM out") {
		got[row["_id"].(string)] = row["v"].(string)
	}

	if !maps.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", expr, got, want)
	}
}

func TestTheModelIsBlamedOnlyAcrossTasks(t *testing.T) {
	m := milltest.New(t)
	spec := around(m, []object{
		chat("a/1/0", "failed", "Error: flight 1 is full"), chat("a/2/0", "failed", "Error: flight 2 is full"),
		chat("b/3/0", "failed", "Error: flight 3 is full"),
		chat("a/4/0", "failed", "Error: too late"), chat("a/4/1", "failed", "Error: too late"),
		chat("a//0", "failed", "Error: too late"),
		chat("a/5/0", "failed", "Error: no meal"), chat("a/6/0", "failed", "Error: no meal"),
		chat("a/7/0", "accepted", "Error: no meal"), chat("a/8/0", "accepted", "Error: no meal"),
		chat("a/9/0", "failed", "booked"), chat("a/9/1", "accepted", "booked"), chat("b/9/0", "failed", "booked"),
		chat("a/10/0", "cancelled", "Error: flight 4 is full"), chat("a/11/0", "expired", "Error: timed out"),
	}, "", "- uses: attribute")

	one := m.Run(spec, milltest.Threads(1))

	const open = "failed undetermined [2]"

	expect(t, m, "failure_status, failure_class, failure_evidence.steps::TEXT", map[string]string{
		"a/1/0": "failed model [2]", "a/2/0": "failed model [2]", "b/3/0": open,
		"a/4/0": open, "a/4/1": open, "a//0": open, "a/5/0": open, "a/6/0": open, "a/7/0": "none", "a/8/0": "none",
		"a/9/0": "failed verifier [3]", "a/9/1": "none", "b/9/0": "failed undetermined []",
		"a/10/0": "unknown", "a/11/0": "failed environment [2]",
	})

	four := milltest.New(t).Run(spec, milltest.Threads(4))
	if four.Outputs[0].ContentSHA256 != one.Outputs[0].ContentSHA256 {
		t.Error("the rows depend on the threads")
	}
}

func TestOptions(t *testing.T) {
	m := milltest.New(t)
	m.Run(around(m, []object{
		chat("a/twice/0", "unknown", "x", "x"), chat("a/own/0", "unknown", "E42"),
		chat("a/fine/0", "failed", "x"), chat("a/open/0", "failed", "x"),
	}, "", `- {uses: stalls, with: {repeats: 2}}
- uses: attribute
  with:
    failed: nullif(task_id, 'open') <> 'fine'
    patterns: {state: E\d+}`))

	expect(t, m, "stalled, stalls[1].kind, stalls[1].resume_step, failure_status, failure_class", map[string]string{
		"a/twice/0": "true repeat 2 failed loop", "a/own/0": "false failed state",
		"a/fine/0": "false none", "a/open/0": "false unknown",
	})
}

func TestRunsReadWithoutTheirText(t *testing.T) {
	m := milltest.New(t)
	m.Run(around(m, []object{chat("a/1/0", "failed", "x", "x", "x"), chat("a/2/0", "failed", "1", "2", "3")},
		"content: digest", "- uses: stalls\n- uses: attribute"))

	expect(t, m, "stalled, failure_status, failure_class",
		map[string]string{"a/1/0": "true failed loop", "a/2/0": "incomplete undetermined"})
}

func TestAJudgeHearsOnlyWhatTheRulesLeave(t *testing.T) {
	server := gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
		answer := object{"reason": "The fare was never given.", "class": "context", "steps": []int{2}}

		switch {
		case strings.Contains(r.Body, "invents"):
			answer["steps"] = []int{9}
		case strings.Contains(r.Body, "overreaches"):
			answer["class"] = "model"
		case !strings.Contains(r.Body, "sound"):
			t.Errorf("the judge was asked about %s", r.Last())
		}

		text, _ := json.Marshal(answer)

		return gatewaytest.Say(string(text))
	})

	m := milltest.New(t)
	m.Role("judge", server.URL)

	chats := []object{
		chat("a/1/0", "failed", "sound"), chat("a/2/0", "failed", "invents"), chat("a/3/0", "failed", "overreaches"),
		chat("a/4/0", "failed", "Error: timed out"), chat("a/5/0", "accepted", "x"),
	}
	judged := "- {uses: attribute, with: {judge: judge}}"
	want := map[string]string{
		"a/1/0": "context model", "a/2/0": "undetermined", "a/3/0": "undetermined", "a/4/0": "environment", "a/5/0": "",
	}

	if run := m.Run(around(m, chats, "", judged)); run.Status != "partial" {
		t.Errorf("the run is %s, though an answer is missing", run.Status)
	}

	expect(t, m, "failure_class, failure_class_by.source", want)

	m.Run(around(m, chats, "", judged+"\n- uses: attribute"))

	want["a/1/0"] = "undetermined"
	expect(t, m, "failure_class, failure_class_by.source", want)
}

func TestMistakes(t *testing.T) {
	m := milltest.New(t)

	for steps, want := range map[string]string{
		"- {uses: project, with: {columns: [input]}}\n- uses: stalls":                          "takes trajectories",
		"- {uses: project, with: {columns: [messages]}}\n- uses: stalls":                       "steps",
		"- {uses: project, with: {columns: [messages, steps, tool_calls]}}\n- uses: attribute": "set `failed`",
		"- {uses: extend, with: {columns: {Stalled: '1'}}}\n- uses: stalls":                    "would be lost",
		"- {uses: attribute, with: {patterns: {state: '('}}}":                                  "missing closing )",
		"- {uses: attribute, with: {patterns: {state: 'a|'}}}":                                 "would blame any result",
		"- {uses: attribute, with: {patterns: {model: a}}}":                                    "model",
	} {
		_, err := m.Try(around(m, []object{chat("a/1/0", "failed")}, "", steps))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", steps, err, want)
		}
	}
}
