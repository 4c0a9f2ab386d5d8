package sft_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/spantest"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// chats returns a step that reads one short chat for each set of fields, whose ids count from 0.
func chats(mill *milltest.Mill, options string, fields ...string) string {
	var text strings.Builder
	for i, more := range fields {
		fmt.Fprintf(&text, `{"k":%d,"messages":[{"role":"user","content":"q"},{"role":"assistant","content":"a"}],%s}`+"\n",
			i, more)
	}

	path := mill.Write("c.jsonl", text.String())

	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k%s}}\n", path, options)
}

func exported(mill *milltest.Mill) (ids []string) {
	for _, row := range mill.Rows("out") {
		ids = append(ids, row["trajectory_id"].(string))
	}

	return ids
}

func TestALineOfTheOpenAIFormat(t *testing.T) {
	mill := milltest.New(t)
	spans := spantest.GenAI.Refund(1, spantest.Attributes{
		"outcome": "accepted", "outcome_source": "human", "agent_release": "<2>", "prompt_version": "p",
	})

	// The trajectories pass through SQL on their way.
	mill.Run(fmt.Sprintf(`
		- {uses: read_traces, with: {path: %q}}
		- {uses: assemble}
		- {uses: sql, with: {query: "SELECT 1 AS mine, * REPLACE ('t' AS trajectory_id) FROM assemble"}}
		- {uses: sft, with: {name: out, format: openai, tools: %q}}`,
		mill.Write("t.jsonl", spantest.Lines(spans...)), mill.Write("tools.json", "\ufeff[{\"name\":\r\n\"refund\"}]")))

	call := func(id string, weight int) string {
		return fmt.Sprintf(`{"role":"assistant","content":null,"tool_calls":[{"id":%q,"type":"function","function":`+
			`{"name":"refund","arguments":"{\"order\":12345678901234567890,\"for\":\"王\"}"}}],"weight":%d},`, id, weight)
	}
	want := `{"messages":[{"role":"system","content":"Handle refunds."},{"role":"user","content":"Refund order 7."},` +
		call("a", 0) + `{"role":"tool","tool_call_id":"a","content":"gateway down"},` +
		call("b", 1) + `{"role":"tool","tool_call_id":"b","content":"paid back"},` +
		`{"role":"assistant","content":"Refunded.","weight":1}],` +
		`"tools":[{"type":"function","function":{"name":"refund"}}],"trajectory_id":"t","agent_release":"<2>",` +
		`"versions":{"prompt":"p","context_policy":null,"memory_policy":null,"skills":null,"knowledge":null,` +
		`"tools":null,"runtime":null,"baseline":null}}`

	equal(t, fmt.Sprintf("%s", milltest.RowsAs[json.RawMessage](mill, "out")), "["+want+"]")
	equal(t, mill.SQL("SELECT messages[5].weight AS w FROM out"), []map[string]any{{"w": 1.0}})
}

func TestWhichTrajectoriesAreExported(t *testing.T) {
	mill := milltest.New(t)
	read := chats(mill, "", `"reward":1`, `"reward":0`, `"outcome":"accepted","outcome_source":"model"`,
		`"outcome":"root_complete","outcome_source":"business_system"`)

	run := mill.Run(read + "- {uses: sft, with: {name: out}}")
	equal(t, exported(mill), []string{"0", "3"})
	equal(t, run.DropReasons, map[string]int64{"unverified": 2})
	equal(t, len(run.Warnings), 0)

	mill.Run(read + "- {uses: sft, with: {name: out, verified: reward < 1}}")
	equal(t, exported(mill), []string{"1"})
}

func TestAnEmptyExportSaysWhy(t *testing.T) {
	for _, c := range []struct{ read, fields, export, reason, advice string }{
		{"", `"reward":0`, "", "unverified", "`outcomes` step"},
		{"", `"reward":1`, ", verified: false", "unverified", "`verified` holds for no"},
		{", content: digest", `"reward":1`, "", "content_withheld", "`content: full`"},
		{"", `"traj":[],"reward":1`, "", "nothing_to_train", "`gaps`"},
	} {
		mill := milltest.New(t)
		run := mill.Run(chats(mill, c.read, c.fields) + "- {uses: sft, with: {name: out" + c.export + "}}")

		equal(t, run.DropReasons, map[string]int64{c.reason: 1})

		if run.Status != "completed" || !strings.Contains(fmt.Sprint(run.Warnings), c.advice) {
			t.Errorf("%s: the run is %s, with %v", c.reason, run.Status, run.Warnings)
		}
	}
}

func TestTheSplitColumnPicksTheShard(t *testing.T) {
	mill := milltest.New(t)
	run := mill.Run(chats(mill, "", `"user_id":"tune"`, `"user_id":"test"`, `"user_id":null`, `"user_id":"dev-set"`,
		`"user_id":"All"`, `"user_id":"测试"`, `"user_id":"../x"`) +
		"- {uses: extend, with: {columns: {split: user_id}}}\n- {uses: sft, with: {name: out, verified: true}}")

	equal(t, run.DropReasons, map[string]int64{"bad_split": 2})
	warned(t, run.Warnings, "exported as underscores")
	warned(t, run.Warnings, "exported as `all_rows`")

	version, err := mill.History().Catalog.Find(t.Context(), "out")
	if err != nil {
		t.Fatal(err)
	}

	var shards []string
	for _, shard := range version.Shards() {
		shards = append(shards, fmt.Sprint(shard.Split, shard.Rows))
	}

	equal(t, slices.Sorted(slices.Values(shards)), []string{"all_rows1", "dev_set1", "test1", "train2"})
}

func TestTrainedCallsWithoutADefinitionAreCounted(t *testing.T) {
	mill := milltest.New(t)
	q, r := user("q"), result("a", "r")
	read := transcripts(mill, map[string]string{
		"defined": `"tools":[{"name":"f"}],` + chat(q, calls("", "{}")),
		"failed":  chat(q, calls("", "{}"), result("a", "Error: no"), reply("a")),
		"none":    chat(q, calls("", "{}"), r, calls("", "{}", "{}")),
		"other":   `"tools":[{"name":"g"}],` + chat(q, calls("", "{}")),
	})

	warned(t, mill.Run(read+export("format: openai")).Warnings, "(calls: 4, samples: 2)")
	warned(t, mill.Run(read+export("tools: "+mill.Write("t.json", `[{"name":"f"}]`))).Warnings, "(calls: 1, samples: 1)")
}

func TestMistakesAreRefused(t *testing.T) {
	mill := milltest.New(t)
	read := chats(mill, "", `"reward":1`)

	for steps, want := range map[string]string{
		"- {uses: project, with: {columns: [input]}}\n- {uses: sft, with: {name: out}}":    "no message tree",
		"- {uses: project, with: {columns: [messages]}}\n- {uses: sft, with: {name: out}}": `no column "tool_calls"`,

		export("tools: " + mill.Write("latin.json", "[\n{\"name\": \"caf\xe9\"}]")): "latin.json:2: the text is not UTF-8",

		"- {uses: sft, with: {name: out, tools: " + mill.Write("t.json", "[1]") + "}}": "not a list of tool definitions",
	} {
		if _, err := mill.Try(read + steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", steps, err)
		}
	}
}

func TestAnExportWithoutATrainSplitIsWarnedOf(t *testing.T) {
	mill := milltest.New(t)

	for _, options := range []string{"format: openai", "shard_rows: 1"} {
		run := mill.Run(chats(mill, "", `"split":"Train"`, `"split":"test"`) + export(options))
		warned(t, run.Warnings, "no row of this run went to the split `train`")

		run = mill.Run(chats(mill, "", `"split":"tune"`, `"split":"test"`) + export(options))
		equal(t, len(run.Warnings), 0)
	}
}

func TestACredentialInTheToolsFileIsRedacted(t *testing.T) {
	mill, key := milltest.New(t), "AKIA"+"ABCDEFGHIJKLMNOP"
	tools := `[{"name":"f","description":"Signs in with ` + key + `."}]`

	run := mill.Run(chats(mill, "", `"n":1`, `"tools":`+tools) + export("tools: "+mill.Write("t.json", tools)))
	warned(t, run.Warnings, "t.json holds credentials")

	rows := mill.Rows("out")
	equal(t, rows[0]["tools"], rows[1]["tools"])
	equal(t, strings.Contains(fmt.Sprint(rows, run.Warnings), key), false)
}
