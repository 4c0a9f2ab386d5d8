package erasure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestAPositionIsErasedOnlyInItsOwnFile(t *testing.T) {
	m := newMill(t)
	textOnly := "- {uses: project, with: {columns: [text]}}\n"

	m.Run(m.people("a/in.jsonl", "", "bo:one", "annabel:two", "bo:three") + into("out") + textOnly + into("texts"))
	m.Run(m.people("b/in.jsonl", "", "cy:four", "cy:five") + textOnly + into("others"))

	m.erase(ann)
	m.has("texts", "text", "one three")
	m.has("others", "text", "four five")

	m.Run(m.people("b/in.jsonl", "", "cy:four", "cy:five", "cy:six") + textOnly + into("others"))
	m.has("others", "text", "four five six")

	m.Run(m.people("moved/in.jsonl", "", "bo:one", "annabel:two", "bo:three", "bo:grown") + textOnly + into("fresh"))
	m.has("fresh", "text", "one three grown")

	// Once the person is gone from the source too, the row that moves into that place is someone else's.
	run := m.Run(m.people("a/in.jsonl", "", "bo:one", "bo:three") + into("out"))
	m.has("out", "text", "one three")

	if len(run.Warnings) != 1 || !strings.Contains(run.Warnings[0], "it has changed since") {
		t.Errorf("the warnings are %q", run.Warnings)
	}
}

func TestARerunBringsBackOthersDuplicatesButNotThePersons(t *testing.T) {
	m := newMill(t)
	steps := m.people("in.jsonl", "", "annabel:same", "annabel:same", "bo:same", "bo:own") +
		"- {uses: dedup_exact, with: {text: text}}\n" + into("out")

	m.Run(steps)
	m.erase(ann)
	m.has("out", "who || text", "boown")

	m.check("drops", m.Run(steps).DropReasons, map[string]int64{"erased": 2})
	m.has("out", "who || text", "bosame boown")
	m.forgets("annabel")
}

func TestRowsThatAQueryNumbersAreKnownByTheirValues(t *testing.T) {
	m := newMill(t)
	steps := func(rows ...string) string {
		return m.people("in.jsonl", "", rows...) +
			"- {uses: sql, with: {query: 'SELECT who, count(*) AS n FROM read GROUP BY who'}}\n" + into("counts")
	}

	m.Run(steps("annabel:one", "bo:two"))
	m.erase(ann)
	m.Run(steps("annabel:one", "bo:two", "abe:three"))
	m.has("counts", "who", "abe bo")
}

func TestRowsThatMoveAreKnownByTheirValues(t *testing.T) {
	m := newMill(t)
	m.Run(m.people("in.jsonl", "", "annabel:one", "bo:two", "annabel:three") + into("out"))
	m.erase(ann)

	for _, read := range []func() string{
		func() string {
			return m.people("in.jsonl", "", "annabel:three", "annabel:new", "bo:two", "annabel:one")
		},
		func() string { return m.people("other.jsonl", "id_column: k", "annabel:one", "annabel:new", "bo:two") },
	} {
		m.Run(read() + into("out"))
		m.has("out", "text", "new two")
	}
}

func TestSpansAreKnownInAnyFileAndPipeline(t *testing.T) {
	m := newMill(t)
	hers, his := chat(1, "annabel", "I live in Larkspur Lane"), chat(2, "bo", "Where is my parcel")
	read := func(name, lines string) string {
		return fmt.Sprintf("- {uses: read_traces, with: {path: %q}}\n", m.Write(name, lines))
	}

	m.Run(read("a.jsonl", hers+his) + "- uses: assemble\n" + into("runs"))
	m.erase("user_id = 'annabel'")

	m.check("drops", m.Run(read("b.jsonl", his+hers)+into("spans")).DropReasons, map[string]int64{"erased": 2})
	m.forgets("Larkspur")

	// A span that goes by itself takes no other with it.
	m.erase("attributes::VARCHAR LIKE '%parcel%'")
	m.check("drops", m.Run(read("c.jsonl", hers+his)+into("spans")).DropReasons, map[string]int64{"erased": 3})
	m.has("spans", "count(*)", "1")
}

func TestADuplicateOfAnEarlierWindowStaysOut(t *testing.T) {
	m := newMill(t)

	nights := func() {
		for day, rows := range [][]string{{"annabel:card"}, {"annabel:card", "bo:card"}} {
			m.Run(m.people(fmt.Sprint(day, ".jsonl"), "", rows...)+fmt.Sprintf(
				"- {uses: extend, with: {columns: {day: '%d'}}}\n", day)+
				"- {uses: dedup_exact, with: {text: text, seen: out}}\n"+into("out", "mode: append"),
				milltest.Window(fmt.Sprintf("2026-03-0%d..2026-03-0%d", day+1, day+2)))
		}
	}

	nights()
	m.erase(ann)
	m.has("meta.drops", "count_if(related_id = '0.jsonl:1')", "0")
	nights()
	m.has("out", "who", "bo")
}

func TestAppendingTheSameInputAgainDoublesNothing(t *testing.T) {
	m := newMill(t)
	steps := func(name string, rows ...string) string {
		return m.people(name, "", rows...) + "- {uses: dedup_exact, with: {text: text}}\n" + into("out", "mode: append")
	}

	m.Run(steps("a.jsonl", "annabel:same", "bo:same", "cy:own"))
	m.Run(steps("b.jsonl", "dee:later"))
	m.erase(ann)

	for range 2 {
		m.Run(steps("a.jsonl", "annabel:same", "bo:same", "cy:own"))
		m.has("out", "who", "bo cy dee")
	}
}

func TestAMovedRowIsKnownToOtherPipelinesAndAmongOtherTypes(t *testing.T) {
	m := newMill(t)
	read := func(lines string) string {
		return fmt.Sprintf("- {uses: read, with: {path: %q}}\n", m.Write("in.csv", "who,zip,text\n"+lines))
	}

	m.Run(read("bo,1000,one\nannabel,2000,secret\n") + into("out"))
	m.erase(ann)

	m.Run(read("cy,SW1A,two\nbo,1000,one\nannabel,2000,secret\n") +
		"- {uses: project, with: {columns: [text]}}\n" + into("texts"))
	m.has("texts", "text", "two one")
}

func TestAppendingAnAggregateAgainReplacesIt(t *testing.T) {
	m := newMill(t)
	steps := m.people("in.jsonl", "", "annabel:one", "bo:two") + into("out") +
		"- {uses: sql, with: {query: SELECT count(*) AS n FROM to_out}}\n" + into("totals", "mode: append")

	m.Run(steps)
	m.erase(ann)
	m.Run(steps)
	m.has("totals", "n", "1")
}
