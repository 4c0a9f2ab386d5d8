package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
)

// ScheduleOptions change what [RunDue] and [Schedule] do. The functions are optional, and are called from the
// caller's goroutine.
type ScheduleOptions struct {
	// Pipelines, if any, are the only ones to run.
	Pipelines []string

	// Since and Until are dates or times, each as one end of a window is written. Windows that had ended by Since are
	// left alone. Until stands for the present, which it must not be later than, and is for RunDue only.
	Since, Until string

	// Ran is called after each window that was tried.
	Ran func(WindowResult)

	// Looked is called each time that the lake has been looked at, with the pipelines or with why it could not be read.
	Looked func([]Standing, error)

	// Tidied is called each time that the rows past their datasets' retention have been erased, or could not be.
	Tidied func(expired int64, err error)

	// Warn is told of things that are allowed, but may not be meant.
	Warn func(message string)
}

// ErrFuture marks an Until that is later than the present.
var ErrFuture = errors.New("has not come yet")

// Round is the account of [RunDue].
type Round struct {
	// Status is as in [Backfilled], and also [Failed] if a pipeline has an error.
	Status    Status         `json:"status"`
	Pipelines []Standing     `json:"pipelines"`
	Windows   []WindowResult `json:"windows"`
}

// RunDue runs the windows that are due of each pipeline that is online, from the text that the lake keeps of it, and
// then erases the rows that have outlived their datasets' retention. docs/scheduling.md says which windows are due.
//
// Any number of processes may do so at once. A window that fails is in the account, and is no error. The account is nil
// only if nothing has run.
func RunDue(ctx context.Context, config Config, options ScheduleOptions) (*Round, error) {
	s := &scheduler{config: config, ScheduleOptions: options}
	if err := s.begin(ctx); err != nil {
		return nil, err
	}

	round := &Round{Windows: []WindowResult{}}

	for s.busy() && ctx.Err() == nil {
		round.Windows = append(round.Windows, s.turn(ctx)...)
	}

	for _, l := range s.lanes {
		round.Windows = append(round.Windows, l.drain()...)
	}

	round.Status, round.Pipelines = worst(round.Windows), s.standings()

	if slices.ContainsFunc(round.Pipelines, func(p Standing) bool { return p.Error != "" }) {
		round.Status = Failed
	}

	var err error
	if ctx.Err() == nil {
		err = s.tidy(ctx)
	}

	return round, err
}

// A scheduler with nothing to do looks for promotions at every pollInterval. It erases expired rows at every
// tidyInterval, and after its runs.
const (
	pollInterval = 10 * time.Second
	tidyInterval = time.Hour
)

// Schedule does what [RunDue] does, at each tick, until ctx is cancelled. It takes up promotions as they are made, and
// tries a failed window again after a rest. Once it has read the lake a first time, nothing makes it give up.
func Schedule(ctx context.Context, config Config, options ScheduleOptions) error {
	if options.Until != "" {
		return errors.New("ScheduleOptions.Until is for RunDue")
	}

	s := &scheduler{config: config, ScheduleOptions: options}
	if err := s.begin(ctx); err != nil && ctx.Err() == nil {
		return err
	}

	for tidied := (time.Time{}); ctx.Err() == nil; {
		ran := len(s.turn(ctx)) > 0

		if ctx.Err() == nil && (ran && !s.busy() || time.Since(tidied) >= tidyInterval) {
			_, tidied = s.tidy(ctx), time.Now() // Tidied has been told
		}

		if !ran {
			s.sleep(ctx)
		}

		if err := s.look(ctx); ctx.Err() == nil && s.Looked != nil {
			s.Looked(s.standings(), err)
		}
	}

	return nil
}

type scheduler struct {
	ScheduleOptions

	config Config

	// lanes are by name. Lake is the one that was last looked at.
	lanes []*lane
	lake  *lake.Lake
}

// begin takes the first look at the lake, and says what will not run.
func (s *scheduler) begin(ctx context.Context) error {
	opened, catalog, err := open(ctx, s.config)
	if err != nil {
		return err
	}

	s.lake = opened

	versions, err := catalog.PipelineVersions(ctx, "")
	if err == nil {
		err = s.checkNames(versions)
	}

	if err == nil {
		err = s.update(ctx, catalog, versions)
	}

	if err == nil && s.Looked != nil {
		s.Looked(s.standings(), nil)
	}

	return err
}

func (s *scheduler) checkNames(versions []*lake.PipelineVersion) error {
	var known, online []string

	for _, v := range versions {
		if known = append(known, v.Pipeline); v.Status == lake.Online {
			online = append(online, v.Pipeline)
		}
	}

	for _, name := range s.Pipelines {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%w pipeline %q%s", lake.ErrUnknown, name, suggest.Hint(name, slices.Compact(known)))
		}

		if !slices.Contains(online, name) {
			s.warn("no version of " + name + " is online")
		}
	}

	if len(online)+len(s.Pipelines) == 0 {
		s.warn("no pipeline is online in " + cmp.Or(s.config.Lake, "lake") + "; `pipeline promote SPEC --to online` " +
			"puts one there")
	}

	return nil
}

func (s *scheduler) warn(message string) {
	if s.Warn != nil {
		s.Warn(message)
	}
}

// look reads the lake afresh. A catalog that was kept would grow with all that it is ever asked.
func (s *scheduler) look(ctx context.Context) error {
	catalog, err := s.lake.Catalog(ctx)
	if err != nil {
		return err
	}

	versions, err := catalog.PipelineVersions(ctx, "")
	if err != nil {
		return err
	}

	return s.update(ctx, catalog, versions)
}

// update makes the lanes those of the online versions, and has each plan its work.
func (s *scheduler) update(ctx context.Context, c *lake.Catalog, versions []*lake.PipelineVersion) error {
	var lanes []*lane

	for _, v := range versions {
		if v.Status != lake.Online || len(s.Pipelines) > 0 && !slices.Contains(s.Pipelines, v.Pipeline) {
			continue
		}

		l, err := s.laneOf(ctx, c, v)
		if err == nil {
			err = l.plan(ctx, c, firstOnline(versions, v.Pipeline), s.ScheduleOptions)
		}

		if err != nil {
			return err
		}

		lanes = append(lanes, l)
	}

	s.lanes = lanes

	return nil
}

func (s *scheduler) laneOf(ctx context.Context, c *lake.Catalog, v *lake.PipelineVersion) (*lane, error) {
	if at := slices.IndexFunc(s.lanes, func(l *lane) bool { return l.serves(v) }); at >= 0 {
		return s.lanes[at], nil
	}

	l, err := newLane(ctx, c, v, s.config)
	if err == nil && l.series == nil && l.Error == "" {
		s.warn(fmt.Sprintf("%s@%d is online, but has no schedule", v.Pipeline, v.Version))
	}

	return l, err
}

// firstOnline returns when any version of a pipeline first went online.
func firstOnline(versions []*lake.PipelineVersion, pipeline string) time.Time {
	first := now()

	for _, v := range versions {
		for _, mark := range v.Marks {
			if v.Pipeline == pipeline && mark.Status == lake.Online && mark.At.Before(first) {
				first = mark.At
			}
		}
	}

	return first
}

func (s *scheduler) busy() bool {
	return slices.ContainsFunc(s.lanes, func(l *lane) bool { return len(l.queue) > 0 })
}

// turn runs one window of each pipeline that has any queued, so that one that is far behind delays no other for long.
func (s *scheduler) turn(ctx context.Context) (all []WindowResult) {
	for _, l := range s.lanes {
		if len(l.queue) == 0 || ctx.Err() != nil {
			continue
		}

		results := l.advance(ctx)
		if all = append(all, results...); s.Ran != nil {
			s.Ran(results[0])
		}
	}

	return all
}

// sleep waits until a lane wakes, or it is time to look for promotions.
func (s *scheduler) sleep(ctx context.Context) {
	length := pollInterval

	for _, l := range s.lanes {
		// A lane that is past its time could not be planned, and the lake needs a rest.
		if left := l.wake.Sub(now()); left > 0 {
			length = min(length, left)
		}
	}

	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

func (s *scheduler) standings() []Standing {
	standings := []Standing{}

	for _, l := range s.lanes {
		if l.series != nil || l.Error != "" {
			standings = append(standings, l.Standing)
		}
	}

	return standings
}

// tidy erases the rows that have outlived their datasets' retention.
func (s *scheduler) tidy(ctx context.Context) error {
	report, err := erasure.Expire(ctx, s.lake, now(), false)
	if err != nil {
		err = fmt.Errorf("erasing the rows that are past their retention: %w", err)
	}

	for _, warning := range report.Warnings {
		s.warn(warning)
	}

	if s.Tidied != nil && ctx.Err() == nil {
		s.Tidied(report.Removed, err)
	}

	return err
}
