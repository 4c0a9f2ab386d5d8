package shape_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
)

type row = map[string]any

func sales() []row {
	return []row{
		{"k": "a", "item": "pen", "n": 2},
		{"k": "b", "item": "ink", "n": 5},
		{"k": "c", "item": "pen", "n": nil},
		{"k": "d", "item": "pad", "n": 1},
	}
}

func check[T any](t *testing.T, want, got T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// checkRefused runs each step on the sales, and expects the error to hold the text that goes with it.
func checkRefused(t *testing.T, cases map[string]string) {
	t.Helper()

	mill := milltest.New(t)

	for step, want := range cases {
		_, err := mill.Try(mill.Around(sales(), step))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
}

func TestFilterDropsFalseAndNull(t *testing.T) {
	mill := milltest.New(t)
	run, out := mill.Through(sales(), `- {uses: filter, with: {where: n > 1}}`)

	check(t, []row{{"_id": "a", "k": "a", "item": "pen", "n": 2.0}, {"_id": "b", "k": "b", "item": "ink", "n": 5.0}}, out)

	drops := map[string]string{}
	for _, drop := range mill.Drops(run) {
		drops[drop.RowID] = drop.Reason + "/" + drop.Detail
	}

	check(t, map[string]string{"c": "filtered/the condition is null", "d": "filtered/"}, drops)
}

func TestFilterGuardsTheStepsBelowIt(t *testing.T) {
	_, out := milltest.New(t).Through([]row{{"k": "a", "s": "7"}, {"k": "b", "s": "seven"}}, `
- {uses: filter, with: {where: "regexp_full_match(s, '[0-9]+')"}}
- {uses: project, with: {columns: {n: "s::int"}}}`)

	check(t, []row{{"_id": "a", "n": 7.0}}, out)
}

func TestFilterMistakes(t *testing.T) {
	checkRefused(t, map[string]string{
		`- {uses: filter, with: {where: itme = 'pen'}}`:    `no column "itme"; did you mean "item"?`,
		`- {uses: filter, with: {where: n}}`:               "true or false",
		`- {uses: filter, with: {where: random() < 0.5}}`:  "random numbers",
		`- {uses: filter, with: {where: "item::int > 1"}}`: "Could not convert string … to INT32",
	})
}
