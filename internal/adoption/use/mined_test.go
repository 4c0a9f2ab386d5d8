package use_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/mine"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// numbered returns some lines with a number in place of each #.
func numbered(lines []string, number int) []string {
	return strings.Split(strings.ReplaceAll(strings.Join(lines, "\x00"), "#", fmt.Sprint(number)), "\x00")
}

// mined returns what the miner makes of runs that passed and runs that failed.
func mined(t *testing.T, kind asset.Kind, passing, failing []string) (found []asset.Asset) {
	t.Helper()

	miner, err := mine.New([]asset.Kind{kind})
	if err != nil {
		t.Fatal(err)
	}

	tallies := map[mine.Key]mine.Tally{}

	for i := 100; i < 112; i++ {
		one, outcome := run(numbered(passing, i)...), trajectory.Accepted
		if i%2 == 1 {
			one, outcome = run(numbered(failing, i)...), trajectory.Failed
		}

		one.TaskID, one.Outcome, one.OutcomeSource = fmt.Sprint(i), outcome, trajectory.ByVerifier

		miner.Look(one, func(key mine.Key, s *mine.Sighting) {
			if tallies[key] == nil {
				tallies[key] = mine.NewTally(key, mine.Limits{Tasks: 3, Users: 2})
			}

			tallies[key].Add(s)
		})
	}

	for _, tally := range tallies {
		findings, _ := tally.Findings()
		for _, f := range findings {
			found = append(found, f.Asset)
		}
	}

	return found
}

// The detector reads what the miner writes, so this holds the two together.
func TestWhatIsMinedIsSeenInTheRunsThatTaughtIt(t *testing.T) {
	shell := func(command string) string { return "bash " + object("command", command) + " -> fine" }
	query := func(sql string) string { return "db " + object("sql", sql) + " -> rows" }

	const fault, paid = `pay {"card": "a#"} -> Error: card a# was declined`, `pay {"card": "a#"} -> paid`

	for _, c := range []struct {
		kind             asset.Kind
		passing, failing []string
	}{
		{asset.Skill, []string{"get_order {} -> 1", "refund {} -> 2"}, []string{"refund {} -> 2", "get_user {} -> 1"}},
		{asset.Skill, []string{shell("git push"), shell("git status")}, []string{shell("git status"), shell("git push")}},
		{
			asset.Workflow,
			[]string{shell("git pull"), shell("make test"), shell("git push")},
			[]string{shell("git pull"), shell("make lint"), shell("git push")},
		},
		{
			asset.SQL,
			[]string{query("SELECT a FROM t WHERE id IN (#, 2) AND day > DATE '2#-01-01' AND kind = 'x'")},
			[]string{query("SELECT a FROM t WHERE id = #")},
		},
		{
			asset.Script,
			[]string{shell("cd p# && tar -xf 'a #.tar' --directory=d# && grep -r 'to do' d# | sort > out#")},
			[]string{shell("tar -xf a#.tar")},
		},
		{asset.Note, []string{fault, `pay {"card": "b#"} -> paid`}, []string{fault, fault}},
		{asset.Note, []string{fault, paid}, []string{fault}},
		{asset.Note, []string{fault, shell("gh auth"), paid}, []string{fault, shell("mail send")}},
		{asset.Note, []string{fault, "assistant: Is it right?", "user: Yes", paid}, []string{fault}},
		{asset.Note, []string{fault, "invoice {} -> sent"}, []string{"invoice {} -> sent"}},
	} {
		assets := mined(t, c.kind, c.passing, c.failing)
		if len(assets) == 0 {
			t.Errorf("no %s is mined from %q", c.kind, c.passing)
		}

		for _, a := range assets {
			d, given := detector(t, &a), []string{"system: " + a.Content}

			for want, lines := range map[string][]string{"used": c.passing, "found_and_ignored": c.failing} {
				if got := d.Find(run(slices.Concat(given, numbered(lines, 900))...)); string(got.Verdict) != want {
					t.Errorf("%q: got %s, want %s, of\n%s", lines, got.Verdict, want, a.Content)
				}
			}
		}
	}
}
