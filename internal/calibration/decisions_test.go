package calibration_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/review"
	"github.com/rowmill/rowmill/internal/stats"
	"github.com/rowmill/rowmill/internal/unfit"
)

// queue has a human evaluator draw all rows, after an expression has made their output, and returns those that wait.
func (b *bench) queue(output string) []review.Case {
	b.t.Helper()

	e := b.load("spot.yaml", "name: spot\nversion: 1\nkind: human\nprompt: Is it kind?\n")
	b.Run(fmt.Sprintf("- {uses: read, with: {dataset: runs}}\n- {uses: extend, with: {columns: {output: %q}}}\n"+
		"- {uses: evaluate, with: {evaluators: %q}}\n- {uses: dataset, with: {name: drawn}}", output, e.File))

	queue, err := review.Waiting(b.t.Context(), b.History(), "drawn", e, "reviews", 0)
	if err != nil {
		b.t.Fatal(err)
	}

	return queue.Cases
}

func (b *bench) decide(verdict string, cases ...review.Case) (*review.Stored, error) {
	decisions := make([]evaluator.Decision, len(cases))
	for i, c := range cases {
		decisions[i] = evaluator.Decision{
			RowID: c.RowID, Evaluator: c.Evaluator, ContentSHA256: c.ContentSHA256, Verdict: verdict, Reviewer: "lead",
		}
	}

	return review.Store(b.t.Context(), b.Config(), "drawn", "reviews", decisions)
}

func TestTheLatestDecisionsAreTheLabelsWhileTheirRowsStayTheSame(t *testing.T) {
	b := newBench(t, perfect()...)
	cases := b.queue("output")[4:]

	for _, step := range []struct {
		verdict string
		cases   []review.Case
		want    string
	}{
		{"fail", cases, "&{reviews@1 20 0 0 []}"},
		{"pass", cases[:11], "&{reviews@2 11 11 0 []}"},
		{"fail", cases[10:12], "&{reviews@3 1 1 1 []}"}, // back to what was decided at first
	} {
		if stored, err := b.decide(step.verdict, step.cases...); fmt.Sprint(stored) != step.want {
			t.Fatalf("got %v (%v), want %s", stored, err, step.want)
		}
	}

	b.request.Dataset, b.request.Label, b.request.DecisionsOf, b.request.Reviews = "drawn", "", "spot", "reviews"

	attempt, err := b.calibrate(judgeFile)
	if err != nil || attempt.Confusion != (stats.Confusion{TruePositives: 10, TrueNegatives: 10}) ||
		attempt.Reference.Reviews != "reviews@3" {
		t.Fatalf("got %+v (%v)", attempt, err)
	}

	if waiting := b.queue("output || ', and more'"); len(waiting) != 24 {
		t.Errorf("%d of the changed rows wait", len(waiting))
	}

	if _, err := b.calibrate(judgeFile); err == nil || !strings.Contains(err.Error(), "has 0 labelled good") {
		t.Errorf("calibrating on changed rows gives %v", err)
	}

	if _, err := b.decide("pass", cases[0]); !errors.Is(err, unfit.Err) {
		t.Errorf("a decision on a row as it was gives %v", err)
	}
}

func TestADecisionThatSeveralStoreAtOnceIsKeptOnce(t *testing.T) {
	b := newBench(t)
	cases := b.queue("output")

	var writers sync.WaitGroup

	for _, own := range cases[1:] {
		writers.Go(func() {
			if _, err := b.decide("pass", cases[0], own); err != nil {
				t.Error(err)
			}
		})
	}

	writers.Wait()
	b.expect("SELECT count(*) AS stored, count(DISTINCT row_id) AS subjects FROM reviews", "[map[stored:4 subjects:4]]")
}
