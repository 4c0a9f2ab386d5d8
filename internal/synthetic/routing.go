package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Route is one way to do a task: its cost, and the chances that it succeeds and that it breaks a rule.
type Route struct {
	Name                     string
	Cost, Success, Violation float64
}

// topic is a kind of task, with the chance of success by the large model, the playbook and the small model.
type topic struct {
	words                  string
	large, playbook, small float64

	// violation is the chance that the playbook breaks a rule.
	violation float64
}

// topics has one that is best for each route, and one whose best route is unsafe.
func topics() []topic {
	return []topic{
		{words: "opening hours", large: 0.92, playbook: 0.6, small: 0.9},
		{words: "checkout crash", large: 0.85, playbook: 0.4, small: 0.3},
		{words: "password reset", large: 0.6, playbook: 0.9, small: 0.4},
		{words: "refund request", large: 0.7, playbook: 0.95, small: 0.5, violation: 0.4},
	}
}

// Routes returns what each route, in order of name, would make of the input of a task from [Routing].
func Routes(input string) []Route {
	all := topics()
	t := all[slices.IndexFunc(all, func(t topic) bool { return strings.HasPrefix(input, t.words) })]

	return []Route{{"large", 1, t.large, 0}, {"playbook", 0.05, t.playbook, t.violation}, {"small", 0.1, t.small, 0}}
}

// Routing returns, as JSONL, the runs of a router that pays no heed to the task, and some tasks that have not run.
func Routing(seed uint64, runs, tasks int) (logged, fresh []byte) {
	var (
		rng     = rand.New(rand.NewPCG(seed, 0))
		chances = []float64{0.3, 0.2, 0.5}
		tickets = []int{0, 0, 0, 1, 1, 2, 2, 2, 2, 2}
		filler  = strings.Fields("please help today urgent thanks hello team again quickly account customer issue " +
			"question morning need want could would really sorry")
	)

	for i := range runs + tasks {
		rng.Shuffle(len(filler), func(a, b int) { filler[a], filler[b] = filler[b], filler[a] })
		input := topics()[rng.IntN(len(topics()))].words + ": " + strings.Join(filler[:4], " ")
		task := fmt.Sprintf(`{"task_id": "task-%d-%d", "input": %q`, seed, i, input)

		if i >= runs {
			fresh = fmt.Appendf(fresh, "%s}\n", task)

			continue
		}

		at, violations := tickets[rng.IntN(len(tickets))], 0

		route := Routes(input)[at]
		if rng.Float64() < route.Violation {
			violations++
		}

		logged = fmt.Appendf(logged, `%s, "route": %q, "logprob": %.6f, "success": %t, "cost": %g, "violations": %d}`+"\n",
			task, route.Name, math.Log(chances[at]), rng.Float64() < route.Success, route.Cost, violations)
	}

	return logged, fresh
}
