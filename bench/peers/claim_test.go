package main

import (
	"encoding/xml"
	"math"
	"strings"
	"testing"
)

func took(name string, seconds float64) *side {
	return &side{name: name, result: Result{Name: name, Seconds: seconds}}
}

func TestTheTableCallsEveryMissAMiss(t *testing.T) {
	ours, slow, quick, broken := took("ours", 2), took("slow", 30), took("quick", 3.9992), took("broken", math.NaN())

	var outcome Outcome

	for _, verdict := range []claim{
		faster("a", "slow", 15, wallTime, ours, slow),
		faster("a", "the fastest, %s", 2, wallTime, ours, slow, quick),
		faster("b", "listed", 0, wallTime, slow, ours),
		within("c", "quick", 0.5, wallTime, ours, quick),
		within("c", "slow", 0.5, wallTime, ours, slow),
		within("d", "broken", 1, wallTime, ours, broken),
	} {
		outcome.Verdicts = append(outcome.Verdicts, verdict())
	}

	const want = `| Work | Beside | Result | Target |
|---|---|--:|---|
| a | slow | **15×** | 15× |
|  | the fastest, quick | **1.9996×** | 2×; **missed** |
| b | listed | **0.0667×** |  |
| c | quick | **0.5001×** | at most 0.5×; **missed** |
|  | slow | **0.0667×** | at most 0.5× |
| d | broken | **NaN×** | at most 1×; **missed** |
`

	if got := verdictTable([]Outcome{outcome}); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTheChartHoldsNamesAsText(t *testing.T) {
	verdict := faster("<a>", "`b` & c", 3, wallTime, took("ours", 1), took("theirs", 2))()

	var drawn struct {
		Texts []string `xml:"text"`
	}

	if err := xml.Unmarshal([]byte(chart([]Outcome{{Verdicts: []Verdict{verdict}}})), &drawn); err != nil {
		t.Fatal(err)
	}

	if got := strings.Join(drawn.Texts[1:4], " | "); got != "<a> | b & c | 2×, missed" {
		t.Errorf("got %q", got)
	}
}

func TestPublishingReplacesOnlyItsTables(t *testing.T) {
	const page = "Text.\n\n| A |\n|---|\n| old |\n\nMore.\n\n| B |\n|---|\n| other |\n\n| C |\n|---|\n| old |\n"

	got, err := replaceTables(page, "| A |\n|---|\n| new |\n", "| C |\n|---|\n| new |\n")
	if err != nil || got != strings.ReplaceAll(page, "old", "new") {
		t.Errorf("got %q, %v", got, err)
	}

	if _, err := replaceTables(page, "| D |\n|---|\n"); err == nil {
		t.Error("a table that the page lacks was passed over")
	}
}
