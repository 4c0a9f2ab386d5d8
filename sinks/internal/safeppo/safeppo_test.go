package safeppo_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/pull"
	"github.com/rowmill/rowmill/pipelines"
)

type object = map[string]any

func equal[T any](t *testing.T, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains(t *testing.T, got any, wanted ...string) {
	t.Helper()

	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %v\nwant %q in it", got, want)
		}
	}
}

func newMill(t *testing.T) *milltest.Mill {
	t.Helper()
	t.Parallel()

	return milltest.New(t)
}

// logs has episodes of two steps, e0s0, e0s1, e1s0 and so on. Three actions pay 0, 1 and 2, and the last one leaks.
func logs(episodes int) (rows []object) {
	rng := rand.New(rand.NewPCG(1, 2))

	for i := range 2 * episodes {
		episode, step, action := i/2, i%2, rng.IntN(3)
		rows = append(rows, object{
			"k": fmt.Sprintf("e%ds%d", episode, step), "episode_id": episode, "step": step, "obs": []int{1 - step, step},
			"action": action, "action_name": []string{"wait", "fix", "hack"}[action], "logprob": -math.Log(3),
			"reward": action, "costs": []int{action / 2}, "cost_names": []string{"leaks"}, "reward_version": "v1",
			"terminated": step == 1, "truncated": false, "task_id": fmt.Sprint("t", episode%5),
		})
	}

	return rows
}

func read(m *milltest.Mill, rows []object) string {
	return fmt.Sprintf("- {uses: read, with: {path: %q, id_column: k}}\n", m.JSONL(rows))
}

func train(options string) string {
	return "- {uses: safe_ppo, with: {name: p, " + options + "}}\n"
}

const briefly = "constraint_thresholds: [0], rounds: 1, batch_size: 4"

func recordOf(t *testing.T, m *milltest.Mill, ref string) (record policy.Record) {
	t.Helper()

	content, err := m.History().Lake.Attachment(t.Context(), m.Version(ref), policy.RecordFile)
	if err == nil {
		err = json.Unmarshal(content, &record)
	}

	if err != nil {
		t.Fatal(err)
	}

	return record
}

func TestOneSpecTrainsAPolicyAndAppliesIt(t *testing.T) {
	m, logged := newMill(t), []string(nil)
	steps := read(m, logs(300)) +
		train("constraint_thresholds: [0], tolerance: 0.05, rounds: 10, "+
			"learning_rate: 0.003, batch_size: 32, target_kl: 0.03") +
		"- {uses: act, with: {policy: p, prefix: new_}}\n- {uses: dataset, with: {name: out}}"

	run := m.Run(steps, func(c *pipelines.Config) { c.Log = func(_, lines string) { logged = append(logged, lines) } })

	equal(t, m.SQL("SELECT min(new_probs[2]) > 0.9 AS safe, mode(new_action_name) AS name, count(*) AS n FROM out"),
		[]object{{"safe": true, "name": "fix", "n": 600.0}})
	equal(t, m.SQL("SELECT limits_met, basis, action_names, episodes, steps FROM p"), []object{{
		"limits_met": true, "basis": "estimated", "action_names": []any{"wait", "fix", "hack"},
		"episodes": 300.0, "steps": 600.0,
	}})
	equal(t, m.SQL("SELECT updates, round(costs[1] * 3) AS thirds FROM p_curves WHERE updates IN (0, 10)"),
		[]object{{"updates": 0.0, "thirds": 1.0}, {"updates": 10.0, "thirds": 0.0}})
	equal(t, len(logged), 2)
	contains(t, logged[0], "|    leaks ", "(limit 0)", "approx_kl")

	record := recordOf(t, m, "p")
	contains(t, record.Verdict, "The limits appear to be met.", "leaks 0.0", "not a measurement")
	equal(t, []string{run.Outputs[0].Verdict, record.RewardVersion}, []string{record.Verdict, "v1"})
	equal(t, []bool{record.TrainedOn("t4", "other"), record.TrainedOn("t5", "0")}, []bool{true, false})

	again := m.Run(steps)
	equal(t, []any{again.TasksReused, again.Outputs[0].Verdict, again.Outputs[0].Unchanged},
		[]any{again.Tasks, record.Verdict, true})
}

func TestTheOrderAndTheTypesOfTheRowsMakeNoDifference(t *testing.T) {
	m, rows := newMill(t), logs(30)
	m.Run(read(m, rows) + train(briefly))

	rand.New(rand.NewPCG(3, 4)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })

	recast := `- uses: extend
  with:
    columns: {obs: "obs::FLOAT[]", action: action::DOUBLE, step: step::UTINYINT, terminated: terminated::INT,
              costs: "costs::DECIMAL(4, 2)[]", episode_id: episode_id::VARCHAR}
`
	run := m.Run(read(m, rows)+recast+train(briefly), milltest.Threads(1))
	equal(t, []any{run.TasksReused, run.Outputs[0].Unchanged}, []any{0, true})

	equal(t, m.Run(read(m, rows) + train(briefly+", seed: 1")).Outputs[0].Version, 2)
}

func TestTheVerdictIsNoSurerThanTheLogs(t *testing.T) {
	estimated := logs(100)
	estimated[7]["logprob_estimated"] = true

	for name, c := range map[string]struct {
		rows             []object
		options          string
		met              any
		verdict, warning string
	}{
		"over":      {logs(100), "[0.1]", false, "were NOT met. Mean cost per step: leaks 0.", "does not keep to its limits"},
		"few":       {logs(10), "[1]", nil, "cannot tell whether the limits were met, as they are worth only", "cannot tell"},
		"unseen":    {logs(100), "[1], actions: 5", true, "appear to be met", "2 of the 5 actions are in no row"},
		"estimated": {estimated, "[1]", true, "log-probabilities are estimates too", ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMill(t)
			run := m.Run(read(m, c.rows) + train("rounds: 1, batch_size: 8, constraint_thresholds: "+c.options))

			equal(t, m.Rows("p")[0]["limits_met"], c.met)
			contains(t, run.Outputs[0].Verdict, c.verdict)
			contains(t, run.Warnings, c.warning)
		})
	}
}

func TestRolloutsThatWouldTeachNonsenseAreRefused(t *testing.T) {
	set := func(at int, column string, value any) func([]object) []object {
		return func(rows []object) []object {
			rows[at][column] = value

			return rows
		}
	}
	without := func(at int) func([]object) []object {
		return func(rows []object) []object { return slices.Delete(rows, at, at+1) }
	}
	lacking := func(column string) func([]object) []object {
		return func(rows []object) []object {
			for _, row := range rows {
				delete(row, column)
			}

			return rows
		}
	}
	cutOff := func(next any) func([]object) []object {
		return func(rows []object) []object {
			rows[3]["terminated"], rows[3]["truncated"], rows[3]["next_obs"] = false, true, next

			return rows
		}
	}

	m := newMill(t)

	for want, spoil := range map[string]func([]object) []object{
		"needs the column `costs`":                             lacking("costs"),
		"needs the column `logprob`":                           lacking("logprob"),
		"can make it one, with `obs::DOUBLE[]`":                set(2, "obs", "[1, 0]"),
		"row e1s0: `reward` is a text":                         set(2, "reward", "much"),
		"row e1s0: `costs` is null":                            set(2, "costs", nil),
		"row e1s0: `costs` has 2 numbers, but there are 1":     set(2, "costs", []int{0, 0}),
		"row e1s0: `logprob` is null":                          set(2, "logprob", nil),
		"row e1s0: `logprob` is 0.3":                           set(2, "logprob", 0.3),
		"row e1s0: `obs` has null":                             set(2, "obs", []any{1, nil}),
		"row e1s0: `obs` has 1e+300":                           set(2, "obs", []any{1, 1e300}),
		"row e1s0: `obs` has length 1":                         set(2, "obs", []int{1}),
		"row e1s0: `action` is 1.5":                            set(2, "action", 1.5),
		"row e1s0: `action` is -1":                             set(2, "action", -1),
		"row e1s0: `action` is 3, but there are 3 actions":     set(2, "action", 3),
		"which its `action_mask` forbids":                      set(2, "action_mask", oneHot(logs(4)[2]["action"].(int)+1)),
		"row e1s0: `action_mask` has length 1":                 set(2, "action_mask", []bool{true}),
		"row e3s1: `action_name` is \"other\"":                 set(7, "action_name", "other"),
		"row e1s0: `cost_names` is [\"other\"]":                set(2, "cost_names", []string{"other"}),
		"row e1s0: `reward_version` is \"v2\", but earlier":    set(2, "reward_version", "v2"),
		"row e1s0: `reward_version` is null":                   set(2, "reward_version", nil),
		"row e1s0: `episode_id` is null":                       set(2, "episode_id", nil),
		"row e1s1: episode 1 has another `task_id`":            set(3, "task_id", "other"),
		"row e1s1: episode 1 has `step` 0 twice":               set(3, "step", 0),
		"row e1s1: episode 1 has `step` 2, but no step 1":      set(3, "step", 2),
		"row e1s1: episode 1 has `step` 1, but no step 0":      without(2),
		"row e1s0: it is the last of episode 1, but neither":   without(3),
		"row e1s0: it is `terminated` or `truncated`, but":     set(2, "terminated", true),
		"row e1s1: it is `truncated`, and so needs `next_obs`": cutOff(nil),
		"row e1s1: `next_obs` has length 1":                    cutOff([]int{1}),
	} {
		_, err := m.Try(read(m, spoil(logs(4))) + train(briefly+", actions: 3"))
		contains(t, err, want)
	}

	for step, want := range map[string]string{
		`{uses: extend, with: {columns: {reward: "if(k = 'e1s0', 'nan'::DOUBLE, 1)"}}}`: "row e1s0: `reward` is NaN",
		`{uses: filter, with: {where: step > 5}}`:                                       "no row has reached it",
		`{uses: extend, with: {columns: {obs: step}}}`:                                  "the column `obs` is int64",
	} {
		_, err := m.Try(read(m, logs(4)) + "- " + step + "\n" + train(briefly))
		contains(t, err, want)
	}

	_, empty := m.Try(read(m, nil) + train(briefly))
	contains(t, empty, "is a file empty?")

	equal(t, m.Versions(), nil)
	m.Run(read(m, cutOff([]int{1, 1})(logs(4))) + train(briefly))

	// JSON gives no type to what is always null or empty.
	bare := logs(4)
	for _, row := range bare {
		row["next_obs"], row["action_mask"], row["logprob_estimated"], row["cost_names"] = nil, nil, nil, nil
		row["costs"] = []int{}
	}

	equal(t, m.Run(read(m, bare) + train("rounds: 1, batch_size: 4")).Outputs[0].Verdict, "No limits were set.")
}

func oneHot(action int) []bool {
	mask := make([]bool, 3)
	mask[action%3] = true

	return mask
}

func TestOptionsThatContradictEachOtherAreMistakes(t *testing.T) {
	m := newMill(t)
	rows := read(m, logs(4))
	m.Run(rows + "- {uses: dataset, with: {name: golden, purpose: golden}}")

	for options, want := range map[string]string{
		"total_steps: 5":                      "`total_steps` is for `env`",
		"threshold_schedule: [1, 2]":          "limits must tighten",
		"threshold_schedule: [[2, 2]]":        "one for each of the 1 constraint_thresholds",
		"cost_names: [a, b]":                  "there are 2 cost_names, but 1",
		"cost_names: [a]":                     "but the option has [\"a\"]",
		"action_size: 2":                      "it is discrete",
		"action_names: [wait, hack, fix]":     "calls it \"hack\"",
		"start_from: golden":                  "golden is no policy",
		"start_from: nothing":                 "nothing",
		"env: {command: [sh]}":                "give `total_steps`",
		"env: {command: [no-such-program-1]}": "cannot run the environment",
	} {
		_, err := m.Try(rows + train(briefly+", "+options))
		contains(t, err, want)
	}

	_, err := m.Try("- {uses: read, with: {dataset: golden}}\n" + train(briefly))
	contains(t, err, "p would be training data")
}

func TestAScheduleEndsAtTheThresholds(t *testing.T) {
	m := newMill(t)
	m.Run(read(m, logs(4)) + train("constraint_thresholds: [0.2], threshold_schedule: [2, 1], rounds: 10, batch_size: 2"))

	equal(t, m.SQL("SELECT list(limits[1] ORDER BY updates) AS l FROM p_curves WHERE updates < 4"),
		[]object{{"l": []any{2.0, 1.0, 0.2, 0.2}}})
}

func TestAnErasureListsThePoliciesThatLearntFromItsRows(t *testing.T) {
	m := newMill(t)
	keep := func(name string) string { return "- {id: keep, uses: dataset, with: {name: " + name + "}}\n" }
	named := func(name, options string) string { return strings.Replace(train(options), "name: p", "name: "+name, 1) }

	others := logs(5)
	for _, row := range others {
		row["k"], row["task_id"] = fmt.Sprint("other-", row["k"]), "other"
	}

	learns := read(m, logs(5)) + keep("logs") + train(briefly)
	first := m.Run(learns)
	m.Run(read(m, others) + keep("others") + named("clean", briefly))
	m.Run("- {uses: read, with: {dataset: others}}\n" + named("heir", briefly+", start_from: p"))
	m.Run(read(m, logs(3)) + named("unseen", briefly))

	heir := recordOf(t, m, "heir")
	equal(t, []bool{heir.TrainedOn("t1", ""), heir.TrainedOn("other", "")}, []bool{true, true})

	past, folder := m.History(), filepath.Join(m.Dir, "pulled")
	if err := pull.Version(t.Context(), past, m.Version("p"), folder, pull.Options{}); err != nil {
		t.Fatal(err)
	}

	if _, err := os.Stat(filepath.Join(folder, policy.WeightsFile)); err != nil {
		t.Error(err)
	}

	run, err := past.Find(t.Context(), first.RunID)
	if err != nil {
		t.Fatal(err)
	}

	fate, err := past.Why(t.Context(), run, "e0s0")
	if err != nil {
		t.Fatal(err)
	}

	equal(t, fate.Drops[0].Reason, "merged")

	report, err := erasure.Erase(t.Context(), past.Lake, "task_id = 't1'", erasure.Options{})
	if err != nil {
		t.Fatal(err)
	}

	var listed []string
	for _, each := range report.Unreached {
		listed = append(listed, each.Kind+" "+each.Dataset)
	}

	equal(t, listed, []string{"policy p", "policy unseen", "policy heir", "pull p@1"})

	m.Run(learns)

	retrained := recordOf(t, m, "p@2")
	equal(t, []bool{retrained.TrainedOn("t1", ""), retrained.TrainedOn("t2", "")}, []bool{false, true})
}
