package experience_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/synthetic"
)

const (
	goodAdvice = "Look up the payment before you promise any money back."
	badAdvice  = "Offer a voucher three times before you agree to anything."
)

// skilledRun is a transcript whose name is TENANT/TASK/TRIAL, with recorded tokens.
func skilledRun(name string, reward int, system, reply string) map[string]any {
	parts := strings.Split(name, "/")

	return map[string]any{
		"k": name, "tenant_id": parts[0], "task_id": parts[1], "reward": reward,
		"messages": []map[string]any{
			{"role": "system", "content": system},
			{"role": "user", "content": "Refund it."},
			{
				"role": "assistant", "content": reply,
				"prompt_token_ids": []int{70, 71}, "completion_token_ids": []int{72}, "logprobs": []float64{-0.5},
			},
		},
	}
}

// readSkilled returns the step that reads runs, and the option that names both skills.
func readSkilled(m *milltest.Mill, runs ...map[string]any) (step, skills string) {
	m.Write("skills/bad/SKILL.md", "---\nname: bad\ndescription: Vouchers.\n---\n"+badAdvice)
	good := m.Write("skills/good/SKILL.md", "\ufeff---\r\nname: good\r\ndescription: Refunds.\r\n---\r\n"+goodAdvice)

	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n", m.JSONL(runs)),
		fmt.Sprintf("skills: [%q]", filepath.Dir(filepath.Dir(good)))
}

func expectJoined(t *testing.T, m *milltest.Mill, expr, from, want string) {
	t.Helper()

	var got []string
	for _, row := range m.SQL("SELECT concat_ws(' ', " + expr + ") AS v FROM " + from) {
		got = append(got, row["v"].(string))
	}

	if strings.Join(got, "; ") != want {
		t.Errorf("%s:\n got %s\nwant %s", expr, strings.Join(got, "; "), want)
	}
}

func TestEachTenantHasItsOwnCurriculum(t *testing.T) {
	m := milltest.New(t)

	claimed := skilledRun("a/1/3", 1, badAdvice, "Done.")
	claimed["outcome"], claimed["outcome_source"] = "accepted", "model"

	read, skills := readSkilled(m,
		skilledRun("a/1/0", 1, goodAdvice, "Done."), skilledRun("a/1/1", 0, badAdvice, "No."),
		skilledRun("a/1/2", 1, "Hi.", "Done."), claimed,
		skilledRun("b/1/0", 0, goodAdvice, "No."), skilledRun("b/1/1", 1, "Hi.", "Done."))
	spec := read + "- {uses: skill_curriculum, with: {name: plan, " + skills + "}}\n" +
		"- {uses: withdraw_skills, with: {curriculum: plan, stage: 1, " + skills + "}}\n" +
		"- {uses: dataset, with: {name: out}}"

	m.Run(spec)
	expectJoined(t, m, "tenant_id, stage, budget, skill, status, helpfulness, evidence, runs_with, runs_without",
		"plan WHERE stage = 1 OR status = 'kept'",
		"a 1 2 good kept 0.5 association 1 2; a 1 2 bad harmful -1.0 association 1 2; "+
			"a 2 1 good kept 0.5 association 1 2; "+
			"b 1 2 bad kept 0 0; b 1 2 good harmful -1.0 association 1 1; b 2 1 bad kept 0 0")
	expectJoined(t, m, "_id, withdrawn_skills::TEXT, messages[3].logprobs::TEXT", "out",
		"a/1/0 [] [-0.5]; a/1/1 [bad]; a/1/2 [] [-0.5]; a/1/3 [bad]; b/1/0 [good]; b/1/1 [] [-0.5]")

	_, err := m.Try(strings.Replace(spec, "stage: 1", "stage: 4", 1))
	if !strings.Contains(fmt.Sprint(err), "no stage 4") {
		t.Error(err)
	}

	m.Run(read + "- {uses: skill_curriculum, with: {name: told, stages: 2, random: true, " +
		`had: "CASE WHEN _id LIKE '%0' THEN [tenant_id || 'x'] ELSE [] END"}}`)
	expectJoined(t, m, "tenant_id, skill, helpfulness, evidence", "told WHERE stage = 2",
		"a ax 0.5 randomized; b bx -1.0 randomized")
}

func TestEveryExportSaysWhichSkillsWereWithdrawn(t *testing.T) {
	m, model := milltest.New(t), t.TempDir()
	if err := synthetic.WriteTokenizer(model); err != nil {
		t.Fatal(err)
	}

	read, skills := readSkilled(m,
		skilledRun("a/1/0", 1, goodAdvice, "Done."), skilledRun("a/1/1", 0, badAdvice, "No."),
		skilledRun("a/1/2", 1, goodAdvice, "I shall look up the payment before you promise any money."))
	withdraw := read + "- {uses: withdraw_skills, with: {" + skills + "}}\n"
	steps := []string{withdraw}

	exports := map[string]string{
		"sft_openai": "[good]", "sft_trl": "[good]", "sft_axolotl": "[good]", "sft_swift": "[good]",
		"sft_sharegpt": "[good]", "sft_tokens": "[good]", "preference_dpo": "[bad, good]",
		"preference_kto": "[good]; [bad]", "rl_prompts": "[good]", "rl_tokens": "[good]; [bad]",
	}
	for name := range exports {
		sink, format, _ := strings.Cut(name, "_")
		if format == "tokens" {
			format += fmt.Sprintf(", tokenizer: %q", model)
		}

		steps = append(steps, fmt.Sprintf("- {id: %s, uses: %s, with: {name: %[1]s, format: %[3]s}}\n", name, sink, format))
	}

	run := m.Run(strings.Join(steps, ""))

	for name, want := range exports {
		expectJoined(t, m, "withdrawn_skills::TEXT", name, want)

		text, _ := json.Marshal(m.Rows(name))
		if strings.Contains(string(text), "payment") || strings.Contains(string(text), `"system"`) ||
			m.Version(name).Measures["withdrawn_skill/good"].Count != 1 {
			t.Errorf("%s: %s, %v", name, text, m.Version(name).Measures)
		}
	}

	if drops := fmt.Sprint(m.Drops(run)); !strings.Contains(drops, "withdraw_skills a/1/2 skill_quoted") {
		t.Error(drops)
	}

	// The ids are those of a run that never had the skill, and not the recorded ones.
	plain := m.JSONL([]any{map[string]any{"reward": 1, "messages": []map[string]any{
		{"role": "user", "content": "Refund it."}, {"role": "assistant", "content": "Done."},
	}}})
	m.Run(fmt.Sprintf("- {uses: read_chats, with: {path: %q}}\n- {uses: sft, with: {name: plain, format: tokens, "+
		"tokenizer: %q}}", plain, model))
	expectJoined(t, m, "a.input_ids = b.input_ids, a.labels = b.labels, c.prompt_ids || c.response_ids = b.input_ids, "+
		"c.rollout_log_probs IS NULL", "sft_tokens a, plain b, rl_tokens c WHERE c.reward = 1", "true true true true")

	run, _ = m.Try(withdraw + "- {uses: project, with: {columns: [messages, tool_calls, gaps]}}\n" +
		"- {uses: sft, with: {name: unmarked, verified: true}}")
	if drops := fmt.Sprint(m.Drops(run)); strings.Count(drops, "keep the column withdrawn_skills") != 2 {
		t.Error(drops)
	}
}
