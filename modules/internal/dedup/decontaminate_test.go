package dedup_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

// reference returns a step that reads the items. Their ids are the step's, and a number from 0.
func reference(mill *milltest.Mill, step string, items ...any) string {
	rows := rowsOf(items...)
	for i := range rows {
		rows[i].K = fmt.Sprint(step, i)
	}

	return fmt.Sprintf("- {id: %s, uses: read, with: {path: %q, id_column: k}}\n", step, mill.JSONL(rows))
}

func screen(options string) string {
	return "- {uses: decontaminate, from: rows, with: {text: text, against: [{step: q, text: text}], " + options + "}}"
}

func TestLabelsAndWhichAreDropped(t *testing.T) {
	// The item has 20 grams, and its first 17 words have 10.
	item := draw(rand.New(rand.NewPCG(1, 1)), 27)
	start := func(words int) string { return strings.Join(item[:words], " ") }
	rows := rowsOf(start(17), start(16), start(8), start(7), "", nil)

	for options, want := range map[string][]any{
		"drop: none":         {"contaminated", "suspected", "suspected", "clean", "clean", "unknown"},
		"drop: contaminated": {"suspected", "suspected", "clean", "clean", "unknown"},
		"":                   {"clean", "clean", "unknown"},
		"ngram: 7":           {"clean", "unknown"},
	} {
		mill := milltest.New(t)
		_, out := mill.Through(rows, reference(mill, "q", start(27))+screen(options))
		expect(t, column(out, "contamination"), want...)
	}
}

func TestADropNamesTheItemWithTheLargestShare(t *testing.T) {
	mill, rows := milltest.New(t), rowsOf("a b c d e x y z", "a b", "e x")
	run, out := mill.Through(rows, reference(mill, "q", nil, "a b c d e f")+reference(mill, "r", "?", "x y z")+
		`- {uses: decontaminate, from: rows, with: {text: text, ngram: 2,
    against: [{step: q, text: text}, {step: r, text: upper(text)}]}}`)

	var got []any

	for _, id := range []string{"0", "1"} {
		drop := dropsByRow(t, rows, out, mill.Drops(run))[id]
		got = append(got, drop.Reason, drop.RelatedID, drop.Score)
	}

	expect(t, got, "contaminated", "r1", 1.0, "suspected", "q1", 0.2)
}

func TestRewrappedShortAndChineseItemsAreFound(t *testing.T) {
	const long = "Ann's farm has 12 hens. Each lays 2 eggs a day. How many eggs is that in a week?"

	mill := milltest.New(t)
	rows := rowsOf(
		"Solve:\n> **"+strings.NewReplacer(" ", "\n  ", "'", "’", "12", "１２").Replace(strings.ToUpper(long))+"**",
		"what is  DNA", "请回答：长江是中国最长的河流吗", "She asked what is DNA made of, and why.",
	)

	_, out := mill.Through(rows, reference(mill, "q", long, "What is DNA?", "长江是中国最长的河流吗？")+screen("drop: none"))
	expect(t, column(out, "contamination"), "contaminated", "contaminated", "contaminated", "clean")
}

func TestAReferenceWithoutWordsIsWarnedOf(t *testing.T) {
	mill := milltest.New(t)

	run, out := mill.Through(rowsOf("?!"), reference(mill, "q", "?!", nil)+screen(""))
	expect(t, column(out, "contamination"), "clean")

	if !slices.ContainsFunc(run.Warnings, func(w string) bool { return strings.Contains(w, `step "q" has no item`) }) {
		t.Errorf("the warnings are %q", run.Warnings)
	}
}

func TestWhatIsSearchedOfATrajectory(t *testing.T) {
	const code = "def area(w, h):\n\tif w:\n\t\treturn w * h"

	escaped, err := json.Marshal(map[string]string{"body": code})
	if err != nil {
		t.Fatal(err)
	}

	hello, done := says("user", "Hello"), says("assistant", "Done")
	chats := []transcript{
		chat("short", hello, done, says("user", "what is DNA"), done),
		chat("arguments", hello, calls("c", "write", string(escaped)), result("c", "ok"), done),
		chat("result", hello, calls("c", "read", "{}"), result("c", string(escaped)), done),
		chat("system", says("system", code), hello, done),
		chat("across", says("user", "what is"), says("assistant", "DNA")),
		chat("blank", says("user", ""), says("assistant", "")),
	}

	mill := milltest.New(t)
	out := throughChats(mill, chats, reference(mill, "q", code, "What is DNA?")+
		"- {uses: decontaminate, from: chats, with: {against: [{step: q, text: text}], drop: none}}")
	expect(t, column(out, "contamination"), "contaminated", "contaminated", "contaminated", "clean", "clean", "unknown")
}
