package main

import (
	"regexp"
	"strings"
	"testing"
)

const nextTool = `
name: next-tool
steps:
  - {uses: read_chats, with: {path: running.jsonl}}
  - {uses: features, with: {in_progress: true}}
  - {uses: act, with: {policy: tool_policy}}
  - {uses: dataset, with: {name: next_tool}}`

func TestThePolicyRecipeRunsOnTranscriptsAndOnSpans(t *testing.T) {
	t.Parallel()

	f := newFolder(t)
	ask := func(query string) string {
		_, rows, _ := strings.Cut(f.run("rowmill", "sql", query, "--format", "csv"), "\n")

		return strings.TrimSpace(rows)
	}

	f.run("rowmill", "init", "policy")
	f.run("rowmill", "run", "policy.yaml", "--set", "rounds=1")

	// The recipe's comment on spans is followed to the letter.
	recipe := readProjectFile(t, "pipelines/recipes/policy.yaml")
	recipe = regexp.MustCompile(`(?s)  - uses: read_chats.*?\n\n`).ReplaceAllString(recipe, "")
	f.write("spans.yaml", regexp.MustCompile(`(?m)^  # (- |  )`).ReplaceAllString(recipe, "  $1"))
	f.run("rowmill", "run", "spans.yaml", "--set", "rounds=1")

	f.write("running.jsonl", `{"messages": [{"role": "user", "content": "My bell rattles. Can you fix it?"}]}`)
	f.write("next.yaml", nextTool)
	f.run("rowmill", "run", "next.yaml")

	const steps = "SELECT task_id, step, obs, action, reward, costs, terminated, split FROM "

	for query, want := range map[string]string{
		// The sample has tickets for 434 of its tasks.
		`SELECT count(DISTINCT episode_id) FROM "tool_rollouts@1"`:                                    "434",
		`SELECT count(DISTINCT episode_id) FROM "tool_rollouts@2"`:                                    "434",
		`SELECT count(*) FROM (` + steps + `"tool_rollouts@1" EXCEPT ` + steps + `"tool_rollouts@2")`: "0",

		// Its agent has four tools, and can reply.
		`SELECT len(probs), action_name IN (SELECT action_name FROM tool_rollouts) FROM next_tool`: "5,true",
	} {
		if got := ask(query); got != want {
			t.Errorf("%s gave %q, want %q", query, got, want)
		}
	}
}
