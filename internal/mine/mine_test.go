package mine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/action/actiontest"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/mine"
	"github.com/rowmill/rowmill/internal/trajectory"
)

type runs = []*trajectory.Trajectory

// passed returns a verified success of a task, whose user has no other.
func passed(task int, lines ...string) *trajectory.Trajectory {
	t := actiontest.Run(lines...)
	t.TaskID, t.UserID = fmt.Sprint("t", task), fmt.Sprint("u", task)
	t.Outcome, t.OutcomeSource = trajectory.Accepted, trajectory.ByVerifier

	return t
}

func ended(well bool, task int, lines ...string) *trajectory.Trajectory {
	t := passed(task, lines...)
	if !well {
		t.Outcome = trajectory.Failed
	}

	return t
}

// thrice returns three tasks, each with its own number in place of # in the lines.
func thrice(lines ...string) (all runs) {
	for task := range 3 {
		own := strings.ReplaceAll(strings.Join(lines, "\x00"), "#", fmt.Sprint(101+task))
		all = append(all, passed(task, strings.Split(own, "\x00")...))
	}

	return all
}

// each returns a task for each value of a tool's one argument.
func each(tool, argument string, values ...string) (all runs) {
	for task, value := range values {
		arguments, _ := json.Marshal(map[string]string{argument: value})
		all = append(all, passed(task, tool+" "+strings.ReplaceAll(string(arguments), "!", `\u0021`)+" -> ok"))
	}

	return all
}

// mined returns the candidates in one tenant's runs, by id.
func mined(t *testing.T, all runs, kinds ...asset.Kind) (found []asset.Asset) {
	t.Helper()

	miner, err := mine.New(kinds)
	if err != nil {
		t.Fatal(err)
	}

	tallies := map[mine.Key]mine.Tally{}
	byTask := func(a, b *trajectory.Trajectory) int { return cmp.Compare(a.TaskID, b.TaskID) }

	for _, run := range slices.SortedStableFunc(slices.Values(all), byTask) {
		miner.Look(run, func(key mine.Key, s *mine.Sighting) {
			if tallies[key] == nil {
				tallies[key] = mine.NewTally(key, mine.Limits{Tasks: 3, Users: 2})
			}

			tallies[key].Add(s)
		})
	}

	findings, tried := []mine.Finding{}, 0

	for _, tally := range tallies {
		more, n := tally.Findings()
		findings, tried = append(findings, more...), tried+n
	}

	for _, f := range findings {
		if a, sound := mine.Sift(f, tried); sound {
			found = append(found, a)
		}
	}

	slices.SortFunc(found, func(a, b asset.Asset) int { return cmp.Compare(a.ID, b.ID) })

	return found
}

func only(t *testing.T, all runs, kind asset.Kind) asset.Asset {
	t.Helper()

	found := mined(t, all, kind)
	if len(found) != 1 {
		t.Fatalf("want one %s, got %+v", kind, found)
	}

	return found[0]
}

func habits() runs {
	return thrice(`db {"sql":"SELECT a FROM t WHERE id = #"} -> 1`, `sh {"command":"sort #.txt | uniq"} -> a`,
		`pay {"sum":#} !> Error: the sum is too large`, `pay {"sum":1} -> ok`)
}

func TestWhatDoesNotRecur(t *testing.T) {
	if found := mined(t, habits(), asset.Kinds()...); len(found) != 4 {
		t.Fatalf("want all kinds but a skill, got %+v", found)
	}

	for name, change := range map[string]func(*trajectory.Trajectory){
		"trials of one task":      func(run *trajectory.Trajectory) { run.TaskID = "t" },
		"one request without ids": func(run *trajectory.Trajectory) { run.TaskID = "" },
		"one user":                func(run *trajectory.Trajectory) { run.UserID = "u" },
		"three tenants":           func(run *trajectory.Trajectory) { run.TenantID = run.TaskID },
		"the model's word":        func(run *trajectory.Trajectory) { run.OutcomeSource = trajectory.ByModel },
		"failures":                func(run *trajectory.Trajectory) { run.Outcome = trajectory.Failed },
	} {
		all := habits()
		for _, run := range all {
			change(run)
		}

		if found := mined(t, all, asset.Kinds()...); len(found) > 0 {
			t.Errorf("%s gave %+v", name, found)
		}
	}
}

func TestMoreRunsInAnyOrderChangeOnlyTheCounts(t *testing.T) {
	more := append(habits(), habits()[1])
	more[3].TaskID = "a"

	want, got := mined(t, habits(), asset.Kinds()...), mined(t, more, asset.Kinds()...)
	for i := range min(len(want), len(got)) {
		if got[i].Evidence == want[i].Evidence {
			t.Errorf("%s has the same evidence", got[i].Name)
		}

		got[i].Evidence = want[i].Evidence
	}

	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALongRunGivesFewSightings(t *testing.T) {
	calls, random := 50000, rand.New(rand.NewPCG(1, 2))
	if testing.Short() {
		calls = 3 * mine.MostSteps
	}

	lines := make([]string, calls)
	for i := range lines {
		lines[i] = fmt.Sprintf(`%s_%d {"id":"x%d"} %s Error: no such thing`,
			[]string{"get", "set"}[i%2], random.IntN(20), i, []string{"->", "!>"}[random.IntN(2)])
		lines[i] = strings.Replace(lines[i], "-> Error:", "->", 1)
	}

	miner, _ := mine.New(asset.Kinds())
	seen := 0

	whole := miner.Look(passed(0, lines...), func(mine.Key, *mine.Sighting) { seen++ })
	if whole || seen > 9*mine.MostSteps {
		t.Errorf("whole is %t, with %d sightings", whole, seen)
	}
}
