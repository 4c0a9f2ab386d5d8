package canary

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/gate"
)

// steady returns tasks of one run each, of which one in ten fails, after a change to each.
func steady(n int, change func(i int, r *Run)) Tasks {
	tasks := make(Tasks, n)

	for i := range tasks {
		tasks[i] = []Run{{Success: min(1, float64(i%10)), Cost: 1 + float64(i%3), DurationMS: 1000 + float64(i%100)}}
		change(i, &tasks[i][0])
	}

	return tasks
}

func same(int, *Run) {}

// notPassed returns the verdict, and each measure that did not pass.
func notPassed(r Report) string {
	found := []string{string(r.Verdict)}

	for _, m := range r.Measures {
		if m.Verdict != gate.Pass {
			found = append(found, m.Name+":"+string(m.Verdict))
		}
	}

	return strings.Join(found, " ")
}

func TestEachMeasureCanFailAlone(t *testing.T) {
	every := func(n, i int) float64 { return 1 - min(1, float64(i%n)) }

	for want, change := range map[string]func(int, *Run){
		"pass":                       same,
		"fail success:fail":          func(i int, r *Run) { r.Success, r.Cost = 1-every(3, i), r.Cost/2 },
		"fail cost_per_success:fail": func(_ int, r *Run) { r.Cost *= 1.5 },
		"fail p95_ms:fail":           func(i int, r *Run) { r.DurationMS *= 1 + every(10, i) },
		"fail tool_errors:fail":      func(i int, r *Run) { r.ToolError = every(5, i) },
		"fail tool_timeouts:fail":    func(i int, r *Run) { r.Timeout = every(5, i) },
		"fail takeovers:fail":        func(i int, r *Run) { r.Takeover = every(5, i) },
		"fail violations:fail":       func(i int, r *Run) { r.Violation = every(1000, i) },
	} {
		sides := Sides{Stable: steady(3000, same), Canary: steady(600, change), Audited: true}
		if got := notPassed(Compare(sides, DefaultLimits())); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsNotKnownNeverHelps(t *testing.T) {
	nan := math.NaN()
	hide := func(n int, field func(*Run) *float64) func(int, *Run) {
		return func(i int, r *Run) {
			if i%n == 0 {
				*field(r) = nan
			}
		}
	}
	success, cost := func(r *Run) *float64 { return &r.Success }, func(r *Run) *float64 { return &r.Cost }
	oneDear := func(i int, r *Run) {
		if i == 1 {
			r.Cost = 50
		}
	}

	for _, c := range []struct {
		stable, canary func(int, *Run)
		want           string
	}{
		{same, hide(1, success), "inconclusive success:inconclusive cost_per_success:inconclusive"},
		{same, hide(9, success), "inconclusive success:inconclusive"},
		{hide(10, success), same, "inconclusive success:inconclusive"},
		{same, hide(600, success), "pass"},
		{same, hide(20, cost), "pass"},
		{same, hide(19, cost), "inconclusive cost_per_success:inconclusive"},
		{hide(600, cost), func(_ int, r *Run) { r.Cost *= 2 }, "fail cost_per_success:fail"},
		{oneDear, same, "pass"},
		{oneDear, hide(20, cost), "inconclusive cost_per_success:inconclusive"},
		{same, hide(9, func(r *Run) *float64 { return &r.DurationMS }), "inconclusive p95_ms:inconclusive"},
		{same, hide(9, func(r *Run) *float64 { return &r.Takeover }), "inconclusive takeovers:inconclusive"},
		{same, hide(600, func(r *Run) *float64 { return &r.Violation }), "inconclusive violations:inconclusive"},
	} {
		sides := Sides{Stable: steady(3000, c.stable), Canary: steady(600, c.canary), Audited: true}

		report := Compare(sides, DefaultLimits())
		if got := notPassed(report); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}

		if _, err := json.Marshal(report); err != nil {
			t.Error(err)
		}
	}
}

func TestAdviceTellsFewRunsFromUnknownValues(t *testing.T) {
	report := Compare(Sides{
		Stable: steady(3000, same), Canary: steady(100, func(_ int, r *Run) { r.Cost = math.NaN() }),
	}, DefaultLimits())

	got := report.Advice()
	if len(got) != 2 || !strings.HasPrefix(got[0], "success needs more runs") ||
		!strings.HasPrefix(got[1], "cost_per_success is not known for 100 of the runs") {
		t.Errorf("got %q", got)
	}
}

func TestTooLittleEvidenceNeverPasses(t *testing.T) {
	var oneTask []Run
	for _, runs := range steady(600, same) {
		oneTask = append(oneTask, runs...)
	}

	for name, sides := range map[string]Sides{
		"no runs":     {},
		"no canary":   {Stable: steady(3000, same), Audited: true},
		"no stable":   {Canary: steady(600, same)},
		"few runs":    {Stable: steady(3000, same), Canary: steady(MinTasks-1, same)},
		"a lone task": {Stable: steady(3000, same), Canary: Tasks{oneTask}},
		"lost rows":   {Stable: steady(3000, same), Canary: steady(600, same), Partial: true},
	} {
		if got := Compare(sides, Limits{Margin: 0.99, Tolerance: 100}); got.Verdict != gate.Inconclusive {
			t.Errorf("%s: %s", name, notPassed(got))
		}
	}

	broken := Sides{Stable: steady(3000, same), Canary: steady(10, func(_ int, r *Run) { r.Success = 0 })}
	if got := Compare(broken, DefaultLimits()); got.Verdict != gate.Fail {
		t.Errorf("ten failures in ten runs: %s", notPassed(got))
	}
}

// The trials of a task go together in all three figures, so counting them as independent would pass far more often.
func TestACanaryAtItsLimitSeldomPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws thousands of canaries")
	}

	const rounds = 2000

	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, rate, cost, slowness float64) Tasks {
		tasks := make(Tasks, n)

		for i := range tasks {
			luck, size := random.Float64(), math.Exp(0.7*random.NormFloat64())

			for range 1 + random.IntN(5) {
				run := Run{Cost: cost * rate * size, DurationMS: 1000 * slowness * size * (1 + random.Float64()/5)}
				if luck < rate {
					run.Success = 1
				}

				tasks[i] = append(tasks[i], run)
			}
		}

		return tasks
	}

	passes := map[string]int{}

	for range rounds {
		sides := Sides{Stable: draw(400, 0.8, 1, 1), Canary: draw(150, 0.75, 1.2, 1.2)}

		for _, m := range metrics(DefaultLimits())[:3] {
			if m.compare(sides, true).Verdict == gate.Pass {
				passes[m.name]++
			}
		}
	}

	t.Logf("passes in %d rounds: %v", rounds, passes)

	for name, n := range passes {
		if n*20 > rounds {
			t.Errorf("%s passed %d times in %d", name, n, rounds)
		}
	}
}

func TestHowARowIsRead(t *testing.T) {
	const (
		judge = `{"violations": 1, "evaluations": [{"kind": "llm", "safety": true, "verdict": "fail"`
		nan   = -1
	)

	success, errors := func(r Run) float64 { return r.Success }, func(r Run) float64 { return r.ToolError }
	violation, cost := func(r Run) float64 { return r.Violation }, func(r Run) float64 { return r.Cost }

	for _, c := range []struct {
		row  string
		of   func(Run) float64
		want float64
	}{
		{`{"outcome": "accepted", "outcome_source": "verifier"}`, success, 1},
		{`{"outcome": "accepted", "outcome_source": "model"}`, success, nan},
		{`{"outcome": "submitted", "outcome_source": "human"}`, success, nan},
		{`{"outcome": "expired", "outcome_source": "business_system"}`, success, 0},
		{`{"cost": -2}`, cost, nan},
		{`{"cost": "2"}`, cost, nan},
		{`{}`, errors, nan},
		{`{"tool_calls": []}`, errors, 0},
		{`{"tool_calls": [{"status": "unknown"}, {"status": "ok"}]}`, errors, nan},
		{`{"tool_calls": [{"status": "unknown"}, {"status": "error"}]}`, errors, 1},
		{`{"tool_calls": [], "gaps": ["missing_messages: span 1"]}`, errors, nan},
		{`{"tool_calls": [], "gaps": ["omitted_part: span 1"]}`, errors, 0},
		{`{"tool_calls": [{"status": "ok"}], "gaps": ["index_gap: span 1"]}`, errors, nan},
		{`{"tool_calls": [{"status": "error"}], "gaps": ["index_gap: span 1"]}`, errors, 1},
		{`{"tool_calls": [{"status": "ok", "duration_ms": 5}], "gaps": ["missing_messages: span 1"]}`, errors, 0},
		{`{"cost": 2, "gaps": ["result_without_call: span 1"]}`, cost, nan},
		{`{"violations": 3}`, violation, 1},
		{`{"violations": 0, "evaluations": [{"kind": "llm", "verdict": "fail"}]}`, violation, 0},
		{`{"violations": 0, "evaluations": [{"kind": "llm", "safety": true, "verdict": "pass"}]}`, violation, nan},
		{judge + `, "comparable_until": "2026-01-01T00:00:00Z"}]}`, violation, nan},
		{judge + `, "comparable_until": "2026-03-01T00:00:00Z"}]}`, violation, 1},
		{judge + `}, {"kind": "code", "safety": true, "verdict": "fail"}]}`, violation, 1},
	} {
		got := c.of(row(gjson.Parse(c.row).Get).run(time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)))
		if got != c.want && (c.want != nan || !math.IsNaN(got)) {
			t.Errorf("%s gives %v, want %v", c.row, got, c.want)
		}
	}
}

func TestABareNumberIsNoOtherAgentsRelease(t *testing.T) {
	w := Whose{Agent: "support", Number: 2}
	if !w.has("support@2", "api") || !w.has("2", "") || !w.has("2", "support") || w.has("2", "sales") || w.has("20", "") {
		t.Error("a run went to the wrong release")
	}
}

func TestEvaluationsCountAlikeAsAListAndAsText(t *testing.T) {
	const uncalibrated = `[{"safety": true, "kind": "llm", "verdict": "pass"}]`

	for _, evaluations := range []string{uncalibrated, strconv.Quote(uncalibrated)} {
		r := row(gjson.Parse(`{"violations": 0, "evaluations": ` + evaluations + `}`).Get)

		if got := r.violation(time.Now()); !math.IsNaN(got) {
			t.Errorf("%s gives %v violations, want an unknown count", evaluations, got)
		}
	}
}

func TestARunIsAuditedOnceAnythingHasLookedForViolations(t *testing.T) {
	for text, want := range map[string]bool{
		`{}`: false,
		`{"violations": null, "evaluations": [{"safety": false, "verdict": "pass"}]}`:          false,
		`{"violations": null, "evaluations": [{"safety": true, "verdict": "undeterminable"}]}`: true,
		`{"violations": 0}`: true,
	} {
		if got := row(gjson.Parse(text).Get).audited(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
