package safeppo_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

// The act module is tested here, as it needs a trained policy.

func observations(n int) (rows []object) {
	for i := range n {
		rows = append(rows, object{"k": fmt.Sprint("r", i), "obs": []int{1, 0}})
	}

	return rows
}

func TestActSamplesByTheSeedAndTheIDAlone(t *testing.T) {
	const n = 3000

	m, rows := newMill(t), observations(n)
	m.Run(read(m, logs(30)) + train(briefly+", learning_rate: 0.003, target_kl: 0.1"))

	_, first := m.Through(rows, "- {uses: act, with: {policy: p}}")

	for action, chance := range first[0]["probs"].([]any) {
		p := chance.(float64)
		taken := m.SQL(fmt.Sprintf("SELECT count(*) AS n FROM out WHERE action = %d AND abs(exp(logprob) - %v) < 1e-9 "+
			"AND action_name = ['wait', 'fix', 'hack'][action + 1]", action, p))[0]["n"].(float64)

		if math.Abs(taken-n*p) > 4*math.Sqrt(n*p*(1-p)) {
			t.Errorf("action %d has a chance of %v, but was taken %v times in %d", action, p, taken, n)
		}
	}

	slices.Reverse(rows)
	slices.Reverse(first)

	_, some := m.Through(rows[:200], "- {uses: act, with: {policy: p}}", milltest.Threads(1))
	equal(t, some, first[:200])

	_, other := m.Through(rows[:200], "- {uses: act, with: {policy: p, seed: 1}}")
	if slices.EqualFunc(some, other, func(a, b object) bool { return a["action"] == b["action"] }) {
		t.Error("another seed drew the same actions")
	}
}

func TestActHonoursMasksAndLosesRowsThatItCannotUse(t *testing.T) {
	m, rows := newMill(t), observations(4)
	m.Run(read(m, logs(4)) + train(briefly))

	rows[0]["action_mask"], rows[1]["action_mask"], rows[2]["obs"] = oneHot(2), []bool{false, false, false}, nil

	run, out := m.Through(rows, "- {uses: act, with: {policy: p}}")
	equal(t, []any{run.Status, len(out), out[0]["probs"], out[0]["action"], out[0]["logprob"]},
		[]any{pipelines.Partial, 2, []any{0.0, 0.0, 1.0}, 2.0, 0.0})
	equal(t, m.Drops(run), []milltest.Drop{
		{Step: "act", RowID: "r1", Reason: "bad_obs", Detail: "`action_mask` allows no action"},
		{Step: "act", RowID: "r2", Reason: "bad_obs", Detail: "`obs` is null"},
	})

	rows[3]["obs"] = []int{1}
	_, err := m.Try(m.Around(rows, "- {uses: act, with: {policy: p}}"))
	contains(t, err, "row r3", "`obs` has length 1, but it was trained on 2")

	_, err = m.Try(m.Around([]object{{"k": "a"}}, "- {uses: act, with: {policy: out}}"))
	contains(t, err, "needs the column `obs`", "out is no policy")

	run, _ = m.Through(logs(1), "- {uses: act, with: {policy: p}}")
	contains(t, run.Warnings, "it replaces `action`, `logprob`, `action_name`")
}

func TestActFollowsTheVersionOfItsPolicy(t *testing.T) {
	m := newMill(t)
	logged, rows := read(m, logs(4)), read(m, observations(1))

	probs := func(policy string) string {
		m.Run(rows + "- {uses: act, with: {policy: " + policy + "}}\n- {uses: dataset, with: {name: out}}")

		return fmt.Sprint(m.Rows("out")[0]["probs"])
	}

	m.Run(logged + train(briefly))
	first := probs("p")

	run := m.Run(logged + "- {uses: act, with: {policy: p, prefix: old_}}\n" + train(briefly+", seed: 1"))
	contains(t, run.Warnings, "act: it has p@1, not the version that step safe_ppo makes after it")
	equal(t, run.DatasetsRead, []string{"p@1"})
	equal(t, []bool{probs("p") == first, probs("p@1") == first}, []bool{false, true})

	// Only the policy of the step above changes, and neither act's input nor its options.
	both := func(seed string) string {
		m.Run(logged + train(briefly+", seed: "+seed) +
			"- {uses: act, from: read, with: {policy: p}}\n- {uses: dataset, with: {name: out}}")

		return fmt.Sprint(m.Rows("out")[0]["probs"])
	}

	equal(t, []bool{both("0") == first, both("2") == first}, []bool{true, false})
}
