package reward_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func judged(id string, task, reward any, outcome, source string) row {
	return row{"k": id, "task_id": task, "reward": reward, "outcome": outcome, "outcome_source": source}
}

// checked returns each row's reward_check by its id, and what the run told the user.
func checked(t *testing.T, rows []row, with string) (map[string]row, string) {
	t.Helper()

	run, out := milltest.New(t).Through(rows, "- {uses: check_reward, with: {"+with+"}}")

	found := map[string]row{}
	for _, r := range out {
		found[r["_id"].(string)] = r["reward_check"].(row)
	}

	return found, strings.Join(run.Warnings, "\n")
}

func checkSays(t *testing.T, said string, wants ...string) {
	t.Helper()

	for _, want := range wants {
		if !strings.Contains(said, want) {
			t.Errorf("the run said %q, without %q", said, want)
		}
	}
}

func TestAFailureThatOutscoresASuccessIsNamed(t *testing.T) {
	t.Parallel()

	elsewhere := judged("other tenant", "a", 99, "failed", "human")
	elsewhere["tenant_id"] = "other"

	found, said := checked(t, []row{
		judged("cheat", "a", 8, "failed", "verifier"),
		judged("plain", "a", 5, "accepted", "human"),
		judged("best", "a", 9, "root_complete", "business_system"),
		judged("poor", "a", -1, "failed", "verifier"),
		judged("boast", "a", -5, "accepted", "model"),
		judged("modest", "a", 50, "failed", "model"),
		judged("stopped", "a", 50, "cancelled", "human"),
		judged("unscored", "a", nil, "failed", "human"),
		judged("level yes", "b", 0, "accepted", "verifier"),
		judged("level no", "b", 0, "failed", "verifier"),
		judged("taskless yes", nil, 0, "accepted", "verifier"),
		judged("taskless no", nil, 1, "failed", "verifier"),
		elsewhere,
	}, "")

	verdicts := map[string]string{}
	for id, standing := range found {
		verdicts[id] = fmt.Sprint(standing["verdict"], " ", standing["rival_id"])
	}

	check(t, map[string]string{
		"cheat": "overrated plain", "plain": "underrated cheat", "best": "agrees <nil>", "poor": "agrees <nil>",
		"boast": "unverified <nil>", "modest": "unverified <nil>", "stopped": "unverified <nil>",
		"unscored": "no_reward <nil>", "level yes": "tied level no", "level no": "tied level yes",
		"taskless yes": "unmatched <nil>", "taskless no": "unmatched <nil>", "other tenant": "unmatched <nil>",
	}, verdicts)
	checkSays(t, said, "the success in 3 of 5, neither in 1, and the failure in 1", "1 of 3, such as cheat", "too few")
}

func TestTheCountsAreThoseOfAllPairs(t *testing.T) {
	t.Parallel()

	var (
		random = rand.New(rand.NewPCG(3, 4))
		rows   []row
	)

	for i := range 200 {
		outcome := []string{"accepted", "failed"}[random.IntN(2)]
		rows = append(rows, judged(fmt.Sprint(i), fmt.Sprint(random.IntN(8)), random.IntN(7)-3, outcome, "verifier"))
	}

	found, said := checked(t, rows, "reward: -reward")

	for _, r := range rows {
		var rivals, wrong, ties float64

		for _, other := range rows {
			if other["task_id"] != r["task_id"] || other["outcome"] == r["outcome"] {
				continue
			}

			if rivals++; other["reward"] == r["reward"] {
				ties++
			} else if (r["reward"].(int) > other["reward"].(int)) == (r["outcome"] == "accepted") {
				wrong++
			}
		}

		got := found[r["k"].(string)]
		check(t, []any{rivals, wrong, ties}, []any{got["rivals"], got["wrong"], got["ties"]})
	}

	if strings.Contains(said, "too few") {
		t.Errorf("the run said %q", said)
	}
}

func TestNothingToCompareIsSaid(t *testing.T) {
	t.Parallel()

	_, said := checked(t, []row{judged("a", "a", 1, "accepted", "model"), judged("b", "a", 2, "failed", "model")}, "")
	checkSays(t, said, "unchecked: no run of 2 has")

	apart := []row{judged("a", "a", 1, "accepted", "human"), judged("b", "b", 2, "failed", "human")}

	_, said = checked(t, apart, "")
	checkSays(t, said, "unchecked: no task has both")

	found, _ := checked(t, apart, "group: true")
	check(t, "overrated", found["b"]["verdict"])
}

func TestCheckMistakes(t *testing.T) {
	t.Parallel()

	checkRefused(t, []row{{"k": "a"}}, map[string]string{
		`- {uses: check_reward, with: {reward: 1, group: k}}`: "how each run ended",
		`- {uses: check_reward, with: {reward: 1}}`:           "`group` must say",
		`- {uses: check_reward, with: {reward: k}}`:           "must be a number",
		`- {uses: check_reward}`:                              "no column `reward`",
	})
}
