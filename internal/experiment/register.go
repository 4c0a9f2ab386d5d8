package experiment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/experiment/uses"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/specs"
)

// Options are those of [Register].
type Options struct {
	// AllowSecrets lets text into the log that only looks like a credential.
	AllowSecrets bool
}

// Receipt says what a registration did.
type Receipt struct {
	Overview

	// Unchanged says that the same plan was registered before.
	Unchanged bool `json:"unchanged"`

	Warnings []string `json:"warnings,omitempty"`
}

// Overview is an experiment, and how far its items are spent.
type Overview struct {
	*Experiment

	// Validation is nil unless the items are validation items, and can still be read.
	Validation *uses.Standing `json:"validation,omitempty"`
}

// Describe returns the overview of a registered experiment.
func Describe(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, name string) (Overview, error) {
	e, err := Registered(ctx, catalog, name)
	if err != nil {
		return Overview{}, err
	}

	overview := Overview{Experiment: e}

	items, err := catalog.Find(ctx, e.Items.Ref)
	if err == nil {
		overview.Validation, err = uses.NewCounter(in, catalog, items).Standing(ctx)
	} else if errors.Is(err, lake.ErrGone) {
		err = nil
	}

	return overview, err
}

// Register fixes a plan for good, and counts one use of its validation items. The same plan again changes nothing, and
// another under its name is [lake.ErrRefused].
func Register(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, plan *Plan, o Options) (*Receipt, error) {
	s := newSource(in, catalog)
	defer s.db.Close()

	items, err := FrozenItems(ctx, catalog, plan.Items)
	if errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
		return nil, specs.Problems{{Pos: plan.Locate("items"), Message: err.Error()}}
	} else if err != nil {
		return nil, err
	}

	assets, err := s.assets(ctx, plan, items)
	if err != nil {
		return nil, err
	}

	fixed, err := plan.fix(ctx, catalog, FixedItems{items.Ref(), items.Purpose, items.ContentSHA256, items.Rows}, assets)
	if err != nil {
		return nil, err
	}

	if err := s.checkAgainst(ctx, plan, items); err != nil {
		return nil, err
	}

	gated, err := s.items(ctx, items, fixed.Thresholds)
	if err != nil {
		return nil, err
	}

	counter := uses.NewCounter(in, catalog, items)

	tuned, err := counter.Tuned(ctx, func(row int) bool { return !gated[row].NoGain })
	if err != nil {
		return nil, err
	}

	receipt := &Receipt{Warnings: append(tuningWarnings(tuned), fixed.warnings(gated)...)}

	err = in.Record(ctx, catalog, func() ([]lake.NewEvent, error) {
		before, err := find(ctx, catalog, plan.Name)
		if receipt.Unchanged = before != nil; receipt.Unchanged {
			return nil, before.refuseChanged(fixed)
		}

		if err == nil && !o.AllowSecrets {
			err = fixed.refuseSecrets()
		}

		if err != nil {
			return nil, err
		}

		events, err := counter.Take(ctx, plan.Name, "", plan.MaxUses)

		return append(events, newEvent(plan.Name, registeredKind, fixed)), err
	})
	if err != nil {
		return nil, err
	}

	receipt.Overview, err = Describe(ctx, in, catalog, plan.Name)

	return receipt, err
}

// checkAgainst finds what would keep any results from being judged, while the plan can still be changed.
func (s *source) checkAgainst(ctx context.Context, plan *Plan, items *lake.Version) error {
	if _, err := s.itemIDs(ctx, items); err != nil {
		return err
	}

	var (
		problems specs.Problems
		failed   error
	)

	report := func(expr specs.Expr, err error) {
		if mistake, ok := errors.AsType[*duck.Mistake](err); ok {
			problems.Addf(expr.At, "%s", mistake.Message)
		} else if err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", expr.At, err))
		}
	}

	for _, where := range []specs.Expr{plan.Gates.Gain.Where, plan.Gates.Regression.Where} {
		holds, err := s.chosen(ctx, items, where.SQL)
		if report(where, err); err == nil && !slices.Contains(holds, true) {
			problems.Addf(where.At, "this is true of none of the items in %s, so the gate could never pass", items.Ref())
		}
	}

	for _, name := range slices.Sorted(maps.Keys(plan.Gates.Budget.Metrics)) {
		of := plan.Gates.Budget.Metrics[name].Of
		report(of, s.db.ScreenExpr(ctx, of.SQL))
	}

	return errors.Join(problems.Err(), failed)
}

// warnings name what the gates will not see.
func (r *Registration) warnings(items []gate.Item) (warnings []string) {
	old, changed := r.Arms[Baseline], r.Arms[Candidate]

	if len(changed.Assets) > 0 && slices.ContainsFunc(items, inBothGates) {
		warnings = append(warnings, "some items are in both gain and regression, so no asset can be adopted on this plan")
	}

	ungated := slices.DeleteFunc(items, func(item gate.Item) bool { return !item.NoGain || !item.NoRegression })
	if len(ungated) > 0 {
		warnings = append(warnings, fmt.Sprintf("neither `where` is true of %d of the items, such as %q, so no gate "+
			"would see them get worse", len(ungated), ungated[0].ID))
	}

	if !r.Thresholds.HasBudget() {
		warnings = append(warnings, "the plan sets no budget, so that gate passes whatever the candidate costs")
	}

	if len(r.Evaluators) > 0 && !slices.ContainsFunc(r.Evaluators, func(e FixedEvaluator) bool { return e.Safety }) {
		warnings = append(warnings, "no evaluator has `safety: true`, so the safety gate can pass only if the "+
			"candidate's harness reports `violations` for every trial")
	}

	switch {
	case (old.ToolsSHA256 == "") != (changed.ToolsSHA256 == ""):
		warnings = append(warnings, "only one of the two arms names its tools, so the interface gate cannot pass")
	case old.ToolsSHA256 == "" && old.Release != nil && changed.Release != nil &&
		old.Release.Hashes.Tools != changed.Release.Hashes.Tools:
		warnings = append(warnings, "the releases differ in their tools, but the arms name no schemas to compare")
	}

	if found := attributeToTwo(old, changed); len(r.Arms) == 2 && found.Confounded {
		warnings = append(warnings, "the arms differ in both model and harness, so they cannot say which helped")
	}

	return warnings
}

// tuningWarnings name the evolutions that have seen the items on which the candidate is to gain.
func tuningWarnings(tuned map[string]int) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(tuned)) {
		warnings = append(warnings, fmt.Sprintf("the evolution %s was tuned on %d of the items of the gain gate; if the "+
			"candidate came of it, a gain on them shows nothing, so use items that were held out", name, tuned[name]))
	}

	return warnings
}

// refuseSecrets keeps credentials out of the log, from which nothing is ever erased.
func (r *Registration) refuseSecrets() error {
	redactor := redact.BuiltIn()
	places := redactor.Places(r.File, r.Text)

	for _, name := range r.ArmNames() {
		schemas, err := json.Marshal(r.Arms[name].Tools)
		if err != nil {
			return err
		}

		for _, found := range redactor.Find(string(schemas)) {
			places = append(places, fmt.Sprintf("the tools of the arm %s (%s)", name, found.Kind))
		}
	}

	return lake.RefuseSecrets(places)
}
