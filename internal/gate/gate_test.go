package gate

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/compat"
)

func known(outcome Outcome) Trial {
	return Trial{
		Outcome: outcome, Cost: new(0.1), DurationMS: new(1000.0), Violations: new(int64(0)), Retries: new(int64(0)),
		TimedOut: new(false), Metrics: map[string]float64{"hits": 1, "edge_ms": 100},
	}
}

func id(item int) string { return fmt.Sprint("t", item) }

func designOf(items, trials int) Design {
	d := Design{Trials: trials}
	for i := range items {
		d.Items = append(d.Items, Item{ID: id(i)})
	}

	return d
}

// armOf has, for each item, so many passes and then failures.
func armOf(trials int, passes ...int) Arm {
	arm := Arm{}

	for i, passed := range passes {
		for trial := range trials {
			outcome := Failure
			if trial < passed {
				outcome = Success
			}

			arm[id(i)] = append(arm[id(i)], known(outcome))
		}
	}

	return arm
}

// first passes the first of some items, in one trial.
func first(passed, items int) Arm {
	passes := make([]int, items)
	for i := range passed {
		passes[i] = 1
	}

	return armOf(1, passes...)
}

// experiment passes every gate, until a test changes it.
type experiment struct {
	Design
	Evidence
	Limits
}

func passing() *experiment {
	return &experiment{
		designOf(200, 1),
		Evidence{Baseline: first(100, 200), Candidate: first(200, 200)},
		Limits{
			MinGain: 0.02, Margin: 0.05, MaxCostPerSuccess: new(0.2), MaxP95MS: new(1000.0), MaxTimeoutRate: new(0.1),
			MaxRetryRate: new(0.1), Metrics: []Metric{
				{Name: "hits", Statistic: Share, Min: new(0.9)}, {Name: "edge_ms", Statistic: "p99", Max: new(300.0)},
			},
		},
	}
}

// edit changes the candidate's trials of the first items.
func (e *experiment) edit(items int, change func(*Trial)) {
	for i := range items {
		change(&e.Candidate[id(i)][0])
	}
}

func (e *experiment) judge(t *testing.T) *Gates {
	t.Helper()

	gates, err := Paired(e.Design, e.Evidence, e.Limits)
	if err != nil {
		t.Fatal(err)
	}

	if _, err := json.Marshal(gates); err != nil {
		t.Fatal(err)
	}

	return gates
}

// unmet lists the gates that do not pass.
func unmet(gates *Gates) string {
	var found []string

	for _, result := range gates.All() {
		if result.Verdict != Pass {
			found = append(found, result.Name+" "+string(result.Verdict))
		}
	}

	return strings.Join(found, ", ")
}

func tool(schema string) []compat.Tool { return []compat.Tool{{Name: "refund", Input: []byte(schema)}} }

func TestEachGateSaysNoByItself(t *testing.T) {
	editing := func(items int, change func(*Trial)) func(*experiment) {
		return func(e *experiment) { e.edit(items, change) }
	}

	for name, c := range map[string]struct {
		change func(*experiment)
		want   string
	}{
		"all is well":         {func(*experiment) {}, ""},
		"at the limit":        {func(e *experiment) { e.MaxCostPerSuccess = new(0.1) }, ""},
		"too little gain":     {func(e *experiment) { e.MinGain = 0.7 }, "gain fail"},
		"gain in doubt":       {func(e *experiment) { e.MinGain = 0.5 }, "gain inconclusive"},
		"one violation":       {editing(1, func(t *Trial) { t.Violations = new(int64(1)) }), "safety fail"},
		"unknown violations":  {editing(1, func(t *Trial) { t.Violations = nil }), "safety inconclusive"},
		"dear":                {editing(200, func(t *Trial) { t.Cost = new(0.3) }), "budget fail"},
		"an unknown cost":     {editing(1, func(t *Trial) { t.Cost = nil }), "budget inconclusive"},
		"5% slow":             {editing(10, func(t *Trial) { t.DurationMS = new(1001.0) }), ""},
		"over 5% slow":        {editing(11, func(t *Trial) { t.DurationMS = new(1001.0) }), "budget fail"},
		"5% of times unknown": {editing(10, func(t *Trial) { t.DurationMS = nil }), ""},
		"more times unknown":  {editing(11, func(t *Trial) { t.DurationMS = nil }), "budget inconclusive"},
		"times cut short":     {editing(11, func(t *Trial) { t.TimedOut = new(true) }), "budget inconclusive"},
		"timeouts":            {editing(21, func(t *Trial) { t.TimedOut = new(true) }), "budget fail"},
		"unknown timeouts":    {editing(21, func(t *Trial) { t.TimedOut = nil }), "budget inconclusive"},
		"retries":             {editing(21, func(t *Trial) { t.Retries = new(int64(2)) }), "budget fail"},
		"unknown retries":     {editing(21, func(t *Trial) { t.Retries = nil }), "budget inconclusive"},
		"cache misses":        {editing(21, func(t *Trial) { t.Metrics["hits"] = 0 }), "budget fail"},
		"some unknown hits":   {editing(20, func(t *Trial) { delete(t.Metrics, "hits") }), ""},
		"more unknown hits":   {editing(21, func(t *Trial) { delete(t.Metrics, "hits") }), "budget inconclusive"},
		"a slow edge":         {editing(3, func(t *Trial) { t.Metrics["edge_ms"] = 301 }), "budget fail"},
		"an unknown in a mean": {func(e *experiment) {
			e.Metrics[1].Statistic = "mean"
			delete(e.Candidate[id(0)][0].Metrics, "edge_ms")
		}, "budget inconclusive"},
		"an unknown statistic": {func(e *experiment) { e.Metrics[1].Statistic = "p42" }, "budget inconclusive"},
		"the baseline's own":   {func(e *experiment) { e.Baseline[id(0)][0].Violations = new(int64(3)) }, ""},
		"no successes": {
			func(e *experiment) { e.Candidate = first(0, 200) }, "gain fail, regression fail, budget fail",
		},
		"a lost item": {func(e *experiment) { delete(e.Candidate, id(0)) }, "budget inconclusive, safety inconclusive"},
		"a lost baseline": {
			func(e *experiment) { e.Baseline = Arm{} }, "gain fail",
		},
		"an undeterminable baseline": {func(e *experiment) {
			for i := 100; i < 200; i++ {
				e.Baseline[id(i)][0].Outcome = Undetermined
			}
		}, "gain inconclusive"},
		"a loss beside the gain": {func(e *experiment) {
			e.edit(30, func(t *Trial) { t.Outcome = Failure })

			for i := range e.Items {
				e.Items[i].NoGain, e.Items[i].NoRegression = i < 100, i >= 100
			}
		}, "regression fail"},
		"not comparable": {
			func(e *experiment) { e.NotComparable = true },
			"gain inconclusive, regression inconclusive, budget inconclusive, safety inconclusive",
		},
		"the same tools": {func(e *experiment) { e.Tools = Tools{tool(`{"type":"object"}`), tool(`{"type":"object"}`)} }, ""},
		"a new required argument": {func(e *experiment) {
			e.Tools = Tools{tool(`{"type":"object"}`), tool(`{"type":"object","required":["why"]}`)}
		}, "interface fail"},
		"no tools left":   {func(e *experiment) { e.Tools = Tools{tool(`{}`), []compat.Tool{}} }, "interface fail"},
		"tools not named": {func(e *experiment) { e.Tools.Baseline = tool(`{}`) }, "interface inconclusive"},
	} {
		e := passing()
		c.change(e)

		if gates := e.judge(t); unmet(gates) != c.want || (gates.Verdict() == Pass) != (c.want == "") {
			t.Errorf("%s: the verdict is %s, by %q; want %q", name, gates.Verdict(), unmet(gates), c.want)
		}
	}
}

func TestTheWorkedExperiment(t *testing.T) {
	e := &experiment{Design: designOf(10, 4), Limits: Limits{MinGain: 0.02, MaxCostPerSuccess: new(0.6)}}
	e.Baseline, e.Candidate = armOf(4, 4, 3, 2, 0, 1, 4, 2, 3, 1, 2), armOf(4, 4, 4, 3, 1, 1, 3, 4, 3, 2, 3)

	for i, cost := range []float64{.8, 1.2, 1.0, 2.4, 2.0, .9, 1.1, 1.3, 1.8, 1.5} {
		for trial := range 4 {
			e.Candidate[id(i)][trial].Cost = new(cost / 4)
		}
	}

	gates := e.judge(t)
	summary, _ := e.Summarize(e.Candidate)
	effects, _ := designOf(6, 4).Effects(armOf(4, 1, 2, 0, 3, 1, 2), armOf(4, 2, 3, 1, 3, 2, 2),
		armOf(4, 2, 2, 1, 3, 1, 3), armOf(4, 4, 4, 2, 4, 3, 3))

	got := fmt.Sprintf("%.6f %.6f %.6f %.6f %.6f %.6f", gates.Gain.Interval, gates.Budget.Interval, summary.PassK,
		effects.First.Estimate, effects.Second.Estimate, effects.Interaction.Estimate)

	const want = "{0.150000 -0.174090 0.424090} {0.500000 0.289179 0.877113} [0.700000 0.516667 0.400000 0.300000] " +
		"0.250000 0.208333 0.166667"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	if gates.Gain.MoreItems == 0 || gates.Budget.MoreItems == 0 || gates.Verdict() != Inconclusive {
		t.Errorf("the gates do not say what would settle them: %+v", gates)
	}
}

// Whatever is hidden of some complete results, no gate that refused them passes.
func TestHidingNeverHelps(t *testing.T) {
	random, passed, refused := rand.New(rand.NewPCG(3, 3)), 0, 0

	for range 300 {
		items, trials := 20+random.IntN(80), 1+random.IntN(3)
		draw := func(chance float64) Arm {
			arm := Arm{}

			for i := range items * trials {
				trial := known(Failure)
				if random.Float64() < chance {
					trial.Outcome = Success
				}

				trial.Cost, trial.DurationMS = new(random.Float64()/4), new(1050*random.Float64())
				trial.Violations = new(int64(random.IntN(200) / 199))
				arm[id(i%items)] = append(arm[id(i%items)], trial)
			}

			return arm
		}

		e := passing()
		e.Design, e.Baseline, e.Candidate = designOf(items, trials), draw(0.6), draw(0.75)
		whole := e.judge(t).All()

		for range 1 + random.IntN(4) {
			hide([]Arm{e.Baseline, e.Candidate}[random.IntN(2)], id(random.IntN(items)), random)
		}

		for i, result := range e.judge(t).All() {
			switch {
			case whole[i].Verdict == Pass:
				passed++
			case result.Verdict == Pass:
				t.Fatalf("%+v became %+v", whole[i], result)
			default:
				refused++
			}
		}
	}

	if passed < 400 || refused < 400 {
		t.Errorf("%d gates passed and %d did not, which is too one-sided to show much", passed, refused)
	}
}

func hide(arm Arm, item string, random *rand.Rand) {
	if len(arm[item]) == 0 {
		return
	}

	switch trial := &arm[item][0]; random.IntN(4) {
	case 0:
		delete(arm, item)
	case 1:
		arm[item] = arm[item][1:]
	case 2:
		trial.Outcome = Undetermined
	default:
		*trial = Trial{Outcome: trial.Outcome}
	}
}

func TestWhatCannotBeIsAnError(t *testing.T) {
	for want, change := range map[string]func(*experiment){
		`"t0" has 2 trials`:   func(e *experiment) { e.Candidate["t0"] = append(e.Candidate["t0"], known(Success)) },
		`"x" is not planned`:  func(e *experiment) { e.Baseline["x"] = nil },
		"is planned twice":    func(e *experiment) { e.Items[1] = e.Items[0] },
		"needs an item":       func(e *experiment) { e.Items = nil },
		"cost is -1":          func(e *experiment) { e.Candidate["t0"][0].Cost = new(-1.0) },
		"cost is NaN":         func(e *experiment) { e.Candidate["t0"][0].Cost = new(math.NaN()) },
		"duration_ms is +Inf": func(e *experiment) { e.Candidate["t0"][0].DurationMS = new(math.Inf(1)) },
	} {
		e := passing()
		change(e)

		if _, err := Paired(e.Design, e.Evidence, e.Limits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheWorstItemsComeFirst(t *testing.T) {
	baseline, candidate := armOf(2, 2, 2, 0, 1, 0, 0), armOf(2, 1, 0, 2, 1, 2, 1)
	candidate["t4"][1].Violations = new(int64(1))
	baseline["t3"] = baseline["t3"][:1]

	worse, better := designOf(6, 2).Shifts(baseline, candidate)
	want := [][]Shift{
		{{"t4", 2, 0, 2, 0, true}, {"t1", 2, 2, 0, 0, false}, {"t0", 2, 2, 1, 0, false}, {"t3", 2, 1, 1, 1, false}},
		{{"t2", 2, 0, 2, 0, false}, {"t5", 2, 0, 1, 0, false}},
	}

	if got := [][]Shift{worse, better}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
