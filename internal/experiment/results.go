package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/suggest"
)

// results are the trials in one version of a dataset, checked against a plan.
type results struct {
	experiment *Experiment
	version    *lake.Version

	arms map[string]gate.Arm

	// trials is the most that an arm owes for an item, and first is the number of the first.
	trials int
	first  int64

	// stamped says that every row has the plan's hash.
	stamped bool

	judges judges
	prints map[trialPrint]bool

	planned map[string]bool
	rowOf   map[slot]int64

	// numbered has the first row of each trial's number.
	numbered map[int64]int64

	faults []string
	faulty int
}

// slot is what only one result may be for.
type slot struct {
	item, arm string
	trial     int64
}

const (
	// mostFaults is how many rows a refusal lists.
	mostFaults = 10

	// mostTrials is also the most that a plan can ask for.
	mostTrials = 1000
)

func (s *source) results(ctx context.Context, e *Experiment, items []gate.Item, v *lake.Version) (*results, error) {
	if err := checkColumns(e, v); err != nil {
		return nil, err
	}

	r := &results{
		experiment: e, version: v, arms: map[string]gate.Arm{}, stamped: true, judges: newJudges(e.Evaluators),
		prints: map[trialPrint]bool{}, planned: map[string]bool{}, rowOf: map[slot]int64{}, numbered: map[int64]int64{},
	}

	for name := range e.Arms {
		r.arms[name] = gate.Arm{}
	}

	for _, item := range items {
		r.planned[item.ID] = true
	}

	metrics, err := s.metrics(ctx, v, e.Thresholds)
	if err != nil {
		return nil, err
	}

	read := append(trialColumns(), shards.IDColumn, EvaluationsColumn, ExperimentColumn, PlanColumn)
	for _, metric := range metrics {
		read = append(read, metric.Columns()...)
	}

	if err := s.scan(ctx, v, read, func(batch shards.Batch) error { return r.addAll(ctx, batch, metrics) }); err != nil {
		return nil, err
	}

	if r.faulty > len(r.faults) {
		r.faults = append(r.faults, fmt.Sprintf("and %d more", r.faulty-len(r.faults)))
	}

	if r.faulty > 0 {
		return nil, lake.Refusef("%s cannot be judged for %s:\n  %s", v.Ref(), e.Name, strings.Join(r.faults, "\n  "))
	}

	return r, r.countTrials()
}

func checkColumns(e *Experiment, version *lake.Version) error {
	switch {
	case version.Status == lake.Retired:
		return lake.Refusef("the results %s are retired", version.Ref())
	case version.Format != lake.Parquet:
		return lake.Refusef("%s is an export, and no table of results", version.Ref())
	case version.Rows == 0:
		return lake.Refusef("%s has no results", version.Ref())
	}

	for _, name := range []string{ItemColumn, ArmColumn, VerdictColumn} {
		if !shards.Has(version, name) {
			return lake.Refusef("results need a column %q, and %s has none%s",
				name, version.Ref(), suggest.Hint(name, shards.Names(version)))
		}
	}

	if len(e.Evaluators) > 0 && !shards.Has(version, EvaluationsColumn) {
		return lake.Refusef("%s names its evaluators, and %s has no column %q to show that the verdicts are theirs; "+
			"get them from the module evaluate", e.Name, version.Ref(), EvaluationsColumn)
	}

	return nil
}

// metrics binds the EXPR of each, in the form that is null wherever it meets a missing value.
func (s *source) metrics(ctx context.Context, version *lake.Version, t Thresholds) (map[string]*duck.Expr, error) {
	bound := map[string]*duck.Expr{}

	for _, metric := range t.Metrics {
		kind := duck.Any
		if metric.Statistic == gate.Share {
			kind = duck.Condition
		}

		var strict string

		expr, err := s.bind(ctx, version, t.MetricsOf[metric.Name], kind)
		if err == nil {
			strict, err = expr.Strict(ctx)
		}

		if err == nil {
			bound[metric.Name], err = s.bind(ctx, version, strict, kind)
		}

		if mistake, ok := errors.AsType[*duck.Mistake](err); ok {
			return nil, lake.Refusef("the metric %s cannot be taken of %s: %s", metric.Name, version.Ref(), mistake.Message)
		} else if err != nil {
			return nil, err
		}
	}

	return bound, nil
}

func (r *results) addAll(ctx context.Context, batch shards.Batch, metrics map[string]*duck.Expr) error {
	values := map[string]arrow.Array{}

	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		var err error
		if values[name], err = metrics[name].Eval(ctx, batch.Rows); err != nil {
			return fmt.Errorf("taking the metric %s of %s: %w", name, r.version.Ref(), err)
		}
	}

	for at := range batch.Len() {
		one := &row{batch: batch, at: at}

		if err := r.add(one, values); err != nil {
			if r.faulty++; r.faulty <= mostFaults {
				r.faults = append(r.faults, fmt.Sprintf("row %d (%s): %s",
					one.number(), batch.ID(at), strings.ReplaceAll(err.Error(), "\n", "; ")))
			}
		}
	}

	return nil
}

func (r *results) add(one *row, metrics map[string]arrow.Array) error {
	if err := r.checkStamps(one); err != nil {
		return err
	}

	place, trial := one.slot(), one.trial(metrics)

	switch {
	case one.err != nil:
		return one.err
	case !r.planned[place.item]:
		return fmt.Errorf("%s has no item %q", r.experiment.Items.Ref, place.item)
	case r.arms[place.arm] == nil:
		return fmt.Errorf("the plan has no arm %q%s", place.arm, suggest.Hint(place.arm, r.experiment.ArmNames()))
	case r.rowOf[place] != 0:
		return fmt.Errorf("row %d is trial %d of the item %q in the arm %s too",
			r.rowOf[place], place.trial, place.item, place.arm)
	}

	r.rowOf[place], r.prints[printOf(place, trial)] = one.number(), true

	if r.numbered[place.trial] == 0 {
		r.numbered[place.trial] = one.number()
	}

	err := r.judges.add(one.value(EvaluationsColumn), &trial, r.version.AddedAt(one.number()))
	r.arms[place.arm][place.item] = append(r.arms[place.arm][place.item], trial)

	return err
}

func (r *results) checkStamps(one *row) error {
	name, hash := one.text(ExperimentColumn), one.text(PlanColumn)
	r.stamped = r.stamped && hash != ""

	switch {
	case name != "" && name != r.experiment.Name:
		return fmt.Errorf("it was made for another experiment, %q", name)
	case hash != "" && hash != r.experiment.SHA256:
		return fmt.Errorf("it was made for another plan, whose hash is %.12s and not %.12s", hash, r.experiment.SHA256)
	default:
		return nil
	}
}

// countTrials holds the trials' numbers to the plan, so that a further try cannot stand in for one that was left out.
func (r *results) countTrials() error {
	numbers := slices.Sorted(maps.Keys(r.numbered))
	first, last := min(numbers[0], 1), numbers[len(numbers)-1]
	r.first = first

	if r.trials = r.experiment.Trials; r.trials != 0 {
		if last-first >= int64(r.trials) {
			return lake.Refusef("%s, row %d: the plan has only the trials %d to %d, and this is trial %d",
				r.version.Ref(), r.numbered[last], first, first+int64(r.trials)-1, last)
		}

		return nil
	}

	for i, number := range numbers {
		if due := first + int64(i); number != due {
			return lake.Refusef("%s, row %d: this is trial %d, and no row is trial %d; trials count from 0 or 1 "+
				"without gaps", r.version.Ref(), r.numbered[number], number, due)
		}
	}

	if r.trials = len(numbers); r.trials > mostTrials {
		return lake.Refusef("%s has %d different trials, and the most is %d; number them anew for each item and arm",
			r.version.Ref(), r.trials, mostTrials)
	}

	return nil
}

// design says what the arms owe. Where the plan has no number of trials, each owes an item all those up to the last
// that any arm has for it, unless rows are known to have been lost.
func (r *results) design(items []gate.Item) gate.Design {
	design := gate.Design{Items: slices.Clone(items), Trials: r.trials}
	if r.experiment.Trials != 0 || r.version.Partial {
		return design
	}

	tried := map[string]int{}
	for place := range r.rowOf {
		tried[place.item] = max(tried[place.item], int(place.trial-r.first)+1)
	}

	for i, item := range items {
		design.Items[i].Fewer = r.trials - cmp.Or(tried[item.ID], r.trials)
	}

	return design
}
