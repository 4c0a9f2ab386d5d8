// Package agenda decides which windows of a pipeline are to run, from its schedule and from the windows that a lake
// has. It reads no clock and keeps no state, so any number of processes come to the same list.
package agenda

import (
	"maps"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/internal/lake"
)

// Reason says why a window is to run.
type Reason string

// The reasons.
const (
	Missing  Reason = "missing"  // no run has published all of it
	Partial  Reason = "partial"  // its run lost rows to faults
	Early    Reason = "early"    // its run started before it had ended
	Changed  Reason = "changed"  // its run was of another version of the spec, or had other params
	Lookback Reason = "lookback" // it is complete, but late rows may have come since
	Forced   Reason = "forced"   // it is complete
)

// Item is a window that is to run.
type Item struct {
	lake.Window

	Reason Reason

	// Replaces is the id of the run that had published this very window, in a list from [Pipeline.Due].
	Replaces string
}

// Pipeline is one version of a spec.
type Pipeline struct {
	Version    int
	SpecSHA256 string
	Params     map[string]string

	Calendar *calendar.Calendar
	Lookback time.Duration
}

// flaw returns what keeps a run from having completed its window, or else nothing.
func flaw(run lake.WindowRun) Reason {
	switch {
	case run.StartedAt.Before(run.To):
		return Early
	case run.Partial:
		return Partial
	default:
		return ""
	}
}

func (p Pipeline) made(run lake.WindowRun) bool {
	return run.Version == p.Version && run.SpecSHA256 == p.SpecSHA256 && maps.Equal(run.Params, p.Params)
}

// Lacks says why this version has not completed a window, given the runs that overlap it. It is empty if it has.
func (p Pipeline) Lacks(window lake.Window, runs []lake.WindowRun) Reason {
	own := slices.DeleteFunc(slices.Clone(runs), func(run lake.WindowRun) bool { return !p.made(run) || flaw(run) != "" })

	switch {
	case len(gaps(window, own)) == 0:
		return ""
	case len(gaps(window, runs)) > 0:
		return Missing
	}

	for _, run := range runs {
		if reason := flaw(run); reason != "" {
			return reason
		}
	}

	return Changed
}

// retriedPartials is how many of the latest windows run again for being partial. An outage is soon over, whereas a
// damaged record makes every window partial for good, and must not make each tick run all of history.
const retriedPartials = 7

// Due returns what a scheduler is to run at a moment, oldest first, given all of the pipeline's published windows and
// the time when it first went online.
//
// It owes every window from the oldest that is published, or if that is later from the one that had last ended when the
// pipeline went online. Any version's run will do for those. Those in the lookback it owes once more for each tick.
// A window that has left the lookback since the last tick that was served gets a final run, however long ago that was.
func (p Pipeline) Due(runs []lake.WindowRun, online, now time.Time) []Item {
	latest := p.Calendar.Ended(now)
	tick := latest.To
	recent := p.Calendar.Earlier(tick, p.Lookback)
	start := earliest(latest.From, p.Calendar.Ended(online).From, p.Calendar.Last(recent))

	retried := tick
	for range retriedPartials {
		retried = p.Calendar.Ended(retried).From
	}

	var due []Item

	leaving := p.Calendar.Earlier(newestEnd(runs, tick), p.Lookback)

	for _, run := range runs {
		start = earliest(start, run.From)
		reason, lookedBackOn := flaw(run), run.To.After(recent)

		switch {
		case run.To.After(tick):
			continue
		case reason == Early, reason == Partial && (lookedBackOn || run.To.After(retried)):
		case lookedBackOn && (!run.Scheduled || !p.made(run)),
			run.To.After(leaving) && run.StartedAt.Before(tick) && !p.settled(run):
			reason = Lookback
		default:
			continue
		}

		due = append(due, Item{Window: run.Window, Reason: reason, Replaces: run.RunID})
	}

	for _, gap := range gaps(lake.Window{From: start, To: tick}, runs) {
		for window := range p.Calendar.Cut(calendar.Window(gap)) {
			due = append(due, Item{Window: lake.Window(window), Reason: Missing})
		}
	}

	slices.SortStableFunc(due, func(a, b Item) int { return a.From.Compare(b.From) })

	return due
}

// settled reports whether a run started a whole lookback after the end of its window.
func (p Pipeline) settled(run lake.WindowRun) bool {
	return !p.Calendar.Earlier(run.StartedAt, p.Lookback).Before(run.To)
}

// newestEnd returns the end of the newest window that ends before a tick, or else the zero time.
func newestEnd(runs []lake.WindowRun, tick time.Time) (end time.Time) {
	for _, run := range runs {
		if run.To.After(end) && run.To.Before(tick) {
			end = run.To
		}
	}

	return end
}

// Reach returns how far the items at the start of a list follow one another without a gap.
func Reach(items []Item) time.Time {
	end := items[0].To

	for _, item := range items[1:] {
		if item.From.Equal(end) {
			end = item.To
		}
	}

	return end
}

// Open reports whether an item from [Pipeline.Due] still stands, given the runs that overlap it now.
func (i Item) Open(runs []lake.WindowRun) bool {
	if i.Replaces == "" {
		return len(runs) == 0
	}

	return slices.ContainsFunc(runs, func(run lake.WindowRun) bool { return run.RunID == i.Replaces })
}

// gaps returns the parts of a window that none of the runs covers, in order.
func gaps(whole lake.Window, runs []lake.WindowRun) (open []lake.Window) {
	from := whole.From

	for _, run := range slices.SortedFunc(slices.Values(runs), func(a, b lake.WindowRun) int {
		return a.From.Compare(b.From)
	}) {
		if to := earliest(run.From, whole.To); from.Before(to) {
			open = append(open, lake.Window{From: from, To: to})
		}

		if run.To.After(from) {
			from = run.To
		}
	}

	if from.Before(whole.To) {
		open = append(open, lake.Window{From: from, To: whole.To})
	}

	return open
}

func earliest(moments ...time.Time) time.Time {
	return slices.MinFunc(moments, time.Time.Compare)
}
