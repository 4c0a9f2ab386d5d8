package reward_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
)

type row = map[string]any

func check(t *testing.T, want, got any) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func checkRefused(t *testing.T, rows any, cases map[string]string) {
	t.Helper()

	mill := milltest.New(t)

	for steps, want := range cases {
		if _, err := mill.Try(mill.Around(rows, steps)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", steps, err, want)
		}
	}
}

func TestTermsAreSummedAndCostsKeepTheirOrder(t *testing.T) {
	t.Parallel()

	_, out := milltest.New(t).Through([]row{{"k": "a", "reward": 1, "calls": 4, "leaked": true}}, `
- uses: reward
  with:
    terms: {solved: 10 * reward, length: "-0.5 * calls -- a comment"}
    costs: {leaks: leaked, calls: calls}`)

	check(t, 8.0, out[0]["reward"])
	check(t, row{"length": -2.0, "solved": 10.0}, out[0]["reward_terms"])
	check(t, []any{1.0, 4.0}, out[0]["costs"])
	check(t, []any{"leaks", "calls"}, out[0]["cost_names"])
}

func TestAMissingInputIsADrop(t *testing.T) {
	t.Parallel()

	rows := []row{
		{"k": "whole", "x": 1, "n": 1, "s": row{"ok": true}, "j": `{"v": 1}`},
		{"k": "bare", "n": 0, "s": row{}, "j": `{}`},
	}

	// The value is that of the whole row, and kept says whether the other has one.
	cases := map[string]struct {
		value float64
		kept  bool
	}{
		"x":                                  {1, false},
		"1 / n":                              {1, false},
		"CASE WHEN s.ok THEN 5 ELSE -10 END": {5, false},
		"CASE x WHEN 1 THEN 2 ELSE 3 END":    {2, false},
		"if((j->>'v')::INT > 0, 2, 3)":       {2, false},
		"GREATEST(0, least(x, 0.5))":         {0.5, false},
		"least(n / n, 7)":                    {1, false},
		"n / n > 0.5":                        {1, false},
		"n / n BETWEEN 0 AND 2":              {1, false},
		"greatest(coalesce(x, 0), -1)":       {1, true},
		"if(x IS NULL, 0, x)":                {1, true},
		"CASE WHEN n = 0 THEN 0 WHEN x > 0 THEN 4 END":                   {4, true},
		"len([v FOR v IN [n, 2] IF v > 0 AND 'it''s' != k AND k != ''])": {2, true},
	}

	// One run takes all terms, each in a step of its own.
	mill, terms := milltest.New(t), slices.Sorted(maps.Keys(cases))
	steps := []string{"- {id: rows, uses: read, with: {path: " + mill.JSONL(rows) + "}}"}

	var want []row

	for i, term := range terms {
		steps = append(steps, fmt.Sprintf("- {id: t%d, uses: reward, from: rows, with: {terms: {it: %q}}}", i, term),
			fmt.Sprintf("- {uses: dataset, with: {name: t%d}}", i))
	}

	run, lost := mill.Run(strings.Join(steps, "\n")), map[string]bool{}
	check(t, "partial", string(run.Status))

	for _, drop := range mill.Drops(run) {
		lost[drop.Step] = drop.Reason == "bad_reward" && strings.HasPrefix(drop.Detail, `the term "it" is`)
	}

	var queries []string

	for i, term := range terms {
		want = append(want, row{"i": float64(i), "reward": cases[term].value})
		queries = append(queries, fmt.Sprintf("SELECT %d AS i, reward FROM t%[1]d WHERE k = 'whole'", i))

		if lost[fmt.Sprint("t", i)] == cases[term].kept {
			t.Errorf("%s: the bare row's being kept should be %v", term, cases[term].kept)
		}
	}

	check(t, want, mill.SQL(strings.Join(queries, " UNION ALL ")+" ORDER BY i"))
}

func TestCostsAreNotForgottenInSilence(t *testing.T) {
	t.Parallel()

	run, out := milltest.New(t).Through([]row{{"k": "a", "x": 1, "costs": []int{3}}}, `
- {id: keeps, uses: reward, with: {terms: {a: x}, costs: {secrets: "costs[1]"}}}
- {id: forgets, uses: reward, with: {terms: {a: "costs[1]"}}}`)

	check(t, 3.0, out[0]["reward"])

	if len(run.Warnings) != 1 || !strings.HasPrefix(run.Warnings[0], "forgets: the rows' `costs` are replaced") {
		t.Errorf("got %q", run.Warnings)
	}
}

func TestAMissingCostAndAnEndlessSumAreDrops(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	run, _ := mill.Through([]row{{"k": "a", "x": 1}, {"k": "b", "x": 1e308, "c": 0}, {"k": "c", "x": 1, "c": 0}},
		`- {uses: reward, with: {terms: {a: x, b: x}, costs: [c]}}`)

	drops := mill.Drops(run)
	check(t, []string{
		"the cost \"c\" is null, or needs a value that is null or NaN; `c` is null", "the sum of the terms is infinite",
	}, []string{drops[0].Detail, drops[1].Detail})
}

func TestOneHashOneOutput(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	path := mill.JSONL([]row{{"x": 1}})

	run := func(with string) (hash string, out row) {
		record := mill.Run("- {uses: read, with: {path: " + path + "}}\n- {uses: reward, with: {" + with + "}}\n" +
			"- {uses: dataset, with: {name: out}}")

		return record.SpecSHA256, mill.Rows("out")[0]
	}

	// The sum of these depends on their order.
	hash, out := run("terms: {a: 1e16, b: x, c: -1e16}, costs: {p: x, q: 2}")
	sameHash, sameOut := run("costs: {p: x, q: 2}, terms: {c: -1e16, a: 1e16, b: x}")
	check(t, []any{hash, out}, []any{sameHash, sameOut})

	for _, with := range []string{
		"terms: {a: 1e16, b: x, c: -1e16}, costs: {q: 2, p: x}",
		"terms: {a: 1e16, b: x, c: -1e15}, costs: {p: x, q: 2}",
	} {
		if otherHash, other := run(with); otherHash == hash || other["reward_version"] == out["reward_version"] {
			t.Errorf("%s has the same hash or version", with)
		}
	}
}

func TestAJudgesScoreDoesNotPassForAVerifiedOne(t *testing.T) {
	t.Parallel()

	chat := func(reply string, score int) row {
		return row{
			"task_id": "t", "outcome": "accepted", "outcome_source": "verifier",
			"judge": score, "judge_by": row{"source": "model", "model": "small", "prompt_sha256": "0"},
			"messages": []row{{"role": "user", "content": "Hi"}, {"role": "assistant", "content": reply}},
		}
	}

	mill := milltest.New(t)
	steps := "- {uses: read_chats, with: {path: " + mill.JSONL([]row{chat("Yes", 7), chat("No", 2)}) + `}}
- {uses: extend, with: {columns: {half: judge / 2}}}
- {uses: reward, with: {terms: {judged: half}}}
- {uses: dataset, with: {name: scored}}
`

	if _, err := mill.Try(steps + "- {uses: preference, with: {name: pairs}}"); err == nil ||
		!strings.Contains(err.Error(), "`reward` is model-labelled") {
		t.Errorf("got %v", err)
	}

	mill.Run(steps + "- {uses: preference, with: {name: pairs, score: reward}}")
	check(t, []row{{"reward": 3.5, "model": "small"}}, mill.SQL("SELECT reward, reward_by.model FROM scored LIMIT 1"))
	check(t, 1, len(mill.Rows("pairs")))
}

func TestRewardMistakes(t *testing.T) {
	t.Parallel()

	checkRefused(t, []row{{"k": "a", "x": 1}}, map[string]string{
		`- {uses: reward, with: {costs: {a: x}}}`:                `needs the option "terms"`,
		`- {uses: reward, with: {terms: {a: k}}}`:                "must be a number",
		`- {uses: reward, with: {terms: {a: y}}}`:                `no column "y"`,
		`- {uses: reward, with: {terms: {a: x, A: x}}}`:          "two terms are named",
		`- {uses: reward, with: {terms: {a: x}, costs: [x, x]}}`: "two costs are named",
	})
}
