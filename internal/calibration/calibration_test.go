package calibration_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/calibration"
	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/stats"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

const judgeFile = "name: tone\nversion: 1\nkind: llm\nrole: judge\nmodel: small\nprompt: Is it kind?\n"

var cue = regexp.MustCompile(`say (\w+)`)

// obey gives the verdict that a row's output asks for.
func obey(r gatewaytest.Request) gatewaytest.Reply {
	said := cue.FindStringSubmatch(r.Messages[1].Content)
	if said[1] == "nothing" {
		return gatewaytest.Refuse()
	}

	return gatewaytest.Say(fmt.Sprintf(`{"reason": "as told", "evidence": [{"message": 0, "quote": %q}], "verdict": %q,
		"score": 1}`, said[0], said[1]))
}

// some stands for so many rows with a label, on which the judge gives a verdict.
type some struct {
	rows           int
	label, verdict string
}

// bench is a lake with the dataset "runs", and a judge to try on it.
type bench struct {
	*milltest.Mill

	t       *testing.T
	gateway *gatewaytest.Server
	request calibration.Request
}

func newBench(t *testing.T, groups ...some) *bench {
	t.Helper()

	b := &bench{Mill: milltest.New(t), t: t, gateway: gatewaytest.New(t, obey)}
	rows := []map[string]any{
		{"k": "good", "truth": "pass", "output": "say pass"},
		{"k": "bad", "output": "say fail"},
		{"k": "cut", "output": "say undeterminable"},
		{"k": "unlabelled", "output": "say pass to what nobody has labelled"},
	}

	for _, g := range groups {
		for range g.rows {
			rows = append(rows, map[string]any{
				"k": fmt.Sprint("r", len(rows)), "truth": g.label, "note": "the key says " + g.label, "reward": 1,
				"output": fmt.Sprintf("say %s to row %d", g.verdict, len(rows)),
			})
		}
	}

	b.Role("judge", b.gateway.URL, "retries: 0", "timeout: 90s", "prices: {input: 0, output: 2}")
	b.Run(fmt.Sprintf("- {uses: read, with: {path: %q, id_column: k}}\n- {uses: dataset, with: {name: runs}}",
		b.JSONL(rows)))

	b.request = calibration.Request{
		Models: b.Spec("- uses: anything\n  with: ${unset}"), Dataset: "runs", Label: "truth", LabelledBy: "program",
		Samples: standing.Samples{Good: "good", Bad: "bad", Incomplete: "cut"},
	}

	return b
}

func (b *bench) load(name, text string) *evaluator.Evaluator {
	b.t.Helper()

	e, err := evaluator.Load(b.Write(name, text))
	if err != nil {
		b.t.Fatal(err)
	}

	return e
}

func (b *bench) calibrate(text string) (*standing.Attempt, error) {
	outcome, err := calibration.Run(b.t.Context(), b.Config(), b.load("tone.yaml", text), b.request)

	return outcome.Attempt, err
}

func (b *bench) evaluating() string {
	return fmt.Sprintf("- {uses: read, with: {dataset: runs}}\n- {uses: evaluate, with: {evaluators: %q}}\n"+
		"- {uses: dataset, with: {name: judged}}", b.Dir+"/tone.yaml")
}

func (b *bench) versionAt(at time.Time) *calibration.Version {
	b.t.Helper()

	versions, err := calibration.Versions(b.t.Context(), b.History(), at)
	if err != nil || len(versions) != 1 {
		b.t.Fatalf("there are %d versions (%v)", len(versions), err)
	}

	return versions[0]
}

func (b *bench) expect(query, want string) {
	b.t.Helper()

	if got := fmt.Sprint(b.SQL(query)); got != want {
		b.t.Errorf("%s\ngives %s\n want %s", query, got, want)
	}
}

func perfect() []some { return []some{{10, "pass", "pass"}, {10, "fail", "fail"}} }

func TestACalibrationRecordsTheAgreement(t *testing.T) {
	b := newBench(t, some{54, "pass", "pass"}, some{5, "pass", "fail"}, some{1, "pass", "nothing"},
		some{6, "fail", "pass"}, some{1, "fail", "undeterminable"}, some{1, "fail", "partial"}, some{32, "fail", "fail"})

	attempt, err := b.calibrate(judgeFile)
	if err != nil {
		t.Fatal(err)
	}

	// Observed agreement is 0.86, and that by chance 0.6 × 0.62 + 0.4 × 0.38.
	want := stats.Confusion{TruePositives: 54, FalseNegatives: 6, FalsePositives: 8, TrueNegatives: 32}
	if attempt.Confusion != want || !(math.Abs(float64(attempt.Kappa.Estimate)-(0.86-0.524)/(1-0.524)) < 1e-9) {
		t.Errorf("the agreement is %+v", attempt.Agreement)
	}

	if days := attempt.Expires.Sub(attempt.At).Hours() / 24; math.Round(days) != 90 {
		t.Errorf("it holds for %v days", days)
	}

	b.expect(`SELECT passed, sensitivity.estimate AS good, specificity.estimate AS bad, reference.labelled_by AS who,
		reference.content_sha256 = d.content_sha256 AS pinned FROM meta.calibrations, meta.datasets d WHERE name = 'runs'`,
		"[map[bad:0.8 good:0.9 passed:true pinned:true who:program]]")
	b.expect(`SELECT string_agg(label || '>' || verdict || n, ' ' ORDER BY label, verdict) AS wrong FROM
		(SELECT label, verdict, count(*) AS n FROM calibration_tone WHERE label <> verdict GROUP BY ALL)`,
		"[map[wrong:fail>partial1 fail>pass6 fail>undeterminable1 pass>fail5 pass>no_answer1]]")

	for _, r := range b.gateway.Requests() {
		if strings.Contains(r.Body, "the key says") || strings.Contains(r.Body, "nobody has labelled") {
			t.Fatalf("the judge was asked %s", r.Last())
		}
	}
}

func TestOnlyACalibrationThatHoldsMakesResultsComparable(t *testing.T) {
	b := newBench(t, perfect()...)
	b.load("tone.yaml", judgeFile)

	const comparable = "SELECT count(evaluations[1].comparable_until) AS n FROM judged"

	b.Run(b.evaluating())
	b.expect(comparable, "[map[n:0]]")

	attempt, err := b.calibrate(judgeFile)
	if err != nil {
		t.Fatal(err)
	}

	// The answers from before the calibration do not serve.
	asked := b.gateway.Count()

	if run := b.Run(b.evaluating()); len(run.Warnings) > 0 || b.gateway.Count() != asked+24 {
		t.Errorf("there were %d more requests, and the run warns: %q", b.gateway.Count()-asked, run.Warnings)
	}

	b.expect(comparable, "[map[n:24]]")

	for at, want := range map[time.Time]string{attempt.Expires.Add(-time.Second): "online", attempt.Expires: "expired"} {
		v := b.versionAt(at)
		if err := v.Correct(t.Context(), b.History(), "judged"); err != nil {
			t.Fatal(err)
		}

		if online := want == "online"; v.Status != want || v.Comparable != online || (v.Results.Corrected == 0.5) != online {
			t.Errorf("at %v it is %s, with %+v", at, v.Status, v.Results)
		}
	}

	// The model behind the name has changed. Stored answers would hide that.
	b.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply {
		reply := obey(r)
		reply.Content = strings.Replace(reply.Content, `"verdict": "undeterminable"`, `"verdict": "pass"`, 1)

		return reply
	})

	_, err = b.calibrate(judgeFile)
	if !errors.Is(err, lake.ErrRefused) || !strings.HasSuffix(err.Error(), "incomplete sample: pass, not undeterminable") {
		t.Errorf("the error is %v", err)
	}

	if v := b.versionAt(time.Now()); v.Status != "failed" || len(v.History) != 2 {
		t.Errorf("it is %s after %d attempts", v.Status, len(v.History))
	}

	b.Run(b.evaluating())
	b.expect(comparable, "[map[n:0]]")
}

func TestACalibrationFixesWhatANumberMeans(t *testing.T) {
	b := newBench(t, perfect()...)
	if _, err := b.calibrate(judgeFile); err != nil {
		t.Fatal(err)
	}

	changed := strings.Replace(judgeFile, "kind?", "polite?", 1)

	_, calibrating := b.calibrate(changed)
	_, running := b.Try(b.evaluating())
	_, checking := pipelines.Check(t.Context(), b.Spec(b.evaluating()), b.Config())

	for _, err := range []error{calibrating, running, checking} {
		if _, mistaken := errors.AsType[specs.Problems](err); !mistaken || !strings.Contains(err.Error(), "tone.yaml:2:") {
			t.Errorf("the error is %v", err)
		}
	}

	if _, err := b.calibrate(strings.Replace(changed, "version: 1", "version: 2", 1)); err != nil {
		t.Error(err)
	}
}

func TestAnOutageRecordsNothingAndIsResumed(t *testing.T) {
	b := newBench(t, perfect()...)
	b.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply {
		if strings.Contains(r.Last(), "row 23") {
			return gatewaytest.Fail(http.StatusServiceUnavailable, "busy")
		}

		return obey(r)
	})

	if _, err := b.calibrate(judgeFile); err == nil || !strings.Contains(err.Error(), "nothing is recorded") {
		t.Fatalf("the error is %v", err)
	}

	b.expect("FROM meta.calibrations", "[]")
	b.gateway.Handle(obey)

	day := time.Now().UTC().YearDay()

	attempt, err := b.calibrate(judgeFile)
	if err != nil || attempt.Count() != 20 || b.gateway.Count() != 24 && time.Now().UTC().YearDay() == day {
		t.Errorf("after %d requests it is %+v (%v)", b.gateway.Count(), attempt, err)
	}
}

func TestWhatCannotCalibrateIsRefusedBeforeAnyRequest(t *testing.T) {
	b := newBench(t, perfect()...)
	sound := b.request

	for want, test := range map[string]struct {
		keys   string
		change func(*calibration.Request)
	}{
		"has 20 labelled good and 0 labelled bad": {change: func(r *calibration.Request) { r.Label = "reward" }},
		"needs 11 of each":                        {keys: "calibration: {min_rows: 11}"},
		`shown the column "truth"`:                {keys: "columns: [truth]"},
		`shown the column "reward"`:               {keys: "columns: [reward]"},
		`shown the column "output"`:               {change: func(r *calibration.Request) { r.Label = "output > 'say g'" }},
		`tone.yaml:7:11: no column "tuth"`:        {keys: "columns: [tuth]"},
		`gives "0.5" for the row "good"`:          {change: func(r *calibration.Request) { r.Label = "0.5" }},
		`"good" is labelled pass`: {
			change: func(r *calibration.Request) { r.Samples.Good, r.Samples.Bad = "bad", "good" },
		},
		"three different rows":         {change: func(r *calibration.Request) { r.Samples.Bad = "cut" }},
		`no row with the _id "gone"`:   {change: func(r *calibration.Request) { r.Samples.Incomplete = "gone" }},
		`cannot set "url"`:             {change: func(r *calibration.Request) { r.Params = map[string]string{"url": ""} }},
		"not been through `evaluate`":  {change: func(r *calibration.Request) { r.DecisionsOf = "spot" }},
		`--labelled-by cannot be "me"`: {change: func(r *calibration.Request) { r.LabelledBy = "me" }},
	} {
		if b.request = sound; test.change != nil {
			test.change(&b.request)
		}

		if _, err := b.calibrate(judgeFile + test.keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}

	if b.expect("FROM meta.calibrations", "[]"); b.gateway.Count() > 0 {
		t.Errorf("there were %d requests", b.gateway.Count())
	}
}

func TestAModelsLabelsCannotPassForPeoples(t *testing.T) {
	b := newBench(t, perfect()...)
	b.load("tone.yaml", judgeFile)
	b.Run(b.evaluating())

	b.request.Dataset, b.request.Label, b.request.LabelledBy = "judged", "verdict", "people"
	if _, err := b.calibrate(judgeFile); err == nil || !strings.Contains(err.Error(), "is model-labelled") {
		t.Errorf("the error is %v", err)
	}
}
