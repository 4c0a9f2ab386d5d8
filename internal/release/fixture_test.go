package release_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/release"
	"github.com/rowmill/rowmill/internal/release/canary"
)

const items = 12

// fixture is a lake with the frozen items golden@1 and sandbox@1, and releases of the agent "a".
type fixture struct {
	*testing.T
	*milltest.Mill

	judged int
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()

	f := &fixture{T: t, Mill: milltest.New(t)}

	for _, name := range []string{"golden", "sandbox"} {
		var rows []map[string]any
		for i := range items {
			rows = append(rows, map[string]any{"item_id": fmt.Sprint("q", i), "input": fmt.Sprint(name, i), "rubric": "Yes."})
		}

		f.publish(name+", purpose: golden", rows)

		s := f.store()
		_, err := freeze.Version(t.Context(), s.Lake, s.Catalog, name, freeze.Options{})
		f.must(err)
	}

	return f
}

func (f *fixture) must(err error) {
	f.Helper()

	if err != nil {
		f.Fatal(err)
	}
}

// refused wants a refusal with exactly one reason for each text.
func (f *fixture) refused(err error, texts ...string) {
	f.Helper()

	refusal, ok := errors.AsType[*release.Refusal](err)
	if !ok || !errors.Is(err, lake.ErrRefused) || len(refusal.Reasons) != len(texts) {
		f.Fatalf("got %v, want a refusal with %q", err, texts)
	}

	for i, text := range texts {
		if !strings.Contains(refusal.Reasons[i], text) {
			f.Fatalf("got %v, want a refusal with %q", err, text)
		}
	}
}

// store opens the lake afresh, as a command does.
func (f *fixture) store() release.Store {
	past := f.History()

	return release.Store{Lake: past.Lake, Catalog: past.Catalog}
}

func (f *fixture) publish(options string, rows any) {
	const steps = "- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: %s}}"

	f.Mill.Run(fmt.Sprintf(steps, f.JSONL(rows), options))
}

// file writes a release's file. Its keys take the place of the plain ones.
func (f *fixture) file(folder string, keys ...string) string {
	text := strings.Join(keys, "\n") + "\n"

	for _, plain := range []string{
		"agent: a", "model: {}", "harness: {}", "prompts: {}", "tools: {}", "runtime: {}", "evaluation: {items: golden@1}",
	} {
		if key, _, _ := strings.Cut(plain, " "); !strings.Contains("\n"+text, "\n"+key) {
			text += plain + "\n"
		}
	}

	return f.Write(filepath.Join(folder, "release.yaml"), text)
}

func (f *fixture) create(keys ...string) *release.Creation {
	f.Helper()

	made, err := f.store().Create(f.Context(), f.file(".", keys...), release.CreateOptions{})
	f.must(err)

	return made
}

// adopted makes so many releases, which differ in their models, and adopts the first.
func (f *fixture) adopted(releases int) {
	for i := range releases {
		f.create(fmt.Sprintf("model: {values: {name: m%d}}", i+1))
	}

	f.must(f.promote("a@1", release.Promotion{Adopt: true}))
}

// register fixes an experiment between two releases, of which the baseline may be none.
func (f *fixture) register(name, on, baseline, candidate string, keys ...string) {
	f.Helper()

	plan, err := experiment.Parse("plan.yaml", fmt.Appendf(nil, "name: %s\nitems: %s@1\narms:\n"+
		"  baseline: {model: m, harness: old, release: %q}\n  candidate: {model: m, harness: new, release: %q}\n%s",
		name, on, baseline, candidate, strings.Join(keys, "\n")))
	f.must(err)

	s := f.store()
	_, err = experiment.Register(f.Context(), s.Lake, s.Catalog, plan, experiment.Options{})
	f.must(err)
}

// judge gives an experiment new results, in which one arm passes every item and the other none.
func (f *fixture) judge(name, winner string) {
	f.Helper()
	f.judgeWith(name, winner, 0)
}

// judgeWith is judge with so many violations in each trial.
func (f *fixture) judgeWith(name, winner string, violations int) {
	f.Helper()
	f.judged++

	var rows []map[string]any

	for i := range items {
		for _, arm := range []string{experiment.Baseline, experiment.Candidate} {
			rows = append(rows, map[string]any{
				"item_id": fmt.Sprint("q", i), "arm": arm, "trial": 0, "cost": 1, "duration_ms": f.judged,
				"violations": violations, "verdict": map[bool]string{true: "pass", false: "fail"}[arm == winner],
			})
		}
	}

	f.publish("results", rows)

	s := f.store()
	_, err := experiment.Judge(f.Context(), s.Lake, s.Catalog, name, "results")
	f.must(err)
}

func (f *fixture) prove(name, on, baseline, candidate string) {
	f.Helper()
	f.register(name, on, baseline, candidate)
	f.judge(name, experiment.Candidate)
}

func (f *fixture) promote(ref string, p release.Promotion) error {
	p.Approver = "release-manager"
	_, err := f.store().Promote(f.Context(), ref, p)

	return err
}

func (f *fixture) to(ref string, stage release.Stage) error {
	return f.promote(ref, release.Promotion{To: stage, Share: map[release.Stage]int{release.Ramp: 50}[stage]})
}

func (f *fixture) allTheWay(ref string) {
	f.Helper()

	for _, stage := range release.Stages() {
		f.must(f.to(ref, stage))
	}
}

// check compares 100 runs each of a@1 and a@2, of which each of the second has so many violations. The column
// is named as given.
func (f *fixture) check(column string, violations int) {
	f.Helper()

	var rows []map[string]any
	for i := range 200 {
		rows = append(rows, map[string]any{
			"agent_release": fmt.Sprint("a@", 1+i%2), "outcome": "accepted", "outcome_source": "verifier", "cost": 1,
			"duration_ms": 10, "tool_calls": []map[string]string{{"status": "ok"}}, "human_takeover": false,
			column: i % 2 * violations,
		})
	}

	f.publish("production", rows)

	_, err := f.store().Check(f.Context(), "a", release.CheckOptions{
		Trajectories: "production", Limits: canary.DefaultLimits(),
	})
	f.must(err)
}

// warned promotes a release, and wants exactly one warning for each text.
func (f *fixture) warned(ref string, p release.Promotion, texts ...string) {
	f.Helper()

	p.Approver = "release-manager"
	change, err := f.store().Promote(f.Context(), ref, p)
	f.must(err)

	if !slices.EqualFunc(change.Warnings, texts, strings.Contains) {
		f.Fatalf("got the warnings %q, want %q", change.Warnings, texts)
	}
}

func (f *fixture) rollback(agentOrRef string) error {
	_, err := f.store().Rollback(f.Context(), agentOrRef, "")

	return err
}

func (f *fixture) agent() *release.Agent {
	agent, err := release.Find(f.Context(), f.store().Catalog, "a")
	f.must(err)

	return agent
}

// stands wants each release's stage and share.
func (f *fixture) stands(want string) {
	f.Helper()

	var got []string
	for _, r := range f.agent().Releases {
		got = append(got, fmt.Sprint(r.Stage, " ", r.Share))
	}

	if strings.Join(got, ", ") != want {
		f.Fatalf("the releases stand at %q, want %s", got, want)
	}
}
