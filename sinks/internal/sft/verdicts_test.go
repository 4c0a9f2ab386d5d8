package sft_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

// judged is a chat whose messages 2, 4 and 6 are generated. Its system message is no step, so they are steps 1, 3, 5.
func judged() map[string]string {
	return map[string]string{"t": chat(
		say("system", "s"), user("q"), calls("", "{}"), result("a", "r"), reply("b"), user("q"), reply("c"))}
}

// weights returns those of the assistant messages in each line.
func weights(mill *milltest.Mill) string {
	var text strings.Builder

	for _, l := range milltest.RowsAs[struct{ Messages []struct{ Weight *int } }](mill, "out") {
		for _, m := range l.Messages {
			if m.Weight != nil {
				fmt.Fprint(&text, *m.Weight)
			}
		}
	}

	return text.String()
}

func TestOnlyStepsThatPassedCarryLoss(t *testing.T) {
	mill := milltest.New(t)
	read := transcripts(mill, judged())

	for verdicts, want := range map[string]string{
		"NULL":                        "111",
		"NULL::BOOLEAN[]":             "111",
		"[true, false, true]":         "101",
		"[NULL, true, false]":         "01",
		"['partial', 'PASS', 'pass']": "011",
		`'[true, "fail", "pass"]'`:    "101",
		"[]::TEXT[]":                  "",

		"[{message: 6, verdict: 'pass'}, {message: 2, verdict: 'pass'}]":                          "101",
		"[{step: 3, verdict: true, reason: 'fine'}]":                                              "01",
		"[{step: 3, message: NULL, verdict: true}, {step: 5, message: 6, verdict: true}]":         "011",
		"[{step: 1, verdict: true}, {step: 3, verdict: false}, {step: 3, verdict: true}]":         "1",
		"[{step: 1, verdict: 'pass'}, {step: 2, verdict: 'fail'}, {step: 3, verdict: 'pass'}]":    "01",
		"[{message: 1, verdict: true}, {message: 3, verdict: true}, {message: 4, verdict: true}]": "01",
	} {
		run := mill.Run(read + export(fmt.Sprintf("step_verdicts: %q", verdicts)))
		if got := weights(mill); got != want || run.Status != "completed" {
			t.Errorf("%s: the run is %s, with the weights %q, not %q", verdicts, run.Status, got, want)
		}

		if kept := 3 - strings.Count(want, "1"); kept > 0 {
			warned(t, run.Warnings, fmt.Sprintf("(messages: %d, trajectories: 1)", kept))
		}
	}
}

func TestTheColumnOfVerdictsIsReadUnlessTheOptionIsGiven(t *testing.T) {
	mill := milltest.New(t)
	steps := transcripts(mill, judged()) +
		`- {uses: extend, with: {columns: {step_verdicts: "[false, true, true]"}}}` + "\n"

	mill.Run(steps + export("format: openai"))
	equal(t, weights(mill), "011")

	mill.Run(steps + export(`step_verdicts: "NULL"`))
	equal(t, weights(mill), "111")
}

func TestVerdictsThatDoNotFitAreAFault(t *testing.T) {
	mill := milltest.New(t)
	read := transcripts(mill, judged())

	for verdicts, want := range map[string]string{
		"[true, true]":                           "their number is 2, and that of the generated messages 3",
		"[1, 1, 1]":                              "entry 0 has a verdict that is neither",
		"'pass'":                                 "not JSON",
		"'true'":                                 "not a list",
		"[{message: 7, verdict: true}]":          "entry 0 has a `message` that is none of the row's 7",
		"[{message: -1, verdict: true}]":         "`message` that is none",
		"[{step: 1.5, verdict: true}]":           "`step` that is none of the row's 6",
		"[{step: 1, message: 4, verdict: true}]": "not that of its `step`",
		"[{position: 2, verdict: true}]":         "neither `message` nor `step`",
		"[{message: 2, passed: true}]":           "has no `verdict`",
		"[{message: 2, verdict: true}, NULL]":    "entry 1 has no `verdict`",
	} {
		run := mill.Run(read + export(fmt.Sprintf("step_verdicts: %q", verdicts)))

		drops := mill.Drops(run)
		if run.Status != "partial" || drops[0].Reason != "bad_verdicts" || !strings.Contains(drops[0].Detail, want) {
			t.Errorf("%s: the run is %s, with %v", verdicts, run.Status, drops)
		}
	}

	for verdicts, want := range map[string]string{"reward > 0": "must be a list", "nowhere": "nowhere"} {
		_, err := mill.Try(read + export("step_verdicts: "+verdicts))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", verdicts, err)
		}
	}
}

func TestARecordsOwnVerdictsAndSplitAreHeeded(t *testing.T) {
	mill, messages := milltest.New(t), judged()["t"]
	run := mill.Run(transcripts(mill, map[string]string{
		"a": `"step_verdicts":[true,false,true],` + messages,
		"b": `"metadata":{"split":"test","step_verdicts":[{"message":4,"verdict":"pass"}]},` + messages,
		"c": `"step_verdicts":{"2":true},` + messages,
		"d": `"step_verdicts":"",` + messages,
		"e": `"split":{"name":"test"},` + messages,
	}) + export("format: openai"))

	equal(t, run.DropReasons, map[string]int64{"bad_verdicts": 2, "bad_split": 1})
	equal(t, mill.SQL("SELECT trajectory_id AS id, array_to_string([m.weight FOR m IN messages], '') AS weights "+
		"FROM out ORDER BY 1"), []map[string]any{{"id": "a", "weights": "101"}, {"id": "b", "weights": "01"}})

	version, err := mill.History().Catalog.Find(t.Context(), "out")
	if err != nil {
		t.Fatal(err)
	}

	equal(t, version.SplitRows(), map[string]int64{"train": 1, "test": 1})
}

func TestMaskedAndBlankRepliesCarryNoLoss(t *testing.T) {
	mill, q := milltest.New(t), user("q")
	mill.Run(transcripts(mill, map[string]string{"t": chat(
		q, with(reply("a"), `"train":false`), q, with(reply("b"), `"loss":false,"weight":1`), q, reply(" \n\u3000"),
		q, calls(" ", "{}"), result("a", "r"), with(reply("c"), `"train":true,"loss":true`),
	)}) + export("format: openai"))

	equal(t, weights(mill), "00011")
}
