package adoption

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/adoption/proof"
	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
)

// Report says whether a candidate may be adopted.
type Report struct {
	Summary

	// Ready says that all proofs hold, and that nothing bars it.
	Ready bool `json:"ready"`

	// Unchanged says that an adoption found it adopted already.
	Unchanged bool `json:"unchanged,omitempty"`

	// Experiment is the one that decides, if any does.
	Experiment string `json:"experiment,omitempty"`
	Judgement  int    `json:"judgement,omitempty"`

	Proofs []proof.Proof `json:"proofs"`

	// Bars are what stands against it besides.
	Bars []string `json:"bars"`

	// Uses counts the candidate arm's target runs.
	Uses use.Tally `json:"uses,omitempty"`
}

func (r *Report) bar(reason string) { r.Ready, r.Bars = false, append(r.Bars, reason) }

// Refusal returns a [lake.ErrRefused] with all that is missing, or nil.
func (r *Report) Refusal() error {
	var reasons []string

	for _, p := range r.Proofs {
		if !p.Holds {
			reasons = append(reasons, p.Name+": "+p.Reason)
		}
	}

	if reasons = append(reasons, r.Bars...); len(reasons) == 0 {
		return nil
	}

	return lake.Refusef("%s cannot be adopted:\n  - %s", r.ID, strings.Join(reasons, "\n  - "))
}

// Check weighs a candidate as [Store.Adopt] would, and writes nothing. That it is not ready is no error.
func (s Store) Check(ctx context.Context, ref string) (*Report, error) {
	found, err := s.candidate(ctx, ref)
	if err != nil {
		return nil, err
	}

	return s.weigh(ctx, found)
}

func (s Store) weigh(ctx context.Context, c *adopted.Candidate) (*Report, error) {
	history, err := adopted.Read(ctx, s.Catalog)
	if err != nil {
		return nil, err
	}

	inForce, err := s.inForce(ctx, history)
	if err != nil {
		return nil, err
	}

	all, err := experiment.All(ctx, s.Catalog)
	if err != nil {
		return nil, err
	}

	// It may have been erased or deleted since it was read.
	source, err := s.Catalog.Find(ctx, c.Source)
	if err != nil {
		return nil, err
	}

	r := &Report{Summary: standing(c, history, inForce), Proofs: proof.Missing("no experiment shows it"), Bars: []string{}}

	if source.Status == lake.Retired {
		r.bar(source.Ref() + " is retired")
	}

	ofAnother := func(s Summary) bool { return s.ID == c.ID && s.Status == Adopted && s.Tenant != c.Tenant }
	if slices.ContainsFunc(inForce, ofAnother) {
		r.bar("an asset of another tenant is adopted under this id; give it one of its own")
	}

	name, bars := proof.Choose(r.Fixed, choices(all), history)
	r.Bars = append(r.Bars, bars...)

	if at := slices.IndexFunc(all, func(e *experiment.Experiment) bool { return e.Name == name }); at >= 0 {
		err = s.prove(ctx, r, c, all[at])
	}

	if err != nil {
		return nil, err
	}

	r.Ready = r.Refusal() == nil

	return r, nil
}

func choices(all []*experiment.Experiment) (choices []proof.Experiment) {
	for _, e := range all {
		baseline, candidate := e.Arms[experiment.Baseline], e.Arms[experiment.Candidate]
		choice := proof.Experiment{
			Name: e.Name, Baseline: baseline.Assets, Candidate: candidate.Assets, Registered: e.Entry(),
			Unsafe: e.Violation() != nil,
		}

		choice.OtherModel, _ = baseline.DiffersFrom(candidate)

		if latest := e.Latest(); latest != nil {
			choice.Judged = latest.Entry
		}

		choices = append(choices, choice)
	}

	return choices
}

// prove fills in what an experiment's last judgement shows.
func (s Store) prove(ctx context.Context, r *Report, c *adopted.Candidate, e *experiment.Experiment) error {
	judged := e.Latest()
	r.Experiment, r.Judgement = e.Name, judged.Number

	for _, other := range []gate.Named{
		{Name: "safety", Result: judged.Gates.Safety}, {Name: "interface", Result: judged.Gates.Interface},
	} {
		if other.Verdict != gate.Pass {
			r.bar(fmt.Sprintf("the %s gate says %s: %s", other.Name, other.Verdict, other.Reason))
		}
	}

	evidence, err := s.evidence(ctx, c, e)
	if errors.Is(err, lake.ErrGone) || errors.Is(err, lake.ErrRefused) {
		r.Proofs = proof.Missing("the experiment cannot be read")
		r.bar(fmt.Sprintf("in the experiment %s, %v", e.Name, err))

		return nil
	} else if err != nil {
		return err
	}

	r.Uses = evidence.Uses()
	r.Proofs, err = evidence.Weigh()

	return err
}
