package dedup_test

import (
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestExactAgreesWithBruteForce(t *testing.T) {
	mill, rows := milltest.New(t), corpus(1, 400)
	run, out := mill.Through(rows, `- {uses: dedup_exact, with: {text: text, keep: quality, within: team}}`)
	drops, first := dropsByRow(t, rows, out, mill.Drops(run)), map[[2]any]string{}

	for _, row := range inKeepOrder(rows) {
		kind := [2]any{row.Team, row.Text}

		drop, dropped := drops[row.K]
		if drop.RelatedID != first[kind] || dropped && drop.Reason != "exact_duplicate" {
			t.Fatalf("row %s: got %+v, but the first of its kind is %q", row.K, drop, first[kind])
		}

		if !dropped {
			first[kind] = row.K
		}
	}

	if len(drops) < 50 {
		t.Errorf("the corpus has only %d duplicates", len(drops))
	}
}

func TestExactIgnoresSpacingAndCompositionAlone(t *testing.T) {
	distinct := []any{"a + b", "a - b", "A + b", "a+b", "café", "ﬁn", "fin", "cat", "dog", "", nil, nil}
	rows := rowsOf(append(distinct, " a  +\tb\r\n", "a\u00a0+ b", "cafe\u0301", " \n")...)

	_, out := milltest.New(t).Through(rows, `- {uses: dedup_exact, with: {text: text}}`)
	expect(t, column(out, "text"), distinct...)
}
