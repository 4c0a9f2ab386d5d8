package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

// throughRead returns steps that read lines as plain rows, and after some more steps publish them as trajectories.
func throughRead(mill *milltest.Mill, lines, between string) string {
	return fmt.Sprintf("- {uses: read, with: {path: %q}}\n%s\n- uses: read_chats\n- {uses: dataset, with: {name: out}}",
		mill.Write("c.jsonl", lines), between)
}

const callingChat = `{"messages":[{"role":"user","content":"q"},{"role":"assistant","tool_calls":[{"id":"1",` +
	`"type":"function","function":{"name":"f","arguments":%s}}]},{"role":"tool","tool_call_id":"1","content":"[]"},` +
	`{"role":"assistant","content":"a","weight":0}],"reward":1,"n":5,"extra":{"calls":[{"args":{"a":1}}]}}` + "\n"

func TestRowsOfAStepGiveWhatTheirFileDoes(t *testing.T) {
	for name, lines := range map[string]string{
		"structs": fmt.Sprintf(callingChat, `"{\"b\": 1.0, \"a\": null}"`) + chatsWith(`"n":6,"split":"dev"`),
		"text":    `{"messages":"[{\"role\":\"user\",\"content\":\"q\"}]","tools":"[{\"name\":\"f\"}]","n":1}`,
		"alpaca":  `{"instruction":"add","input":"1 2","output":"3","topic":"sums"}`,
		"pairs":   `{"prompt":"q","chosen":"yes","rejected":"no","margin":0.5}`,
		"sharegpt": `{"conversations":[{"from":"human","value":"q"},{"from":"gpt","value":"a"}],"system":"s",` +
			`"id":"x"}`,
	} {
		t.Run(name, func(t *testing.T) {
			mill := milltest.New(t)
			run := mill.Run(throughRead(mill, lines, ""))
			got := mill.Rows("out")

			mill.Run(logSteps("read_chats", mill.Dir+"/c.jsonl", ""))

			if diff := cmp.Diff(mill.Rows("out"), got); diff != "" || len(got) == 0 || len(run.Warnings) > 0 {
				t.Errorf("%d rows, warnings %q, -file +rows:\n%s", len(got), run.Warnings, diff)
			}
		})
	}
}

func TestRowsAreTracedThroughReadChats(t *testing.T) {
	mill := milltest.New(t)
	steps := throughRead(mill, chatsWith(`"n":1`)+`{"prompt":"q","chosen":"yes","rejected":"no","n":2}`+"\n"+`{"n":3}`,
		`- {uses: extend, with: {columns: {day: "DATE '2026-01-02'", vector: "[n, 2]"}}}`)
	run := mill.Run(steps)

	expectRows(t, mill, "_id, trajectory_id, output, n, day + 1, vector::TEXT FROM out",
		"c.jsonl:1 c.jsonl:1 a 1 2026-01-03 [1, 2]", "c.jsonl:2#chosen c.jsonl:2#chosen yes 2 2026-01-03 [2, 2]",
		"c.jsonl:2#rejected c.jsonl:2#rejected no 2 2026-01-03 [2, 2]")
	expectRows(t, mill, "step, row_id, reason FROM meta.drops", "read_chats c.jsonl:3 unreadable")

	past := mill.History()

	last, err := past.Find(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}

	fate, err := past.Why(t.Context(), last, "c.jsonl:2")
	if err != nil || len(fate.Into) != 2 || len(fate.Into[0].Reached) != 1 || len(fate.Into[1].Reached) != 1 {
		t.Errorf("got %+v and %v", fate, err)
	}

	if run.InputCount != 3 || run.Status != pipelines.Partial {
		t.Errorf("got %d rows in, and the status %s", run.InputCount, run.Status)
	}

	if plan, err := pipelines.Check(t.Context(), mill.Spec(steps), mill.Config()); err != nil || len(plan.Stages) != 1 {
		t.Errorf("got %+v and %v", plan, err)
	}
}

func TestArgumentsThatWereStructsLeaveAGap(t *testing.T) {
	mill := milltest.New(t)
	run := mill.Run(throughRead(mill,
		fmt.Sprintf(callingChat+callingChat, `{"a":1}`, `{"b":"x"}`)+chatsWith(`"n":1`), ""))

	expectRows(t, mill, "tool_calls[1].arguments, [split_part(g, ':', 1) for g in gaps]::TEXT FROM out",
		`{"a":1} [retyped_json]`, `{"b":"x"} [retyped_json]`, "[]")
	expectWarned(t, run, "stored as structs")
}

func TestPartsThatBecameTextAreReadAsParts(t *testing.T) {
	const line = `{"messages":[{"role":"user","content":"q"},{"role":"assistant","content":%s}]}` + "\n"

	mill := milltest.New(t)
	mill.Run(throughRead(mill, fmt.Sprintf(strings.Repeat(line, 3),
		`[{"type":"text","text":"so"},{"type":"tool_use","id":"1","name":"f","input":{"z":1.0,"a":null}}]`,
		`"[{\"type\":\"person\"}]"`, `"[{\"type\": \"text\", \"text\": \"spaced\"}]"`), ""))

	expectRows(t, mill, "output, tool_calls[1].arguments, gaps::VARCHAR LIKE '%retyped_json%' FROM out",
		`so {"z":1.0,"a":null} true`, `[{"type":"person"}] false`, `[{"type": "text", "text": "spaced"}] false`)
}

func TestAColumnThatOnlySomeRowsConsume(t *testing.T) {
	mill := milltest.New(t)
	run := mill.Run(throughRead(mill, chatsWith(`"outcome":"failed","reward":"1"`, `"outcome":"so-so","trial":1.5`), ""))

	expectRows(t, mill, "outcome, source_outcome FROM out", "failed", "unknown so-so")
	expectWarned(t, run, `"outcome" is kept as "source_outcome"`, `"trial" is no part of the conversation in some rows`)
}

func TestWorkFilesAboveReadChatsAreRemoved(t *testing.T) {
	mill := milltest.New(t)
	lines := `{"messages":[{"role":"user","content":"` + fakeKey + `"}],"note":"` + fakeKey + `"}`

	mill.Run(throughRead(mill, lines, "- {uses: sample, with: {n: 5}}"))

	expectRows(t, mill, "input, note FROM out", "[REDACTED:aws_access_key] [REDACTED:aws_access_key]")
	expectNowhere(t, mill, fakeKey)
}

func TestMistakesAboutTheInputOfReadChats(t *testing.T) {
	mill := milltest.New(t)
	path := mill.Write("c.jsonl", chatsWith(`"n":1`))
	read := fmt.Sprintf("- {uses: read, with: {path: %q}}\n", path)

	for steps, want := range map[string]string{
		"- uses: read_chats": "read_chats needs `path`, or else rows",
		read + "- {uses: read_chats, from: read, with: {path: x}}":               "either its `path` or the steps in `from`",
		read + "- {uses: read_chats, with: {id_column: n}}":                      "rows keep the _id that they have",
		read + "- {uses: read_chats, with: {encoding: gbk}}":                     "no file is read",
		read + "- uses: read_chats\n- uses: read_chats":                          "are trajectories already",
		read + "- uses: read_chats\n- {uses: filter, with: {where: nn > 1}}":     `no column "nn"; did you mean "n"`,
		read + "- {uses: read_chats, with: {path: []}}":                          "at least one file",
		read + "- {uses: read_chats, with: {redact: {patterns: ['(unclosed']}}}": "unclosed",
	} {
		if _, err := mill.Try(steps); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\n got %v\nwant %s", steps, err, want)
		}
	}
}

func TestRowsOfSeveralFormatsKeepTheirFields(t *testing.T) {
	const messages = `[{"role":"user","content":"q"},{"role":"assistant","content":"a"}]`

	mill := milltest.New(t)
	mill.Run(throughRead(mill,
		`{"timestamp":"file","tasks":[],"simulations":[{"id":"s","task_id":"1","timestamp":"run",`+
			`"termination_reason":"user_stop","reward_info":{"reward":1},"messages":`+messages+`}]}`+
			"\n"+`{"prompt":"q","chosen":"yes","rejected":"no"}`, ""))

	expectRows(t, mill, "output, timestamp, step_verdicts FROM out", "a run", "yes", "no []")
}
