package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/experiment/uses"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
)

// Report is a judgement, with all that the journal leaves out.
type Report struct {
	Experiment string     `json:"experiment"`
	PlanSHA256 string     `json:"plan_sha256"`
	Items      FixedItems `json:"items"`
	Judged

	Worse  []gate.Shift `json:"worse"`
	Better []gate.Shift `json:"better"`

	Arms        []ArmSummary `json:"arms"`
	Attribution Attribution  `json:"attribution"`

	// Validation is nil unless the items are validation items.
	Validation *uses.Standing `json:"validation,omitempty"`

	Warnings []string `json:"warnings,omitempty"`
}

// ArmSummary describes one arm by itself.
type ArmSummary struct {
	Name    string `json:"name"`
	Model   string `json:"model"`
	Harness string `json:"harness"`
	gate.Summary
}

// Judge applies an experiment's gates to the results in NAME or NAME@VERSION, by default [ResultsOf] it, and logs the
// judgement unless it has been made before. Results that cannot be judged are [lake.ErrRefused]. A verdict other than a
// pass is no error.
func Judge(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, name, resultsRef string) (*Report, error) {
	s := newSource(in, catalog)
	defer s.db.Close()

	e, err := Registered(ctx, catalog, name)
	if err != nil {
		return nil, err
	}

	itemsVersion, err := FrozenItems(ctx, catalog, e.Items.Ref)
	if err != nil {
		return nil, err
	}

	items, err := s.items(ctx, itemsVersion, e.Thresholds)
	if err != nil {
		return nil, err
	}

	found, err := s.admit(ctx, e, items, resultsRef)
	if err != nil {
		return nil, err
	}

	report, err := found.report(found.design(items))
	if err != nil {
		return nil, err
	}

	if err := s.record(ctx, found, report, uses.NewCounter(in, catalog, itemsVersion)); err != nil {
		return nil, err
	}

	return report, nil
}

// admit reads the results, if they may be judged.
func (s *source) admit(ctx context.Context, e *Experiment, items []gate.Item, ref string) (*results, error) {
	version, err := s.catalog.Find(ctx, cmp.Or(ref, ResultsOf(e.Name)))
	if ref == "" && errors.Is(err, lake.ErrUnknown) {
		// The catalog would suggest the results of another experiment.
		return nil, fmt.Errorf("%w results of %s yet; make them with `rowmill experiment run %[2]s`, or name your own "+
			"with --results", lake.ErrUnknown, e.Name)
	} else if err != nil {
		return nil, err
	}

	if err := s.refuseOlder(ctx, e, version); err != nil {
		return nil, err
	}

	found, err := s.results(ctx, e, items, version)
	if err != nil {
		return nil, err
	}

	return found, s.refuseRepublished(ctx, found)
}

func (r *results) report(design gate.Design) (*Report, error) {
	e, doubts := r.experiment, r.judges.notComparable()
	tools := gate.Tools{Baseline: e.Arms[Baseline].tools(), Candidate: e.Arms[Candidate].tools()}

	gates, err := gate.Paired(design, gate.Evidence{
		Baseline: r.arms[Baseline], Candidate: r.arms[Candidate], Tools: tools, NotComparable: len(doubts) > 0,
	}, e.Thresholds.Limits)
	if err != nil {
		return nil, err
	}

	report := &Report{Experiment: e.Name, PlanSHA256: e.SHA256, Items: e.Items}
	report.Judgement = Judgement{
		Verdict: gates.Verdict(), Gates: *gates, NotComparable: doubts, Trials: design.Trials,
		Results: r.version.Ref(), ContentSHA256: r.version.ContentSHA256, TrialsSHA256: r.sha256(),
	}
	report.Worse, report.Better = design.Shifts(r.arms[Baseline], r.arms[Candidate])

	for _, name := range e.ArmNames() {
		summary, err := design.Summarize(r.arms[name])
		if err != nil {
			return nil, err
		}

		report.Arms = append(report.Arms, ArmSummary{name, e.Arms[name].Model, e.Arms[name].Harness, summary})

		if summary.Missing > 0 {
			report.warnf("the arm %s lacks %d of its %d trials", name, summary.Missing, summary.Trials)
		}
	}

	if slices.ContainsFunc(design.Items, func(item gate.Item) bool { return item.Fewer > 0 }) {
		report.warnf("some items have fewer than %d trials in every arm; the plan has no `trials` to show whether "+
			"those were lost", design.Trials)
	}

	if r.version.Partial {
		report.warnf("%s lost rows to faults", r.version.Ref())
	}

	report.Attribution, err = e.attribute(design, r.arms)

	return report, err
}

func (r *Report) warnf(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// record logs a report's judgement, and fills in what only the journals know. A judgement that is made again is not
// logged again, so an old pass cannot be made the latest.
func (s *source) record(ctx context.Context, r *results, report *Report, counter *uses.Counter) error {
	same := func(j Judged) bool { return j.ContentSHA256 == report.ContentSHA256 && j.Verdict == report.Verdict }
	seen := func(j Judged) bool { return j.ContentSHA256 == report.ContentSHA256 }
	warnings := slices.Clip(report.Warnings)

	err := s.lake.Record(ctx, s.catalog, func() (events []lake.NewEvent, err error) {
		e, err := Registered(ctx, s.catalog, report.Experiment)
		if report.Warnings = warnings; err == nil {
			err = cmp.Or(s.checkBorrowed(ctx, r, report), s.recallViolation(ctx, e, &report.Judgement))
		}

		if err != nil || slices.ContainsFunc(e.Judgements, same) {
			return nil, err
		}

		// The registration has paid for the first.
		if len(e.Judgements) > 0 && !slices.ContainsFunc(e.Judgements, seen) {
			events, err = counter.Take(ctx, e.Name, report.Results, 0)
		}

		return append(events, newEvent(e.Name, judgedKind, report.Judgement)), err
	})
	if err != nil {
		return err
	}

	e, err := Registered(ctx, s.catalog, report.Experiment)
	if err != nil {
		return err
	}

	logged := e.Judgements[slices.IndexFunc(e.Judgements, same)]
	logged.Judgement, report.Warnings = report.Judgement, append(report.Warnings, e.repeatWarnings(logged.Number)...)
	report.Judged = logged
	report.Validation, err = counter.Standing(ctx)

	return err
}

// repeatWarnings says what a reader of one judgement must know of the others.
func (e *Experiment) repeatWarnings(number int) (warnings []string) {
	if len(e.Judgements) > 1 {
		verdicts := make([]string, len(e.Judgements))
		for i, j := range e.Judgements {
			verdicts[i] = string(j.Verdict)
		}

		warnings = append(warnings, fmt.Sprintf("this plan has had %d judgements (%s); "+
			"the intervals do not allow for trying until one passes", len(verdicts), strings.Join(verdicts, ", ")))
	}

	if latest := e.Latest(); latest.Number != number {
		warnings = append(warnings, fmt.Sprintf("this repeats judgement %d; the one that counts is the latest, of %s: %s",
			number, latest.Results, latest.Verdict))
	}

	return warnings
}
