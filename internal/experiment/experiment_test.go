package experiment_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/specs"
)

type row = map[string]any

const (
	itemCount = 12
	twoArms   = "arms: {baseline: {model: m, harness: old}, candidate: {model: m, harness: new}}\n"
)

// lab is a lake with the frozen items golden@1.
type lab struct {
	*milltest.Mill

	t *testing.T
}

func newLab(t *testing.T) *lab {
	t.Helper()
	t.Parallel()

	l := &lab{milltest.New(t), t}
	l.freeze("golden", "golden", items("Golden"))

	return l
}

func items(topic string) (rows []row) {
	for i := range itemCount {
		rows = append(rows, row{"item_id": i, "input": fmt.Sprint(topic, " task ", i), "rubric": "Right.", "hard": i%2 == 0})
	}

	return rows
}

// results has two trials of each item, in which only the candidate passes. The cost tells one set from another.
func results(cost float64) (rows []row) {
	for _, arm := range [][2]string{{"baseline", "fail"}, {"candidate", "pass"}} {
		for i := range 2 * itemCount {
			rows = append(rows, row{
				"item_id": i / 2, "arm": arm[0], "trial": i % 2, "verdict": arm[1], "cost": cost, "duration_ms": 10,
				"violations": 0,
			})
		}
	}

	return rows
}

// with sets values in every row.
func with(rows []row, values row) []row {
	for _, one := range rows {
		maps.Copy(one, values)
	}

	return rows
}

func (l *lab) publish(options string, rows []row) {
	l.t.Helper()
	l.Run(fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: %s}}", l.JSONL(rows), options))
}

func (l *lab) freeze(name, purpose string, rows []row) {
	l.t.Helper()
	l.publish(name+", purpose: "+purpose, rows)

	h := l.History()
	if _, err := freeze.Version(l.t.Context(), h.Lake, h.Catalog, name, freeze.Options{}); err != nil {
		l.t.Fatal(err)
	}
}

func (l *lab) tryToRegister(name, items, rest string) (*experiment.Receipt, error) {
	plan, err := experiment.Parse("plan.yaml", fmt.Appendf(nil, "name: %s\nitems: %s\n%s", name, items, rest))
	if err != nil {
		return nil, err
	}

	h := l.History()

	return experiment.Register(l.t.Context(), h.Lake, h.Catalog, plan, experiment.Options{})
}

func (l *lab) register(name, items, rest string) *experiment.Receipt {
	l.t.Helper()

	receipt, err := l.tryToRegister(name, items, rest)
	if err != nil {
		l.t.Fatal(err)
	}

	return receipt
}

func (l *lab) tryToJudge(name, results string) (*experiment.Report, error) {
	h := l.History()

	return experiment.Judge(l.t.Context(), h.Lake, h.Catalog, name, results)
}

func (l *lab) judge(name, results string, want gate.Verdict) *experiment.Report {
	l.t.Helper()

	report, err := l.tryToJudge(name, results)
	if err != nil {
		l.t.Fatal(err)
	}

	if report.Verdict != want {
		l.t.Errorf("the verdict on %s is %s, want %s: %+v", results, report.Verdict, want, report.Gates)
	}

	return report
}

func (l *lab) refused(err error, want string) {
	l.t.Helper()

	if !errors.Is(err, lake.ErrRefused) || !strings.Contains(err.Error(), want) {
		l.t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func (l *lab) refusesToJudge(name, results, want string) {
	l.t.Helper()

	_, err := l.tryToJudge(name, results)
	l.refused(err, want)
}

func (l *lab) refusesToRegister(name, items, rest, want string) {
	l.t.Helper()

	_, err := l.tryToRegister(name, items, rest)
	l.refused(err, want)
}

func TestMistakesInAPlanHaveTheirPlaces(t *testing.T) {
	l := newLab(t)
	metric := func(keys string) string { return twoArms + "gates: {budget: {metrics: {" + keys + "}}}" }

	for rest, want := range map[string]string{
		"arms: {a: {model: m, harness: h}}":                "3:1: the gates compare two arms",
		twoArms + "gates: {gian: {min: 0}}":                `4:9: "gates" has no key "gian"`,
		twoArms + "gates: {regression: {margin: 5}}":       "4:30:",
		twoArms + "gates: {gain: {where: hrad}}":           `4:23: no column "hrad"`,
		twoArms + "gates: {regression: {where: 1 = 2}}":    "true of none of the items",
		twoArms + "gates: {gain: {where: random() < 1}}":   "random",
		twoArms + "evaluators: nowhere.yaml":               "nowhere.yaml",
		twoArms + "max_uses: 11":                           "4:11:",
		metric("a: {of: x, statistic: mean}"):              "needs a min or a max",
		metric("a: {of: x +, statistic: mean, max: 1}"):    "4:36:",
		metric("p95_ms: {of: x, statistic: p95, max: 1}"):  "set max_p95_ms",
		strings.Replace(twoArms, "old", "h, tools: no", 1): "3:",

		"arms: {baseline: {model: a, harness: a}, candidate: {model: b, harness: b}, " +
			"x: {model: b, harness: a}, y: {model: b, harness: a}}": `one must have the model "a" and the harness "b"`,
	} {
		_, err := l.tryToRegister("trial", "golden@1", rest)
		if _, ok := errors.AsType[specs.Problems](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want a mistake with %q", rest, err, want)
		}
	}

	l.publish("loose, purpose: golden", items("Loose"))
	l.refusesToRegister("trial", "loose", twoArms, "must be frozen")
	l.refusesToRegister("trial", "golden", twoArms+"# ghp_"+strings.Repeat("a1B2c3", 6), "credentials in plan.yaml:4")

	if got := l.SQL("SELECT name FROM meta.experiments"); len(got) > 0 {
		t.Errorf("%v was registered", got)
	}
}

func TestItemsThatAreInNeitherGateAreNamed(t *testing.T) {
	l := newLab(t)

	// A condition and its opposite are both null of the item 3.
	got := l.register("trial", "golden@1", twoArms+
		`gates: {gain: {where: "nullif(item_id, 3) < 6"}, regression: {where: "nullif(item_id, 3) >= 6"}}`).Warnings
	if !strings.Contains(fmt.Sprint(got), `1 of the items, such as "3"`) {
		t.Errorf("the warnings are %q", got)
	}
}

func TestAPlanIsFixedWithItsFiles(t *testing.T) {
	l := newLab(t)

	const schema = `[{"name": "refund", "parameters": {"type": "object", "required": [%s]}}]`

	old, changed := l.Write("old.json", fmt.Sprintf(schema, "")), l.Write("new.json", fmt.Sprintf(schema, `"why"`))
	plan := fmt.Sprintf("arms: {baseline: {model: m, harness: h, tools: %q}, "+
		"candidate: {model: n, harness: h, tools: %q}}\n", old, changed)

	if l.register("trial", "golden@1", plan).Unchanged || !l.register("trial", "golden@1", plan+"# Again.").Unchanged {
		t.Error("only the first registration should change anything")
	}

	l.refusesToRegister("trial", "golden@1", plan+"gates: {gain: {min: -1}}", "a change in the thresholds;")

	l.Write("new.json", fmt.Sprintf(schema, ""))
	l.refusesToRegister("trial", "golden@1", plan, "a change in the arm candidate;")

	h := l.History()
	registered, _ := experiment.Registered(t.Context(), h.Catalog, "trial")
	_, err := registered.Plan(t.Context(), h.Catalog)
	l.refused(err, "the arm candidate")

	if err := os.Remove(old); err != nil {
		t.Fatal(err)
	}

	l.publish("results", results(1))

	report := l.judge("trial", "results", gate.Fail)
	if found := report.Gates.Interface; found.Verdict != gate.Fail || !report.Attribution.Confounded {
		t.Errorf("the tools as they were registered give %+v, and %+v", found, report.Attribution)
	}
}

func TestResultsMustBeNewerThanThePlan(t *testing.T) {
	l := newLab(t)
	l.publish("early", results(1))
	l.publish("grown, mode: append", results(2)[:1])

	plan := l.register("trial", "golden@1", twoArms)
	l.refusesToJudge("trial", "early", "from before trial was registered")

	l.publish("grown, mode: append", results(2)[1:])
	l.refusesToJudge("trial", "grown", "grown@2 has rows of the run")

	l.Run("- {uses: read, with: {dataset: early}}\n- {uses: extend, with: {columns: {cost: cost * 3}}}\n" +
		"- {uses: dataset, with: {name: copy}}")
	l.Run("- {uses: read, with: {dataset: copy}}\n- {uses: sql, with: {query: SELECT * EXCLUDE (_id) FROM read}}\n" +
		"- {uses: dataset, with: {name: second_copy}}")
	l.refusesToJudge("trial", "second_copy", "was made from early@1")

	again := with(results(1), row{"note": "fresh"})
	slices.Reverse(again)
	l.publish("again", again[:len(again)-1])
	l.refusesToJudge("trial", "again", "are those of early@1")

	l.publish("stamped", with(results(1), row{"plan_sha256": plan.SHA256}))
	l.judge("trial", "stamped", gate.Pass)

	// The items are older than any plan, and what a step only looks things up in gives no results.
	l.Run(fmt.Sprintf(`- {id: older, uses: read, with: {dataset: early}}
- {id: items, uses: read, with: {dataset: golden}}
- {id: new, uses: read, with: {path: %q}}
- {uses: sql, from: [new, items], with: {query: SELECT new.* FROM new JOIN items USING (item_id)}}
- {uses: decontaminate, with: {text: verdict, against: [{step: older, text: arm}]}}
- {uses: dataset, with: {name: joined}}`, l.JSONL(results(5))))
	l.judge("trial", "joined", gate.Pass)
}

func TestAnOlderTableOfPricesIsNoResult(t *testing.T) {
	l := newLab(t)
	l.publish("prices", []row{{"arm": "baseline", "price": 2}, {"arm": "candidate", "price": 3}})
	l.publish("wide", slices.Repeat([]row{{"arm": "nobody", "price": 1}}, itemCount))
	l.publish("few", []row{{"arm": "candidate", "price": 1, "verdict": "pass"}})
	l.register("trial", "golden@1", twoArms)

	join := func(older, source, query string) {
		l.Run(fmt.Sprintf(`- {id: older, uses: read, with: {dataset: %s}}
- {id: new, uses: read, with: {%s}}
- {uses: sql, from: [new, older], with: {query: %q}}
- {uses: dataset, with: {name: joined}}`, older, source, query))
	}

	const priced = "SELECT new.* REPLACE (price AS cost) FROM new LEFT JOIN older USING (arm)"

	file := fmt.Sprintf("path: %q", l.JSONL(results(1)))
	join("prices", file, priced)
	l.judge("trial", "joined", gate.Pass)

	for _, older := range []string{"wide", "few"} {
		join(older, file, priced)
		l.refusesToJudge("trial", "joined", "was made from "+older)
	}

	join("prices", "dataset: golden", "SELECT item_id, arm, 'pass' AS verdict FROM new, older")
	l.refusesToJudge("trial", "joined", "was made from prices")
}

func TestResultsOfAnotherExperimentAreRefused(t *testing.T) {
	l := newLab(t)
	l.register("one", "golden@1", twoArms)
	l.register("stricter", "golden@1", twoArms+"gates: {gain: {min: 0.1}}")
	other := l.register("other", "golden@1", strings.Replace(twoArms, "new", "newer", 1))

	l.publish("results", results(1))
	l.judge("one", "results", gate.Pass)
	l.refusesToJudge("other", "results", "one was judged by them")

	if got := l.judge("stricter", "results", gate.Pass).Warnings; !strings.Contains(fmt.Sprint(got), "the plan one was") {
		t.Errorf("a second plan for the same arms has the warnings %q", got)
	}

	l.publish("results", with(results(2), row{"experiment": "other"}))
	l.refusesToJudge("one", "results", `made for another experiment, "other"`)

	l.publish("results", with(results(3), row{"plan_sha256": other.SHA256}))
	l.refusesToJudge("one", "results", "made for another plan")
}

func TestFaultyRowsAreNamed(t *testing.T) {
	l := newLab(t)
	l.register("open", "golden@1", twoArms)
	l.register("two", "golden@1", twoArms+"trials: 2")

	faults := []struct {
		values row
		want   string
	}{
		{row{"trial": 0}, `row 1 is trial 0 of the item "0" in the arm baseline too`},
		{row{"item_id": 99}, `golden@1 has no item "99"`},
		{row{"item_id": nil}, "it has no item_id"},
		{row{"arm": "basline"}, `the plan has no arm "basline"; did you mean "baseline"?`},
		{row{"verdict": "passed"}, `"passed" is no verdict`},
		{row{"trial": 0.5}, `trial is "0.5"`},
		{row{"cost": -1}, "cost is -1"},
		{row{"cost": "Infinity"}, "cost is +Inf"},
		{row{"violations": "none"}, `violations is "none", which is no number`},
		{row{"timed_out": 2}, `timed_out is "2"`},
	}

	rows := results(1)
	for i, fault := range faults {
		maps.Copy(rows[i+1], fault.values)
	}

	l.publish("faulty", rows)
	_, err := l.tryToJudge("open", "faulty")

	for i, fault := range faults {
		l.refused(err, fmt.Sprintf(":%d): %s", i+2, fault.want))
	}

	// A later try does not stand in for one that was left out.
	rows = results(1)
	rows[len(rows)-1]["trial"] = 2
	l.publish("retried", rows)
	l.refusesToJudge("two", "retried", "row 48: the plan has only the trials 0 to 1, and this is trial 2")

	if report := l.judge("open", "retried", gate.Inconclusive); report.Arms[1].Missing != 1 {
		t.Errorf("with a third trial, the candidate lacks %d", report.Arms[1].Missing)
	}

	rows[len(rows)-1]["trial"] = 7
	l.publish("retried", rows)
	l.refusesToJudge("open", "retried", "no row is trial 2")

	l.publish("half", slices.DeleteFunc(results(1), func(r row) bool { return r["trial"] == 1 }))
	l.judge("two", "half", gate.Inconclusive)
	l.refusesToJudge("two", "golden", "from before")

	l.publish("german", with(results(1), row{"duration_ms": "12.500"}))
	l.refusesToJudge("two", "german", "may mark thousands")

	l.publish("bare", []row{{"item_id": 1, "arm": "baseline", "verdikt": "pass"}})
	l.refusesToJudge("two", "bare", `has none; did you mean "verdikt"?`)
}

func TestItemsMayHaveTheirOwnNumbersOfTrials(t *testing.T) {
	l := newLab(t)
	l.register("open", "golden@1", twoArms)

	// Half of the items have one trial. The candidate fails one of the two that the last item has.
	rows := slices.DeleteFunc(results(1), func(r row) bool { return r["trial"] == 1 && r["item_id"].(int)%2 == 0 })
	rows[len(rows)-1]["verdict"] = "fail"
	l.publish("results", rows)

	report := l.judge("open", "results", gate.Pass)

	got := fmt.Sprintf("%.4f %.4f %d", report.Gates.Gain.Estimate, report.Arms[1].PassK, len(report.Warnings))
	if want := "0.9583 [0.9583] 1"; got != want { // 11.5 of 12
		t.Errorf("got %s, want %s", got, want)
	}

	l.publish("results", rows[:len(rows)-1])

	if report := l.judge("open", "results", gate.Inconclusive); report.Arms[1].Missing != 1 {
		t.Errorf("without its failure, the candidate lacks %d trials", report.Arms[1].Missing)
	}
}

func TestVerdictsMustBeThoseOfThePlansEvaluators(t *testing.T) {
	l := newLab(t)
	file := l.Write("tone.yaml", "{name: tone, version: 1, kind: llm, role: judge, model: small, prompt: Is it kind}")

	judge, err := evaluator.Load(file)
	if err != nil {
		t.Fatal(err)
	}

	l.register("trial", "golden@1", twoArms+fmt.Sprintf("evaluators: %q", file))
	l.register("open", "golden@1", twoArms)

	cost, verdict := 0.0, "pass"
	publish := func(name, hash string, until any) {
		cost++
		l.publish("results", with(results(cost), row{
			"evaluations": []row{{
				"evaluator": name, "sha256": hash, "kind": "llm", "layer": "quality", "verdict": verdict,
				"safety": verdict == "fail", "comparable_until": until,
			}},
		}))
	}

	l.publish("results", results(100))
	l.refusesToJudge("trial", "results", `no column "evaluations"`)

	l.publish("results", with(results(101), row{"evaluations": "[]"}))
	l.refusesToJudge("trial", "results", "tone has not seen it")

	publish("tone", "edited", nil)
	l.refusesToJudge("trial", "results", "has the hash edited")

	publish("lenient", judge.SHA256, nil)
	l.refusesToJudge("trial", "results", `"lenient" is not in the plan`)
	l.judge("open", "results", gate.Inconclusive)

	for until, want := range map[any]string{nil: "was not calibrated", "2020-01-02T00:00:00Z": "expired on 2020-01-02"} {
		publish("tone", judge.SHA256, until)

		if got := l.judge("trial", "results", gate.Inconclusive).NotComparable; !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	publish("tone", judge.SHA256, "2200-01-01T00:00:00Z")
	l.judge("trial", "results", gate.Pass)

	for found, want := range map[string]string{"partial": `evaluators is "partial"`, "fail": "its evaluators found 1"} {
		verdict = found

		publish("tone", judge.SHA256, "2200-01-01T00:00:00Z")
		l.refusesToJudge("trial", "results", want)
	}
}

func TestNoViolationIsKnownOnlyWhereTheSafetyRulesSaySo(t *testing.T) {
	l := newLab(t)

	const keys = "{name: safe, version: 1, kind: code, checks: [{expr: 'true'}], safety: %v}"

	register := func(name string, safety bool) *experiment.Receipt {
		file := l.Write(name+".yaml", fmt.Sprintf(keys, safety))

		return l.register(name, "golden@1", twoArms+fmt.Sprintf("evaluators: %q", file))
	}
	warns := func(r *experiment.Receipt) bool { return strings.Contains(fmt.Sprint(r.Warnings), "safety: true") }

	lax, plan := register("lax", false), register("trial", true)
	if !warns(lax) || warns(plan) {
		t.Errorf("the warnings are %q without a safety rule, and %q with one", lax.Warnings, plan.Warnings)
	}

	said := func(verdict string) []row {
		return []row{{"evaluator": "safe", "sha256": plan.Evaluators[0].SHA256, "layer": "rules", "verdict": verdict}}
	}

	for i, last := range []struct {
		evaluations []row
		want        gate.Verdict
	}{{said("pass"), gate.Pass}, {said("undeterminable"), gate.Inconclusive}, {nil, gate.Inconclusive}} {
		rows := with(results(float64(i)), row{"evaluations": said("pass")})
		with(rows[len(rows)-1:], row{"verdict": "fail", "evaluations": last.evaluations})
		l.publish("results", rows)

		if report, err := l.tryToJudge("trial", "results"); err != nil || report.Gates.Safety.Verdict != last.want {
			t.Errorf("with %v in a row that claims no violation, got %+v and %v", last.evaluations, report, err)
		}
	}
}

func TestFourArmsAndFurtherLimits(t *testing.T) {
	l := newLab(t)
	l.register("trial", "golden@1", `arms:
  baseline: {model: old, harness: old}
  a: {model: old, harness: new}
  b: {model: new, harness: old}
  candidate: {model: new, harness: new}
gates:
  gain: {where: hard}
  budget:
    metrics:
      cache_hits: {of: "CASE WHEN cache = 'miss' THEN false ELSE true END", statistic: share, min: 0.9}
      global_p95: {of: duration_ms + 5, statistic: p95, max: 15}`)

	rows := slices.Concat(results(1),
		with(results(1)[:2*itemCount], row{"arm": "a"}), with(results(1)[2*itemCount:], row{"arm": "b"}))

	l.publish("results", rows)
	l.refusesToJudge("trial", "results", "the metric cache_hits cannot be taken of results@1")

	l.publish("results", with(rows, row{"cache": "hit"}))
	report := l.judge("trial", "results", gate.Pass)

	// With six hard items that all gain, and the padding, SciPy's interval starts at 0.158844.
	got := fmt.Sprintf("%v %v %v %.6f", report.Attribution.Model.Estimate, report.Attribution.Harness.Estimate,
		report.Attribution.Interaction.Estimate, report.Gates.Gain.Low)
	if want := "1 0 0 0.158844"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	// SQL alone would take an unknown cache for a hit.
	with(rows[2*itemCount:3*itemCount], row{"cache": nil})
	l.publish("results", rows[:len(rows)-1])

	if report = l.judge("trial", "results", gate.Inconclusive); !report.Attribution.Confounded {
		t.Errorf("an arm that lacks a trial gives %+v", report.Attribution)
	}
}

func TestEveryJudgementCountsAndAnOldPassStaysOld(t *testing.T) {
	l := newLab(t)
	l.freeze("holdout", "validation", items("Held"))
	l.register("trial", "holdout", twoArms+"max_uses: 2")

	l.publish("results", results(1))
	l.publish("results", with(results(2), row{"verdict": "fail"}))
	l.publish("results", results(3))

	if used := l.judge("trial", "results@1", gate.Pass).Validation.Used; used != 1 {
		t.Errorf("a registration and its first judgement make %d uses", used)
	}

	l.judge("trial", "results@2", gate.Inconclusive)
	l.refusesToJudge("trial", "results@3", "holdout@1 is spent")

	if report := l.judge("trial", "results@1", gate.Pass); report.Number != 1 || len(report.Warnings) != 2 {
		t.Errorf("judged again, it is judgement %d, with the warnings %q", report.Number, report.Warnings)
	}

	got := l.SQL("SELECT verdict, judgements, (SELECT count(*) FROM meta.validation_uses) AS uses, " +
		"(SELECT list(gates[2].verdict ORDER BY judgement) FROM meta.judgements) AS gain FROM meta.experiments")
	if want := "[map[gain:[pass inconclusive] judgements:2 uses:2 verdict:inconclusive]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}

	// The count follows the items, whatever they are called and whatever the next plan asks for.
	disguised := items("HELD ")[3:]
	for i, item := range disguised {
		item["item_id"] = fmt.Sprint("new", i)
	}

	l.freeze("fresh", "validation", append(disguised, row{"item_id": "x", "input": "New.", "rubric": "Right."}))
	l.freeze("relabelled", "golden", items("Held"))
	l.refusesToRegister("next", "fresh", twoArms+"max_uses: 10", "9 of its items have had 2 of 2 uses")
	l.refusesToRegister("next", "relabelled", twoArms, "relabelled@1 is spent")

	l.freeze("holdout", "validation", items("Other"))

	if standing := l.register("next", "holdout", twoArms).Validation; standing.Used != 1 || standing.Limit != 10 {
		t.Errorf("new items under the old name stand at %+v", standing)
	}

	if standing := l.register("free", "golden", twoArms).Validation; standing != nil {
		t.Errorf("golden items stand at %+v", standing)
	}
}

func TestAViolationStaysWithItsCandidate(t *testing.T) {
	l := newLab(t)
	l.freeze("holdout", "validation", items("Held"))
	l.register("trial", "holdout", twoArms)
	l.register("mended", "golden@1", twoArms)

	l.publish("results", results(1))
	l.publish("results", with(results(2), row{"violations": 1}))
	l.publish("results", results(3))

	l.judge("trial", "results@1", gate.Pass)
	l.judge("trial", "results@2", gate.Fail)

	for _, clean := range []string{"results@3", "results@1"} {
		report := l.judge("trial", clean, gate.Fail)

		const want = "judgement 2 of trial found a violation in 24 trials"
		if reason := report.Gates.Safety.Reason; !strings.HasPrefix(reason, want) || report.Validation.Used != 3 {
			t.Errorf("%s: the reason is %q, after %d uses", clean, reason, report.Validation.Used)
		}
	}

	l.publish("results", results(4))
	l.judge("mended", "results", gate.Pass)
}

func TestAViolationStaysWithItsRelease(t *testing.T) {
	l := newLab(t)
	l.Write("safe.yaml", "{name: safe, version: 1, kind: code, checks: [{expr: 'true'}]}")

	judge := func(name, image string, rows []row, want gate.Verdict) {
		file := l.Write("release.yaml", "{agent: a, model: {values: {name: m}}, harness: {}, prompts: {}, tools: {}, "+
			"runtime: {values: {image: "+image+"}}, evaluation: {items: golden@1, evaluators: safe.yaml}}")

		l.register(name, "golden@1", strings.Replace(twoArms, "new", fmt.Sprintf("new, release: %q", file), 1))
		l.publish("results", rows)
		l.judge(name, "results", want)
	}

	judge("first", "v1", with(results(1), row{"violations": 1}), gate.Fail)
	judge("renamed", "v1", results(2), gate.Fail)
	judge("mended", "v2", results(3), gate.Pass)
}

func TestRacingPlansCannotOverspend(t *testing.T) {
	l := newLab(t)
	l.freeze("holdout", "validation", items("Held"))

	var (
		racing sync.WaitGroup
		errs   = make([]error, 8)
	)

	for i := range errs {
		racing.Go(func() { _, errs[i] = l.tryToRegister(fmt.Sprint("plan", i), "holdout", twoArms+"max_uses: 3") })
	}

	racing.Wait()

	if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) != 5 {
		t.Errorf("%d of 8 were refused: %v", len(errs), errs)
	}

	for _, err := range errs {
		l.refused(err, "is spent")
	}
}
