package appraise_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

type record = map[string]any

type estimate struct {
	Name, Verdict, Reason                   string
	Estimate, Low, High, IPS, SNIPS, Logged float64
	Tasks, Episodes                         int

	Effective float64 `json:"effective_tasks"`
	Unseen    float64 `json:"unseen_bound"`
}

func (e estimate) holds(truth float64) bool { return e.Low <= truth && truth <= e.High }

// logs returns episodes of two steps, each of which sees its number. Going left pays 1 and spends 1, right pays 2 at
// the second step, and waiting does nothing. Nothing ever leaks.
func logs(prefix string, episodes int, logger ...float64) (rows []record) {
	rng := rand.New(rand.NewPCG(uint64(len(prefix)), 0))

	for i := range episodes {
		for step := range 2 {
			action := 0
			for left := rng.Float64() - logger[0]; left >= 0; left -= logger[action] {
				action++
			}

			rows = append(rows, record{
				"episode_id": fmt.Sprint(prefix, "-run", i), "task_id": fmt.Sprint(prefix, i), "step": step,
				"obs": []int{1 - step, step}, "action": action, "action_name": []string{"left", "right", "wait"}[action],
				"logprob": math.Log(logger[action]), "reward": []int{1, 2 * step, 0}[action],
				"costs": []int{[]int{1, 0, 0}[action], 0}, "cost_names": []string{"spend", "leaks"},
				"terminated": step == 1, "truncated": false, "reward_version": "v1",
			})
		}
	}

	return rows
}

func heldOut(episodes int) []record { return logs("held", episodes, .5, .3, .2) }

func each(rows []record, change func(record)) []record {
	for _, r := range rows {
		change(r)
	}

	return rows
}

func reading(mill *milltest.Mill, rows []record, step string) string {
	return fmt.Sprintf("- {uses: read, with: {path: %q}}\n- %s\n", mill.JSONL(rows), step)
}

func judging(mill *milltest.Mill, rows []record, options string) string {
	return reading(mill, rows, "{uses: off_policy, with: {policy: walker, "+options+"}}")
}

// trained returns a mill with a policy that has had few rounds, and so still takes every action.
func trained(t *testing.T) *milltest.Mill {
	t.Helper()

	mill := milltest.New(t)
	mill.Run(reading(mill, logs("train", 300, .4, .3, .3),
		"{uses: safe_ppo, with: {name: walker, constraint_thresholds: [0.9, 0.02], rounds: 3}}"))

	return mill
}

func TestEstimatesAreThoseOfTheStoredPolicy(t *testing.T) {
	mill, rows := trained(t), heldOut(2000)
	mill.Through([]record{{"k": "0", "obs": []int{1, 0}}, {"k": "1", "obs": []int{0, 1}}},
		"- {uses: act, with: {policy: walker}}")

	at := milltest.RowsAs[struct{ Probs []float64 }](mill, "out")
	truth := []float64{at[0].Probs[0] + at[1].Probs[0] + 2*at[1].Probs[1], (at[0].Probs[0] + at[1].Probs[0]) / 2, 0}

	var ips, logged, weight float64

	for i, r := range rows {
		if i%2 == 0 {
			weight = 1
		}

		weight *= at[i%2].Probs[r["action"].(int)] / math.Exp(r["logprob"].(float64))
		ips, logged = ips+weight*float64(r["reward"].(int))/2000, logged+float64(r["reward"].(int))/2000
	}

	run := mill.Run(judging(mill, rows, ""))
	got := milltest.RowsAs[estimate](mill, "walker_estimates")

	for i, name := range []string{"reward", "spend", "leaks"} {
		// Nothing here is left to chance but the actions, so the model leaves next to no error.
		if e := got[i]; e.Name != name || !e.holds(truth[i]) || math.Abs(e.Estimate-truth[i]) > .005 || e.Tasks != 2000 {
			t.Errorf("%s is truly %.4f; got %+v", name, truth[i], e)
		}
	}

	if math.Abs(got[0].IPS-ips) > 1e-5 || math.Abs(got[0].Logged-logged) > 1e-9 {
		t.Errorf("IPS is %.6f and the logger earned %.6f; got %+v", ips, logged, got[0])
	}

	if e := got[2]; e.Verdict != "pass" || e.High != e.Unseen/2 || !strings.Contains(e.Reason, "none was seen") {
		t.Errorf("got %+v", e)
	}

	if said := run.Outputs[0].Verdict; !strings.Contains(said, "2,000 held-out tasks") ||
		!strings.Contains(said, "against a limit of 0.9, pass") {
		t.Errorf("the run says %q", said)
	}

	if joined := mill.SQL("FROM walker JOIN walker_estimates USING (weights_sha256)"); len(joined) != 3 {
		t.Errorf("%d estimates name the policy's weights", len(joined))
	}

	slices.Reverse(rows)

	if again := mill.Run(judging(mill, rows, ""), milltest.Threads(1)); !again.Outputs[0].Unchanged {
		t.Error("the order of the rows changed the estimates")
	}
}

func TestVerdicts(t *testing.T) {
	mill := trained(t)

	for name, c := range map[string]struct {
		rows                  []record
		options, want, reason string
	}{
		"all is well": {heldOut(1500), "min_gain: -1, must_pass: true", "pass pass pass", "within the limit"},
		"tighter limits": {
			heldOut(1500), "min_gain: 2, constraint_thresholds: [0.1, 0]", "fail fail inconclusive", "exactly 0",
		},
		"few tasks": {heldOut(90), "", "inconclusive inconclusive inconclusive", "effective sample size"},
		"few tasks in many episodes": {
			each(heldOut(1500), func(r record) { r["task_id"] = r["task_id"].(string)[:5] }), "min_gain: -1",
			"inconclusive inconclusive inconclusive", "of 10 tasks",
		},
		"wrong chances": {
			each(heldOut(1500), func(r record) { r["logprob"] = r["logprob"].(float64) - .3 }), "min_gain: -1",
			"inconclusive inconclusive inconclusive", "mean weight",
		},
		"estimated chances": {
			each(heldOut(1500), func(r record) { r["logprob_estimated"] = r["task_id"] == "held7" }),
			"min_gain: -1, constraint_thresholds: [0.1, 1]", "inconclusive inconclusive inconclusive", "estimated, not logged",
		},
	} {
		run := mill.Run(judging(mill, c.rows, c.options))
		got := milltest.RowsAs[estimate](mill, "walker_estimates")

		verdicts := got[0].Verdict + " " + got[1].Verdict + " " + got[2].Verdict
		if verdicts != c.want || !strings.Contains(got[2].Reason, c.reason) {
			t.Errorf("%s: %+v", name, got)
		}

		if said := run.Outputs[0].Verdict; !strings.HasPrefix(said, "Verdict on walker: "+got[0].Verdict) {
			t.Errorf("%s: the run says %q", name, said)
		}
	}
}

func TestItLogsATableAndWarnsOfMissingTasks(t *testing.T) {
	var shown string

	mill := trained(t)
	run := mill.Run(judging(mill, each(heldOut(50), func(r record) { delete(r, "task_id") }), "name: judged"),
		func(c *pipelines.Config) { c.Log = func(_, lines string) { shown = lines } })

	if !strings.Contains(shown, "\nspend ") || !strings.Contains(shown, "Do not rely on these figures") {
		t.Errorf("it showed %q", shown)
	}

	if !strings.Contains(fmt.Sprint(run.Warnings), "without a `task_id`") || run.Outputs[0].Dataset != "judged" {
		t.Errorf("got %+v", run)
	}
}

func TestRefusals(t *testing.T) {
	mill := trained(t)
	before := mill.Versions()

	all := func(column string, value any) []record {
		return each(heldOut(200), func(r record) { r[column] = value })
	}
	one := func(column string, value any) []record {
		rows := heldOut(200)
		rows[7][column] = value

		return rows
	}

	for want, steps := range map[string]string{
		"needs the column `logprob`":         judging(mill, each(heldOut(9), func(r record) { delete(r, "logprob") }), ""),
		":8: `logprob` is null":              judging(mill, one("logprob", nil), ""),
		"the logger is deterministic":        judging(mill, logs("held", 200, 1), ""),
		`most often action 1, "right"`:       judging(mill, logs("held", 200, .5, 0, .5), ""),
		"that the logger could not take":     judging(mill, append(heldOut(200), logs("sure", 50, 1)...), ""),
		"of 1 of the 201 episodes":           judging(mill, append(heldOut(200), logs("train", 1, .5, .5)...), ""),
		`was trained on "v1"`:                judging(mill, all("reward_version", "v2"), ""),
		"earlier rows have":                  judging(mill, one("reward_version", "v2"), ""),
		"the policy's costs are":             judging(mill, all("cost_names", []string{"leaks", "spend"}), ""),
		"`costs` has 1 numbers":              judging(mill, all("costs", []int{0}), ""),
		"`obs` has length 3, but the policy": judging(mill, all("obs", []int{1, 2, 3}), ""),
		"the policy's actions are": judging(mill,
			each(heldOut(200), func(r record) { r["action"] = 2 - r["action"].(int) }), ""),
		"but no step 0":                                       judging(mill, heldOut(200)[1:], ""),
		"two tasks at least":                                  judging(mill, heldOut(1), ""),
		"`probs` has 2 numbers":                               judging(mill, all("probs", []float64{.5, .5}), ""),
		"add up to 1":                                         judging(mill, all("probs", []float64{.5, .5, .5}), ""),
		"both must be the logger's":                           judging(mill, all("probs", []float64{.2, .3, .5}), ""),
		"the column `probs` is":                               judging(mill, all("probs", 0.5), ""),
		"the other continuous":                                judging(mill, all("action", []float64{.5}), ""),
		"1 constraint_thresholds, but":                        judging(mill, heldOut(9), "constraint_thresholds: [1]"),
		"would replace the policy":                            judging(mill, heldOut(9), "name: walker"),
		"`must_pass` is set. Verdict on walker: inconclusive": judging(mill, heldOut(9), "must_pass: true"),
		"walker_curves is no policy": reading(mill, heldOut(9),
			"{uses: off_policy, with: {policy: walker_curves}}"),
		"no row has reached it": reading(mill, heldOut(9),
			"{uses: filter, with: {where: step > 5}}\n- {uses: off_policy, with: {policy: walker@1}}"),
	} {
		if _, err := mill.Try(steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	if after := mill.Versions(); !slices.Equal(before, after) {
		t.Errorf("the lake now has %v", after)
	}
}

// Where the logger could not go right, a mask keeps the policy from it too, and also keeps act from exploring there.
func TestMasks(t *testing.T) {
	mill := trained(t)
	rows := each(logs("held", 1000, .5, 0, .5), func(r record) {
		r["k"], r["action_mask"] = fmt.Sprint(r["episode_id"], "/", r["step"]), []bool{true, false, true}
	})

	mill.Through(rows, "- {uses: off_policy, with: {policy: walker}}\n"+
		"- {id: plain, uses: act, with: {policy: walker, prefix: plain_}}\n"+
		"- {uses: act, with: {policy: walker, prefix: even_, explore: 1}}")

	got := mill.SQL(`SELECT 2 * avg(plain_probs[1]) AS truth, avg((even_action = 0)::INT) AS lefts,
		bool_and(even_action != 1 AND list_distance(even_probs, [0.5, 0, 0.5]) < 1e-9) AS even FROM out`)[0]

	e := milltest.RowsAs[estimate](mill, "walker_estimates")[0]
	if !e.holds(got["truth"].(float64)) || e.High-e.Low > .05 {
		t.Errorf("the truth is %v; got %+v", got["truth"], e)
	}

	if got["even"] != true || math.Abs(got["lefts"].(float64)-.5) > .04 {
		t.Errorf("exploring gave %v", got)
	}
}

// The logger draws from N(0, 1), and the reward is the action. So the policy is worth the mean of its own draws.
func TestContinuousActions(t *testing.T) {
	draws := func(prefix string) []record {
		rng := rand.New(rand.NewPCG(uint64(len(prefix)), 1))

		rows := make([]record, 3000)
		for i := range rows {
			a := rng.NormFloat64()
			rows[i] = record{
				"k": fmt.Sprint(i), "episode_id": fmt.Sprint(prefix, i), "step": 0, "obs": []int{1}, "action": []float64{a},
				"logprob": -(a*a + math.Log(2*math.Pi)) / 2, "reward": a, "terminated": true, "truncated": false,
				"reward_version": "v1",
			}
		}

		return rows
	}

	mill := milltest.New(t)
	mill.Run(reading(mill, draws("train"), "{uses: safe_ppo, with: {name: walker, rounds: 3}}"))
	mill.Through(draws("held"), "- {uses: off_policy, with: {policy: walker}}\n- {uses: act, with: {policy: walker}}")

	truth := mill.SQL("SELECT avg(action[1]) AS mean FROM out")[0]["mean"].(float64)
	if e := milltest.RowsAs[estimate](mill, "walker_estimates")[0]; !e.holds(truth) || e.Verdict != "pass" {
		t.Errorf("the truth is %.3f; got %+v", truth, e)
	}

	_, err := mill.Try(reading(mill, draws("held"), "{uses: act, with: {policy: walker, explore: 0.1}}"))
	if err == nil || !strings.Contains(err.Error(), "for discrete actions") {
		t.Errorf("exploring gave %v", err)
	}
}
