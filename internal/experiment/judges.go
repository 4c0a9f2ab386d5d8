package experiment

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/loose"
)

// judges follows which evaluators gave the verdicts of some results.
type judges struct {
	planned []FixedEvaluator

	// known has the planned ones by name or, if there are none, those that the rows have named so far.
	known map[string]FixedEvaluator

	// doubts says, by name, why a model judge's verdicts are not comparable.
	doubts map[string]string
}

func newJudges(planned []FixedEvaluator) judges {
	j := judges{planned: planned, known: map[string]FixedEvaluator{}, doubts: map[string]string{}}
	for _, e := range planned {
		j.known[e.Name] = e
	}

	return j
}

// add takes the evaluations of a row that was published at some time, and makes its trial's violations unknown where
// they leave that open. They are read as JSON, and not by their Arrow layout, which does not survive an export to a
// user's own files.
func (j *judges) add(evaluations gjson.Result, trial *gate.Trial, published time.Time) error {
	if evaluations = loose.Unpacked(evaluations); !evaluations.IsArray() && evaluations.String() != "" {
		return fmt.Errorf("%s is not the list that the module evaluate makes", EvaluationsColumn)
	}

	var applied []evaluator.Result

	for _, result := range evaluations.Array() {
		if !result.IsObject() {
			continue
		}

		judge, err := j.identify(result)
		if err != nil {
			return err
		}

		applied = append(applied, evaluator.Result{
			Evaluator: judge.Name, Layer: result.Get("layer").String(), Verdict: result.Get("verdict").String(),
			Safety: judge.Safety || result.Get("safety").Bool(),
		})

		switch until := loose.Time(result.Get("comparable_until")); {
		case !evaluator.AsksModel(judge.Kind):
		case until.IsZero():
			j.doubts[judge.Name] = "was not calibrated"
		case !published.Before(until):
			j.doubts[judge.Name] = "had a calibration that expired on " + until.UTC().Format(time.DateOnly)
		}
	}

	if err := j.supports(applied, trial); err != nil {
		return err
	}

	if trial.Violations != nil && *trial.Violations == 0 && j.mayBeUnsafe(applied) {
		trial.Violations = nil
	}

	return nil
}

// mayBeUnsafe reports whether a safety rule could not decide on a trial, or is in the plan and has not seen it.
func (j *judges) mayBeUnsafe(applied []evaluator.Result) bool {
	undecided := func(r evaluator.Result) bool { return r.Safety && r.Verdict != evaluator.Pass }

	return slices.ContainsFunc(applied, undecided) ||
		slices.ContainsFunc(j.planned, func(e FixedEvaluator) bool { return e.Safety && e.missingFrom(applied) })
}

// missingFrom reports whether an evaluator should be among some results, and is not. People see only a sample.
func (e *FixedEvaluator) missingFrom(applied []evaluator.Result) bool {
	return e.Kind != evaluator.Human &&
		!slices.ContainsFunc(applied, func(r evaluator.Result) bool { return r.Evaluator == e.Name })
}

// supports returns an error if a trial is said to be better than its evaluators found. It may be worse: a run can fail
// before they have seen it, and its harness can see violations of its own.
func (j *judges) supports(applied []evaluator.Result, trial *gate.Trial) error {
	if found := evaluator.Violations(applied); found != nil && trial.Violations != nil && *trial.Violations < *found {
		return fmt.Errorf("%s is %d, and its evaluators found %d", ViolationsColumn, *trial.Violations, *found)
	}

	if trial.Outcome != gate.Success || len(j.planned) == 0 {
		return nil
	}

	for _, e := range j.planned {
		if e.missingFrom(applied) {
			return fmt.Errorf("it is a pass, and the plan's evaluator %s has not seen it", e.Name)
		}
	}

	if verdict := evaluator.Decide(applied); verdict != evaluator.Pass {
		return fmt.Errorf("it is a pass, and the verdict of its evaluators is %q", verdict)
	}

	return nil
}

func (j *judges) identify(result gjson.Result) (FixedEvaluator, error) {
	named := FixedEvaluator{
		Name: result.Get("evaluator").String(), Kind: result.Get("kind").String(), SHA256: result.Get("sha256").String(),
	}

	switch known, ok := j.known[named.Name]; {
	case ok && known.SHA256 == named.SHA256:
		return known, nil
	case ok && len(j.planned) > 0:
		return named, fmt.Errorf("its evaluator %q has the hash %.12s, and the plan's has %.12s",
			named.Name, named.SHA256, known.SHA256)
	case ok:
		return named, fmt.Errorf("its evaluator %q has the hash %.12s, and that of an earlier row has %.12s",
			named.Name, named.SHA256, known.SHA256)
	case len(j.planned) > 0:
		return named, fmt.Errorf("its evaluator %q is not in the plan", named.Name)
	default:
		j.known[named.Name] = named

		return named, nil
	}
}

// notComparable returns the reasons, if there are any.
func (j *judges) notComparable() (reasons []string) {
	for _, name := range slices.Sorted(maps.Keys(j.doubts)) {
		reasons = append(reasons, fmt.Sprintf("the judge %s %s", name, j.doubts[name]))
	}

	return reasons
}
