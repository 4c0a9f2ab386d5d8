package assembly

import (
	"cmp"
	"slices"

	"github.com/rowmill/rowmill/internal/dialect"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// activity is a span of an agent, a judge, a model call or a tool's run.
type activity struct {
	span *span.Span
	kind dialect.Kind
	call *trajectory.ModelCall
	run  *trajectory.ToolRun

	// inner holds the activities of its own kind that it is the nearest activity above.
	inner []*activity
	outer *activity
}

// activityOf returns each real model call and tool run once, however many spans wrap or repeat it, by their starts.
func activityOf(traces []*trace) (calls []*trajectory.ModelCall, runs []*trajectory.ToolRun) {
	var (
		reader dialect.Reader
		models []*activity
	)

	for _, tr := range traces {
		for _, top := range tr.activities(&reader) {
			switch top.kind {
			case dialect.Model:
				models = append(models, top.realCalls()...)
			case dialect.Tool:
				if !tr.judging[top.span.SpanID] {
					runs = top.appendRuns(runs)
				}
			}
		}
	}

	// A coarse clock gives calls the same start. The one with the shorter history then came first.
	slices.SortStableFunc(models, func(a, b *activity) int {
		return cmp.Or(cmp.Compare(a.span.Start, b.span.Start), cmp.Compare(len(a.call.Input), len(b.call.Input)))
	})
	slices.SortStableFunc(runs, func(a, b *trajectory.ToolRun) int { return a.Start.Compare(b.Start) })

	return withoutRepeats(models), runs
}

// activities reads the trace's activities, and returns those that are not directly inside one of their own kind.
func (tr *trace) activities(reader *dialect.Reader) []*activity {
	var all, tops []*activity

	nearest, parents := map[string]*activity{}, map[string]string{}

	for i, s := range tr.spans {
		a := &activity{span: s, kind: tr.kinds[i]}

		switch a.kind {
		case dialect.Model:
			a.call = reader.ModelCall(s)
			a.call.Judging = tr.judging[s.SpanID]
		case dialect.Tool:
			a.run = dialect.ToolRun(s)
		case dialect.Unknown, dialect.Other:
			parents[s.SpanID] = s.ParentID

			continue
		}

		all, nearest[s.SpanID] = append(all, a), a
	}

	for _, a := range all {
		if outer := above(a.span.ParentID, nearest, parents); outer != nil && outer.kind == a.kind && outer.fits(a) {
			a.outer, outer.inner = outer, append(outer.inner, a)
		} else {
			tops = append(tops, a)
		}
	}

	return tops
}

// above returns the nearest activity at or above a span. It moves the spans that it passes from parents to nearest,
// so that none is passed twice.
func above(id string, nearest map[string]*activity, parents map[string]string) *activity {
	var passed []string

	for parent, found := parents[id]; found; parent, found = parents[id] {
		delete(parents, id)
		passed, id = append(passed, id), parent
	}

	for _, between := range passed {
		nearest[between] = nearest[id]
	}

	return nearest[id]
}

// fits reports whether inner can be put inside the activity without closing a circle.
func (a *activity) fits(inner *activity) bool {
	for len(inner.inner) > 0 && a.outer != nil {
		a = a.outer
	}

	return a != inner
}

// realCalls returns the calls that a model span stands for: the innermost ones. A wrapper fills in what the span of
// its call lacks.
func (a *activity) realCalls() []*activity {
	var calls, answered []*activity

	for _, inner := range a.inner {
		calls = append(calls, inner.realCalls()...)
	}

	if !slices.ContainsFunc(calls, func(inner *activity) bool { return mayWrap(a.call, inner.call) }) {
		return append(calls, a)
	}

	for _, inner := range calls {
		if inner.call.Failure == "" {
			answered = append(answered, inner)
		}
	}

	if len(answered) == 1 {
		complete(answered[0].call, a.call)
	}

	return calls
}

// mayWrap reports whether two nested spans can be of one call: their ends do not both differ.
func mayWrap(outer, inner *trajectory.ModelCall) bool {
	return !differ(outer.Input, inner.Input) || !differ(outer.Output, inner.Output)
}

// differ reports whether two lists of messages are both known, and end differently.
func differ(a, b []*trajectory.Turn) bool {
	return len(a) > 0 && len(b) > 0 && !a[len(a)-1].Same(b[len(b)-1])
}

// complete fills in a call from another record of it.
func complete(call, other *trajectory.ModelCall) {
	if len(call.Gaps) > 0 && (len(other.Gaps) == 0 || len(call.Input)+len(call.Output) == 0 && len(other.Input) > 0) {
		call.Input, call.Output, call.Gaps = other.Input, other.Output, other.Gaps
	}

	if len(call.Tools) == 0 {
		call.Tools = other.Tools
	}

	if len(call.Stopped) == 0 {
		call.Stopped = other.Stopped
	}

	call.Model, call.Cost = cmp.Or(call.Model, other.Model), cmp.Or(call.Cost, other.Cost)
	call.InputTokens = cmp.Or(call.InputTokens, other.InputTokens)
	call.OutputTokens = cmp.Or(call.OutputTokens, other.OutputTokens)
}

// withoutRepeats merges the spans that two instrumentations made of one call, side by side.
func withoutRepeats(models []*activity) []*trajectory.ModelCall {
	var (
		calls    []*trajectory.ModelCall
		previous *activity
	)

	for _, a := range models {
		if previous != nil && a.repeats(previous) {
			complete(previous.call, a.call)
		} else {
			calls, previous = append(calls, a.call), a
		}
	}

	return calls
}

// repeats reports whether two spans that overlap in time have the same messages, and either the same response id
// or different makers. Parallel samples of one prompt have neither.
func (a *activity) repeats(earlier *activity) bool {
	if a.span.Start > earlier.span.End || a.span.TraceID != earlier.span.TraceID ||
		differ(a.call.Input, earlier.call.Input) || differ(a.call.Output, earlier.call.Output) {
		return false
	}

	id, earlierID := a.span.Attributes.Get("gen_ai.response.id"), earlier.span.Attributes.Get("gen_ai.response.id")
	if id != "" && earlierID != "" {
		return id == earlierID
	}

	return a.span.Scope != earlier.span.Scope && len(a.call.Output) > 0 && len(earlier.call.Output) > 0
}

// appendRuns appends a tool span's run, and those of the other tools that it ran.
func (a *activity) appendRuns(runs []*trajectory.ToolRun) []*trajectory.ToolRun {
	from := len(runs)
	runs = append(runs, a.run)

	for _, inner := range a.inner {
		inner.run.Nested = true
		runs = inner.appendRuns(runs)
	}

	// An inner span of the same tool is the same run.
	kept := slices.DeleteFunc(runs[from+1:], func(inner *trajectory.ToolRun) bool {
		if inner.Name != a.run.Name {
			return false
		}

		a.run.ID, a.run.Arguments = cmp.Or(a.run.ID, inner.ID), cmp.Or(a.run.Arguments, inner.Arguments)
		a.run.Result, a.run.Failure = cmp.Or(a.run.Result, inner.Result), cmp.Or(a.run.Failure, inner.Failure)

		return true
	})

	return runs[:from+1+len(kept)]
}
