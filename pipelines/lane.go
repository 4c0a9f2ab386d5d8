package pipelines

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/agenda"
	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/internal/lake"
)

// Standing is how a scheduler finds one pipeline.
type Standing struct {
	Pipeline string `json:"pipeline"`
	Version  int    `json:"version"`

	// Behind counts the windows that have ended and are not published, and Partial those that are partial.
	Behind  int `json:"windows_behind"`
	Partial int `json:"windows_partial"`

	// LastSuccess is when the latest run that completed a window started, and NextTick when the next window ends.
	LastSuccess time.Time `json:"last_success,omitzero"`
	NextTick    time.Time `json:"next_tick,omitzero"`

	// Error says what keeps all of its windows from running.
	Error string `json:"error,omitempty"`
}

// lane is a scheduler's work on the online version of one pipeline. All that matters is in the lake, so a lane can be
// lost at any time.
type lane struct {
	Standing

	online *lake.PipelineVersion

	// series is nil if the version has no schedule, or cannot be read.
	series *series

	// queue is what remains of the last plan. The next one is made when it is empty, and not before wake. So a lookback
	// that takes longer than a tick still gets to the newest window.
	queue []agenda.Item
	wake  time.Time

	// rests has the windows that have just been tried, by their text.
	rests map[string]rest
}

// rest keeps a window from being tried again at once.
type rest struct {
	length time.Duration
	until  time.Time
}

// A window that fails, or stays partial, rests twice as long each time.
const (
	firstRest   = time.Minute
	longestRest = time.Hour
)

func newLane(ctx context.Context, c *lake.Catalog, online *lake.PipelineVersion, config Config) (*lane, error) {
	text, err := c.SpecText(ctx, online.Pipeline, online.Version)
	if err != nil {
		return nil, err
	}

	l := &lane{online: online, rests: map[string]rest{}}
	l.Pipeline, l.Version = online.Pipeline, online.Version
	config.Params, config.Window = online.Params, ""

	spec, problems, err := parseText(fmt.Sprintf("%s@%d", l.Pipeline, l.Version), text, config)
	if err == nil {
		err = problems.Err()
	}

	if err == nil && spec.Schedule != nil {
		if l.series, err = newSeries(spec, text, config); err == nil {
			l.series.scheduled = true
		}
	}

	if err != nil {
		l.Error = err.Error()
	}

	return l, nil
}

// serves reports whether a version, which may be nil, is the lane's, with the same params.
func (l *lane) serves(v *lake.PipelineVersion) bool {
	return v != nil && v.Pipeline == l.Pipeline && v.Version == l.Version && maps.Equal(v.Params, l.online.Params)
}

// plan fills the queue with what is due, if it is time to.
func (l *lane) plan(ctx context.Context, c *lake.Catalog, firstOnline time.Time, options ScheduleOptions) error {
	if l.series == nil || len(l.queue) > 0 || now().Before(l.wake) {
		return nil
	}

	since, until, err := options.bounds(l.series.spec.Window.Zone)
	if err != nil {
		return err
	}

	runs, err := c.Windows(ctx, l.Pipeline, lake.Window{})
	if err != nil {
		return err
	}

	due := slices.DeleteFunc(l.series.Due(runs, firstOnline, until), func(i agenda.Item) bool {
		return !i.To.After(since)
	})

	l.take(runs, due)
	l.NextTick = l.series.Calendar.Next(until)
	l.enqueue(due)

	return nil
}

// take works out the standing.
func (l *lane) take(runs []lake.WindowRun, due []agenda.Item) {
	l.Behind, l.Partial = 0, 0

	for _, item := range due {
		if isOwed(item) {
			l.Behind++
		}
	}

	for _, run := range runs {
		if run.Partial {
			l.Partial++
		} else if run.StartedAt.After(l.LastSuccess) {
			l.LastSuccess = run.StartedAt
		}
	}
}

func isOwed(item agenda.Item) bool {
	return item.Reason == agenda.Missing || item.Reason == agenda.Early
}

// enqueue takes the due windows that need not wait, and forgets the rests of all that are no longer due.
func (l *lane) enqueue(due []agenda.Item) {
	rests, held := map[string]rest{}, false
	l.wake = l.NextTick

	for _, item := range due {
		r, tried := l.rests[item.String()]
		if tried {
			rests[item.String()] = r
		}

		switch {
		case held:
		case now().Before(r.until):
			held = l.series.holdsBack(item)
			l.wake = slices.MinFunc([]time.Time{l.wake, r.until}, time.Time.Compare)
		default:
			l.queue = append(l.queue, item)
		}
	}

	if l.rests = rests; len(l.queue) > 0 {
		l.wake = time.Time{}
	}
}

// advance runs the first window of the queue. It returns its result, and those of the windows that it holds back.
func (l *lane) advance(ctx context.Context) (results []WindowResult) {
	item := l.queue[0]
	result := l.series.run(ctx, l.queue, l.whileDue(item))
	l.queue = l.queue[1:]

	// Even a completed window rests, as another machine's clock can make it look due again.
	length := pollInterval

	if result.Status == Failed || result.Status == Partial {
		length = min(max(2*l.rests[item.String()].length, firstRest), longestRest)
	}

	l.rests[item.String()] = rest{length: length, until: now().Add(length)}

	if result.Status != Failed && isOwed(item) {
		l.Behind--
	}

	if result.Status == Completed {
		l.LastSuccess = result.Run.StartedAt
	}

	if result.Status == Failed && l.series.holdsBack(item) {
		results = l.drain()
	}

	return append([]WindowResult{result}, results...)
}

// drain empties the queue, and returns its windows as held.
func (l *lane) drain() (results []WindowResult) {
	for _, item := range l.queue {
		results = append(results, l.series.result(item, Held))
	}

	l.queue = nil

	return results
}

// whileDue returns the guard that the version is still online, and the window as it was when the plan was made.
func (l *lane) whileDue(item agenda.Item) lake.Guard {
	return func(ctx context.Context, c *lake.Catalog) error {
		online, err := c.OnlineVersion(ctx, l.Pipeline)
		if err != nil {
			return err
		}

		runs, err := c.Windows(ctx, l.Pipeline, item.Window)
		if err == nil && (!l.serves(online) || !item.Open(runs)) {
			return errSuperseded
		}

		return err
	}
}

// bounds returns Since and Until in a pipeline's zone, or else the zero time and the present.
func (o ScheduleOptions) bounds(zone *time.Location) (since, until time.Time, err error) {
	if until = now(); o.Since != "" {
		since, err = calendar.ParseMoment(o.Since, zone)
	}

	if o.Until != "" && err == nil {
		if until, err = calendar.ParseMoment(o.Until, zone); until.After(now()) {
			err = fmt.Errorf("%s %w, and a window runs only once it has ended", until.Format(time.RFC3339), ErrFuture)
		}
	}

	return since, until, err
}
