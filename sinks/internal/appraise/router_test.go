package appraise_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/synthetic"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/pipelines/recipes"
)

// bestSuccess is the most that a router can earn at a cost of 0.4 and 0.02 violations. It sends opening hours to the
// small model (0.9), crashes to the large one (0.85) and resets to the playbook (0.9). Violations then allow the
// playbook a fifth of the refunds (0.95), and the cost allows the large model two fifths (0.7); the small one gets
// the rest (0.5). Cost buys less success anywhere else.
const bestSuccess = (0.9 + 0.85 + 0.9 + 0.2*0.95 + 0.4*0.7 + 0.4*0.5) / 4

// routed is a row of the recipe's dataset, and with its outcome one of the next round's runs.
type routed struct {
	Task       string    `json:"task_id"`
	Input      string    `json:"input"`
	Route      string    `json:"route"`
	Logprob    float64   `json:"logprob"`
	Probs      []float64 `json:"probs"`
	Success    bool      `json:"success"`
	Cost       float64   `json:"cost"`
	Violations int       `json:"violations"`
}

func (r routed) topic() string { return strings.Fields(r.Input)[0] }

func runRouter(t *testing.T, mill *milltest.Mill, runs, tasks string, edits ...string) []routed {
	t.Helper()

	all := recipes.All()
	text := string(all[slices.IndexFunc(all, func(r recipes.Recipe) bool { return r.Name == "router" })].Text)

	config := mill.Config()
	config.Params = map[string]string{"runs": runs, "tasks": tasks}

	spec := mill.Write("router.yaml", strings.NewReplacer(edits...).Replace(text))
	if _, err := pipelines.Run(t.Context(), spec, config); err != nil {
		t.Fatal(err)
	}

	return milltest.RowsAs[routed](mill, "routes")
}

// checkRouter holds the router, without its exploring, against the optimum, and the estimates against the truth.
func checkRouter(t *testing.T, mill *milltest.Mill, routes []routed) {
	t.Helper()

	// Each of the four topics is truly a quarter of the tasks, however many of these it has.
	truth, inTopic := map[string]float64{}, map[string]float64{}
	for _, r := range routes {
		inTopic[r.topic()]++
	}

	for _, r := range routes {
		for action, route := range synthetic.Routes(r.Input) {
			share := (r.Probs[action] - 0.1/3) / 0.9 / inTopic[r.topic()] / 4
			truth["reward"] += share * route.Success
			truth["cost"] += share * route.Cost
			truth["violations"] += share * route.Violation
		}
	}

	t.Logf("the router truly has %v", truth)

	if truth["reward"] < 0.97*bestSuccess || truth["cost"] > 0.43 || truth["violations"] > 0.04 {
		t.Errorf("the best within the limits is %.4f", bestSuccess)
	}

	estimates := milltest.RowsAs[estimate](mill, "router_estimates")
	if len(estimates) != len(truth) {
		t.Fatalf("got %+v", estimates)
	}

	for _, e := range estimates {
		if t.Logf("%s: %.4f to %.4f, %s", e.Name, e.Low, e.High, e.Verdict); !e.holds(truth[e.Name]) {
			t.Errorf("the interval of %s misses the truth", e.Name)
		}

		if e.Verdict == "fail" || e.Name == "cost" && e.Verdict != "pass" {
			t.Errorf("%s: %s, as %s", e.Name, e.Verdict, e.Reason)
		}
	}
}

// play adds the outcomes, and checks that the routes were drawn with the chances that were logged.
func play(t *testing.T, routes []routed) {
	t.Helper()

	var (
		rng     = rand.New(rand.NewPCG(1, 1))
		weights [3]float64
	)

	for i, r := range routes {
		all := synthetic.Routes(r.Input)
		at := slices.IndexFunc(all, func(route synthetic.Route) bool { return route.Name == r.Route })

		if math.Abs(math.Exp(r.Logprob)-r.Probs[at]) > 1e-9 || slices.Min(r.Probs) < 0.1/3-1e-9 {
			t.Fatalf("got %+v", r)
		}

		weights[at] += 1 / r.Probs[at] / float64(len(routes))
		routes[i].Success, routes[i].Cost = rng.Float64() < all[at].Success, all[at].Cost

		if rng.Float64() < all[at].Violation {
			routes[i].Violations++
		}
	}

	if slices.Min(weights[:]) < 0.85 || slices.Max(weights[:]) > 1.15 {
		t.Errorf("weighted by their chances, the routes were drawn %.2f times for each task, not once", weights)
	}
}

func TestTheRouterRecipe(t *testing.T) {
	t.Parallel()

	seeds := 5
	if testing.Short() {
		seeds = 1
	}

	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			t.Parallel()

			mill := milltest.New(t)
			logged, fresh := synthetic.Routing(uint64(seed+1), 8000, 8000)
			runs, tasks := mill.Write("runs.jsonl", string(logged)), mill.Write("tasks.jsonl", string(fresh))

			routes := runRouter(t, mill, runs, tasks)
			checkRouter(t, mill, routes)

			if got := mill.SQL("FROM router_estimates WHERE kind = 'reward'")[0]; got["verdict"] != "pass" {
				t.Errorf("got %v", got)
			}

			if play(t, routes); seed > 0 || testing.Short() {
				return
			}

			for _, r := range routes {
				line, _ := json.Marshal(r)
				logged = append(append(logged, line...), '\n')
			}

			_, fresh = synthetic.Routing(99, 0, 8000)
			runs, tasks = mill.Write("runs.jsonl", string(logged)), mill.Write("tasks.jsonl", string(fresh))
			checkRouter(t, mill, runRouter(t, mill, runs, tasks, "# keep:", "keep:"))
		})
	}
}
