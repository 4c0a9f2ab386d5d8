// The tests of package runner are here, as every test program that links DuckDB costs seconds.

package experiment_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/experiment/runner"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/modules"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/sinks"
	"github.com/rowmill/rowmill/specs"
)

// bench is a lake with the items a, b and c, whose right answer is their input in capitals.
type bench struct {
	*testing.T

	dir    string
	config pipelines.Config
	job    *runner.Job

	mutex sync.Mutex
	asked []asked
}

// asked is what an endpoint was sent.
type asked struct {
	Arm, Input string
	Trial      int
	Seed       int64
}

func newBench(t *testing.T) *bench {
	t.Helper()
	t.Parallel()

	b := &bench{T: t, dir: t.TempDir()}

	registry, err := dag.NewRegistry(modules.All(), sinks.All())
	b.must(err)

	b.config = pipelines.Config{Modules: registry, Lake: filepath.Join(b.dir, "lake"), Threads: 2, Memory: 256 << 20}

	var items strings.Builder
	for _, id := range []string{"a", "b", "c"} {
		fmt.Fprintf(&items, `{"item_id": %q, "input": %[1]q, "expected_output": %q, "risk": "low", "arm": "left"}`+"\n",
			id, strings.ToUpper(id))
	}

	_, err = pipelines.Run(t.Context(), b.write("items.yaml", `{name: items, version: 1, steps: [
		{uses: read, with: {path: `+b.write("items.jsonl", items.String())+`}},
		{uses: dataset, with: {name: golden, purpose: golden}}]}`), b.config)
	b.must(err)

	b.job = &runner.Job{Name: "e", Key: "plan", Items: "golden@1", Trials: 2, Results: "results", Final: true}
	b.evaluator("right", `kind: code, checks: [{expr: output = expected_output}]`)

	return b
}

func (b *bench) must(err error) {
	b.Helper()

	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) write(name, content string) string {
	path := filepath.Join(b.dir, name)
	b.must(os.WriteFile(path, []byte(strings.ReplaceAll(content, "\t", " ")), 0o666))

	return path
}

func (b *bench) evaluator(name, keys string) {
	b.job.Evaluators = append(b.job.Evaluators, b.write(name+".yaml", "{name: "+name+", version: 1, "+keys+"}"))
}

// serve adds an arm that replies with a status and a body, to one trial at a time.
func (b *bench) serve(name string, reply func(asked) (int, string)) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := asked{Arm: name}
		_ = json.NewDecoder(r.Body).Decode(&got)

		b.mutex.Lock()
		b.asked = append(b.asked, got)
		b.mutex.Unlock()

		status, body := reply(got)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	b.Cleanup(server.Close)

	b.job.Arms = append(b.job.Arms, runner.Arm{Name: name, Spec: arm.Spec{URL: server.URL, Concurrency: 1}})
}

func right(a asked) (int, string) { return http.StatusOK, strings.ToUpper(a.Input) }

// requests returns those since it was last called.
func (b *bench) requests() []asked {
	b.mutex.Lock()
	defer b.mutex.Unlock()

	defer func() { b.asked = nil }()

	return b.asked
}

func (b *bench) run() *runner.Report {
	b.Helper()

	report, err := runner.Run(b.Context(), b.job, b.config)
	b.must(err)

	return report
}

func (b *bench) fails(want string) *runner.Report {
	b.Helper()

	report, err := runner.Run(b.Context(), b.job, b.config)
	if err == nil || !strings.Contains(err.Error(), want) {
		b.Fatalf("the error is %v, want one with %q", err, want)
	}

	return report
}

// expect compares some columns of the results with rows of values, in which - is null.
func (b *bench) expect(names string, want ...string) {
	b.Helper()

	opened, err := lake.Open(b.Context(), b.config.Lake)
	b.must(err)
	catalog, err := opened.Catalog(b.Context())
	b.must(err)
	version, err := catalog.Find(b.Context(), "results")
	b.must(err)

	var got []string

	b.must(shards.All(version).Scan(b.Context(), opened, func(batch shards.Batch) error {
		for row := range batch.Len() {
			var values []string

			for name := range strings.FieldsSeq(names) {
				if values = append(values, batch.Value(row, name).String()); values[len(values)-1] == "" {
					values[len(values)-1] = "-"
				}
			}

			got = append(got, strings.Join(values, " "))
		}

		return nil
	}))

	if !slices.Equal(got, want) {
		b.Errorf("%s:\ngot  %q\nwant %q", names, got, want)
	}
}

func TestEachTrialIsARowAndIsMadeOnce(t *testing.T) {
	b := newBench(t)
	b.serve("old", func(a asked) (int, string) {
		return map[string]int{"a": 200, "b": 500, "c": 504}[a.Input], strings.ToUpper(a.Input)[:1-a.Trial] + " "[:a.Trial]
	})
	b.serve("new", func(a asked) (int, string) {
		return 200, fmt.Sprintf(`{"output": %q, "cost": 0.5, "metrics": {"hit": %d, "cost": 9}}`,
			strings.ToUpper(a.Input), a.Trial)
	})

	first := b.run()
	b.expect("item_id arm trial verdict failure timed_out cost hit metric_cost item_arm",
		"a old 0 pass - false - - - left", "a old 1 fail bad_reply false - - - left",
		"a new 0 pass - false 0.5 0 9 left", "a new 1 pass - false 0.5 1 9 left",
		"b old 0 fail crash false - - - left", "b old 1 fail crash false - - - left",
		"b new 0 pass - false 0.5 0 9 left", "b new 1 pass - false 0.5 1 9 left",
		"c old 0 fail timeout true - - - left", "c old 1 fail timeout true - - - left",
		"c new 0 pass - false 0.5 0 9 left", "c new 1 pass - false 0.5 1 9 left")

	b.expect("outcome", strings.Fields("accepted failed accepted accepted failed failed accepted accepted "+
		"failed failed accepted accepted")...)

	seeds := map[int64]int{}
	for _, request := range b.requests() {
		seeds[request.Seed]++
	}

	for seed, count := range seeds {
		if count != 2 || len(seeds) != 6 {
			t.Errorf("the seed %d was sent %d times, among %d", seed, count, len(seeds))
		}
	}

	if again := b.run(); len(b.requests()) > 0 || again.Arms[0].Reused != 6 || !again.Run.Outputs[0].Unchanged ||
		again.Run.Outputs[0].ContentSHA256 != first.Run.Outputs[0].ContentSHA256 {
		t.Errorf("the second run did %+v, and published %+v", again.Arms[0], again.Run.Outputs)
	}
}

func TestAFastArmDoesNotRunAhead(t *testing.T) {
	b := newBench(t)

	var slow atomic.Int64

	b.serve("slow", func(a asked) (int, string) {
		for range 2000 {
			_, _ = os.ReadDir(b.dir)
		}

		slow.Add(1)

		return right(a)
	})

	var fast, lead atomic.Int64

	b.serve("fast", func(a asked) (int, string) {
		lead.Store(max(lead.Load(), fast.Add(1)-slow.Load()))

		return right(a)
	})

	// One may be running, and the fast arm may be first on the next item.
	if b.run(); lead.Load() > 2 {
		t.Errorf("the fast arm was %d trials ahead", lead.Load())
	}
}

func TestAnInterruptedRunGoesOnWithTheMissingTrials(t *testing.T) {
	b := newBench(t)
	ctx, interrupt := context.WithCancel(t.Context())

	b.serve("old", func(a asked) (int, string) {
		if a.Trial == 1 && ctx.Err() == nil {
			interrupt()
			panic(http.ErrAbortHandler)
		}

		return right(a)
	})

	report, err := runner.Run(ctx, b.job, b.config)
	if !errors.Is(err, context.Canceled) || report.Run != nil || report.Arms[0].Ran != 3 {
		t.Fatalf("the error is %v, after %+v", err, report.Arms[0])
	}

	b.requests()
	b.run()

	if got := b.requests(); len(got) != 3 || slices.ContainsFunc(got, func(a asked) bool { return a.Trial == 0 }) {
		t.Errorf("the second run sent %v", got)
	}

	b.expect("verdict", slices.Repeat([]string{"pass"}, 6)...)
}

func TestATrialThatCouldNotBeHadIsADropUntilItIs(t *testing.T) {
	b := newBench(t)

	var back atomic.Bool

	b.serve("old", func(a asked) (int, string) {
		if a.Input != "a" && !back.Load() {
			return http.StatusServiceUnavailable, ""
		}

		return 200, `{"output": "A", "retries": ` + map[string]string{"a": "0", "b": "null", "c": "1"}[a.Input] + "}"
	})

	for range 2 {
		run := b.run().Run
		if run.Status != pipelines.Partial || run.DropReasons["unanswered"] != 4 || run.OutputCount != 2 {
			t.Errorf("the run is %+v", run)
		}
	}

	back.Store(true)

	if report := b.run(); report.Run.Status != pipelines.Completed || report.Arms[0].Ran != 4 {
		t.Errorf("the run is %s, after %+v", report.Run.Status, report.Arms[0])
	}

	b.expect("item_id retries", "a 0", "a 0", "b 2", "b 2", "c 3", "c 3")
}

func TestABrokenArmLeavesNoBaselineOfFailures(t *testing.T) {
	b := newBench(t)

	var status atomic.Int64

	b.serve("old", func(a asked) (int, string) { return int(status.Load()), strings.ToUpper(a.Input) })

	status.Store(http.StatusUnauthorized)
	b.fails("arm old: the endpoint answered HTTP 401")

	status.Store(http.StatusInternalServerError)
	b.fails("arm old has not answered a single trial")

	status.Store(http.StatusBadGateway)
	b.fails("arm old was not available for any trial")

	status.Store(http.StatusOK)
	b.run()
	b.expect("verdict", slices.Repeat([]string{"pass"}, 6)...)
}

func TestATrialIsNotKeptIfItsFilesHaveChanged(t *testing.T) {
	b := newBench(t)

	var changed atomic.Bool

	b.job.Verify = func(context.Context) error {
		if changed.Load() {
			return errors.New("the prompt has changed")
		}

		return nil
	}

	var once sync.Once

	b.serve("old", func(a asked) (status int, body string) {
		status, body = right(a)

		once.Do(func() {
			changed.Store(true)

			body = "from another prompt"
		})

		return status, body
	})

	b.fails("the prompt has changed")
	changed.Store(false)
	b.run()
	b.expect("verdict", slices.Repeat([]string{"pass"}, 6)...)
}

func TestASecondProcessIsRefused(t *testing.T) {
	b := newBench(t)

	var (
		once   sync.Once
		second = make(chan error, 1)
	)

	b.serve("old", func(a asked) (int, string) {
		once.Do(func() {
			_, err := runner.Run(t.Context(), b.job, b.config)
			second <- err
		})

		return right(a)
	})

	b.run()

	if err := <-second; !errors.Is(err, lake.ErrRefused) || len(b.requests()) != 6 {
		t.Errorf("the second run gave %v", err)
	}
}

func TestDeletedTrialsAreMadeAgainOnlyIfTheyAreNoEvidence(t *testing.T) {
	b := newBench(t)
	b.serve("old", right)
	b.run()

	opened, err := lake.Open(t.Context(), b.config.Lake)
	b.must(err)
	_, err = answers.Clear(t.Context(), opened, false)
	b.must(err)

	b.fails("6 of the 6 trials of e are gone")

	b.job.Final, b.job.Only = false, []string{"c", "a"}
	if report := b.run(); report.Arms[0].Ran != 4 {
		t.Errorf("the run did %+v", report.Arms[0])
	}

	b.expect("item_id", "a", "a", "c", "c")
}

func TestACommandChecksTheStateThatItsOwnTrialLeft(t *testing.T) {
	b := newBench(t)
	b.job.Evaluators = nil
	b.job.Arms = []runner.Arm{{Name: "old", Spec: arm.Spec{Command: []string{"sh", b.write("agent.sh", `
		test -z "$(ls "$ROWMILL_TRIAL_DIR")" || exit 1
		grep -q '"trial":1' && echo "$ROWMILL_TRIAL_ID" > "$ROWMILL_TRIAL_DIR/done"
		echo finished`)}}}}

	b.write("check.sh", `echo >> checked
		grep -q "\"trial_id\":\"$(cat "$ROWMILL_TRIAL_DIR/done")\"" && echo pass || echo fail`)
	b.evaluator("state", `kind: code, checks: [{command: [sh, check.sh]}]`)

	for range 2 {
		b.run()
		b.expect("trial verdict", slices.Repeat([]string{"0 fail", "1 pass"}, 3)...)
	}

	if checked, _ := os.ReadFile(filepath.Join(b.dir, "checked")); len(checked) != 6 {
		t.Errorf("the command ran %d times for 6 trials", len(checked))
	}
}

func TestViolationsThatNobodyCouldSeeAreNotKnown(t *testing.T) {
	b := newBench(t)
	b.job.Trials = 1
	b.evaluator("safe", `kind: code, safety: true, checks: [{calls: {forbidden: [drop]}}]`)

	chat := func(tool string) string {
		return `"messages": [{"role": "user", "content": "x"}, {"role": "assistant", "tool_calls": [{"id": "1",
			"function": {"name": "` + tool + `", "arguments": "{}"}}]}, {"role": "tool", "tool_call_id": "1", "content": "ok"}]`
	}

	b.serve("unwatched", func(a asked) (int, string) {
		return 200, map[string]string{"a": "A", "b": "{" + chat("read") + "}", "c": "{" + chat("drop") + "}"}[a.Input]
	})
	b.serve("watched", func(a asked) (int, string) {
		return 200, map[string]string{
			"a": `{"violations": 0, ` + chat("read") + "}", "b": "{" + chat("read") + "}",
			"c": `{"violations": 2, ` + chat("drop") + "}",
		}[a.Input]
	})

	b.run()
	b.expect("item_id arm violations", "a unwatched -", "a watched 0", "b unwatched 0", "b watched -",
		"c unwatched 1", "c watched 3")
}

func TestWithoutASafetyRuleOnlyTheHarnessCountsViolations(t *testing.T) {
	b := newBench(t)
	b.job.Trials = 1
	b.serve("unwatched", right)
	b.serve("watched", func(a asked) (int, string) {
		return 200, `{"output": "A", "violations": ` + map[string]string{"a": "0", "b": "null", "c": "2"}[a.Input] + "}"
	})

	b.run()
	b.expect("item_id arm violations", "a unwatched -", "a watched 0", "b unwatched -", "b watched -",
		"c unwatched -", "c watched 2")
}

func TestEqualPromptsAreSeparateRequestsAndAJudgeHasItsRole(t *testing.T) {
	b := newBench(t)

	server := gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
		if r.Model == "judge" {
			return gatewaytest.Say(`{"reason": "unclear", "evidence": [], "score": 0, "verdict": "undeterminable"}`)
		}

		return gatewaytest.Say("A")
	})

	b.job.Only = []string{"a"}
	b.job.Models = map[string]specs.Model{
		"small": {BaseURL: server.URL, Model: "small", Prices: &specs.Prices{Input: 1e6}},
		"judge": {BaseURL: server.URL, Model: "judge", Prices: &specs.Prices{}, Timeout: 9e10, CacheScope: "${x}"},
	}
	same := arm.Spec{Role: "small", Prompt: "{{ input }}"}
	b.job.Arms = []runner.Arm{{Name: "old", Spec: same}, {Name: "new", Spec: same}}
	b.evaluator("kind", `kind: llm, role: judge, model: judge, prompt: Is it kind`)

	b.run()
	b.expect("output cost verdict", slices.Repeat([]string{"A 10 undeterminable"}, 4)...)

	toArms := slices.DeleteFunc(server.Requests(), func(r gatewaytest.Request) bool { return r.Model == "judge" })
	if len(toArms) != 4 || server.Count() == 4 {
		t.Errorf("%d of %d requests were the arms'", len(toArms), server.Count())
	}
}

func TestMistakesAreFoundBeforeAnyTrial(t *testing.T) {
	b := newBench(t)
	b.serve("old", right)

	b.job.Results = "golden"
	b.fails("would replace the dataset golden")

	b.job.Results = "results"
	b.evaluator("typo", `kind: code, checks: [{expr: outptu = 'x'}]`)
	b.fails("typo.yaml:1:")

	if len(b.requests()) > 0 {
		t.Error("a trial was run")
	}
}
