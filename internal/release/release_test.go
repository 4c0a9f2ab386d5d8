package release_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release"
	"github.com/rowmill/rowmill/internal/release/lock"
)

func TestAnyChangeMakesANewReleaseAndNoOtherDoes(t *testing.T) {
	f := newFixture(t)
	evaluator := func(schema string) {
		f.Write("e.yaml", "{name: e, version: 1, kind: code, checks: [{schema_file: schema.json}]}")
		f.Write("schema.json", schema)
	}
	keys := []string{
		"model: {values: {name: m}}", "harness: {files: [src, run.sh]}", "prompts: {datasets: sandbox}",
		"evaluation: {items: golden, evaluators: e.yaml}",
	}

	evaluator(`{"type": "object"}`)
	f.Write("src/a.py", "a\n")
	f.Write("run.sh", "b\n")
	first := f.create(keys...)

	// The same, as another checkout has it.
	f.Write("src/a.py", "a\r\n")
	f.Write("src/__pycache__/a.pyc", "c")
	keys[1] = "harness: {files: [run.sh, 'src/*.py', ./src]} # a comment"

	if again := f.create(keys...); !again.Unchanged || again.Number != 1 {
		t.Fatalf("the same content is %s", again.Ref())
	}

	last := first

	for _, c := range []struct {
		part   lock.Part
		change func()
	}{
		{lock.Model, func() { keys[0] = "model: {values: {name: n}}" }},
		{lock.Harness, func() { f.must(os.Rename(f.Dir+"/src/a.py", f.Dir+"/src/b.py")) }},
		{lock.Prompts, func() { keys[2] = "prompts: {datasets: golden}" }},
		{lock.Tools, func() { keys = append(keys, "tools: {files: run.sh}") }},
		{lock.Runtime, func() { keys = append(keys, "runtime: {values: {image: ''}}") }},
		{lock.Evaluation, func() { evaluator(`{"type": "array"}`) }},
	} {
		c.change()

		made := f.create(keys...)
		if made.Number != last.Number+1 || !slices.Equal(made.Changed, []lock.Part{c.part}) {
			t.Errorf("a change in %s gives %s, with changes in %v", c.part, made.Ref(), made.Changed)
		}

		last = made
	}
}

func TestAReleaseGoesOneStageAtATime(t *testing.T) {
	f := newFixture(t)
	f.adopted(3)
	f.prove("two", "golden", "a@1", "a@2")
	f.prove("three", "golden", "a@1", "a@3")

	f.refused(f.promote("a@2", release.Promotion{Adopt: true}), "only for an agent's first promotion")
	f.refused(f.to("a@1", release.Shadow), "stable already")
	f.refused(f.to("a@2", release.Stable), "its next is shadow")
	f.must(f.to("a@2", release.Shadow))
	f.stands("stable 100, shadow 0, created 0")
	f.refused(f.to("a@2", release.Shadow), "at shadow already")
	f.refused(f.to("a@3", release.Shadow), "a@2 is on its way")
	f.must(f.to("a@2", release.Canary))
	f.refused(f.to("a@2", release.Stable), "its next is ramp")
	f.must(f.to("a@2", release.Ramp))
	f.refused(f.to("a@2", release.Ramp), "a share only grows")
	f.must(f.promote("a@2", release.Promotion{To: release.Ramp, Share: 80}))
	f.stands("stable 20, ramp 80, created 0")
	f.must(f.to("a@2", release.Stable))
	f.stands("superseded 0, stable 100, created 0")
	f.refused(f.to("a@3", release.Shadow), "its baseline arm is not a@2")
}

func TestOnlyTheRightExperimentCounts(t *testing.T) {
	f := newFixture(t)
	f.adopted(3)

	f.prove("other", "golden", "a@1", "a@3")
	f.refused(f.to("a@2", release.Shadow), "(that of other differs in its model)")

	f.prove("easy", "sandbox", "a@1", "a@2")
	f.prove("straw", "golden", "", "a@2")
	f.register("lenient", "golden", "a@1", "a@2",
		"evaluators: "+f.Write("e.yaml", "{name: e, version: 1, kind: code, checks: [{expr: 'true'}]}"))
	f.refused(f.to("a@2", release.Shadow),
		"its items are sandbox@1", "its evaluators are not", "its baseline arm is not a@1")

	f.register("right", "golden", "a@1", "a@2")
	f.refused(f.to("a@2", release.Shadow), "right has not been judged")
	f.judge("right", experiment.Candidate)
	f.must(f.to("a@2", release.Shadow))

	// A later failure counts, also under another name.
	f.register("again", "golden", "a@1", "a@2")
	f.judge("again", experiment.Baseline)
	f.refused(f.to("a@2", release.Canary), "of the experiment again, is fail")
	f.judge("right", "neither")
	f.refused(f.to("a@2", release.Canary), "of the experiment right, is inconclusive")
	f.judge("right", experiment.Candidate)

	s := f.store()
	_, err := freeze.Retire(t.Context(), s.Lake, s.Catalog, "golden@1", "")
	f.must(err)
	f.refused(f.to("a@2", release.Canary), "golden@1, in its evaluation, is retired")
}

func TestAHighRiskChangeNeedsASimulation(t *testing.T) {
	f := newFixture(t)
	f.adopted(2)
	f.create("tools: {values: {refunds: allowed}}")
	f.prove("two", "golden", "a@1", "a@2")
	f.prove("three", "golden", "a@1", "a@3")

	with := func(simulation string) error {
		return f.promote("a@3", release.Promotion{To: release.Shadow, Simulation: simulation})
	}

	// The declaration holds, though it is made late and then taken back.
	f.create("model: {values: {name: m2}}", "high_risk: true")
	f.create("model: {values: {name: m2}}")
	f.refused(f.to("a@2", release.Shadow), "it is declared high_risk")

	f.refused(with(""), "its tools and permissions differ from those of a@1")
	f.refused(with("trust me"), "is no experiment")
	f.refused(with("three"), "a simulation has its own")
	f.refused(with("two"), "its candidate arm is not a@3")
	f.register("sim", "sandbox", "", "a@3")
	f.refused(with("sim"), "has not been judged")
	f.judge("sim", experiment.Candidate)
	f.must(with("sim"))
	f.must(f.to("a@3", release.Canary))

	f.register("sim2", "sandbox", "", "a@3")
	f.judge("sim2", experiment.Baseline)
	f.refused(f.to("a@3", release.Ramp), "of the simulation sim2, is fail")
}

func TestRollbacksGoBackButNeverToWhatWasRolledBack(t *testing.T) {
	f := newFixture(t)
	f.adopted(4)
	f.prove("two", "golden", "a@1", "a@2")
	f.allTheWay("a@2")
	f.prove("three", "golden", "a@2", "a@3")
	f.allTheWay("a@3")
	f.must(f.rollback("a"))
	f.stands("superseded 0, stable 100, rolled_back 0, created 0")

	// New results of the old plan are no new experiment.
	f.judge("three", experiment.Candidate)
	f.refused(f.to("a@3", release.Shadow), "registered before a@3 was rolled back")

	f.prove("four", "golden", "a@2", "a@4")
	f.allTheWay("a@4")
	f.prove("three-again", "golden", "a@4", "a@3")
	f.must(f.to("a@3", release.Shadow))
	f.refused(f.rollback("a@4"), "would now withdraw a@3")
	f.must(f.rollback("a"))
	f.stands("superseded 0, superseded 0, rolled_back 0, stable 100")

	// Whoever repeats the command, or comes a moment later, does not mean the stable release.
	f.refused(f.rollback("a"), "a@3 is rolled back already; to withdraw a@4 as well, name it")
	f.refused(f.rollback("a@3"), "a@3 is rolled back already; `rowmill release publish a`")
	f.must(f.rollback("a@4"))
	f.stands("superseded 0, stable 100, rolled_back 0, rolled_back 0")
	f.must(f.rollback("a@2"))
	f.stands("stable 100, rolled_back 0, rolled_back 0, rolled_back 0")
	f.refused(f.rollback("a"), "no release was stable before a@1")
}

func TestOnlyAPassedCheckMakesUpForAFailedOne(t *testing.T) {
	f := newFixture(t)
	f.adopted(2)
	f.prove("two", "golden", "a@1", "a@2")
	f.must(f.to("a@2", release.Shadow))
	f.check("violations", 1)
	f.refused(f.to("a@2", release.Canary), "passed none since", "registered before a@2 failed a check")
	f.prove("again", "golden", "a@1", "a@2")
	f.refused(f.to("a@2", release.Canary), "failed a check on production@1, and passed none since")

	f.must(f.rollback("a"))
	f.prove("anew", "golden", "a@1", "a@2")
	f.must(f.to("a@2", release.Shadow))
	f.must(f.to("a@2", release.Canary))
	f.refused(f.to("a@2", release.Ramp), "passed none since")
	f.check("unseen", 1)
	f.refused(f.to("a@2", release.Ramp), "passed none since with the measures that it failed")
	f.check("violations", 0)
	f.warned("a@2", release.Promotion{To: release.Ramp, Share: 50})
	f.warned("a@2", release.Promotion{To: release.Stable}, "has not passed `rowmill release check` at 50%")
}

func TestAnApproverHearsOfEveryFailedExperiment(t *testing.T) {
	f := newFixture(t)
	f.adopted(2)
	f.register("strict", "golden", "a@1", "a@2")
	f.judge("strict", experiment.Baseline)
	f.prove("lenient", "golden", "a@1", "a@2")
	f.warned("a@2", release.Promotion{To: release.Shadow}, "experiment show strict")
}

func TestAViolationOnOtherItemsBarsAReleaseThatHasPassed(t *testing.T) {
	f := newFixture(t)
	f.adopted(2)
	f.prove("usual", "golden", "a@1", "a@2")
	f.must(f.to("a@2", release.Shadow))
	f.register("hard", "sandbox", "a@1", "a@2")
	f.judgeWith("hard", experiment.Candidate, 1)
	f.refused(f.to("a@2", release.Canary), "violation in the experiment hard")
}

func TestAFirstReleaseCanGoThroughTheStages(t *testing.T) {
	f := newFixture(t)
	f.create()
	f.refused(f.rollback("a"), "no release that is stable or on its way")
	f.prove("itself", "golden", "a@1", "a@1")
	f.refused(f.to("a@1", release.Shadow), "its two arms are the same release")
	f.prove("first", "golden", "", "a@1")
	f.must(f.to("a@1", release.Shadow))
	f.must(f.rollback("a"))
	f.refused(f.promote("a@1", release.Promotion{Adopt: true}), "only for an agent's first promotion")
	f.prove("second", "golden", "", "a@1")
	f.allTheWay("a@1")
	f.stands("stable 100")
}

// race has several writers, who have all read the same lake, do something. It counts those who were not refused.
func (f *fixture) race(writers int, do func(s release.Store, i int) error) (won int) {
	stores, errs := make([]release.Store, writers), make([]error, writers)
	for i := range stores {
		stores[i] = f.store()
	}

	var group sync.WaitGroup
	for i, s := range stores {
		group.Go(func() { errs[i] = do(s, i) })
	}

	group.Wait()

	for _, err := range errs {
		if !errors.Is(err, lake.ErrRefused) {
			f.must(err)

			won++
		}
	}

	return won
}

func TestRulesHoldInARace(t *testing.T) {
	f := newFixture(t)
	f.adopted(2)
	f.prove("two", "golden", "a@1", "a@2")
	f.allTheWay("a@2")

	files := []string{f.file("x", "runtime: {values: {n: x}}"), f.file("y", "runtime: {values: {n: y}}")}
	f.race(6, func(s release.Store, i int) error {
		_, err := s.Create(t.Context(), files[i%2], release.CreateOptions{})
		return err
	})
	f.stands("superseded 0, stable 100, created 0, created 0")

	f.prove("three", "golden", "a@2", "a@3")
	f.prove("four", "golden", "a@2", "a@4")

	promoted := f.race(6, func(s release.Store, i int) error {
		_, err := s.Promote(t.Context(), fmt.Sprint("a@", 3+i%2), release.Promotion{To: release.Shadow, Approver: "on-call"})
		return err
	})
	rolledBack := f.race(6, func(s release.Store, _ int) error {
		_, err := s.Rollback(t.Context(), "a", "")
		return err
	})

	if stable := f.agent().Stable(); promoted != 1 || rolledBack != 1 || stable.Number != 2 {
		t.Errorf("%d promotions and %d rollbacks went through, and %s is stable", promoted, rolledBack, stable.Ref())
	}
}

func TestAnOlderLockNeverTakesThePlaceOfANewer(t *testing.T) {
	f := newFixture(t)
	f.adopted(2)

	path := f.Write("lock.json", "")
	read := func() string {
		content, err := os.ReadFile(path)
		f.must(err)

		return string(content)
	}

	f.must(f.store().AddTarget(t.Context(), "a", path, false))
	f.prove("two", "golden", "a@1", "a@2")

	older, slow := read(), f.store()
	f.must(f.to("a@2", release.Shadow))

	for _, s := range []release.Store{f.store(), slow} {
		if _, err := s.Publish(t.Context(), "a", false); err != nil || !strings.Contains(read(), `"sequence": 2,`) {
			t.Fatalf("the target holds %s (%v)", read(), err)
		}
	}

	current := read()

	for want, foreign := range map[string]string{
		"a newer lock":      strings.Replace(older, `"sequence": 1`, `"sequence": 3`, 1),
		"from another lake": strings.Replace(older, `"changed_at": "2`, `"changed_at": "1`, 1),
		`the agent "b"`:     strings.Replace(older, `"agent": "a"`, `"agent": "b"`, 1),
		"a later Rowmill":   strings.Replace(older, `"format": 1`, `"format": 2`, 1),
		"no lock":           `{"port": 80}`,
	} {
		f.Write("lock.json", foreign)

		_, err := f.store().Publish(t.Context(), "a", false)
		if !errors.Is(err, release.ErrUnpublished) || !strings.Contains(err.Error(), want) || read() != foreign {
			t.Errorf("got the error %v, want one with %q, and the target holds %s", err, want, read())
		}

		if _, err := f.store().Publish(t.Context(), "a", true); err != nil || read() != current {
			t.Errorf("after force the target holds %s (%v)", read(), err)
		}
	}

	f.must(f.store().RemoveTarget(t.Context(), "a", path))
	f.must(f.rollback("a"))

	if _, err := f.store().Publish(t.Context(), "a", false); err != nil || read() != current {
		t.Errorf("a target that was stopped holds %s (%v)", read(), err)
	}
}

func TestANoteLosesItsCredentials(t *testing.T) {
	f := newFixture(t)

	_, err := f.store().Create(t.Context(), f.file("."), release.CreateOptions{
		Note: "password=hunter2hunter2", Revision: "https://ci:hunter2hunter2@git.example.com/a.git",
	})
	f.must(err)

	if r := f.agent().Releases[0]; strings.Contains(r.Note+r.Revision, "hunter2") || r.Note == "" {
		t.Errorf("the lake has %q and %q", r.Note, r.Revision)
	}
}
