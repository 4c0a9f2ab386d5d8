package experiment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/compat"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/lock"
	"github.com/rowmill/rowmill/internal/textfile"
	"github.com/rowmill/rowmill/specs"
)

// fixer reads the files that a plan names, and gathers what is wrong with them.
type fixer struct {
	*Plan

	catalog  *lake.Catalog
	assets   armAssets
	problems specs.Problems
}

// fix returns the registration of a plan with these items and assets, as its files are now.
func (p *Plan) fix(
	ctx context.Context, catalog *lake.Catalog, items FixedItems, assets armAssets,
) (*Registration, error) {
	f := &fixer{Plan: p, catalog: catalog, assets: assets}
	r := &Registration{
		File: p.File, Text: string(p.text), Description: p.Description, Items: items, Trials: p.Trials,
		Arms: map[string]FixedArm{}, Evaluators: f.evaluators(), Thresholds: p.Gates.thresholds(),
	}

	for _, name := range p.ArmNames() {
		var err error
		if r.Arms[name], err = f.arm(ctx, name); err != nil {
			return nil, err
		}
	}

	if len(f.problems) > 0 {
		return nil, f.problems
	}

	var err error

	r.SHA256, err = digest(p.document.SHA256, r.Items, r.Evaluators, r.Arms)

	return r, err
}

func digest(values ...any) (string, error) {
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(values)

	return hex.EncodeToString(hash.Sum(nil)), err
}

// report records that the file under a key cannot be used. Mistakes inside that file keep their own places.
func (f *fixer) report(key string, err error) {
	if inside, ok := errors.AsType[specs.Problems](err); ok {
		f.problems = append(f.problems, inside...)
	} else {
		f.problems.Addf(f.Locate(key), "%v", err)
	}
}

func (f *fixer) evaluators() (fixed []FixedEvaluator) {
	for i, file := range f.Evaluators {
		key := fmt.Sprintf("evaluators.%d", i)

		switch e, err := evaluator.Load(file); {
		case err != nil:
			f.report(key, err)
		case slices.ContainsFunc(fixed, func(other FixedEvaluator) bool { return other.Name == e.Name }):
			f.problems.Addf(f.Locate(key), "another of the evaluators is named %s too", e.Name)
		default:
			fixed = append(fixed, FixedEvaluator{e.Name, e.Version, e.Kind, e.SHA256, e.Safety})
		}
	}

	return fixed
}

func (f *fixer) arm(ctx context.Context, name string) (FixedArm, error) {
	written, key := f.Arms[name], "arms."+name
	fixed := FixedArm{Model: written.Model, Harness: written.Harness, Assets: f.assets[name]}

	for _, file := range written.Files(".") {
		hash, err := digestFile(file)
		if err != nil {
			f.report(key, err)
		}

		if fixed.Files == nil {
			fixed.Files = map[string]string{}
		}

		fixed.Files[file] = hash
	}

	prompt := cmp.Or(fixed.Files[written.PromptFile], digestText(written.Prompt))
	system := cmp.Or(fixed.Files[written.SystemFile], digestText(written.System))

	if none := digestText(""); prompt != none || system != none {
		fixed.PromptSHA256 = digestText(system + prompt)
	}

	for _, name := range slices.Sorted(maps.Keys(written.Texts)) {
		fixed.PromptSHA256 = digestText(fixed.PromptSHA256 + name + fixed.Files[written.Texts[name]])
	}

	if len(written.Tools) > 0 {
		var err error
		if fixed.Tools, err = compat.Load(written.Tools...); err == nil {
			fixed.ToolsSHA256, err = digest(fixed.Tools)
		}

		if err != nil {
			f.report(key+".tools", err)
		}
	}

	if written.Release != "" {
		if locked, err := lock.Resolve(ctx, f.catalog, written.Release); err != nil {
			f.report(key+".release", err)
		} else {
			fixed.Release = &FixedRelease{locked.Agent, locked.Hashes}
		}
	}

	return fixed, ctx.Err()
}

// digestFile hashes a text whatever its encoding and line ends, and any other file as it is.
func digestFile(file string) (string, error) {
	if text, err := textfile.Read(file); err == nil {
		return digestText(strings.ReplaceAll(string(text), "\r\n", "\n")), nil
	}

	content, err := os.ReadFile(file)

	return digestText(string(content)), err
}

func digestText(text string) string {
	sum := sha256.Sum256([]byte(text))

	return hex.EncodeToString(sum[:])
}

func (g *Gates) thresholds() Thresholds {
	t := Thresholds{GainWhere: g.Gain.Where.SQL, RegressionWhere: g.Regression.Where.SQL, MetricsOf: map[string]string{}}
	t.Limits = gate.Limits{
		MinGain: g.Gain.Min, Margin: g.Regression.Margin,
		MaxCostPerSuccess: g.Budget.MaxCostPerSuccess, MaxP95MS: g.Budget.MaxP95MS,
		MaxTimeoutRate: g.Budget.MaxTimeoutRate, MaxRetryRate: g.Budget.MaxRetryRate,
	}

	for _, name := range slices.Sorted(maps.Keys(g.Budget.Metrics)) {
		m := g.Budget.Metrics[name]
		t.Metrics = append(t.Metrics, gate.Metric{Name: name, Statistic: m.Statistic, Min: m.Min, Max: m.Max})
		t.MetricsOf[name] = m.Of.SQL
	}

	return t
}

// Plan returns the plan as it was registered, for running its arms. It is refused if a file that it names has changed.
func (e *Experiment) Plan(ctx context.Context, catalog *lake.Catalog) (*Plan, error) {
	plan, err := Parse(e.File, []byte(e.Text))
	if err != nil {
		return nil, err
	}

	return plan, e.Matches(ctx, catalog, plan)
}

// Matches returns [lake.ErrRefused] unless a plan, and every file that it names, is as it was registered.
func (e *Experiment) Matches(ctx context.Context, catalog *lake.Catalog, plan *Plan) error {
	now, err := plan.fix(ctx, catalog, e.Items, e.assets())
	if err != nil {
		return err
	}

	return e.refuseChanged(now)
}

func (e *Experiment) refuseChanged(now *Registration) error {
	if now.SHA256 == e.SHA256 {
		return nil
	}

	var changed []string

	note := func(what string, before, after any) {
		a, _ := digest(before) // Both are known to be JSON.
		if b, _ := digest(after); a != b {
			changed = append(changed, what)
		}
	}

	note("the items", e.Items, now.Items)
	note("the trials", e.Trials, now.Trials)
	note("the evaluators", e.Evaluators, now.Evaluators)
	note("the thresholds", e.Thresholds, now.Thresholds)

	for _, name := range now.ArmNames() {
		note("the arm "+name, e.Arms[name], now.Arms[name])
	}

	return lake.Refusef("%s was registered on %s and is fixed for good, but there is a change in %s; "+
		"undo that, or register the plan under a new name",
		e.Name, e.At.UTC().Format(time.DateOnly), cmp.Or(strings.Join(changed, " and "), "the plan"))
}
