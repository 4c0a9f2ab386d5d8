package runner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/llm"
)

// ledger follows what has become of each trial. It is for one goroutine, until it is only read.
type ledger struct {
	report *Report

	// stored has what the results need of each stored trial once it is judged.
	stored  map[trial]brief
	skipped map[trial]*arm.Skipped

	// replied says of each arm that some trial has not failed, and watched that some has reported its violations.
	replied, watched []bool

	metrics map[string]bool
}

// brief is the small part of a record.
type brief struct {
	id         string
	failed     bool
	violations *int64
	metrics    map[string]float64
}

func newLedger(job *Job, items *itemSet) *ledger {
	l := &ledger{
		report: &Report{Name: job.Name, Items: items.version.Ref()},
		stored: map[trial]brief{}, skipped: map[trial]*arm.Skipped{}, metrics: map[string]bool{},
		replied: make([]bool, len(job.Arms)), watched: make([]bool, len(job.Arms)),
	}

	for _, a := range job.Arms {
		l.report.Arms = append(l.report.Arms, &ArmReport{
			Name: a.Name, Planned: len(items.all) * job.Trials, Failures: map[string]int{}, Skipped: map[string]int{},
		})
	}

	return l
}

// add takes in a stored trial, and returns the report of its arm.
func (l *ledger) add(t trial, rec *record) *ArmReport {
	l.stored[t] = brief{rec.ID, rec.Failure != nil, rec.Violations, rec.Metrics}
	l.replied[t.arm] = l.replied[t.arm] || rec.Failure == nil
	l.watched[t.arm] = l.watched[t.arm] || rec.Violations != nil

	for name := range rec.Metrics {
		l.metrics[name] = true
	}

	of := l.report.Arms[t.arm]
	if rec.Failure != nil {
		of.Failures[rec.Failure.Reason]++
	}

	return of
}

func (l *ledger) skip(t trial, why *arm.Skipped) {
	l.skipped[t] = why
	l.report.Arms[t.arm].Skipped[why.Reason]++
}

func (l *ledger) metricNames() []string { return slices.Sorted(maps.Keys(l.metrics)) }

// violations adds those that a trial's harness has seen to those that the safety rules have, if there are any rules.
// Where a harness that counts them has not, as after a crash, they are not known to be none.
func (l *ledger) violations(t trial, ruled bool, judged *int64) *int64 {
	own := l.stored[t].violations
	if !ruled {
		return own
	}

	sum := *cmp.Or(own, new(int64)) + *cmp.Or(judged, new(int64))

	if sum == 0 && (judged == nil || own == nil && l.watched[t.arm]) {
		return nil
	}

	return &sum
}

func (l *ledger) warnings() (warnings []string) {
	for at, of := range l.report.Arms {
		if of.Skipped[llm.Unanswered] > 0 {
			warnings = append(warnings, fmt.Sprintf("the arm %s was not available for %d of its trials; run the "+
				"experiment again to make them, which counts as a retry of each", of.Name, of.Skipped[llm.Unanswered]))
		}

		if !l.replied[at] && len(of.Failures) > 0 {
			warnings = append(warnings, fmt.Sprintf("every trial of the arm %s has failed without an answer; "+
				"see the column failure_detail before you trust a comparison with it", of.Name))
		}
	}

	return warnings
}
