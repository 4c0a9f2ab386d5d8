package rollouts_test

import (
	"fmt"
	"math"
	"math/rand/v2"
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

func user(text string) row   { return row{"role": "user", "content": text} }
func says(text string) row   { return row{"role": "assistant", "content": text} }
func result(text string) row { return row{"role": "tool", "tool_call_id": "c", "content": text} }

func calls(tool string) row {
	call := row{"id": "c", "type": "function", "function": row{"name": tool, "arguments": "{}"}}

	return row{"role": "assistant", "tool_calls": []row{call}}
}

func chat(id string, reward any, messages ...row) row {
	return row{"k": id, "task_id": "task " + id, "tenant_id": "shop", "reward": reward, "messages": messages}
}

// cut runs chats through steps, into the dataset "out".
func cut(t *testing.T, chats []row, steps string, options ...milltest.Option) (*milltest.Mill, []milltest.Drop) {
	t.Helper()

	mill := milltest.New(t)
	run := mill.Run("- {uses: read_chats, with: {id_column: k, path: "+mill.JSONL(chats)+"}}\n"+steps+
		"\n- {uses: dataset, with: {name: out}}", options...)

	return mill, mill.Drops(run)
}

// column returns an expression's value in each row of "out", as text.
func column(mill *milltest.Mill, expr string) (values []string) {
	for _, found := range mill.SQL("SELECT coalesce((" + expr + ")::VARCHAR, 'null') AS v FROM out") {
		values = append(values, found["v"].(string))
	}

	return values
}

func reasons(drops []milltest.Drop) map[string]string {
	all := map[string]string{}
	for _, drop := range drops {
		all[drop.RowID] = drop.Reason
	}

	return all
}

func TestATrajectoryBecomesAnEpisode(t *testing.T) {
	t.Parallel()

	mill, drops := cut(t, []row{
		chat("a", 1, user("Refund it"), calls("refund"), result("ok"), calls("find"), result("ok"), says("Done")),
		chat("silent", 1, user("Hello?")),
		chat("unscored", nil, user("Hi"), says("Hello")),
		chat("b", 0, user("Hi"), says("No")),
	}, `- {uses: rollouts, with: {logprob: ln(0.5)}}`)

	check(t, []string{
		"a#0 a 0 2 refund 0.0 false false", "a#1 a 1 1 find 0.0 false false", "a#2 a 2 0 (reply) 1.0 true false",
		"b#0 b 0 0 (reply) 0.0 true false",
	}, column(mill, "concat_ws(' ', _id, episode_id, step, action, action_name, reward, terminated, truncated)"))
	check(t, "shop task a logged [] false -0.693 256 true", column(mill, "concat_ws(' ', tenant_id, task_id, "+
		"reward_version, costs::VARCHAR, logprob_estimated, round(logprob, 3), len(obs), next_obs IS NULL)")[0])
	check(t, map[string]string{"silent": "no_generated_message", "unscored": "no_reward"}, reasons(drops))
	check(t, []row{{"n": 3.0}}, mill.SQL("SELECT count(*) AS n FROM meta.merges WHERE row_id = 'a'"))
}

func TestCostsFallOnTheLastStepAndListedActionsKeepTheirNumbers(t *testing.T) {
	t.Parallel()

	mill, drops := cut(t, []row{
		chat("a", 1, user("Go"), calls("find"), result("ok"), says("Done")),
		chat("b", 1, user("Go"), says("Wait"), user("Now"), calls("wipe")),
	}, `
- {uses: reward, with: {terms: {a: 3 * reward}, costs: {z: 2, y: len(tool_calls)}}}
- {uses: rollouts, with: {logprob: -1, action_names: [refund, find, (reply)]}}`)

	check(t, []string{"1 0.0 [0.0, 0.0] [z, y] 16", "2 3.0 [2.0, 1.0] [z, y] 16"},
		column(mill, "concat_ws(' ', action, reward, costs::VARCHAR, cost_names::VARCHAR, len(reward_version))"))
	check(t, map[string]string{"b": "unknown_action"}, reasons(drops))
}

// Stored policies read these features. The numbers follow docs/rewards.md, with the hashes of Python's xxhash.
func TestTheReadyMadeObservationIsPinned(t *testing.T) {
	t.Parallel()

	mill, _ := cut(t, []row{chat("a", 1,
		user("Refund my order退 B123, my order"), calls("find"), result("ok"), says("Done"), user("Thanks!"), says("Bye"),
	)}, `- {uses: rollouts, with: {logprob: -1, obs_size: 16}}`)

	check(t, "[0.0, 1.5, -1.0, 0.0, 0.0, 0.0, -0.5, 0.0, 0.0, 1.0, 0.0, -1.0, 0.0, 1.0, 0.0, 0.5]", column(mill, "obs")[2])

	mill, _ = cut(t, []row{chat("a", 1, user("Go"),
		calls("find"), result("ok"), calls("find"), result("ok"), calls("find"), result(" Error: busy"), says("Sorry"),
	)}, `- {uses: rollouts, with: {logprob: -1, obs_size: 17}}`)

	check(t, "[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, -1.0, 1.0, 0.0, -1.0, 0.0, 0.75, 0.0, 0.0]",
		column(mill, "obs")[3])
}

func TestAnObservationSeesOnlyItsOwnPast(t *testing.T) {
	t.Parallel()

	chats := []row{
		chat("a", 1, says("Hi"), user("Refund it"), calls("find"), result("ok"), calls("refund"), result("ok")),
		chat("b", 0, says("Hi"), user("Refund it"), calls("wipe"), result("Error"), says("Oops"), user("What?")),
		chat("c", 1, says("Hello"), user("Something else"), says("No")),
	}

	for _, obs := range []string{"", `, obs: "[len(history), coalesce(len(history[-1].content), 0)]"`} {
		mill, _ := cut(t, chats, "- {uses: rollouts, with: {logprob: -1"+obs+"}}")
		seen := column(mill, "obs")

		check(t, []string{seen[0], seen[1], seen[0]}, []string{seen[3], seen[4], seen[6]})

		if seen[2] == seen[5] || seen[1] == seen[7] {
			t.Errorf("different pasts look alike%s", obs)
		}
	}
}

func TestARetryDoesNotSeeItsSibling(t *testing.T) {
	t.Parallel()

	const retried = `
- uses: extend
  with:
    columns:
      messages: "[struct_update(m, parent := if(m.generated, 0, NULL)::BIGINT) FOR m IN messages]"
- {uses: rollouts, with: {logprob: -1}}`

	mill, _ := cut(t, []row{chat("a", 1, user("Go"), calls("find"), says("Done"))}, retried)
	seen := column(mill, "obs")

	check(t, []string{seen[0], seen[0]}, seen)
}

func TestARunThatWasCutShortIsTruncated(t *testing.T) {
	t.Parallel()

	start := []row{user("Go"), calls("find"), result("Error: busy")}
	cancelled := chat("cancelled", 0.5, start...)
	cancelled["outcome"] = "cancelled"

	mill, _ := cut(t, []row{cancelled, chat("longer", 0.5, append(start, says("Sorry"))...)},
		`- {uses: rollouts, with: {logprob: -1, truncated: "outcome = 'cancelled'"}}`)

	check(t, []string{"false true true", "false false false", "true false false"},
		column(mill, "concat_ws(' ', terminated, truncated, next_obs IS NOT NULL)"))
	check(t, column(mill, "obs")[2], column(mill, "next_obs")[0])
}

func TestAWholeRunCanBeOneChoice(t *testing.T) {
	t.Parallel()

	by := func(model string, c row) row {
		c["model_version"] = model

		return c
	}

	mill, drops := cut(t, []row{
		by("small", chat("a", 1, says("Hi"), user("Refund it"), calls("find"), result("ok"), says("Done"))),
		by("large", chat("b", 0, user("Refund it"), says("No"), user("Why?"), says("Because"))),
		by("large", chat("c", 1, user("Repair it"), says("Done"))),
		by("large", chat("untold", 1, says("Hi"))),
		chat("nameless", 1, user("Hi"), says("Hi")),
	}, `
- {uses: reward, with: {terms: {solved: reward}, costs: {calls: len(tool_calls)}}}
- {uses: rollouts, with: {per: trajectory, action: model_version, logprob: ln(0.5)}}`)

	check(t, []string{"a 0 1 small 1.0 [1.0] true", "b 0 0 large 0.0 [0.0] true", "c 0 0 large 1.0 [0.0] true"},
		column(mill, "concat_ws(' ', episode_id, step, action, action_name, reward, costs::VARCHAR, terminated)"))
	check(t, map[string]string{"untold": "no_task", "nameless": "bad_rollout"}, reasons(drops))

	if seen := column(mill, "obs"); seen[0] != seen[1] || seen[0] == seen[2] {
		t.Error("obs does not depend on the task alone")
	}
}

func TestALogOfChoicesNeedsNoMessages(t *testing.T) {
	t.Parallel()

	rows := []row{{"k": "a", "size": 3, "action": 1, "logprob": -0.5, "reward": 2}}

	_, out := milltest.New(t).Through(rows,
		`- {uses: rollouts, with: {per: trajectory, obs: "[size]", action: action, logprob: logprob}}`)

	step := out[0]
	check(t, []any{[]any{3.0}, 1.0, -0.5, 2.0}, []any{step["obs"], step["action"], step["logprob"], step["reward"]})
}

func TestYourOwnObservationsActionsAndProbabilities(t *testing.T) {
	t.Parallel()

	with := func(id string, probs ...any) row {
		c := chat(id, 0.5, user("Go"), says("Wait"), user("Now"), calls("find"))
		c["probs"] = probs

		return c
	}

	chats := []row{with("a", 0.5, 0.25), with("short", 0.5), with("above", 0.5, 2)}

	for action, want := range map[string][]string{
		"len(message.tool_calls) + 3": {"3 3", "4 4"},
		"if(step = 0, 'wait', 'act')": {"1 wait", "0 act"},
	} {
		mill, drops := cut(t, chats, `- {uses: rollouts, with: {keep: probs, logprob: "log2(probs[step + 1])", `+
			`truncated: true, obs: "[step, len(history)]", action: "`+action+`"}}`)

		check(t, want, column(mill, "concat_ws(' ', action, action_name)"))
		check(t, []string{"[0.0, 1.0] -1.0", "[1.0, 3.0] -2.0 [2.0, 4.0]"},
			column(mill, "concat_ws(' ', obs::VARCHAR, logprob, next_obs::VARCHAR)"))
		check(t, map[string]string{"short": "bad_rollout", "above": "bad_rollout"}, reasons(drops))
	}

	mill, _ := cut(t, chats[:1], `- {uses: rollouts, with: {logprob: 0.5, action: "[step, 0.5]"}}`)
	check(t, []string{"[0.0, 0.5]", "[1.0, 0.5]"}, column(mill, "action"))
}

// loggedChats are of an agent that calls a tool in 9 of 10 refunds, and in 3 of 10 repairs. The rest is noise.
func loggedChats(n int) (chats []row, truth []float64) {
	random := rand.New(rand.NewPCG(1, 2))

	for i := range n {
		wish, chance, action := "refund", 0.9, calls("find")
		if i%2 == 1 {
			wish, chance = "repair", 0.3
		}

		if random.Float64() >= chance {
			chance, action = 1-chance, says("No")
		}

		for range 3 {
			wish += fmt.Sprintf(" %c%c%c", 'a'+random.IntN(26), 'a'+random.IntN(26), 'a'+random.IntN(26))
		}

		chats, truth = append(chats, chat(fmt.Sprint(i), 1, user(wish), action)), append(truth, chance)
	}

	return chats, truth
}

func TestTheEstimateFindsThePolicyThatActed(t *testing.T) {
	t.Parallel()

	const steps = `- {uses: rollouts, with: {logprob: estimate}}`

	chats, truth := loggedChats(3000)
	mill, _ := cut(t, chats, steps, milltest.Threads(1))

	var miss, excess float64

	for i, found := range mill.SQL("SELECT logprob FROM out WHERE logprob_estimated") {
		logprob := found["logprob"].(float64)
		miss += math.Abs(math.Exp(logprob)-truth[i]) / 3000
		excess += (logprob - math.Log(truth[i])) / 3000
	}

	// Only an estimate that has seen the answers can explain them better than the truth does.
	if miss == 0 || miss > 0.08 || excess > 0 {
		t.Errorf("the probabilities are off by %.3f, and beat the truth by %.3f", miss, excess)
	}

	if testing.Short() {
		return
	}

	again, _ := cut(t, chats, steps, milltest.Threads(4), milltest.Memory(64<<20))
	check(t, mill.Version("out").ContentSHA256, again.Version("out").ContentSHA256)
}

func TestOneEpisodeGivesNothingToEstimateFrom(t *testing.T) {
	t.Parallel()

	mill, _ := cut(t, []row{chat("a", 1, user("Go"), says("No"))},
		`- {uses: rollouts, with: {logprob: estimate, action_names: [a, b, c, (reply)]}}`)

	check(t, []string{"0.25"}, column(mill, "round(exp(logprob), 4)"))
}

func TestRolloutMistakes(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	source := "- {uses: read_chats, with: {path: " + mill.JSONL([]row{chat("a", 1, user("Go"), says("No"))}) + "}}\n"

	for with, want := range map[string]string{
		`obs_size: 8`:                                       "rollouts needs `logprob`",
		`logprob: "list_sum(message.logprobs)"`:             "logprobs",
		`logprob: task_id`:                                  "must be a number",
		`logprob: estimate, action: "[0.5]"`:                "only the probability of a discrete action",
		`logprob: -1, obs: "[len(message.content)]"`:        `"message" tells of more`,
		`logprob: -1, keep: outcome, obs: "[len(outcome)]"`: `"outcome" tells of more`,
		`logprob: -1, keep: reward`:                         "rollouts makes a column",
		`logprob: -1, obs: "[step]", obs_size: 8`:           "remove one",
		`logprob: -1, action_names: [a, b, a]`:              "listed twice",
		`logprob: -1, per: trajectory`:                      "needs `action`",
		`logprob: -1, text: input`:                          "would not be used",
		`per: trajectory, action: 0, text: output`:          `"output" tells of more`,
		`per: trajectory, obs: "[len(tool_calls)]"`:         `"tool_calls" tells of more`,
		`per: trajectory, truncated: true`:                  "cannot be truncated",
		`logprob: -1, obs: "NULL"`:                          "must be a list of numbers",
		`logprob: -1, action: step, action_names: [a]`:      "`action_names` must list",
	} {
		_, err := mill.Try(source + "- {uses: rollouts, with: {" + with + "}}\n- {uses: dataset, with: {name: out}}")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", with, err, want)
		}
	}

	checkRefused(t, map[string]string{
		`- {uses: rollouts, with: {logprob: -1}}`:     "takes trajectories",
		`- {uses: rollouts, with: {per: trajectory}}`: "`text` must say what the task was",
	})
}

// checkRefused tries steps on rows that are no trajectories.
func checkRefused(t *testing.T, cases map[string]string) {
	t.Helper()

	mill := milltest.New(t)

	for steps, want := range cases {
		_, err := mill.Try(mill.Around([]row{{"k": "a"}}, steps))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", steps, err, want)
		}
	}
}
