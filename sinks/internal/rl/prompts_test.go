package rl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

type object = map[string]any

func equal[T any](t *testing.T, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func said(role, text string) string { return fmt.Sprintf(`{"role":%q,"content":%q}`, role, text) }

// chat returns a record. Its fields end in a comma.
func chat(id, fields string, messages ...string) string {
	return fmt.Sprintf(`{"k":%q,%s"messages":[%s]}`, id, fields, strings.Join(messages, ","))
}

// steps reads records as chats, for further steps and then the sink.
func steps(mill *milltest.Mill, between, options string, records ...string) string {
	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n%s\n- {uses: rl, with: {name: out, %s}}",
		mill.Write("c.jsonl", strings.Join(records, "\n")), between, options)
}

func drops(mill *milltest.Mill, run *pipelines.Record) (all []string) {
	for _, drop := range mill.Drops(run) {
		all = append(all, strings.TrimSpace(drop.RowID+" "+drop.Reason+" "+drop.RelatedID))
	}

	return all
}

func TestARowOfPrompts(t *testing.T) {
	mill := milltest.New(t)
	mill.Run(steps(mill, `- {uses: extend, with: {columns: {split: "if(_id = 'a', 'test', null)"}}}`,
		`data_source: shop, ground_truth: "[output]", columns: {size: length(input)}`,
		chat("a", `"task_id":1,`, said("user", "other"), said("assistant", "no")),
		chat("b", `"task_id":2,"tools":[{"name":"f"}],`, said("developer", "s"), said("user", "q"),
			`{"role":"assistant","content":"shown","weight":0}`, said("user", "again"), said("assistant", "a"),
			said("user", "more"), said("assistant", "z"))))

	rows := mill.SQL("SELECT * EXCLUDE (versions, agent_release) FROM out ORDER BY trajectory_id")
	first, second := rows[0]["extra_info"].(object), rows[1]["extra_info"].(object)

	equal(t, first["index"] != second["index"], true)
	equal(t, first["size"], any(5.0))
	delete(second, "index")
	delete(rows[1], "split")

	turn := func(role, text string) any { return object{"role": role, "content": text} }

	equal(t, rows[1], object{
		"prompt":       []any{turn("system", "s"), turn("user", "q"), turn("assistant", "shown"), turn("user", "again")},
		"data_source":  "shop",
		"reward_model": object{"style": "rule", "ground_truth": []any{"z"}},
		"extra_info": object{
			"tenant_id": nil, "task_id": "2", "tools": `[{"type":"function","function":{"name":"f"}}]`, "size": 1.0,
		},
		"size": 1.0, "trajectory_id": "b",
	})
}

func TestATaskGivesOnePrompt(t *testing.T) {
	q, p, a := said("user", "q"), said("user", "p"), said("assistant", "a")

	mill := milltest.New(t)
	run := mill.Run(steps(mill, "", "ground_truth: user_id",
		chat("a1", `"task_id":"a",`, q, a),
		chat("a2", `"task_id":"a","user_id":1,`, q, a),
		chat("a3", `"task_id":"a","user_id":1,`, q, a, p),
		chat("a4", `"task_id":"a","user_id":2,`, p, a),
		chat("a5", `"task_id":"a","user_id":1,"tenant_id":"t",`, q, a),
		chat("b1", `"task_id":"b","user_id":1,`, q, a),
		chat("b2", `"task_id":"b","user_id":2,`, q, a),
		chat("c1", `"user_id":1,`, q),
		chat("c2", `"user_id":1,`, q, a),
		chat("c3", `"user_id":1,"tools":[{"name":"f"}],`, q, a),
		chat("d", `"user_id":1,`, a),
		chat("e", `"user_id":1,`, `{"role":"user","content":[{"type":"image_url","image_url":{"url":"x"}}]}`, a),
		chat("f", `"user_id":1,`, q, `{"role":"assistant","weight":0,"function_call":{"name":"f"}}`, said("tool", "r"), a)))

	equal(t, drops(mill, run), []string{
		"a1 no_ground_truth", "a3 duplicate_prompt a2", "a4 same_task a2", "b1 conflicting_ground_truth b2",
		"b2 conflicting_ground_truth b1", "c2 duplicate_prompt c1", "d no_prompt", "e no_prompt", "f unsupported_turns",
	})
	equal(t, mill.SQL("SELECT string_agg(trajectory_id) AS ids FROM out"), []object{{"ids": "a2,a5,c1,c3"}})
	equal(t, len(run.Warnings), 4)
}

func TestMistakes(t *testing.T) {
	for options, want := range map[string]string{
		"columns: [tools]":               `the name "tools" is taken`,
		"columns: [trial, trial]":        `the name "trial" is taken`,
		"reward: 1":                      "reward does nothing in the format prompts",
		"max_tokens: 9":                  "max_tokens does nothing in the format prompts",
		"format: tokens, data_source: a": "data_source does nothing in the format tokens",
		"columns: [trail]":               `trial`,
		"columns: {Prompts: cost}":       `the name "Prompts" is taken`,
	} {
		mill := milltest.New(t)

		_, err := mill.Try(steps(mill, "", options, chat("a", "", said("user", "q"))))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", options, err, want)
		}
	}
}
