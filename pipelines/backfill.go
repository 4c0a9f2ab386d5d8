package pipelines

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/internal/agenda"
	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// BackfillOptions change what [Backfill] does.
type BackfillOptions struct {
	// Force runs completed windows too. DryRun only lists the windows, as [Planned].
	Force, DryRun bool

	// Ran, if set, is called after each window that was tried.
	Ran func(WindowResult)
}

// Backfilled is the account of a backfill.
type Backfilled struct {
	Pipeline   string `json:"pipeline"`
	Version    int    `json:"version"`
	SpecSHA256 string `json:"spec_sha256"`
	Window     Window `json:"window"`

	// Status is [Failed] if any window is not published, and otherwise [Partial] if any is partial.
	Status Status `json:"status"`

	// Windows are those that were to run, oldest first. AlreadyCompleted counts the others.
	Windows          []WindowResult `json:"windows"`
	AlreadyCompleted int            `json:"already_completed"`

	Warnings []string `json:"warnings,omitempty"`
}

// Backfill cuts config.Window at the ticks of a spec's schedule, and runs the windows that this version of the spec has
// not completed, oldest first. Each is a run of its own, so a failed one is in the account, and is no error.
// After an error, which for mistakes in the spec is specs.Problems, nothing has run.
func Backfill(ctx context.Context, file string, config Config, options BackfillOptions) (*Backfilled, error) {
	s, whole, err := readSeries(file, config)
	if err != nil {
		return nil, err
	}

	b := &Backfilled{
		Pipeline: s.spec.Name, Version: s.Version, SpecSHA256: s.SpecSHA256, Window: whole, Windows: []WindowResult{},
	}

	items, err := b.list(ctx, s, options.Force)
	if err == nil && options.DryRun {
		err = s.check(ctx)
	}

	if err != nil {
		return nil, err
	}

	held := false

	for i, item := range items {
		result := s.result(item, Held)

		switch {
		case options.DryRun:
			result.Status = Planned
		case !held && ctx.Err() == nil:
			result = s.run(ctx, items[i:], s.whileLacking(item))
			held = result.Status == Failed && s.holdsBack(item)

			// A mistake is either the spec's, or this window's alone, as a folder that is not there would be.
			if _, mistaken := errors.AsType[specs.Problems](result.Err); mistaken && i == 0 && result.Run == nil {
				if err := s.check(ctx); err != nil {
					return nil, err
				}
			}

			if options.Ran != nil {
				options.Ran(result)
			}
		}

		b.Windows = append(b.Windows, result)
	}

	b.Status = worst(b.Windows)

	return b, nil
}

// readSeries reads a spec that must have a schedule, and the range that it is to be run for.
func readSeries(file string, config Config) (*series, Window, error) {
	text, err := readSpec(file)
	if err != nil {
		return nil, Window{}, err
	}

	written := config.Window
	config.Window = ""

	spec, problems, err := parseText(file, text, config)
	if err != nil {
		return nil, Window{}, err
	}

	if spec.Schedule == nil {
		problems.Addf(specs.Pos{File: file}, "backfill cuts its range at the ticks of a schedule, and the spec has none; "+
			`add one, such as schedule: {cron: "@daily"}, or run a single window with run --window`)
	}

	whole, err := calendar.ParseWindow(written, spec.Window.Zone)
	if err != nil {
		problems.Addf(specs.Pos{File: file}, "cannot use the window %q: %v", written, err)
	}

	if err := problems.Err(); err != nil {
		return nil, Window{}, err
	}

	s, err := newSeries(spec, text, config)

	return s, Window(whole), err
}

// check finds the mistakes that would keep any window from running.
func (s *series) check(ctx context.Context) error {
	mill, err := start(ctx, s.spec, s.config)
	if err != nil {
		return err
	}
	defer mill.Close(ctx)

	_, err = mill.Check(ctx, s.spec, nil)

	return err
}

// list returns the windows that are to run, and notes the others.
func (b *Backfilled) list(ctx context.Context, s *series, force bool) (items []agenda.Item, err error) {
	_, c, err := open(ctx, s.config)
	if err == nil {
		err = checkVersion(ctx, c, s.spec)
	}

	if err != nil {
		return nil, err
	}

	for _, end := range []time.Time{b.Window.From, b.Window.To} {
		if !s.Calendar.Last(end).Equal(end) {
			b.Warnings = append(b.Warnings, fmt.Sprintf("%s is no tick of the schedule, so the window there is a short one",
				end.Format(time.RFC3339Nano)))
		}
	}

	for piece := range s.Calendar.Cut(calendar.Window(b.Window)) {
		window := lake.Window(piece)

		if window.To.After(now()) {
			b.Warnings = append(b.Warnings, fmt.Sprintf("%s has not ended, so it is left out, as are any after it", window))

			break
		}

		runs, err := c.Windows(ctx, s.spec.Name, window)
		if err != nil {
			return nil, err
		}

		switch reason := s.Lacks(window, runs); {
		case reason != "":
			items = append(items, agenda.Item{Window: window, Reason: reason})
		case force:
			items = append(items, agenda.Item{Window: window, Reason: agenda.Forced})
		default:
			b.AlreadyCompleted++
		}
	}

	return items, nil
}

// whileLacking returns the guard that no other process has completed a window meanwhile.
func (s *series) whileLacking(item agenda.Item) lake.Guard {
	return func(ctx context.Context, c *lake.Catalog) error {
		runs, err := c.Windows(ctx, s.spec.Name, item.Window)
		if err == nil && item.Reason != agenda.Forced && s.Lacks(item.Window, runs) == "" {
			return errSuperseded
		}

		return err
	}
}
