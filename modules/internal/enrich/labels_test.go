package enrich_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/pipelines/recipes"
)

func TestAnOutcomeCannotComeOfALabel(t *testing.T) {
	t.Parallel()

	mill, _ := millWith(t, echo)
	try := func(step string) string {
		run, err := mill.Try(mill.Around(numbers(1), llmStep(`prompt: "{{ n }}"`)+"\n- "+step))
		if err != nil {
			return err.Error()
		}

		return strings.Join(run.Warnings, "\n")
	}

	const refused = `may not come of the model-labelled column "answer"`

	extend := func(columns string) string { return "{uses: extend, with: {columns: {" + columns + "}}}" }
	query := func(text string) string { return fmt.Sprintf("{uses: sql, with: {query: %q}}", text) }

	const then = "\n- "

	for _, c := range [][2]string{
		{extend(`outcome: "if(ANSWER = '1', 'accepted', 'failed')"`), refused},
		{extend("outcome_source: answer_by.source"), refused},
		{extend("k: answer, outcome: k"), ""},
		{"{uses: project, with: {columns: {v: answer, w: upper(v), Outcome: w}}}", refused},
		{"{uses: project, with: {columns: [answer]}}", "keep answer_by too"},

		{query("WITH t AS (SELECT upper(answer) AS z FROM llm) SELECT z AS outcome FROM t"), refused},
		{query("SELECT _id, said.outcome FROM (SELECT *, {outcome: answer} AS said FROM llm)"), refused},
		{query("SELECT _id, k AS outcome FROM llm WHERE answer = '0'"), ""},

		{extend("said: '{outcome: answer}'") + then + query("SELECT *, unnest(said) FROM extend"), refused},
		{extend("said: '{a: answer}', outcome: k") + then + query("SELECT *, said.* FROM extend"), ""},
		{query("SELECT _id, answer AS x FROM llm") + then + extend("outcome: x"), refused},
		{query("SELECT _id, answer, k AS x FROM llm") + then + extend("outcome: x"), ""},
	} {
		step, want := c[0], c[1]
		if got := try(step); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s gives %q; want %q", step, got, want)
		}
	}
}

func TestALedgerWithLabelsIsPointedOut(t *testing.T) {
	t.Parallel()

	mill, _ := millWith(t, echo)
	chats := mill.JSONL([]record{{"task_id": "t", "messages": []record{{"role": "assistant", "content": "Done."}}}})
	ledger := []record{{"k": "a", "task_id": "t", "outcome": "failed", "outcome_source": "human"}}

	run, _ := mill.Through(ledger, llmStep(`prompt: "{{ k }}"`)+fmt.Sprintf(`
- {uses: read_chats, with: {path: %q}}
- {uses: outcomes, with: {ledger: llm}}`, chats))

	if !strings.Contains(fmt.Sprint(run.Warnings), "has model-labelled columns (answer)") {
		t.Errorf("the warnings are %v", run.Warnings)
	}
}

func TestTheLabelRecipe(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, gatewaytest.Always(
		gatewaytest.Say(`{"reason": "It did not.", "verdict": "not_done", "first_mistake": 1}`)))
	chats := mill.JSONL([]record{{"messages": []record{
		{"role": "user", "content": "Help."}, {"role": "assistant", "content": "No."},
	}}})

	all := recipes.All()
	recipe := all[slices.IndexFunc(all, func(r recipes.Recipe) bool { return r.Name == "label" })]
	spec := strings.NewReplacer("./chats.jsonl", chats, "http://localhost:11434/v1", server.URL).
		Replace(string(recipe.Text))

	if _, err := pipelines.Run(t.Context(), mill.Write("label.yaml", spec), mill.Config()); err != nil {
		t.Fatal(err)
	}

	got := valuesOf(mill.Rows("labelled"), "review")
	if got != "[map[first_mistake:1 reason:It did not. verdict:not_done]]" {
		t.Errorf("got %s", got)
	}

	asked := server.Requests()[0].Last()
	if !strings.Contains(asked, ">\n[0] user\n| Help.\n\n[1] assistant\n| No.\n</data-") {
		t.Errorf("it asked %q", asked)
	}
}
