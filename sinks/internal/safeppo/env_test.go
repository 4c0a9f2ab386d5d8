package safeppo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/process"
)

// counting is an environment that cuts each episode off after three steps, and never allows action 1.
const counting = `
while read -r request; do
	case $request in *reset*) n=0 ;; *) n=$((n + 1)) ;; esac
	[ $n = 3 ] && cut=true || cut=false
	echo '{"obs": ['$n'], "reward": PAY, "costs": [0.5], "terminated": false, "truncated": '$cut', MASK "info": {}}'
done`

func collect(m *milltest.Mill, script, env, options string) string {
	return train(fmt.Sprintf("constraint_thresholds: [0.5], n_steps: 8, total_steps: 20, n_epochs: 1, "+
		"env: {command: [sh, %q], %s}, %s", m.Write("env.sh", script), env, options))
}

func TestItPublishesTheRolloutsThatItCollects(t *testing.T) {
	m := newMill(t)
	script := strings.Replace(counting, "MASK", `"action_mask": [true, false, true],`, 1)
	steps := collect(m, strings.Replace(script, "PAY", "1", 1), "", "action_names: [a, b, c], cost_names: [usd]")

	contains(t, m.Run(steps).Outputs[0].Verdict,
		"The limits were met. Mean cost per step: usd 0.5, within", "9 fresh steps")
	equal(t, m.SQL(`SELECT count(*) AS n, count(DISTINCT episode_id) AS episodes, count(next_obs) AS cut,
		list_sort(list(DISTINCT action_name)) AS taken, bool_and(obs = [step]) AS seen FROM p_rollouts`),
		[]object{{"n": 20.0, "episodes": 7.0, "cut": 7.0, "taken": []any{"a", "c"}, "seen": true}})
	equal(t, m.Run(steps).Outputs[0].Unchanged, true)

	// Its episodes have three steps.
	contains(t, m.Run(strings.Replace(steps, "n_steps: 8", "n_steps: 2", 1)).Outputs[0].Verdict,
		"on 3 fresh steps. Beware: episodes of 3 steps are longer than `n_steps`")

	// The spec is the same, but the program is not.
	m.Write("env.sh", strings.Replace(script, "PAY", "2", 1))
	m.Run(steps)
	equal(t, m.SQL("SELECT mean_return FROM p"), []object{{"mean_return": 6.0}})

	m.Run("- {uses: read, with: {dataset: p_rollouts}}\n" +
		train("constraint_thresholds: [0.5], rounds: 1, batch_size: 4, start_from: p"))
	equal(t, m.SQL("SELECT actions, action_names, cost_names, steps FROM p"),
		[]object{{"actions": 3.0, "action_names": []any{"a", "b", "c"}, "cost_names": []any{"usd"}, "steps": 20.0}})
}

func TestContinuousActionsAreCollectedLearntAgainAndApplied(t *testing.T) {
	m := newMill(t)
	script := strings.NewReplacer("MASK", "", "PAY", "1").Replace(counting)

	m.Run(collect(m, script, "", "action_size: 2, method: lagrangian"))
	m.Run("- {uses: read, with: {dataset: p_rollouts}}\n" + train("constraint_thresholds: [1], rounds: 1, batch_size: 4") +
		"- {uses: act, with: {policy: p, prefix: new_}}\n- {uses: dataset, with: {name: out}}")

	equal(t, m.SQL("SELECT DISTINCT len(action) AS was, len(new_action) AS now FROM out"),
		[]object{{"was": 2.0, "now": 2.0}})

	_, err := m.Try(collect(m, script, "", "action_size: 3, start_from: p"))
	contains(t, err, "continuous actions of length 2, but these rollouts have")

	_, err = m.Try(collect(m, script, "", "actions: 2, start_from: p"))
	contains(t, err, "has discrete actions, and the other continuous")
}

func TestAnEnvironmentThatMisbehavesFailsTheRunAndLeavesNoProcess(t *testing.T) {
	const (
		first = `read -r r; echo '{"obs": [1]}'; read -r r; `
		ends  = `"terminated": false, "truncated": false}'; read -r r`
	)

	for script, want := range map[string]string{
		"exit 3":                             "ended before it answered request 1 (exit status 3)",
		first + "kill -9 $$":                 "ended before it answered request 2 (signal: killed)",
		first + "sleep 600":                  "gave no answer to request 2 within 2s",
		first + "echo Loading...; wait":      "not one JSON object",
		first + `echo '{"obs": [1], ` + ends: "`reward` is missing",

		first + `echo '{"obs": [1], "reward": NaN, "costs": [0], ` + ends:  "`reward` must be a finite number",
		first + `echo '{"obs": [1], "reward": 1, "costs": [], ` + ends:     "`costs` has length 0",
		first + `echo '{"obs": [1, 2], "reward": 1, "costs": [0], ` + ends: "`obs` has length 2, but the first had 1",
	} {
		t.Run(want, func(t *testing.T) {
			m, timeout := newMill(t), ""
			if strings.HasSuffix(script, "sleep 600") {
				timeout = "timeout: 2s"
			}

			pids := filepath.Join(m.Dir, "pids")
			start := "sleep 600 & echo $$ $! > '" + pids + "'; echo last words >&2\n"
			_, err := m.Try(collect(m, start+script, timeout, "actions: 2"))

			contains(t, err, want, "last words")
			equal(t, m.Versions(), nil)
			awaitEnd(t, pids)
		})
	}
}

// awaitEnd waits for the processes whose numbers are in a file.
func awaitEnd(t *testing.T, path string) {
	t.Helper()

	pids, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}

	for text := range strings.FieldsSeq(string(pids)) {
		pid, _ := strconv.Atoi(text)

		for id, waited := process.Of(pid), 0; id.Alive(); waited++ {
			if time.Sleep(10 * time.Millisecond); waited > 3000 {
				t.Fatalf("process %d is left", pid)
			}
		}
	}
}
