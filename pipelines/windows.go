package pipelines

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/agenda"
	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// What can become of a window without a run of it.
const (
	Planned Status = "planned" // in a dry run
	Held    Status = "held"    // it builds on an earlier window that has failed, or the process was stopped first
)

// WindowResult says what became of a window that was to run.
type WindowResult struct {
	Pipeline string `json:"pipeline"`
	Version  int    `json:"version"`
	Window   Window `json:"window"`

	// Reason says why it was to run: missing, partial, early, changed, lookback or forced.
	Reason string `json:"reason"`
	Status Status `json:"status"`

	// Run is nil if none began.
	Run *Record `json:"run,omitempty"`

	// Err is why it failed, and Error the text of that.
	Err   error  `json:"-"`
	Error string `json:"error,omitempty"`
}

// errSuperseded comes from the guard of a window that is no longer this process's to publish.
var errSuperseded = errors.New("superseded")

// series is the text of a spec with a schedule, ready to run for one window after another.
type series struct {
	agenda.Pipeline

	// spec has a stand-in for a window.
	spec   *specs.Spec
	text   []byte
	config Config

	// scheduled says that the runs are a scheduler's.
	scheduled bool
}

func newSeries(spec *specs.Spec, text []byte, config Config) (*series, error) {
	ticks, err := calendar.New(spec.Schedule.Cron, spec.Window.Zone)
	if err != nil {
		return nil, err
	}

	config.repeated = true

	return &series{spec: spec, text: text, config: config, Pipeline: agenda.Pipeline{
		Version: spec.Version, SpecSHA256: spec.SHA256, Params: spec.Params,
		Calendar: ticks, Lookback: time.Duration(spec.Schedule.Lookback),
	}}, nil
}

// holdsBack reports whether later windows must wait for one that is not published. They must if they are compared with
// the rows of earlier ones, or they would keep what it is yet to bring.
func (s *series) holdsBack(item agenda.Item) bool {
	replacesRows := item.Reason == agenda.Missing || item.Reason == agenda.Changed

	return replacesRows && slices.ContainsFunc(s.spec.Steps, func(step *specs.Step) bool { return step.Has("seen") })
}

func (s *series) result(item agenda.Item, status Status) WindowResult {
	return WindowResult{
		Pipeline: s.spec.Name, Version: s.Version, Window: Window(item.Window), Reason: string(item.Reason), Status: status,
	}
}

// run runs the first window of a queue, and publishes it on the condition of a guard.
func (s *series) run(ctx context.Context, queue []agenda.Item, guard lake.Guard) WindowResult {
	item, config := queue[0], s.config
	config.Window, config.runsUntil = item.String(), agenda.Reach(queue)
	result := s.result(item, Failed)

	spec, problems, err := parseText(s.spec.File, s.text, config)
	if err == nil {
		r := &run{guards: []lake.Guard{guard}, scheduled: s.scheduled}
		result.Run, err = r.do(ctx, spec, problems, config)
	}

	switch {
	case errors.Is(err, errSuperseded):
		result.Status = Superseded
	case err != nil:
		result.Err, result.Error = err, err.Error()
	default:
		result.Status = result.Run.Status
	}

	return result
}

// worst returns the status of several windows together.
func worst(results []WindowResult) Status {
	for _, status := range []Status{Failed, Held, Partial, Planned} {
		if slices.ContainsFunc(results, func(r WindowResult) bool { return r.Status == status }) {
			if status == Held {
				return Failed
			}

			return status
		}
	}

	return Completed
}
