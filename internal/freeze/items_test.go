package freeze_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/overview"
	"github.com/rowmill/rowmill/internal/spantest"
)

func item(id, more string) string {
	return fmt.Sprintf(`{"item_id": %q, "rubric": "Is right", %s}`, id, more)
}

// numbered returns sound items, each with some further keys.
func numbered(more ...string) (lines []string) {
	for i, keys := range more {
		lines = append(lines, item(fmt.Sprint(i), `"input": "Why?", `+keys))
	}

	return lines
}

func TestItemsNeedAnIDAnInputAndARubric(t *testing.T) {
	m := newMill(t)

	for _, purpose := range []string{"golden", "regression", "validation"} {
		m.publish(purpose, purpose,
			item("a", `"input": "Why?"`), item("a", `"input": "How?"`), item(" ", `"input": "When?"`), item("b", `"input": " "`),
			`{"item_id": "c", "input": "Who?"}`)
		m.freezes(purpose, strictly, "no_item_id 3", "repeated_item_id 2", "no_input 4", "no_rubric 5")
	}

	m.publish("bare", "golden", `{"item_id": 1, "question": "Why?"}`)
	m.freezes("bare", strictly, "missing_column", "missing_column")

	m.publish("loose", "candidate", `{"question": "Why?"}`)
	m.freezes("loose", strictly)
}

func TestItemsThatChangeStateNeedTheirInitialOne(t *testing.T) {
	m := newMill(t)
	m.publish("gold", "golden", numbered(
		`"changes_state": true`,
		`"changes_state": true, "initial_state": "{\"cart\": []}"`,
		`"changes_state": false`,
		`"tool_calls": [{"name": "look", "side_effect": false}, {"name": "pay", "side_effect": true}]`,
		`"tool_calls": [{"name": "look", "side_effect": false}]`,
	)...)
	m.freezes("gold", strictly, "no_initial_state 1 4")
}

func TestWeakEvidenceIsRefused(t *testing.T) {
	m := newMill(t)
	m.publish("gold", "golden", numbered(
		`"evidence": "message"`,
		`"evidence": "tool"`,
		`"evidence": "tool", "tool_calls": [{"result": "paid"}, {"name": "look"}]`,
		`"evidence": "tool", "tool_calls": [{"result": ""}]`,
		`"evidence": "tool", "tool_results": ["paid"]`,
		`"evidence": "workspace"`,
		`"evidence": "hearsay"`,
	)...)
	m.finds("gold", m.freezes("gold", strictly, "weak_evidence 1 2 3").Warnings, "ungraded 7")
}

func TestItemsMadeOfTrajectoriesAreJudgedByWhatWasRecorded(t *testing.T) {
	m := newMill(t)
	talk := spantest.GenAI.Chat(2, 2, []spantest.Message{spantest.Said("user", "Hi")}, spantest.Said("assistant", "Hello"))
	path := m.Write("traces.jsonl", spantest.Lines(append(spantest.GenAI.Refund(1, nil), spantest.Root(2, nil), talk)...))

	m.Run(fmt.Sprintf(`
		- {uses: read_traces, with: {path: %q}}
		- uses: assemble
		- {uses: extend, with: {columns: {item_id: trajectory_id, rubric: "'Refunds once'"}}}
		- {uses: dataset, with: {name: gold, purpose: golden}}`, path))
	m.freezes("gold", strictly, "weak_evidence 2")
}

func TestArtifactsMustMatchTheirHashes(t *testing.T) {
	m := newMill(t)
	path, sum := m.Write("report.txt", "total: 7"), fmt.Sprintf("%x", sha256.Sum256([]byte("total: 7")))

	artifact := func(key, value, sum string) string {
		return fmt.Sprintf(`"artifacts": [{%q: %q, "sha256": %q}]`, key, value, sum)
	}

	sound := []string{artifact("path", path, sum), artifact("content", "total: 7", "sha256:"+sum)}
	unchecked := []string{artifact("uri", "gopher://archive/report.txt", sum), artifact("path", path, "")}
	wrong := []string{
		artifact("content", "total: 8", sum), artifact("path", path+".old", sum), artifact("path", path, "7"),
	}

	m.publish("gold", "golden", numbered(slices.Concat(sound, unchecked, wrong)...)...)
	m.freezes("gold", freeze.Options{AllowUnchecked: true}, "bad_artifact 5 6 7")

	m.publish("gold", "golden", numbered(slices.Concat(sound, unchecked)...)...)
	m.freezes("gold", strictly, "unchecked_artifact 3 4")
	m.freezes("gold", freeze.Options{AllowUnchecked: true})
}

func TestCoverageIsCountedAndItsWordsAreChecked(t *testing.T) {
	m := newMill(t)
	m.publish("gold", "golden",
		numbered(`"coverage": ["frequent"]`, `"coverage": ["frequent", "boundary"]`, `"coverage": ["helthy"]`, `"n": 1`)...)
	m.freezes("gold", strictly, "bad_coverage 3")

	past := m.History()

	shown, err := overview.Of(t.Context(), past.Lake, past.Catalog, "gold")
	if err != nil {
		t.Fatal(err)
	}

	c := shown.Coverage

	got := fmt.Sprint(c.Counts["frequent"], c.Missing, c.Unlabelled, c.Invalid)
	if got != "2 [incident healthy rephrased] 1 1" {
		t.Errorf("the coverage is %s", got)
	}
}
