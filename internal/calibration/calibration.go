// Package calibration tries a model judge on rows whose verdicts are known, and records how it did in its journal.
package calibration

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/unfit"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// Who can have made reference labels.
const (
	ByPeople  = "people"
	ByModel   = "model"
	ByProgram = "program"
)

// Request says what a judge is tried on.
type Request struct {
	// Models is a file whose `models` has the judge's role, and Params are set in it.
	Models string
	Params map[string]string

	// Dataset has the rows, as NAME or NAME@VERSION. Samples has the ids of three of them.
	Dataset string
	Samples standing.Samples

	// The labels are the values of the expression Label, or else the decisions of the human evaluator DecisionsOf in the
	// dataset Reviews.
	Label                string
	DecisionsOf, Reviews string

	LabelledBy string
}

// Outcome is what came of a calibration.
type Outcome struct {
	// Attempt is nil unless it was recorded, and Run unless the judge was run.
	Attempt *standing.Attempt
	Run     *pipelines.Record
}

// Run calibrates a judge. If that fails the calibration, the attempt is recorded and the error is [lake.ErrRefused].
func Run(ctx context.Context, config pipelines.Config, e *evaluator.Evaluator, request Request) (Outcome, error) {
	t, err := prepare(ctx, config, e, request)
	if err != nil {
		return Outcome{}, err
	}

	run, err := t.run(ctx, config)
	if err != nil {
		return Outcome{Run: run}, err
	}

	attempt, err := t.assess(ctx, run)
	if err == nil {
		attempt, err = t.record(ctx, attempt)
	}

	if err == nil && !attempt.Passed {
		err = lake.Refusef("%s has failed its calibration: %s", attempt.Ref(), attempt.Why())
	}

	return Outcome{Attempt: attempt, Run: run}, err
}

// trial is a calibration that is ready to run.
type trial struct {
	*history.History

	e         *evaluator.Evaluator
	role      specs.Model
	reference *reference
}

// JudgeOf returns an evaluator as its journal knows it.
func JudgeOf(e *evaluator.Evaluator) standing.Judge {
	return standing.Judge{Name: e.Name, Version: e.Version, SHA256: e.SHA256, Model: e.Model}
}

// prepare finds all that is wrong before a model is paid.
func prepare(ctx context.Context, config pipelines.Config, e *evaluator.Evaluator, r Request) (t *trial, err error) {
	switch by := []string{ByPeople, ByModel, ByProgram}; {
	case !e.AsksModel():
		return nil, unfit.Errorf("%s is of the kind %s; only llm and agent evaluators are calibrated", e.File, e.Kind)
	case !slices.Contains(by, r.LabelledBy):
		return nil, unfit.Errorf("--labelled-by cannot be %q%s", r.LabelledBy, suggest.Hint(r.LabelledBy, by))
	}

	t = &trial{e: e}
	if t.role, err = roleOf(e, r); err != nil {
		return nil, err
	}

	if t.History, err = history.Open(ctx, config.Lake); err != nil {
		return nil, err
	}

	earlier, err := t.admit(ctx)
	if err != nil {
		return nil, err
	}

	// No answer is stored under this scope, unless the same attempt was cut short on the same day.
	t.role.CacheScope = fmt.Sprintf("%s calibration %d of %s on %s", cmp.Or(t.role.CacheScope, t.role.BaseURL),
		len(earlier)+1, e.Name, time.Now().UTC().Format(time.DateOnly))

	t.reference, err = loadReference(ctx, t.History, e, r)

	return t, err
}

func roleOf(e *evaluator.Evaluator, r Request) (specs.Model, error) {
	text, err := os.ReadFile(r.Models)
	if err != nil {
		return specs.Model{}, unfit.Errorf("%w", err)
	}

	models, problems := specs.ParseModels(r.Models, text, r.Params)

	role, found := models[e.Role]
	if !found && len(problems) == 0 {
		problems.Addf(e.Locate("role"), "the `models` of %s have no role %q%s", r.Models, e.Role,
			suggest.Hint(e.Role, slices.Sorted(maps.Keys(models))))
	}

	return role, problems.Err()
}

// admit returns the earlier attempts under the evaluator's name, or an error if they have fixed its number otherwise.
func (t *trial) admit(ctx context.Context) ([]standing.Attempt, error) {
	attempts, err := t.Calibrations(ctx, t.e.Name)
	if err != nil {
		return nil, err
	}

	if refusal := standing.Among(JudgeOf(t.e), attempts).Refusal(); refusal != nil {
		return nil, specs.Problems{{Pos: t.e.Locate("version"), Message: refusal.Error()}}
	}

	return attempts, nil
}

// record writes an attempt to the journal, and returns it as that has it.
func (t *trial) record(ctx context.Context, attempt *standing.Attempt) (*standing.Attempt, error) {
	err := t.Lake.Record(ctx, t.Catalog, func() ([]lake.NewEvent, error) {
		_, err := t.admit(ctx)

		return []lake.NewEvent{{
			Journal: lake.Journal{Topic: standing.Topic, Name: t.e.Name}, Kind: standing.Kind, Body: attempt,
		}}, err
	})
	if err != nil {
		return nil, err
	}

	attempts, err := t.Calibrations(ctx, t.e.Name)
	if err != nil {
		return nil, err
	}

	return &attempts[len(attempts)-1], nil
}
