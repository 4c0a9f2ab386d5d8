package preference_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func warns(t *testing.T, run *pipelines.Record, want ...string) {
	t.Helper()

	for _, text := range want {
		if !strings.Contains(fmt.Sprint(run.Warnings), text) {
			t.Errorf("no warning has %q: %v", text, run.Warnings)
		}
	}
}

// chat returns a record of one request and its reply, which is a message's fields.
func chat(id, fields, reply string) string {
	return fmt.Sprintf(`{"k":%q,%s,"messages":[{"role":"user","content":"q"},{"role":"assistant",%s}]}`, id, fields, reply)
}

func says(text string) string { return fmt.Sprintf(`"content":%q`, text) }

func calls(text, id, arguments string) string {
	return fmt.Sprintf(`"content":%q,"tool_calls":[{"id":%q,"function":{"name":"f","arguments":%q}}]`, text, id, arguments)
}

// export reads records as chats, and runs them through further steps and the sink.
func export(mill *milltest.Mill, steps, options string, records ...string) *pipelines.Record {
	return mill.Run(fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n%s\n"+
		"- {uses: preference, with: {name: out, %s}}", mill.Write("c.jsonl", strings.Join(records, "\n")), steps, options))
}

func pairs(mill *milltest.Mill) (all []string) {
	for _, row := range mill.Rows("out") {
		all = append(all, fmt.Sprint(row["trajectory_id"], ">", row["rejected_trajectory_id"]))
	}

	return all
}

func drops(mill *milltest.Mill, run *pipelines.Record) (all []string) {
	for _, drop := range mill.Drops(run) {
		all = append(all, strings.TrimSpace(drop.RowID+" "+drop.Reason+" "+drop.RelatedID))
	}

	return all
}

func TestALineOfEachFormat(t *testing.T) {
	run := func(id, reward, reply string) string {
		return fmt.Sprintf(`{"k":%q,"task_id":7,"reward":%s,"tools":[{"name":"f"}],"messages":[`+
			`{"role":"developer","content":"s"},{"role":"user","content":"q"},{"role":"assistant",%s},`+
			`{"role":"tool","tool_call_id":%[1]q,"content":"r"},{"role":"assistant",%[4]s},{"role":"user","content":"k"}]}`,
			id, reward, calls("", id, `{"b": 1.5, "a": [2]}`), reply)
	}

	const (
		prompt = `{"prompt":[{"role":"system","content":"s"},{"role":"user","content":"q"},{"role":"assistant",` +
			`"content":"","tool_calls":[{"id":"y","type":"function","function":{"name":"f","arguments":{"b":1.5,"a":[2]}}}]},` +
			`{"role":"tool","tool_call_id":"y","content":"r"}],`
		good = `[{"role":"assistant","reasoning_content":"hm","content":"é"}],`
		rest = `"tools":"[{\"type\":\"function\",\"function\":{\"name\":\"f\"}}]","task_id":"7","trajectory_id":"y",`
	)

	for format, want := range map[string]string{
		"dpo": prompt + `"chosen":` + good + `"rejected":[{"role":"assistant","content":"no"}],` +
			`"rejected_trajectory_id":"x",` + rest,
		"kto": prompt + `"completion":` + good + `"label":true,` + rest,
	} {
		mill := milltest.New(t)
		record := export(mill, "", "format: "+format,
			run("x", "0", says("no")), run("y", "0.75", says("é")+`,"reasoning":"hm"`))

		lines := milltest.RowsAs[json.RawMessage](mill, "out")
		got, _, _ := strings.Cut(string(lines[len(lines)-1]), `"agent_release"`)

		equal(t, got, want)
		equal(t, len(lines), map[string]int{"dpo": 1, "kto": 2}[format])
		equal(t, len(record.Warnings), 0)
	}
}

func TestEveryTrialIsPairedOrHasAReason(t *testing.T) {
	mill := milltest.New(t)
	run := export(mill, "", "max_pairs: 1",
		chat("a1", `"task_id":"a","reward":1`, says("x")),
		chat("b1", `"task_id":"b","reward":1`, calls("so", "1", `{"n":1}`)),
		chat("a2", `"task_id":"a","reward":0`, says("y")),
		chat("a3", `"task_id":"a","reward":0`, says("y")),
		chat("a4", `"task_id":"a","reward":0.5`, says("z")),
		chat("a5", `"task_id":"a","reward":0,"tenant_id":"other"`, says("w")),
		chat("b2", `"task_id":"b","reward":0`, calls("well", "2", `{"n": 1}`)),
		chat("c1", `"task_id":"c","reward":1`, calls("", "1", `{"n":0.3}`)),
		chat("c2", `"task_id":"c","reward":0`, says("x")),
		chat("d1", `"task_id":"d","reward":1,"system":"s"`, says("x")),
		chat("d2", `"task_id":"d","reward":0`, says("y")),
		chat("d3", `"task_id":"d","reward":0`, says("y")+`,"weight":0`),
		chat("e", `"reward":1`, says("x")),
		chat("f", `"reward":1,"task_id":"[REDACTED:token]"`, says("x")))

	equal(t, pairs(mill), []string{"a1>a2"})
	equal(t, drops(mill, run), []string{
		"a3 duplicate_reply a2", "a4 over_max_pairs", "a5 no_rival", "b1 same_action b2", "b2 same_action b1",
		"c1 unsupported_value", "c2 unfit_reply c1", "d1 no_shared_prefix d2", "d2 no_shared_prefix d1",
		"d3 nothing_to_train", "e no_task_id", "f no_task_id",
	})
	warns(t, run, "`group`", "unsupported_value: 1")
}

func TestScores(t *testing.T) {
	records := []string{
		chat("a", `"task_id":1,"outcome":"accepted","outcome_source":"human"`, says("a")),
		chat("b", `"task_id":1,"outcome":"failed","outcome_source":"verifier"`, says("b")),
		chat("c", `"task_id":1,"outcome":"failed","outcome_source":"model"`, says("c")),
		chat("d", `"task_id":1,"reward":1,"outcome_source":"model"`, says("d")),
		chat("e", `"task_id":1,"outcome":"cancelled","outcome_source":"human"`, says("e")),
		chat("f", `"task_id":1,"outcome":"failed"`, says("f")),
		chat("g", `"task_id":1,"reward":1,"outcome":"failed","outcome_source":"business_system"`, says("g")),
		chat("h", `"task_id":1,"reward":0.25,"outcome":"accepted","outcome_source":"human"`, says("h")),
	}

	mill := milltest.New(t)
	run := export(mill, "", "margin: 0.5", records...)

	equal(t, pairs(mill), []string{"a>b", "a>h"})
	equal(t, run.DropReasons, map[string]int64{"no_score": 5})
	warns(t, run, "no_score: 5")

	run = export(mill, "", `score: "CASE _id WHEN 'c' THEN 2 WHEN 'd' THEN -1 WHEN 'e' THEN 'nan'::DOUBLE END"`,
		records...)

	equal(t, pairs(mill), []string{"c>d"})
	equal(t, run.DropReasons, map[string]int64{"no_score": 6})
}

func TestNoPairJoinsSplits(t *testing.T) {
	mill := milltest.New(t)
	run := export(mill, `- {uses: extend, with: {columns: {split: "if(_id = 'a', 'tune', 'test')"}}}`, "group: input",
		chat("a", `"reward":1`, says("a")), chat("b", `"reward":0`, says("b")))

	equal(t, drops(mill, run), []string{"a no_rival", "b no_rival"})
	warns(t, run, "several splits", "`format: kto`")
}

func TestKTOWarnsOfItsLabels(t *testing.T) {
	records := []string{chat("bad", `"reward":0.2`, says("a"))}
	for i := range 19 {
		records = append(records, chat(fmt.Sprint(i), `"reward":1`, says("a")))
	}

	mill := milltest.New(t)
	warns(t, export(mill, "", "format: kto", records...), "labelled bad (1 of 20)", "`undesirable_weight: 19.0`")
	warns(t, export(mill, "", "format: kto, threshold: 2", records...), "no row is labelled good")

	run := export(mill, "", "format: kto, group: input", records...)
	equal(t, run.DropReasons, map[string]int64{"contradicted": 20})
}

func TestPlainChatsGiveTheSamePairsOnAnyThreads(t *testing.T) {
	// The padding spreads each task over several batches.
	padding := strings.Repeat(" x", 900)

	var rows []map[string]any
	for i := range 3000 {
		rows = append(rows, map[string]any{"task": i % 3, "answer": fmt.Sprint(i, padding), "ok": i < 30})
	}

	rows[0]["answer"] = nil

	var hashes []string

	for _, threads := range []int{1, 3} {
		mill := milltest.New(t)
		run := mill.Run(fmt.Sprintf(`
			- {uses: read, with: {path: %q}}
			- uses: extend
			  with: {columns: {messages: "[{role: 'Human', content: 'q'}, {role: 'assistant', content: answer}]"}}
			- {uses: preference, with: {name: out, group: task, score: ok, max_pairs: 9}}`, mill.JSONL(rows)),
			milltest.Threads(threads))

		equal(t, run.DropReasons, map[string]int64{"nothing_to_train": 1, "over_max_pairs": 3000 - 1 - 3*18})
		hashes = append(hashes, run.Outputs[0].ContentSHA256)
	}

	equal(t, hashes[0], hashes[1])
}

func TestMistakes(t *testing.T) {
	const plain = `[{role: 'user', content: 'q'}]`

	for _, c := range [][3]string{
		{`[{role: 'user', content: 'q', weight: 0}]`, "group: k, score: k", "just `role` and `content`"},
		{plain, "score: k", "name the task with `group`"},
		{plain, "group: k", "set `score`"},
		{plain, "group: k, score: k, turns: last", "turns does nothing in the format dpo"},
		{plain, "format: kto, score: k, margin: 1", "margin does nothing in the format kto"},
	} {
		mill := milltest.New(t)

		_, err := mill.Try(mill.Around([]map[string]int{{"k": 1}},
			fmt.Sprintf("- {uses: extend, with: {columns: {messages: %q}}}\n- {uses: preference, with: {name: p, %s}}",
				c[0], c[1])))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestOnlyAReplyFitForLossIsChosenOrGood(t *testing.T) {
	records := []string{
		chat("a1", `"task_id":"a","reward":1,"step_verdicts":[false]`, says("x")),
		chat("a2", `"task_id":"a","reward":0`, says("y")),
		chat("b1", `"task_id":"b","reward":1,"step_verdicts":[{"step":1,"verdict":"pass"}]`, says("x")),
		chat("b2", `"task_id":"b","reward":0,"step_verdicts":[false]`, says("y")),
		chat("b3", `"task_id":"b","reward":1,"step_verdicts":[true,true]`, says("z")),
		chat("c1", `"task_id":"c","reward":1`, says(" \n")),
		chat("c2", `"task_id":"c","reward":0`, says("y")),
	}

	mill := milltest.New(t)
	run := export(mill, "", "", records...)

	equal(t, pairs(mill), []string{"b1>b2"})
	equal(t, drops(mill, run), []string{
		"a1 unfit_reply a2", "a2 unfit_reply a1", "b3 bad_verdicts", "c1 unfit_reply c2", "c2 unfit_reply c1",
	})
	warns(t, run, "(messages: 2, trajectories: 2)")

	export(mill, "", "format: kto", records...)
	equal(t, mill.SQL("SELECT string_agg(trajectory_id, ' ' ORDER BY trajectory_id) AS ids FROM out "+
		"GROUP BY label ORDER BY label"), []map[string]any{{"ids": "a2 b2 c2"}, {"ids": "b1"}})

	export(mill, "", `step_verdicts: "NULL"`, records[:2]...)
	equal(t, pairs(mill), []string{"a1>a2"})
}
