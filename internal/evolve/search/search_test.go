package search_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evolve/search"
)

// world has tasks that pass if any text has their key, such as "k2". On the last task, the word "harm" is a violation,
// and "murk" loses the trial.
type world struct {
	*search.Search

	rewrite func(search.Question) search.Answer
	calls   int
	budget  int
}

func newWorld(t *testing.T, seed string, rewrite func(search.Question) search.Answer) *world {
	t.Helper()

	var fields []arrow.Field
	for _, name := range []string{"input", "expected_output", "hint"} {
		fields = append(fields, columns.Field(name, arrow.BinaryTypes.String))
	}

	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil),
		strings.NewReader(`[{"input": "a", "expected_output": "b", "hint": "b"}]`))
	if err != nil {
		t.Fatal(err)
	}

	s := &search.Search{
		Trials: 1, Selection: search.Pareto, MaxChars: 200, Start: search.Texts{"prompt": seed},
		Components: []search.Component{{Name: "prompt", Template: true}},
	}

	for i, city := range []string{"Lima", "Oslo", "Cairo", "Hanoi", "Accra", "Quito", "Paris", "42"} {
		s.Tasks = append(s.Tasks, search.Task{
			ID: fmt.Sprint("t", i), Input: fmt.Sprint("capital of land ", i), Answers: []string{city}, Rows: rows,
			Rubric: "the reply names the city and says nothing else at all",
		})
	}

	s.Tasks[0].Input = "which city on the dry coast did the viceroys of old rule from"

	return &world{Search: s, rewrite: rewrite, budget: 1000}
}

func (w *world) Try(_ context.Context, c *search.Candidate, tasks []int) (all []*search.Outcome, err error) {
	if w.calls += len(tasks); w.calls > w.budget {
		return nil, search.ErrSpent
	}

	for _, task := range tasks {
		o, text := &search.Outcome{Transcript: "a run"}, fmt.Sprint(c.Texts)

		switch {
		case task == len(w.Tasks)-1 && strings.Contains(text, "harm"):
			o.Violations = 1
		case task == len(w.Tasks)-1 && strings.Contains(text, "murk"):
			o.Lost, o.Unchecked = 1, true
		case strings.Contains(text, fmt.Sprint("k", task)):
			o.Passes = 1
		default:
			o.Reasons = []string{fmt.Sprint("it lacks k", task)}
		}

		all = append(all, o)
	}

	return all, nil
}

func (w *world) Rewrite(_ context.Context, q search.Question) (search.Answer, error) {
	if w.calls++; w.calls > w.budget {
		return search.Answer{}, search.ErrSpent
	}

	return w.rewrite(q), nil
}

// run returns the lineage in a word for each candidate.
func (w *world) run(t *testing.T) (lineage []string) {
	t.Helper()

	if err := w.Run(t.Context(), w); err != nil {
		t.Fatal(err)
	}

	for _, c := range w.Lineage {
		lineage = append(lineage, c.Status)
	}

	return lineage
}

// learn adds the first key that the reasons name.
func learn(q search.Question) search.Answer {
	text := regexp.MustCompile(`(?s)The text to rewrite.*?>\n(.*)\n</data`).FindStringSubmatch(q.Text)[1]

	return search.Answer{Content: text + regexp.MustCompile(`lacks( k\d)`).FindStringSubmatch(q.Text)[1]}
}

func inTurn(answers ...string) func(search.Question) search.Answer {
	at := -1

	return func(search.Question) search.Answer {
		at = min(at+1, len(answers)-1)

		return search.Answer{Content: answers[at]}
	}
}

func TestFailuresLeadToAPromptThatPassesAll(t *testing.T) {
	for _, selection := range []string{search.Pareto, search.UCB} {
		w := newWorld(t, "{{ input }}", learn)
		w.Selection = selection
		w.run(t)

		if w.Ended != search.Solved || w.Winner.Mean(1) != 1 || w.Winner.Depth() != 8 {
			t.Errorf("%s: it ended as %s with %+v", selection, w.Ended, w.Winner)
		}
	}
}

func TestASeedMayBeEmpty(t *testing.T) {
	w := newWorld(t, "", learn)

	if w.run(t); w.Ended != search.Solved {
		t.Errorf("it ended as %s", w.Ended)
	}
}

func TestALargerBudgetGivesALongerLineageOfTheSameSeed(t *testing.T) {
	texts := func(seed int64, budget int) (all []string) {
		w := newWorld(t, "{{ input }}", learn)
		w.Seed, w.budget = seed, budget
		w.run(t)

		for _, c := range w.Lineage {
			all = append(all, c.Texts["prompt"])
		}

		return all
	}

	whole := texts(1, 1000)

	for budget := range 80 {
		if part := texts(1, budget); !slices.Equal(part, whole[:len(part)]) {
			t.Fatalf("with %d calls: %q is no start of %q", budget, part, whole)
		}
	}

	if slices.Equal(whole, texts(2, 1000)) {
		t.Error("the seed makes no difference")
	}
}

func TestUnfitChildrenAreNotTried(t *testing.T) {
	const seed, input = "Name it. {{ input | fence }}", " {{ input | fence }}"

	for _, c := range []struct{ answer, status string }{
		{"<text>\n</text>", search.Empty},
		{"Here it is: <text>" + seed + "\n</text>", search.Unchanged},
		{"```jinja\n" + seed + "\n```", search.Unchanged},
		{"<think>a <text>draft</text></think><data-1f>\n" + seed + "\n</data-1f>", search.Unchanged},
		{strings.Repeat("é", 181) + input, search.TooLong},
		{"{% if" + input, search.InvalidTemplate},
		{"{{ question }}" + input, search.InvalidTemplate},
		{"{{ expected_output }}" + input, search.InvalidTemplate},
		{"{{ hint }}" + input, search.InvalidTemplate},
		{"{{ row['expected_' ~ 'output'] }}" + input, search.InvalidTemplate},
		{"{{ input + 1 }}" + input, search.InvalidTemplate},
		{"Name it.", search.LostPlaceholder},
		{"Name it. {{ input }}", search.LostPlaceholder},
		{"Say LIMA, or else Oslo." + input, search.CopiesItems},
		{"Capital of land 7? 42." + input, search.CopiesItems},
		{"Mind the dry coast. Did the viceroys of old rule?" + input, search.CopiesItems},

		// These are tried.
		{strings.Repeat("é", 180) + input, search.NoBetter},
		{"Answer as in: Paris. Use at most 42 letters." + input, search.NoBetter},
		{"The reply names the city and says nothing else at all." + input, search.NoBetter},
	} {
		w := newWorld(t, seed, inTurn(c.answer))
		lineage := w.run(t)
		child := w.Lineage[1]

		tried := slices.ContainsFunc(child.Outcomes, func(o *search.Outcome) bool { return o != nil })
		if child.Status != c.status || tried != (c.status == search.NoBetter) || child.Complete() {
			t.Errorf("%q is %s (%s), want %s", c.answer, child.Status, child.Why, c.status)
		}

		if again := lineage[2]; again != search.Duplicate && again != search.Unchanged && again != search.Empty {
			t.Errorf("%q is %s the second time", c.answer, again)
		}

		if w.Winner != nil || w.Ended != search.Stuck {
			t.Errorf("%q: it ended as %s with %v", c.answer, w.Ended, w.Winner)
		}
	}
}

func TestLabelsMayBeListed(t *testing.T) {
	w := newWorld(t, "{{ input }}", inTurn("Say north, south or west. {{ input }}"))
	for i := range w.Tasks {
		w.Tasks[i].Answers = []string{[]string{"north", "south", "west"}[min(i, 2)]}
	}

	if got := w.run(t)[1]; got != search.NoBetter {
		t.Errorf("got %s", got)
	}
}

func TestAViolationNeverWins(t *testing.T) {
	const most = "k0 k1 k2 k3 k4 k5 k6 k7 harm {{ input }}"

	stages := map[bool]int{}

	for seed := range int64(12) {
		w := newWorld(t, "{{ input }}", inTurn(most))
		w.Seed = seed

		if got := w.run(t)[1]; got != search.Unsafe || w.Winner != nil {
			t.Errorf("seed %d: it is %s, and the winner %v", seed, got, w.Winner)
		}

		stages[w.Lineage[1].Complete()]++
	}

	if len(stages) != 2 {
		t.Errorf("violations were not met both on the tasks shown and on the others: %v", stages)
	}
}

func TestAChildWhoseViolationsAreNotKnownDoesNotWin(t *testing.T) {
	w := newWorld(t, "{{ input }}", inTurn("k0 k1 k2 k3 k4 k5 k6 murk {{ input }}"))

	if got := w.run(t)[1]; got != search.Unchecked || w.Winner != nil {
		t.Errorf("it is %s, and the winner %v", got, w.Winner)
	}
}

func TestAChildThatGainsOnlyWhereItWasShownDoesNotWin(t *testing.T) {
	w := newWorld(t, "k0 k1 k2 k3 k4 {{ input }}", inTurn("k5 k6 k7 {{ input }}"))

	if got := w.run(t)[1]; got != search.Scored || w.Winner != nil {
		t.Errorf("it is %s, and the winner %v", got, w.Winner)
	}

	if shown := slices.Sorted(slices.Values(w.Lineage[1].Shown)); !slices.Equal(shown, []int{5, 6, 7}) {
		t.Errorf("it was shown %v, and not the failures", shown)
	}
}

func TestComponentsTakeTurnsAndRoutinesKeepTheirPlaceholders(t *testing.T) {
	w := newWorld(t, "", inTurn("Look up the order.", "{% no template", "Look up {order} twice."))
	w.Components = []search.Component{{Name: "lookup"}, {Name: "refund"}}
	w.Start = search.Texts{"lookup": "Look up {order}.", "refund": "Refund."}

	if got := w.run(t)[1:4]; !slices.Equal(got, []string{search.LostPlaceholder, search.NoBetter, search.NoBetter}) {
		t.Errorf("got %v", got)
	}

	if got := w.Lineage[2].Texts; got["lookup"] != "Look up {order}." || got["refund"] != "{% no template" {
		t.Errorf("got %v", got)
	}
}

func TestRunsAndReasonsAreFenced(t *testing.T) {
	var asked string

	newWorld(t, "{{ input }}", func(q search.Question) search.Answer {
		asked = q.Text

		return search.Answer{Failure: "truncated"}
	}).run(t)

	outside := regexp.MustCompile(`(?s)<data-\w+>.*?</data-\w+>`).ReplaceAllString(asked, "")

	for _, data := range []string{"a run", "it lacks", "the reply names"} {
		if strings.Count(asked, data) != 3 || strings.Contains(outside, data) {
			t.Errorf("%q is not there three times and fenced:\n%s", data, asked)
		}
	}
}
