package proof_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/adoption/proof"
	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/gate"
)

// study is an experiment with one trial of each item. The first 20 are the target, and 200 more are independent.
type study struct {
	proof.Evidence

	// broken is how many of the independent items the candidate fails.
	broken int
}

const targets = 20

func newStudy() *study {
	s := &study{Evidence: proof.Evidence{
		Limits: gate.Limits{Margin: 0.05, MaxCostPerSuccess: new(2.0)}, Design: gate.Design{Trials: 1},
		Baseline: map[string][]proof.Run{}, Candidate: map[string][]proof.Run{},
	}}

	for i := range targets + 200 {
		item := gate.Item{ID: fmt.Sprint(i), NoGain: i >= targets, NoRegression: i < targets}
		s.Design.Items = append(s.Design.Items, item)
	}

	without := use.Finding{Verdict: use.NeverAsked, Omitted: true}
	set(s.Baseline, targets, proof.Run{Outcome: gate.Failure, Finding: without})
	set(s.Candidate, targets, proof.Run{Outcome: gate.Success, Finding: use.Finding{Verdict: use.Used, Did: true}})

	return s
}

func set(arm map[string][]proof.Run, first int, run proof.Run) {
	for i := range first {
		arm[fmt.Sprint(i)] = []proof.Run{run}
	}
}

// missing judges the study, and returns the proofs that do not hold.
func (s *study) missing(t *testing.T) string {
	t.Helper()

	arm := func(runs map[string][]proof.Run, broken int) gate.Arm {
		trials := gate.Arm{}

		for i, item := range s.Design.Items {
			trial := gate.Trial{Outcome: gate.Success, Cost: new(1.0)}
			if i < targets {
				trial.Outcome = runs[item.ID][0].Outcome
			} else if i < targets+broken {
				trial.Outcome = gate.Failure
			}

			trials[item.ID] = []gate.Trial{trial}
		}

		return trials
	}

	gates, err := gate.Paired(s.Design, gate.Evidence{Baseline: arm(s.Baseline, 0), Candidate: arm(s.Candidate, s.broken)},
		s.Limits)
	if err != nil {
		t.Fatal(err)
	}

	s.Gates = *gates

	proofs, err := s.Weigh()
	if err != nil || len(proofs) != 4 {
		t.Fatal(proofs, err)
	}

	var lines []string

	for _, p := range proofs {
		if !p.Holds {
			lines = append(lines, p.Name+": "+p.Reason)
		}
	}

	return strings.Join(lines, "\n")
}

func TestNoProofOffsetsAnother(t *testing.T) {
	run := func(outcome gate.Outcome, verdict use.Verdict, did bool) proof.Run {
		return proof.Run{Outcome: outcome, Finding: use.Finding{Verdict: verdict, Did: did}}
	}

	if got := newStudy().missing(t); got != "" {
		t.Fatalf("a sound study lacks %s", got)
	}

	for want, spoil := range map[string]func(*study){
		"target: the gain gate says inconclusive": func(s *study) { set(s.Candidate, 19, run(gate.Failure, use.Used, true)) },
		"target: the plan's gain.min is below 0":  func(s *study) { s.Limits.MinGain = -0.1 },
		"target: the gain rests on successes that a model": func(s *study) {
			set(s.Candidate, targets, proof.Run{Outcome: gate.Success, Claimed: true, Finding: use.Finding{Verdict: use.Used}})
		},
		"independent: the regression gate says fail": func(s *study) { s.broken = 40 },
		"independent: they did get worse":            func(s *study) { s.broken, s.Limits.Margin = 40, 0.9 },
		"independent: the target has 1 of":           func(s *study) { s.Design.Items[0].NoRegression = false },
		"independent: the asset was mined from 1 of": func(s *study) { s.Mined = map[string]bool{"0": true, "30": true} },
		"cost: the budget gate says fail":            func(s *study) { s.Limits.MaxCostPerSuccess = new(0.5) },
		"cost: the plan's budget has no":             func(s *study) { s.Limits.MaxCostPerSuccess = nil },
		"use: nothing to see":                        func(s *study) { s.Untraceable = "nothing to see" },
		"use: no target run used it: 20 unknown": func(s *study) {
			set(s.Candidate, 20, run(gate.Success, use.Unknown, true))
		},
		"use: no target run used it: 20 asking failed": func(s *study) {
			set(s.Candidate, 20, run(gate.Success, use.AskingFailed, false))
		},
		"which did so in 20 of its target runs": func(s *study) {
			set(s.Baseline, 20, run(gate.Failure, use.NeverAsked, true))
		},
		"did so in 0 of its target runs and may have in 20": func(s *study) {
			set(s.Baseline, 20, run(gate.Failure, use.Unknown, false))
		},
		"use: without the gain in runs that did not use it": func(s *study) {
			set(s.Candidate, 20, run(gate.Failure, use.Used, true))
			set(s.Candidate, 10, run(gate.Success, use.Ignored, false))
		},
	} {
		s := newStudy()
		spoil(s)

		if got := s.missing(t); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("got %q, want only %q", got, want)
		}
	}
}

func TestWhichExperimentDecides(t *testing.T) {
	it := adopted.Fixed{ID: "a", ContentSHA256: "c1", SHA256: "1"}
	older := adopted.Fixed{ID: "a", ContentSHA256: "c0", SHA256: "0"}
	renamed := adopted.Fixed{ID: "b", ContentSHA256: "c1", SHA256: "2"}
	other := adopted.Fixed{ID: "c", ContentSHA256: "c3", SHA256: "3"}
	history := adopted.History{{Kind: adopted.WithdrawnKind, Body: adopted.Body{Fixed: renamed}, Entry: 5}}

	type all = []proof.Experiment

	trying := func(
		name string, registered, judged int, baseline []adopted.Fixed, candidate ...adopted.Fixed,
	) proof.Experiment {
		return proof.Experiment{Name: name, Registered: registered, Judged: judged, Baseline: baseline, Candidate: candidate}
	}

	sound, unsafe, otherModel := trying("x", 6, 9, nil, it), trying("u", 1, 2, nil, renamed), trying("m", 6, 9, nil, it)
	unsafe.Unsafe, otherModel.OtherModel = true, true

	for _, c := range []struct {
		all
		name, bar string
	}{
		{all{sound, trying("y", 7, 8, nil, it), trying("z", 10, 0, nil, it)}, "x", ""},
		{all{trying("x", 6, 9, []adopted.Fixed{older, other}, it, other)}, "x", ""},
		{all{sound, unsafe}, "x", "a violation in the experiment u"},
		{all{trying("x", 6, 0, nil, it)}, "", "has not been judged"},
		{all{trying("x", 4, 9, nil, it)}, "", "before the asset was withdrawn"},
		{all{trying("x", 6, 9, nil, older)}, "", "has changed"},
		{all{trying("x", 6, 9, []adopted.Fixed{it}, it)}, "", "baseline has the asset too"},
		{all{trying("x", 6, 9, nil, it, other)}, "", "other assets"},
		{all{otherModel}, "", "their model"},
		{all{trying("x", 6, 9, nil, other)}, "", "register a plan"},
	} {
		name, bars := proof.Choose(it, c.all, history)
		if name != c.name || (len(bars) == 0) != (c.bar == "") || !strings.Contains(strings.Join(bars, "\n"), c.bar) {
			t.Errorf("got %q and %q, want %q and %q", name, bars, c.name, c.bar)
		}
	}
}
