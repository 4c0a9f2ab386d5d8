package freeze_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/synthetic"
)

const (
	question = "A ferry leaves the northern pier at nine and needs forty minutes to cross, so when does it dock again?"
	opening  = "A ferry leaves the northern pier at nine, I hear, but I would rather take the bridge."
	short    = "Name the tallest lighthouse"
)

func (m mill) freezeItems(purpose string) {
	m.t.Helper()
	m.publish(purpose, purpose, item("ferry", fmt.Sprintf(`"input": %q, "expected_output": "9:40"`, question)),
		item("light", fmt.Sprintf(`"input": %q`, short)))
	m.freezes(purpose, strictly)
}

func texts(all ...string) (lines []string) {
	for _, text := range all {
		lines = append(lines, fmt.Sprintf(`{"text": %q}`, text))
	}

	return lines
}

func TestTrainingDataIsCheckedAgainstFrozenItemsOnly(t *testing.T) {
	m := newMill(t)
	m.publish("taught", "training", texts("9:40", "See: "+strings.ToUpper(question), opening, short, short+" of all")...)
	m.freezeItems("regression")
	m.freezeItems("validation")

	report := m.freezes("taught", strictly, "contaminated 2 4", "suspected 3")
	if row := report.Reasons[0].Rows[0]; row.ID != "taught.jsonl:2" || row.Item.ID != "ferry" || row.Share != 1 ||
		row.Item.Dataset != "validation@1" {
		t.Errorf("the first row is %+v, of %+v", row, row.Item)
	}

	m.freezes("taught", freeze.Options{AllowSuspected: true}, "contaminated 2 4")

	m.publish("taught", "training", texts(opening)...)
	m.freezes("taught", strictly, "suspected 1")
	m.freezes("taught", freeze.Options{AllowSuspected: true})

	m.retire("validation")
	m.finds("taught", m.freezes("taught@1", strictly).Warnings, "no_references")
}

func TestItemsThatFrozenTrainingDataHoldsGetAWarning(t *testing.T) {
	m := newMill(t)
	m.publish("taught", "training", texts("Good morning", question)...)
	m.freezes("taught", strictly)

	m.publish("gold", "golden", item("ferry", fmt.Sprintf(`"input": %q`, question)))
	m.finds("gold", m.freezes("gold", strictly).Warnings, "overlap 2")
}

func TestManyVersionsOfASetDoNotMakeItsWordsStock(t *testing.T) {
	m := newMill(t)

	for n := range 12 {
		m.publish("gold", "golden", item("ferry", fmt.Sprintf(`"input": %q`, question)),
			item("n", fmt.Sprint(`"input": "`, n, `"`)))
		m.freezes("gold", strictly)
	}

	m.publish("taught", "training", texts(opening)...)
	m.freezes("taught", strictly, "suspected 1")
}

func TestEveryExportIsSearchedInItsSourceText(t *testing.T) {
	m := newMill(t)
	m.freezeItems("golden")

	for name, content := range synthetic.Tokenizer() {
		m.Write("model/"+name, string(content))
	}

	chat := func(system, user, assistant string) string {
		return fmt.Sprintf(`{"messages": [{"role": "system", "content": %q}, {"role": "user", "content": %q},`+
			`{"role": "assistant", "content": %q}]}`+"\n", system, user, assistant)
	}

	path := m.Write("chats.jsonl", chat("Be brief.", "Hello", "Hi")+chat("Be brief.", question, "Soon")+
		chat("Be brief.", "Ask me one", question)+chat("Be brief.", short, "That one")+chat(question, "Hello", "Hi"))

	steps := []string{
		fmt.Sprintf("- {uses: read_chats, with: {path: %q}}", path),
		"- {uses: dataset, with: {name: trees, purpose: training}}",
	}
	names := []string{"openai", "tokens", "trl", "axolotl", "swift", "sharegpt"}

	for _, format := range names {
		options := ""
		if format == "tokens" {
			options = ", tokenizer: " + filepath.Join(m.Dir, "model")
		}

		steps = append(steps,
			fmt.Sprintf("- {uses: sft, with: {name: %s, format: %[1]s, verified: true%s}}", format, options))
	}

	m.Run(strings.Join(steps, "\n"))

	for _, name := range append(names, "trees") {
		m.freezes(name, strictly, "contaminated 2 3 4")
	}
}

func TestTextThatCannotBeReadIsNotTakenForClean(t *testing.T) {
	m := newMill(t)
	m.freezeItems("golden")
	m.publish("taught", "training", `{"input_ids": [1, 2, 3]}`)
	m.freezes("taught", strictly, "unreadable 1")
	m.freezes("taught", freeze.Options{AllowUnchecked: true})
}
