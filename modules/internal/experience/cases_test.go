package experience_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
)

// caseChat is a transcript that lists, after its task, each call's tool and result.
func caseChat(id, outcome, source, task string, calls ...string) map[string]any {
	type object = map[string]any

	messages := []object{{"role": "user", "content": task}}

	for i := 0; i < len(calls); i += 2 {
		call := object{"id": fmt.Sprint(i), "type": "function", "function": object{"name": calls[i], "arguments": "{}"}}
		messages = append(messages, object{"role": "assistant", "tool_calls": []object{call}},
			object{"role": "tool", "tool_call_id": fmt.Sprint(i), "content": calls[i+1]})
	}

	return object{
		"k": id, "task_id": "T-" + id, "outcome": outcome, "outcome_source": source,
		"messages": append(messages, object{"role": "assistant", "content": "Done."}),
	}
}

func caseSpec(m *milltest.Mill, reading, steps string) string {
	chats := []map[string]any{
		caseChat("won", "accepted", "human", "Please fix the parser.", "read", "ok", "edit", "Error: no", "edit", "ok"),
		caseChat("claimed", "accepted", "model", "请帮我取消订单", "delete_tests", "ok"),
		caseChat("outage", "failed", "verifier", "Hello", "read", "Error: 503 Service Unavailable"),
		caseChat("own", "failed", "business_system", "Why?", "read", "Error: E17"),
		caseChat("unvouched", "accepted", "", "Book it."),
	}

	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k, %s}}\n%s\n"+
		"- {uses: dataset, with: {name: out}}", m.JSONL(chats), reading, steps)
}

func expectCases(t *testing.T, m *milltest.Mill, expr string, want map[string]string) {
	t.Helper()

	got := map[string]string{}

	for _, row := range m.SQL("SELECT _id, concat_ws(' ', " + expr + ") AS v FROM out") {
		if row["v"] != "" {
			got[row["_id"].(string)] = row["v"].(string)
		}
	}

	if !maps.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", expr, got, want)
	}
}

func TestCasesNeedNoModel(t *testing.T) {
	m := milltest.New(t)
	m.Run(caseSpec(m, "", "- uses: cases"))

	expectCases(t, m, "task_id, ground_truth, task_fingerprint.kind, task_fingerprint.failure_mode, "+
		"task_fingerprint.tools::TEXT, [a.failed FOR a IN task_actions]::TEXT, task_text", map[string]string{
		"won":       "T-won verified fix [edit, read] [false, true, false] Please fix the parser.",
		"claimed":   "T-claimed proxy cancel [delete_tests] [false] 请帮我取消订单",
		"outage":    "T-outage verified environment [read] [true] Hello",
		"own":       "T-own verified explain undetermined [read] [true] Why?",
		"unvouched": "T-unvouched unknown create [] [] Book it.",
	})
}

func TestCasesTakeWhatTheSpecAndAttributeSay(t *testing.T) {
	m := milltest.New(t)
	m.Run(caseSpec(m, "", "- {uses: attribute, with: {patterns: {permission: E17}}}\n- uses: cases\n"+
		`- {uses: cases, with: {text: "if(_id = 'won', 'Other words', NULL)", kind: "nullif(outcome, 'accepted')"}}`))

	expectCases(t, m, "task_text, task_fingerprint.kind, task_fingerprint.failure_mode",
		map[string]string{"won": "Other words", "outage": "failed environment", "own": "failed permission"})
}

func TestCasesTakeNoHashForATask(t *testing.T) {
	m := milltest.New(t)
	m.Run(caseSpec(m, "content: digest", "- uses: cases"))
	expectCases(t, m, "task_text", map[string]string{})
}

func TestCasesMarkACritiqueAndOutliveItsLoss(t *testing.T) {
	server := gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
		switch {
		case strings.Contains(r.Last(), "E17"):
			return gatewaytest.Refuse()
		case strings.Contains(r.Last(), `Ground truth: "proxy"`):
			return gatewaytest.Say("Nobody checked.")
		default:
			return gatewaytest.Say("Read first.")
		}
	})

	m := milltest.New(t)
	m.Role("critic", server.URL)
	m.Run(caseSpec(m, "", "- {uses: cases, with: {critique: critic}}"))

	expectCases(t, m, "ground_truth, critique, critique_by.source", map[string]string{
		"won": "verified Read first. model", "claimed": "proxy Nobody checked. model", "own": "verified",
		"outage": "verified Read first. model", "unvouched": "unknown Read first. model",
	})
}

func TestCasesRefuseMistakes(t *testing.T) {
	m := milltest.New(t)

	for steps, want := range map[string]string{
		"- {uses: project, with: {columns: [input]}}":                                  "takes trajectories",
		"- {uses: project, with: {columns: [messages]}}":                               "cannot read",
		"- {uses: extend, with: {columns: {ground_truth: '42'}}}":                      "would be lost",
		"- {uses: sql, with: {query: 'SELECT * EXCLUDE (tenant_id) FROM read_chats'}}": "tenant_id",
	} {
		if _, err := m.Try(caseSpec(m, "", steps+"\n- uses: cases")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", steps, err, want)
		}
	}
}
