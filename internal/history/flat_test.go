package history_test

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/milltest"
)

// chats has a run whose first call fails, one without calls, and one whose call has no result.
const chats = `{"task_id":"a","reward":1,"messages":[{"role":"user","content":"q"},` +
	`{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"find","arguments":"{}"}}]},` +
	`{"role":"tool","tool_call_id":"1","content":"Error: none"},` +
	`{"role":"assistant","content":"again","tool_calls":[{"id":"2","function":{"name":"list","arguments":"{}"}}]},` +
	`{"role":"tool","tool_call_id":"2","content":"two"},{"role":"assistant","content":"done"}]}
{"task_id":"b","messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"ho"}]}
{"task_id":"c","reward":0,"messages":[{"role":"user","content":"q"},` +
	`{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"find","arguments":"{}"}}]}]}
`

// publish makes a version of a dataset from the chats, after a step if one is given.
func publish(mill *milltest.Mill, name, step string) {
	mill.Run(fmt.Sprintf("- {uses: read_chats, with: {path: %q}}\n%s\n- {uses: dataset, with: {name: %s}}",
		mill.Write("c.jsonl", chats), step, name))
}

// expect compares a query's result with lines of CSV, the header first.
func expect(t *testing.T, mill *milltest.Mill, query string, want ...string) {
	t.Helper()

	var out strings.Builder
	if err := mill.History().Query(t.Context(), &out, duck.FormatCSV, query); err != nil {
		t.Fatalf("%s: %v", query, err)
	}

	got := strings.Split(strings.TrimSpace(strings.ReplaceAll(out.String(), "\r", "")), "\n")
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func TestFlatViewsHaveARowForEachItem(t *testing.T) {
	mill := milltest.New(t)
	publish(mill, "steps", "")

	expect(t, mill, "SELECT trajectory_id, outcome, position, name, status, result, result_text FROM tool_calls.steps",
		"trajectory_id,outcome,position,name,status,result,result_text",
		"c.jsonl:1,accepted,0,find,error,2,Error: none", "c.jsonl:1,accepted,1,list,ok,4,two",
		"c.jsonl:3,failed,0,find,unknown,,")
	expect(t, mill, "SELECT position, parent, role, content FROM messages.steps WHERE task_id = 'b'",
		"position,parent,role,content", "0,,user,hi", "1,0,assistant,ho")
	expect(t, mill, `SELECT s.position, kind, content FROM "Steps" . "steps@1" s JOIN messages/**/.steps m `+
		"ON m.trajectory_id = s.trajectory_id AND m.position = s.message WHERE s.task_id = 'b' ORDER BY 1",
		"position,kind,content", "0,user,hi", "1,model,ho")
}

func TestFlatViewsFollowTheColumnsOfEachVersion(t *testing.T) {
	mill := milltest.New(t)

	publish(mill, "runs", `- {uses: project, with: {columns: {task_id: task_id, steps: "1",
    tool_calls: "[{'name': c.name, 'result': c.result, 'Position': 7, 'a \"b': 1} for c in tool_calls]"}}}`)
	publish(mill, "runs", `- {uses: filter, with: {where: "false"}}`)

	expect(t, mill, `FROM tool_calls."runs@1" LIMIT 1`,
		`trajectory_id,task_id,position,name,result,item_Position,"a ""b"`, "c.jsonl:1,a,0,find,2,7,1")

	for _, list := range []string{"steps", "tool_calls", "messages"} {
		expect(t, mill, "SELECT count(position) AS n FROM "+list+".runs", "n", "0")
	}

	expect(t, mill, "SELECT result_text FROM tool_calls.runs", "result_text")
}

func TestUnknownTablesGetTheNearestName(t *testing.T) {
	mill := milltest.New(t)
	publish(mill, "support", "")
	publish(mill, "slim", "- {uses: project, with: {columns: [steps]}}")

	for table, want := range map[string]string{
		"suppott":           `no table "suppott"; did you mean "support"?`,
		"drops":             `no table "drops"; did you mean "meta.drops"?`,
		"meta.step":         `no table "meta.step"; did you mean "meta.steps"?`,
		"steps.suppott":     `no table "steps.suppott"; did you mean "steps.support"?`,
		"toolcalls.support": `no table "toolcalls.support"; did you mean "tool_calls.support"?`,
		`steps."slim@2"`:    `no table "steps.slim@2"; did you mean "steps.slim@1"?`,
		"messages.slim":     "no table \"messages.slim\"; the dataset slim has no column `messages` that is a list",
		"tool_calls.xyz":    `no table "tool_calls.xyz"; known: slim, support, meta.runs`,

		"steps.slim, steps.suppott": `no table "steps.suppott"; did you mean "steps.support"?`,
	} {
		err := mill.History().Query(t.Context(), io.Discard, duck.FormatCSV, "FROM "+table)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", table, err, want)
		}
	}
}

func TestAQueryOpensOnlyTheDatasetsThatItNames(t *testing.T) {
	mill := milltest.New(t)
	publish(mill, "runs", "")
	publish(mill, "lost", "- {uses: project, with: {columns: [steps]}}")

	past := mill.History()
	if err := os.Remove(past.Lake.Locate(mill.Version("lost").Shards()[0].File)); err != nil {
		t.Fatal(err)
	}

	expect(t, mill, "SELECT count(*) AS n FROM messages.runs", "n", "10")

	err := past.Query(t.Context(), io.Discard, duck.FormatCSV, "FROM steps.rums")
	if err == nil || !strings.Contains(err.Error(), `did you mean "steps.runs"`) {
		t.Errorf("got %v", err)
	}
}

func TestTheManualsQueriesGiveWhatItSays(t *testing.T) {
	page, err := os.ReadFile("../../docs/sql.md")
	if err != nil {
		t.Fatal(err)
	}

	want := [][]string{
		{"name,calls,failed,usual_error", "find,2,1,Error: none", "list,1,0,"},
		{"path,runs,accepted", "find,1,0.0", "find > list,1,1.0"},
		{"trajectory_id,name,content", "c.jsonl:1,find,again"},
	}

	queries := regexp.MustCompile("(?ms)^```sql\n(.*?)^```$").FindAllSubmatch(page, -1)
	if len(queries) != len(want) {
		t.Fatalf("the page has %d queries, and the test %d results", len(queries), len(want))
	}

	mill := milltest.New(t)
	publish(mill, "runs", "")

	for i, query := range queries {
		expect(t, mill, string(query[1]), want[i]...)
	}
}
