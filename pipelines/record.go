package pipelines

import (
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// Status says how a run stands.
type Status string

// A run is Running until it ends, or until gc finds its process dead. A Partial run has published its outputs, but lost
// rows to faults, or could not deliver them, as its Error then says. A Failed one has published nothing. Nor has a
// Superseded one, as there was no more need: another process had published its window, or its version had been taken
// offline.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Partial   Status = "partial"
	Failed    Status = "failed"

	Superseded Status = "superseded"
)

// Record is the account of one run, as the lake keeps it.
type Record struct {
	RunID      string            `json:"run_id"`
	Pipeline   string            `json:"pipeline"`
	Version    int               `json:"version"`
	SpecSHA256 string            `json:"spec_sha256"`
	Params     map[string]string `json:"params,omitempty"`

	Window Window `json:"window,omitzero"`

	// DatasetsRead lists, as NAME@VERSION, what the run read from the lake.
	DatasetsRead []string `json:"datasets_read,omitempty"`

	Status     Status    `json:"status"`
	Error      string    `json:"error,omitempty"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	// InputCount sums what the sources met, and OutputCount the rows of the outputs.
	InputCount   int64            `json:"input_count"`
	OutputCount  int64            `json:"output_count"`
	DroppedCount int64            `json:"dropped_count"`
	DropReasons  map[string]int64 `json:"drop_reasons"`

	// Steps counts, in a failed run, only the tasks that had finished.
	Steps    []Step   `json:"steps"`
	Outputs  []Output `json:"outputs"`
	Warnings []string `json:"warnings,omitempty"`

	// Models says what the run has asked of each role, and each step says the same of itself. Both count every request,
	// in a failed run too.
	Models []Spend `json:"models,omitempty"`

	// Complaints has the first few things that gateways said of requests that failed. As they may quote rows, the lake
	// does not keep them.
	Complaints []string `json:"-"`

	// Tasks counts the run's tasks, and TasksReused those that an earlier run had done.
	Tasks       int `json:"tasks"`
	TasksReused int `json:"tasks_reused"`
}

// Window is the times from From up to, but without, To. The zero value is no window.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// String returns the window as [Config] takes it.
func (w Window) String() string { return lake.Window(w).String() }

func windowOf(spec *specs.Spec) Window {
	if !spec.Window.Given {
		return Window{}
	}

	return Window{From: spec.Window.From.UTC(), To: spec.Window.To.UTC()}
}

// Step is the account of one step: RowsIn − Dropped − Merged + Made = RowsOut.
type Step struct {
	ID   string `json:"id"`
	Uses string `json:"uses"`

	// From is as in [PlannedStep].
	From []string `json:"from"`

	RowsIn      int64            `json:"rows_in"`
	RowsOut     int64            `json:"rows_out"`
	Dropped     int64            `json:"dropped"`
	DropReasons map[string]int64 `json:"drop_reasons"`

	// Lost counts those of the dropped rows that went by fault, not by design.
	Lost int64 `json:"lost"`

	// Merged rows went into other rows, as spans do into a trajectory. Made rows are those others.
	Merged int64 `json:"merged"`
	Made   int64 `json:"made"`

	// Measures are what a sink measured of its output, such as "tokens".
	Measures map[string]Measure `json:"measures,omitempty"`

	Models []Spend `json:"models,omitempty"`

	// Tasks counts the tasks that the step had a part in, and TasksReused those in which an earlier run had done that
	// part. Reused says that this is all of them: the step was not run again.
	Tasks       int  `json:"tasks"`
	TasksReused int  `json:"tasks_reused"`
	Reused      bool `json:"reused"`
}

// Measure sums up one number for each of some rows.
type Measure struct {
	Count int64 `json:"count"`
	Sum   int64 `json:"sum"`
	Max   int64 `json:"max"`
}

// Output names the version of a dataset that holds what a sink wrote.
type Output struct {
	Step    string `json:"step"`
	Dataset string `json:"dataset"`
	Version int    `json:"version"`

	// Rows counts what this run wrote, and ContentSHA256 is the hash of the whole version.
	Rows          int64  `json:"rows"`
	ContentSHA256 string `json:"content_sha256"`

	// AppendedSHA256 is the hash of this run's rows alone, if the sink appends.
	AppendedSHA256 string `json:"appended_sha256,omitempty"`

	// Unchanged says that the version was there before the run.
	Unchanged bool `json:"unchanged"`

	// CopiedTo is the place outside the lake to which the sink delivers the rows, if it does.
	CopiedTo string `json:"copied_to,omitempty"`

	// Verdict is what the sink says of the dataset, if anything, such as whether a policy keeps to its limits.
	Verdict string `json:"verdict,omitempty"`
}

func newRecord(spec *specs.Spec) *Record {
	started := now()

	return &Record{
		RunID:       started.Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]),
		Pipeline:    spec.Name,
		Version:     spec.Version,
		SpecSHA256:  spec.SHA256,
		Params:      spec.Params,
		Window:      windowOf(spec),
		Status:      Running,
		StartedAt:   started,
		DropReasons: map[string]int64{},
		Steps:       []Step{},
		Outputs:     []Output{},
	}
}

func now() time.Time {
	return time.Now().UTC().Truncate(time.Millisecond)
}

// count takes in what the steps did, in place of any earlier try.
func (r *Record) count(outcome *engine.Outcome) {
	r.Warnings, r.Tasks, r.TasksReused = outcome.Warnings, outcome.Tasks, outcome.Reused
	if r.StartedAt.Before(r.Window.To) {
		r.Warnings = append(r.Warnings, "the window has not ended, so backfill and schedule will run it again when it has")
	}

	r.Steps, r.InputCount, r.DroppedCount, r.DropReasons = []Step{}, 0, 0, map[string]int64{}

	spends := spendsOf(outcome.Spends)
	r.Models, r.Complaints = byRole(spends), outcome.Complaints

	for _, s := range outcome.Steps {
		step := Step{
			ID: s.ID, Uses: s.Uses, From: s.From, RowsIn: s.RowsIn, RowsOut: s.RowsOut, Dropped: s.Dropped(),
			Lost: s.Faults, Merged: s.Merged, Made: s.Made, DropReasons: map[string]int64{}, Measures: totals(s.Measures),
			Tasks: s.Tasks, TasksReused: s.Reused, Reused: s.Tasks > 0 && s.Reused == s.Tasks,
		}
		maps.Copy(step.DropReasons, s.DropReasons)

		step.Models = byRole(slices.DeleteFunc(slices.Clone(spends), func(other Spend) bool { return other.Step != s.ID }))

		r.Steps = append(r.Steps, step)
		r.DroppedCount += step.Dropped

		if s.Source {
			r.InputCount += s.RowsIn
		}

		for reason, n := range s.DropReasons {
			r.DropReasons[reason] += n
		}
	}
}

func totals(measures lake.Measures) map[string]Measure {
	if len(measures) == 0 {
		return nil
	}

	all := map[string]Measure{}
	for name, m := range measures {
		all[name] = Measure{Count: m.Count, Sum: m.Sum, Max: m.Max}
	}

	return all
}

// end ends the record of a run that has not failed, as yet without outputs.
func (r *Record) end(outcome *engine.Outcome) {
	r.Status, r.FinishedAt, r.Outputs, r.OutputCount = Completed, now(), []Output{}, 0
	if outcome.Partial() {
		r.Status = Partial
	}
}

// succeed ends the record with its outputs in the given versions.
func (r *Record) succeed(outcome *engine.Outcome, versions []*lake.Summary) {
	r.end(outcome)

	for i, made := range outcome.Outputs {
		output := Output{
			Step: made.Step, Dataset: made.Name, Version: versions[i].Number, Rows: made.Segment.Rows,
			ContentSHA256: versions[i].ContentSHA256, Unchanged: versions[i].RunID != r.RunID,
			Verdict: made.Facts[dag.Verdict],
		}
		if output.CopiedTo = made.Facts[dag.CopiedTo]; made.Append {
			output.AppendedSHA256 = made.Segment.ContentSHA256
		}

		r.Outputs = append(r.Outputs, output)
		r.OutputCount += output.Rows
	}
}

// fail ends the record without outputs.
func (r *Record) fail(cause error) {
	r.Status, r.Error, r.FinishedAt, r.Outputs, r.OutputCount = Failed, gateway.Storable(cause), now(), []Output{}, 0
	if errors.Is(cause, errSuperseded) {
		r.Status, r.Error = Superseded, ""
	}
}
