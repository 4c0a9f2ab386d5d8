package dedup_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func forBoth(t *testing.T, test func(t *testing.T, mill *milltest.Mill, module string)) {
	t.Helper()

	for _, module := range []string{"dedup_exact", "dedup_minhash"} {
		t.Run(module, func(t *testing.T) { test(t, milltest.New(t), module) })
	}
}

func TestNoDuplicatesTwiceInOneLake(t *testing.T) {
	forBoth(t, func(t *testing.T, mill *milltest.Mill, module string) {
		for range 2 {
			run, out := mill.Through(rowsOf("one", "two", "three"), "- {uses: "+module+", with: {text: text}}")
			expect(t, append(column(out, "text"), string(run.Status)), "one", "two", "three", "completed")
		}
	})
}

func TestOptionsAreExpressions(t *testing.T) {
	rows := rowsOf("x same", "yy same", "x same too", "zzz same", "zzz same")

	forBoth(t, func(t *testing.T, mill *milltest.Mill, module string) {
		_, out := mill.Through(rows, "- {uses: "+module+`, with: {text: "split_part(text, ' ', 2)",
    keep: "[length(text) % 8, -k::int]", within: "k::int < 3"}}`)
		expect(t, column(out, "k"), "1", "3")
	})
}

func TestOtherRowsNeedTextNamed(t *testing.T) {
	forBoth(t, func(t *testing.T, mill *milltest.Mill, module string) {
		path := mill.Write("a.jsonl", `{"question": "a", "n": 1, "answer": "b"}`)

		_, err := mill.Try(fmt.Sprintf(
			"- {uses: read, with: {path: %q}}\n- {uses: %s}\n- {uses: dataset, with: {name: out}}", path, module))
		if err == nil || !strings.Contains(err.Error(), "text columns are question, answer") {
			t.Errorf("got %v", err)
		}
	})
}

func TestASharedSystemPromptMakesNoDuplicates(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	prompt := says("system", strings.Join(draw(rng, 1500), " "))

	chats := make([]transcript, 200)
	for i := range chats {
		chats[i] = chat(fmt.Sprint(i), prompt, says("user", strings.Join(draw(rng, 10), " ")), says("assistant", "Done."))
	}

	forBoth(t, func(t *testing.T, mill *milltest.Mill, module string) {
		if out := throughChats(mill, chats, "- {uses: "+module+"}"); len(out) != len(chats) {
			t.Errorf("%d of %d rows stay", len(out), len(chats))
		}
	})
}

func TestWhatIsComparedOfATrajectory(t *testing.T) {
	ask, answer := says("user", "Weather?"), says("assistant", "Sunny.")
	chats := []transcript{
		chat("first", says("system", "Be brief."), ask, calls("c1", "look", `{"city":"Oslo"}`), result("c1", "sun"), answer),
		chat("copy", says("system", "Be kind."), ask, calls("c2", "look", `{"city":"Oslo"}`), result("c2", "clear"), answer),
		chat("arguments", ask, calls("c1", "look", `{"city":"Rome"}`), result("c1", "sun"), answer),
		chat("name", ask, calls("c1", "guess", `{"city":"Oslo"}`), result("c1", "sun"), answer),
		chat("blank 1", says("user", ""), says("assistant", "")),
		chat("blank 2", says("user", ""), says("assistant", "")),
	}

	forBoth(t, func(t *testing.T, mill *milltest.Mill, module string) {
		out := throughChats(mill, chats, "- {uses: "+module+"}")
		expect(t, column(out, "trajectory_id"), "first", "arguments", "name", "blank 1", "blank 2")
	})
}

func TestVerifiedSuccessesStayWithinEachTenant(t *testing.T) {
	var chats []transcript

	for _, id := range []string{
		"a failed verifier", "a accepted model", "a accepted human", "a root_complete verifier",
		"b unknown model", "b failed human",
	} {
		chats = append(chats, chat(id, says("user", "Hello"), says("assistant", "Hi")))
	}

	const label = `
- uses: extend
  with:
    columns:
      tenant_id: split_part(_id, ' ', 1)
      outcome: split_part(_id, ' ', 2)
      outcome_source: split_part(_id, ' ', 3)
      embedding: "[0.6, 0.8]"
`

	out := throughChats(milltest.New(t), chats, label+"- {uses: dedup_semantic}")
	expect(t, column(out, "trajectory_id"), "a accepted human", "b unknown model")

	forBoth(t, func(t *testing.T, mill *milltest.Mill, module string) {
		out := throughChats(mill, chats, label+"- {uses: "+module+"}")
		expect(t, column(out, "trajectory_id"), "a accepted human", "b unknown model")

		out = throughChats(mill, chats, label+"- {uses: "+module+`, with: {keep: "outcome = 'failed'", within: "1"}}`)
		expect(t, column(out, "trajectory_id"), "a failed verifier")
	})
}

func TestAbridgedTrajectoriesAreEqualOrUnknown(t *testing.T) {
	mill, item := milltest.New(t), "What is DNA?"
	path := mill.JSONL([]transcript{
		chat("first", says("user", item), says("assistant", "A molecule.")),
		chat("copy", says("user", item), says("assistant", "A molecule.")),
		chat("other", says("user", item), says("assistant", "An acid.")),
	})

	run := mill.Run(reference(mill, "q", item) + fmt.Sprintf(
		`- {uses: read_chats, with: {path: %q, id_column: k, content: structured}}
- {uses: dedup_minhash}
- {uses: dedup_exact}
- {uses: decontaminate, with: {against: [{step: q, text: text}]}}
- {uses: dataset, with: {name: out}}`, path))

	expect(t, column(mill.Rows("out"), "contamination"), "unknown", "unknown")

	if run.DropReasons["exact_duplicate"] != 1 || !strings.Contains(strings.Join(run.Warnings, ""), "no words") {
		t.Errorf("dropped %v, with the warnings %q", run.DropReasons, run.Warnings)
	}
}
