package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

func (p *planner) Window() specs.Window {
	window := p.compiler.window

	p.step.cutsToWindow = true
	p.DependsOn(fmt.Sprint(window.From, window.To, window.Zone))

	return window
}

func (p *planner) CutBy() (step string, cut bool) {
	for _, input := range p.step.inputs {
		if found := input.above(cutsToWindow); found != nil {
			return found.ID, true
		}
	}

	return "", false
}

func cutsToWindow(s *step) bool { return s.cutsToWindow }

// above returns a step for which holds is true, of this one and those that its rows come from, or nil. The step must
// have been planned, which shows that it is in no cycle.
func (s *step) above(holds func(*step) bool) *step {
	for seen, i := []*step{s}, 0; i < len(seen); i++ {
		if holds(seen[i]) {
			return seen[i]
		}

		for _, input := range seen[i].inputs {
			if !slices.Contains(seen, input.step) {
				seen = append(seen, input.step)
			}
		}
	}

	return nil
}

// checkWindow finds what is amiss between a spec and the window that it runs for, or lacks.
func (c *compiler) checkWindow(spec *specs.Spec, steps []*step) {
	at, needed := needsWindow(steps)

	if needed && !spec.Window.Given && !c.checking {
		c.problems.Addf(at, "this needs a window; give one with --window FROM..TO, or use backfill or schedule")
	}

	if spec.Window.Given || needed || c.checking && spec.Schedule != nil {
		for _, s := range steps {
			c.checkWindowedSink(s)
		}
	}
}

// needsWindow returns the first place that uses the window, if any does.
func needsWindow(steps []*step) (specs.Pos, bool) {
	for _, s := range steps {
		if at, uses := s.UsesWindow(); uses {
			return at, true
		}

		if s.cutsToWindow {
			return s.UsesAt, true
		}
	}

	return specs.Pos{}, false
}

func (c *compiler) checkWindowedSink(s *step) {
	// A step that could not be planned may be a sink too.
	sink := s.sink()
	if s.options == nil || sink == nil && len(s.operators) > 0 {
		return
	}

	hasMode := slices.ContainsFunc(specs.Describe(s.options), func(o specs.Option) bool { return o.Name == "mode" })
	if hasMode && !s.Has("mode") {
		c.problems.Addf(s.At, "in a run with a window, %s must state its `mode`: append to gather all windows, "+
			"or replace to keep only the one that ran last", s.Uses)
	}

	if sink != nil && sink.Mode == dag.Append &&
		s.above(func(s *step) bool { return s.cutsToWindow || s.Bounded() }) == nil {
		c.warnings = append(c.warnings, s.ID+": nothing above it keeps rows to the window, so each window appends "+
			"all that it reads, and rows can be there many times; add a `window` step")
	}
}

// warnOfLaterWindow tells of a dataset whose latest version is about to go back in time.
func (c *compiler) warnOfLaterWindow(ctx context.Context, s *step, latest *lake.Summary, output lake.Output) error {
	window := output.Segment.Window
	if output.Append || window.IsZero() || latest.Status.Gone() {
		return nil
	}

	version, err := c.engine.Catalog.Find(ctx, latest.Ref())
	if err != nil {
		return err
	}

	last := version.Segments[len(version.Segments)-1].Window
	if last.To.After(window.To) && last.To.After(c.engine.RunsUntil) {
		c.warnings = append(c.warnings, fmt.Sprintf("%s: %s has the later window %s, and `mode: replace` makes this one "+
			"its latest version", s.ID, latest.Ref(), last))
	}

	return nil
}
