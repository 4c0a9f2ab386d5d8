package recall_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/recall"
)

const parser = "Make the failing parser tests pass."

// steps reads tools from a text. One that ends in ! failed.
func steps(tools string) (all []recall.Step) {
	for tool := range strings.FieldsSeq(tools) {
		name, failed := strings.CutSuffix(tool, "!")
		all = append(all, recall.Step{Action: name, Failed: failed})
	}

	return all
}

// runs returns n cases of a task, whose ending is an outcome and a ground truth.
func runs(n int, text, ending, tools string) (cases []recall.Case) {
	outcome, truth, _ := strings.Cut(ending, " ")

	for i := range n {
		cases = append(cases, recall.Case{
			ID: fmt.Sprint(text, ending, tools, i), TaskID: text, Text: text, Outcome: outcome, GroundTruth: truth,
			Actions:     steps(tools),
			Fingerprint: recall.Fingerprint{Kind: recall.KindOf(text), Tools: recall.ToolsOf(steps(tools))},
		})
	}

	return cases
}

const won, lost, claimed = "accepted verified", "failed verified", "accepted proxy"

func ofTenant(tenant string, cases []recall.Case) []recall.Case {
	for i := range cases {
		cases[i].TenantID = tenant
	}

	return cases
}

func indexOf(t testing.TB, cases ...[]recall.Case) *recall.Index {
	t.Helper()

	var b recall.Builder

	for _, c := range slices.Concat(cases...) {
		if err := b.Add(&c); err != nil {
			t.Fatal(err)
		}
	}

	x, err := b.Index(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	return x
}

func ask(t testing.TB, x *recall.Index, q recall.Query) *recall.Advice {
	t.Helper()

	a, err := x.Recall(q)
	if err != nil {
		t.Fatal(err)
	}

	return a
}

func equal(t *testing.T, got, want any) {
	t.Helper()

	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestOnlyVerifiedSuccessesMakeAPath(t *testing.T) {
	noise := slices.Concat(runs(700, parser, claimed, "delete_tests"), runs(5, parser, "accepted unknown", "guess"),
		runs(300, parser, lost, "edit"), runs(9, "Book a flight to Oslo.", won, "book"))

	if a := ask(t, indexOf(t, noise), recall.Query{Text: parser}); a.PathSupport != nil || len(a.PreferredPath) > 0 {
		t.Errorf("got the path %v", a.PreferredPath)
	}

	x := indexOf(t, noise, runs(1, parser, won, "read read edit! edit"), runs(1, parser, won, "read edit"),
		runs(1, parser, lost, "read edit"), runs(1, parser, won, "patch"))
	a := ask(t, x, recall.Query{Text: parser})

	// Wilson's interval for 2 of 3 starts at 0.2077.
	equal(t, a.PreferredPath, []string{"read", "edit"})
	equal(t, *a.PathSupport, recall.Support{
		Count: 3, Successes: 2, Confidence: 0.2, TrajectoryIDs: []string{parser + won + "read edit0"},
	})

	for _, unlike := range []string{"the", "Make a reservation at the hotel.", "qwerty"} {
		if a := ask(t, x, recall.Query{Text: unlike}); len(a.PreferredPath)+len(a.Actions) > 0 {
			t.Errorf("%q got %v and %v", unlike, a.PreferredPath, a.Actions)
		}
	}
}

func TestThePathIsThatOfTheTaskHoweverItIsWorded(t *testing.T) {
	fixed, oslo := runs(1, parser, won, "read edit"), runs(1, "Book a flight to Oslo.", won, "book")
	guessed := runs(1, parser, lost, "guess")

	var wandered []recall.Case
	for i := range 40 {
		wandered = append(wandered, runs(1, parser, lost, fmt.Sprint("tool", i))...)
	}

	sameTask := runs(1, "Since the merge on Monday the parser tests are failing, so make them pass.", won, "read edit")
	sameTask[0].TaskID = parser

	for name, c := range map[string]struct {
		cases []recall.Case
		query recall.Query
	}{
		"other fillers":     {slices.Concat(guessed, fixed), recall.Query{Text: "Get the parser tests to pass"}},
		"one task":          {slices.Concat(wandered, fixed), recall.Query{Text: "Quickly: " + parser}},
		"a run gone astray": {slices.Concat(wandered, fixed), recall.Query{Text: parser, Steps: steps("tool1")}},
		"a nearer failure": {
			slices.Concat(guessed, oslo, runs(1, "Please make the parser tests pass again.", won, "read edit")),
			recall.Query{Text: parser},
		},
		"a nearer success of another task": {
			slices.Concat(guessed, sameTask, runs(2, "Make the failing lexer tests pass.", won, "lex"), oslo),
			recall.Query{Text: parser},
		},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, ask(t, indexOf(t, c.cases), c.query).PreferredPath, []string{"read", "edit"})
		})
	}
}

func TestFewCasesDoNotAdviseOnEverything(t *testing.T) {
	x := indexOf(t, runs(1, "I want to change my order.", won, "change"), runs(1, "请帮我修改一下地址", won, "move"),
		runs(1, "Do it.", won, "do"))

	for _, unlike := range []string{"I want to cancel my order.", "I want to see my points.", "请帮我订一下酒店"} {
		if a := ask(t, x, recall.Query{Text: unlike}); len(a.PreferredPath)+len(a.Actions) > 0 {
			t.Errorf("%q got %v and %v", unlike, a.PreferredPath, a.Actions)
		}
	}

	equal(t, ask(t, x, recall.Query{Text: "Do it."}).PreferredPath, []string{"do"})
}

func TestAdvantagesOfAWorkedExample(t *testing.T) {
	x := indexOf(t,
		runs(2, parser, won, "read edit"), runs(1, parser, won, "read edit test"), runs(1, parser, lost, "read edit"),
		runs(4, parser, claimed, "read delete"),
		runs(5, parser, "unknown unknown", "read wait"), runs(5, parser, "cancelled verified", "read wait"),
		runs(5, parser, won, "read! retry"), runs(5, "Book a flight to Oslo.", won, "read book"))

	// The returns after read are 1, 1, 0.5 and 0 for edit, and 0 four times for delete. So V = 2.5/8.
	equal(t, ask(t, x, recall.Query{Text: parser, Steps: steps("read")}).Actions, []recall.Action{
		{Action: "edit", Advantage: 2.5/4 - 2.5/8, Count: 4, Successes: 3, Confidence: 0.3},
		{Action: "delete", Advantage: -2.5 / 8, Count: 4},
	})
	equal(t, ask(t, x, recall.Query{Text: parser, Steps: steps("grep read!")}).Actions, []recall.Action{
		{Action: "retry", Count: 5, Successes: 5, Confidence: 0.56},
	})
}

func TestEquallyAlikeRunsAllHaveAChance(t *testing.T) {
	x := indexOf(t, runs(500, parser, won, "edit"), runs(500, parser, lost, "delete"))

	actions := ask(t, x, recall.Query{Text: parser}).Actions
	if len(actions) != 2 || actions[0].Action != "edit" || actions[0].Count+actions[1].Count != 10 {
		t.Errorf("got %+v", actions)
	}
}

func TestTheMostAlikeCaseComesFirst(t *testing.T) {
	x := indexOf(t, runs(1, "请帮我取消明天的订单", lost, ""), runs(3, "请帮我修改收货地址", won, ""),
		runs(1, "Sync the files.", won, "ftp"), runs(1, "Sync the files.", lost, "rsync"))

	equal(t, ask(t, x, recall.Query{Text: "取消订单"}).Cases[0].TaskID, "请帮我取消明天的订单")
	equal(t, ask(t, x, recall.Query{Text: "sync FILES", Steps: steps("rsync")}).Cases[0].Outcome, "failed")
	equal(t, ask(t, x, recall.Query{Text: "sync FILES", Steps: steps("ftp")}).Cases[0].Outcome, "accepted")
	equal(t, ask(t, x, recall.Query{Text: "qwerty"}).Cases, []recall.Match{})
}

func TestKinds(t *testing.T) {
	for text, want := range map[string]string{
		"Hi! I'd like to CANCEL, and then book anew.": "cancel", "Fix: why is it slow?": "fix", "prefix address": "",
		"请问为什么要修改": "explain", "": "",
	} {
		equal(t, recall.KindOf(text), want)
	}
}

func TestTenantsAreApart(t *testing.T) {
	own := ofTenant("a", slices.Concat(runs(2, parser, won, "edit"), runs(1, "Make the tests faster.", lost, "x")))
	other := ofTenant("b", slices.Concat(runs(9, parser, won, "leak"), runs(1, "parser parser", won, "leak")))
	theirs := []asset.Asset{{ID: "1", Tenant: "b", Description: parser, Trajectories: []string{own[0].ID}}}
	both := indexOf(t, own, other).With(theirs)

	equal(t, ask(t, both, recall.Query{Text: parser, Tenant: "a"}), ask(t, indexOf(t, own), recall.Query{Text: parser}))
	equal(t, ask(t, both, recall.Query{Text: parser, Tenant: "c"}).Cases, []recall.Match{})

	for _, x := range []*recall.Index{both, indexOf(t, own, runs(1, parser, won, ""))} {
		if _, err := x.Recall(recall.Query{Text: parser}); !errors.Is(err, recall.ErrNoTenant) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAUsersWordsReachNoOtherUser(t *testing.T) {
	cases := runs(1, parser, won, "edit")
	cases[0].UserID, cases[0].Critique = "ann", "Ask first."
	x := indexOf(t, cases)

	for user, want := range map[string]string{"ann": parser + "Ask first.", "bob": "", "": ""} {
		found := ask(t, x, recall.Query{Text: parser, User: user}).Cases[0]
		equal(t, found.Text+found.Critique, want)
	}
}

func TestPlaybooks(t *testing.T) {
	fixes, trips := runs(1, parser, won, "edit"), runs(1, "Book a flight to Oslo.", won, "book")
	x := indexOf(t, fixes, trips).With([]asset.Asset{
		{ID: "mined", Name: "lint", Description: "Lint before a commit.", Trajectories: []string{fixes[0].ID}},
		{ID: "described", Name: "parser-tests", Description: "For failing parser tests."},
		{ID: "other", Name: "seats", Description: "Count the seats.", Trajectories: []string{trips[0].ID}},
	})

	var ids []string
	for _, p := range ask(t, x, recall.Query{Text: parser}).Playbooks {
		ids = append(ids, p.AssetID)
	}

	equal(t, ids, []string{"mined", "described"})
	equal(t, ask(t, x.With(nil), recall.Query{Text: parser}).Playbooks, []recall.Playbook{})
}

func TestAdviceKeepsToAnyBudgetAndCountsWhatItOmits(t *testing.T) {
	x := indexOf(t, runs(4, parser, won, "read edit test"), runs(4, parser, lost, "guess")).With([]asset.Asset{
		{ID: "long", Description: parser, Content: strings.Repeat("word ", 3000)},
		{ID: "short", Description: parser, Content: "Read first."},
	})

	for budget := recall.MinBudget; budget <= 1500; budget += 13 {
		a := ask(t, x, recall.Query{Text: parser, Budget: budget})

		if text, err := json.Marshal(a); err != nil || gateway.EstimateText(string(text)) > int64(budget) {
			t.Fatalf("in %d tokens: %s, %v", budget, text, err)
		}

		equal(t, []int{len(a.Cases) + a.Omitted.Cases, len(a.Actions) + a.Omitted.Actions}, []int{5, 2})
		equal(t, len(a.Playbooks)+a.Omitted.Playbooks, 2)
		equal(t, a.Omitted.PreferredPath, a.PathSupport == nil)
	}

	equal(t, ask(t, x, recall.Query{Text: parser}).Omitted, recall.Omitted{Playbooks: 1})
}

func TestVectorsFindOtherWords(t *testing.T) {
	cases := slices.Concat(runs(1, "Send my money back.", won, "refund"), runs(1, "Where is the parcel?", won, "track"))
	cases[0].Vector, cases[1].Vector = []float64{3, 4}, []float64{-4, 3}
	cases[0].VectorModel, cases[1].VectorModel = "m", "m"
	x := indexOf(t, cases)

	// No word is shared, and the cosine is 0.96.
	a := ask(t, x, recall.Query{Text: "Reimburse me", Vector: []float64{4, 3}})
	if len(a.Cases) != 1 || math.Abs(a.Cases[0].Score-0.48) > 0.001 || x.VectorModel("") != "m" {
		t.Errorf("got %+v from %q", a.Cases, x.VectorModel(""))
	}

	equal(t, a.PreferredPath, []string{"refund"})

	var b recall.Builder

	cases[1].VectorModel = "other"
	if err := errors.Join(b.Add(&cases[0]), b.Add(&cases[1])); err == nil {
		t.Error("the vectors of two models were mixed")
	}

	for _, q := range []recall.Query{
		{Text: " "},
		{Text: "a", Limit: -1},
		{Text: "a", Budget: 10},
		{Text: "a", Vector: []float64{1}},
		{Text: "a", Vector: []float64{1, math.NaN()}},
	} {
		if _, err := x.Recall(q); !errors.Is(err, recall.ErrQuery) {
			t.Errorf("%+v: got %v", q, err)
		}
	}
}
