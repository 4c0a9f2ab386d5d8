package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/pipelines"
)

func (m askingMill) check(t *testing.T, spec string) *pipelines.Plan {
	t.Helper()

	plan, err := pipelines.Check(t.Context(), m.Spec(spec), m.Config())
	if err != nil {
		t.Fatal(err)
	}

	return plan
}

func describeEstimate(e pipelines.Estimate) string {
	text := fmt.Sprintf("%s: %d rows, %d calls, %d cached", e.Step, e.Rows, e.Calls, e.Cached)

	switch {
	case e.Unknown != "":
		return e.Step + ": " + e.Unknown
	case e.Scaled:
		return text + ", scaled"
	case e.AtMost:
		return text + ", at most"
	default:
		return text
	}
}

func TestEstimates(t *testing.T) {
	const large = 8 << 20

	for name, c := range map[string]struct {
		splitBytes int64
		steps      string
		want       []string
	}{
		"a filter": {0, "uses: filter, with: {where: n % 4 = 0}\nuses: doubles", []string{
			"doubles: 100 rows, 100 calls, 0 cached",
		}},
		"equal requests": {0, "uses: project, with: {columns: {n: n % 7}}\nuses: doubles", []string{
			"doubles: 400 rows, 7 calls, 393 cached",
		}},
		"no row of a sample": {large, "uses: filter, with: {where: n < 0}\nuses: doubles", []string{
			"doubles: no row of a sample of the input reaches it",
		}},
		"a sample of a large input": {large, "uses: sample, with: {n: 60}\nuses: doubles", []string{
			"doubles: 60 rows, 60 calls, 0 cached, scaled",
		}},
		"a query over a large input": {large, "uses: sql, with: {query: from numbers limit 9}\nuses: doubles", []string{
			"doubles: 9 rows, 9 calls, 0 cached",
		}},
		"a filter on an answer": {0, "uses: doubles\nuses: filter, with: {where: said = '2'}\nuses: doubles_again", []string{
			"doubles: 400 rows, 400 calls, 0 cached", "doubles_again: 400 rows, 400 calls, 0 cached, at most",
		}},
		"a sample by an answer": {0, "uses: doubles\nuses: sample, with: {n: 8, by: said}\nuses: doubles_again", []string{
			"doubles: 400 rows, 400 calls, 0 cached", "doubles_again: 8 rows, 8 calls, 0 cached, at most",
		}},
		"a query over answers": {0, "uses: doubles\nuses: sql, with: {query: from doubles}\nuses: doubles_again", []string{
			"doubles: 400 rows, 400 calls, 0 cached", "doubles_again: step sql makes its rows of what a model says",
		}},
		"no window": {0, "uses: window, with: {time: to_timestamp(n)}\nuses: doubles", []string{
			"doubles: its rows depend on the window; give one with --window",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newAskingMill(t, &numbers{splits: 20, perSplit: 20, claimed: c.splitBytes})
			plan := m.check(t, m.spec("uses: numbers\n"+c.steps+"\nuses: dataset, with: {name: out, mode: replace}"))

			var got []string
			for _, e := range plan.Estimates {
				got = append(got, describeEstimate(e))
			}

			check(t, fmt.Sprintf("estimates, with the warnings %q", plan.Warnings), got, c.want)
			check(t, "requests", m.gateway.Count(), 0)
			check(t, "the lake", m.lakeHolds(), nil)
		})
	}
}

func TestAnEstimateOfALargeInputIsCloseHoweverItIsSorted(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 40, perSplit: 2000, claimed: 4 << 20})

	for _, from := range []int{0, 31_000, 78_000} {
		filter := fmt.Sprintf("uses: filter, with: {where: n between %d and %d}", from, from+1999)
		e := m.check(t, m.spec("uses: numbers\n"+filter+"\nuses: doubles")).Estimates[0]

		// One row in five is drawn, so the standard error is about 90.
		if !e.Scaled || e.Rows != e.Calls || e.Rows < 1700 || e.Rows > 2300 {
			t.Errorf("of 2,000 rows from %d on, it says %s", from, describeEstimate(e))
		}
	}
}

func TestAnEstimateKeepsTheRowsOfAGroupTogether(t *testing.T) {
	source := &numbers{splits: 40, perSplit: 7, claimed: 32 << 20}
	m := newAskingMill(t, source)
	m.check(t, m.spec("uses: numbers\nuses: sums\nuses: doubles"))

	check(t, "whole splits read", source.reads.Load(), 8)
}

func TestAnEstimateKnowsWhatIsPaidForAndWhatABudgetAllows(t *testing.T) {
	source := &numbers{splits: 1, perSplit: 30}
	m := newAskingMill(t, source)
	m.Run(m.spec(doubling))

	source.perSplit = 50
	plan := m.check(t, m.spec(doubling, "prices: {input: 0, output: 1000}", "max_cost: 3.9"))

	check(t, "the estimate", describeEstimate(plan.Estimates[0]), "doubles: 50 rows, 20 calls, 30 cached")
	check(t, "its cost", fmt.Sprintf("%.2f", *plan.Estimates[0].Cost), "4.00") // 200 tokens each
	check(t, "warnings", plan.Warnings,
		[]string{"the estimate for role judge exceeds its max_cost, so a run may lose rows as over_budget"})
}

func TestAStepThatCouldComeBeforeAModelIsNamed(t *testing.T) {
	const (
		byNumber = "id: by_number, uses: filter, with: {where: n > 1}\n"
		byAnswer = "id: by_answer, uses: filter, with: {where: said <> ''}\n"
		sample   = "uses: sample, with: {n: 1}\n"
	)

	for steps, want := range map[string]string{
		byNumber:                                "by_number",
		sample:                                  "sample",
		"uses: dedup_exact, with: {text: text}": "dedup_exact",
		"uses: extend, with: {columns: {m: -n}}\n" + sample: "sample",
		byAnswer + byNumber:          "by_number",
		byAnswer:                     "",
		"uses: doubles\n" + byAnswer: "",
		byAnswer + sample:            "",
		"uses: sample, with: {n: 1, by: said}\n" + byNumber:          "",
		"uses: extend, with: {columns: {n: len(said)}}\n" + byNumber: "",
		"uses: dataset, with: {name: all}\n" + sample:                "",
		sample + "uses: dataset, from: doubles, with: {name: all}":   "",
	} {
		m := newAskingMill(t, &numbers{splits: 1, perSplit: 2})
		plan := m.check(t, m.spec("uses: numbers\nuses: doubles\n"+steps))

		var got string

		if at := slices.IndexFunc(plan.Warnings, func(w string) bool { return strings.Contains(w, "it pays") }); at >= 0 {
			_, got, _ = strings.Cut(strings.TrimSuffix(plan.Warnings[at], " above it"), "move ")
		}

		check(t, steps, got, want)
	}
}

func TestACheckWarnsOfAMissingKeyAndOfSecrets(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 1, perSplit: 2})
	plan := m.check(t, m.spec(`
		uses: numbers
		uses: doubles
		uses: redact
		uses: dataset, with: {name: out}`, "api_key_env: ROWMILL_TEST_UNSET"))

	if w := plan.Warnings; len(w) != 2 || !strings.Contains(w[0], "ROWMILL_TEST_UNSET") ||
		w[1] != "doubles: its rows are sent to the model before they are redacted" {
		t.Errorf("the warnings are %q", w)
	}

	check(t, "calls", plan.Estimates[0].Calls, 2)
}
