package credit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rowmill/rowmill/internal/milltest"
)

type object = map[string]any

type credited struct {
	ID    string   `json:"_id"`
	Turns []turn   `json:"advantages"`
	Flags []string `json:"advantage_flags"`
}

type turn struct {
	Message int       `json:"message"`
	Net     float64   `json:"advantage"`
	Reward  float64   `json:"reward_advantage"`
	Costs   []float64 `json:"cost_advantages"`
}

func near[T any](t *testing.T, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// chat returns a plain chat with a turn for each command, and further columns as names and values.
func chat(id string, task, reward any, commands []string, more ...any) object {
	var messages []object

	for at, command := range commands {
		messages = append(messages, object{"role": "user", "content": fmt.Sprint("step ", at)},
			object{"role": "assistant", "content": "```\n" + command + "\n```"})
	}

	row := object{"k": id, "task_id": task, "reward": reward, "messages": messages}
	for pair := range slices.Chunk(more, 2) {
		row[pair[0].(string)] = pair[1]
	}

	return row
}

func step(options string) string { return "- {uses: advantage, with: {" + options + "}}" }

func TestTasksCostsFlagsAndDrops(t *testing.T) {
	costly := func(id string, task, reward, cost any, more ...any) object {
		return chat(id, task, reward, []string{"ls"}, append(more, "costs", []any{cost}, "cost_names", []string{"leaks"})...)
	}

	mill := milltest.New(t)
	run := mill.Run(mill.Around([]object{
		costly("a", "t", 4, 3), costly("tenant", "t", 9, 0, "tenant_id", "other"), costly("b", "t", 0, 0),
		costly("unscored", "t", nil, 0), costly("tied1", "u", 1, 2), costly("c", "t", 2, 0), costly("tied2", "u", 1, 2),
		costly("costless", "t", 1, nil), costly("taskless", nil, 1, 0), costly("held", "t", 7, 1, "split", "test"),
		chat("unjoined", "t", 1, []string{"ls"}),
	}, step("costs: {leaks: {weight: 2, limit: 1}}")))

	one := func(net, reward, cost float64) []turn { return []turn{{1, net, reward, []float64{cost}}} }
	alone, tied := []string{"single_trial"}, []string{"equal_scores", "all_violate"}

	// The net scores of a, b and c are -2, 0 and 2, whose deviation is 2. The mean reward is 2, and the mean cost 1.
	near(t, milltest.RowsAs[credited](mill, "out"), []credited{
		{"a", one(-1, 1, 1), nil},
		{"tenant", one(0, 0, 0), alone},
		{"b", one(0, -1, -0.5), nil},
		{"tied1", one(0, 0, 0), tied},
		{"c", one(1, 0, -0.5), nil},
		{"tied2", one(0, 0, 0), tied},
		{"held", one(0, 0, 0), alone},
	})

	var drops []string
	for _, drop := range mill.Drops(run) {
		drops = append(drops, drop.RowID+" "+drop.Reason)
	}

	near(t, drops, []string{"costless no_costs", "taskless no_task_id", "unjoined no_costs", "unscored no_reward"})

	for _, want := range []string{"single_trial in advantage_flags: 2 of 4", "all_violate in advantage_flags: 1 of 4"} {
		near(t, strings.Contains(fmt.Sprint(run.Warnings), want), true)
	}
}

func netsOf(mill *milltest.Mill) (nets []float64) {
	for _, row := range milltest.RowsAs[credited](mill, "out") {
		for _, turn := range row.Turns {
			nets = append(nets, turn.Net)
		}
	}

	return nets
}

func TestGiGPO(t *testing.T) {
	mill := milltest.New(t)
	mill.Run(mill.Around([]object{
		chat("a", 1, 4, []string{"x", "x", "x"}), chat("b", 2, 2, []string{"x"}), chat("c", 3, 0, []string{"x", "x"}),
	}, step("")+"\n"+step("method: gigpo, gamma: 0.5, group: task_id > 0")))

	// The second step replaces what the first wrote. The episode terms are 1, 0 and -1. At the first turn the returns
	// are 1, 2 and 0, and at the second 2 and 0.
	near(t, netsOf(mill), []float64{1, 1 + math.Sqrt(0.5), 1, 1, -2, -1 - math.Sqrt(0.5)})
}

func TestA3IsScaledOverAllTasks(t *testing.T) {
	var rows []object

	for i, command := range []string{"ls a", "LS 'a'", "make b", `make "b"`} {
		rows = append(rows, chat(fmt.Sprint("a", i), "a", min(3-i, 1), []string{command}),
			chat(fmt.Sprint("b", i), "b", 1, []string{command}))
	}

	mill := milltest.New(t)
	mill.Run(mill.Around(rows, step("method: a3")))

	// Alone, the first task would have E = 0, 0, 0, -4; S = 0, 0, 2, -2; and T = 1, 1, -1, -1. The zeros of the other
	// halve the mean sizes.
	squash := func(x float64) float64 { return 1.1 * math.Tanh(2*x/1.1) }
	near(t, netsOf(mill), []float64{squash(1), 0, squash(1), 0, squash(0.3), 0, squash(-6.3), 0})
}

func TestNeitherOrderNorThreadsNorBatchesChangeABit(t *testing.T) {
	r, padding := rand.New(rand.NewPCG(1, 2)), strings.Repeat("x", 20_000)

	var rows []object

	for i := range 300 {
		commands := make([]string, 1+r.IntN(5))
		for at := range commands {
			commands[at] = fmt.Sprintf("cat %d | grep %d", r.IntN(2), r.IntN(3))
		}

		rows = append(rows,
			chat(fmt.Sprint(i), r.IntN(40), r.Float64(), commands, "costs", []float64{r.Float64()}, "padding", padding))
	}

	results := func(threads int) []object {
		mill := milltest.New(t)
		mill.Run(mill.Around(rows, step("method: a3")), milltest.Threads(threads))

		return mill.SQL("SELECT _id, advantages FROM out ORDER BY _id")
	}

	first := results(1)
	near(t, len(first), len(rows))
	r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })

	if diff := cmp.Diff(first, results(4)); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	two := func(task, column string, first, second any) []object {
		return []object{chat("a", "t", 1, []string{"x"}, column, first), chat("b", task, 0, []string{"x"}, column, second)}
	}

	plain, names := two("t", "n", 1, 2), two("t", "cost_names", []string{"x"}, []string{"y"})
	names[0]["costs"], names[1]["costs"] = []int{1}, []int{1}

	for _, c := range []struct {
		rows          []object
		options, want string
	}{
		{two("t", "reward_version", "1", "2"), "", "`reward_version` is not the same"},
		{two("u", "reward_version", "1", nil), "", "`reward_version` is not the same"},
		{two("u", "costs", []int{1, 2}, []int{}), "", "`costs` has 0 values in some rows and 2 in others"},
		{two("t", "costs", "a", "b"), "", `column "costs" is string`},
		{two("t", "advantages", 1, 2), "", `column "advantages", which would be lost`},
		{two("t", "Advantage_Flags", []string{"x"}, nil), "", `column "Advantage_Flags", which would be lost`},
		{names, "", "`cost_names` is not the same"},
		{names, "costs: {z: {weight: 1}}", `names "z"`},
		{plain, "costs: {z: {weight: 1}}", `no column "costs"`},
		{plain, "gamma: 0.9", "gamma does nothing"},
		{plain, "shell_tools: run", "shell_tools does nothing"},
		{[]object{{"k": "a"}}, "", "advantage takes trajectories"},
	} {
		mill := milltest.New(t)
		if _, err := mill.Try(mill.Around(c.rows, step(c.options))); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
