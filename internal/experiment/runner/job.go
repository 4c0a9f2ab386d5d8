// Package runner runs the trials of some arms over some items, has evaluators judge them, and publishes the results.
//
// Each trial is stored as it ends, together with what the evaluators' commands found of the state that it left. All
// that follows is a pipeline over the items and those records, so running a job again repeats no trial.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// Job is some arms, each to be tried on some items.
type Job struct {
	// Name is what messages and the journal call the job.
	Name string

	// Key stands for all that a trial depends on besides its arm's name, its item and its number. Jobs with the same
	// key share their trials.
	Key string

	// Items is NAME@VERSION. Only, unless it is nil, has the ids of those to try.
	Items string
	Only  []string

	Arms   []Arm
	Trials int

	Evaluators []string
	Models     map[string]specs.Model

	// Results names the dataset to publish.
	Results string

	// Reviews names the dataset of reviewers' decisions, which need not exist.
	Reviews string

	// Verify, if set, returns an error if the Key no longer stands for the files. No trial is stored unless it has
	// passed since the trial ended.
	Verify func(ctx context.Context) error

	// Final says that the trials are evidence, and so may not be made again once they are deleted.
	Final bool

	// Proven says that the arms' setup is known to work, so that a crash is an arm's own even if it never replies.
	Proven bool

	// Locate, if set, says where a key of an arm is written.
	Locate func(arm, key string) specs.Pos
}

// Arm is one version of an agent. Model and Harness are labels.
type Arm struct {
	Name, Model, Harness string

	arm.Spec

	// Assets are handed to it in every trial. The job's Key must cover them.
	Assets []adopted.Fixed
}

// Report is the account of one run of a job.
type Report struct {
	Name  string       `json:"experiment"`
	Items string       `json:"items"`
	Arms  []*ArmReport `json:"arms"`

	Warnings []string `json:"warnings,omitempty"`

	// Run is that of the pipeline which publishes the results. It is nil if the trials did not get so far.
	Run *pipelines.Record `json:"run"`
}

// ArmReport counts the trials of one arm.
type ArmReport struct {
	Name    string `json:"name"`
	Planned int    `json:"planned"`

	// Ran counts those that this run has stored, and Reused those of earlier runs.
	Ran    int `json:"ran"`
	Reused int `json:"reused"`

	// Failures counts those of both that failed, and Skipped the trials that could not be had, each by its reason.
	Failures map[string]int `json:"failures"`
	Skipped  map[string]int `json:"skipped"`
}

// Run runs the trials that the lake lacks, and publishes the results of all. Its errors are as those of
// [pipelines.Run], and there is no report if nothing has run.
func Run(ctx context.Context, job *Job, config pipelines.Config) (*Report, error) {
	return (&run{Job: new(*job), config: config}).start(ctx)
}

func (r *run) start(ctx context.Context) (_ *Report, err error) {
	if r.lake, err = lake.Open(ctx, cmp.Or(r.config.Lake, "lake")); err != nil {
		return nil, err
	}

	if r.catalog, err = r.lake.Catalog(ctx); err != nil {
		return nil, err
	}

	if err := errors.Join(r.verify(ctx), r.checkResults(ctx)); err != nil {
		return nil, err
	}

	if err := r.loadEvaluators(); err != nil {
		return nil, err
	}

	if err := r.loadItems(ctx); err != nil {
		return nil, err
	}

	claim, err := NewClaim(ctx, r.lake, r.catalog, r.Name, r.Key, r.items.version)
	if err != nil {
		return nil, err
	}
	defer claim.Release(ctx)

	r.scratch = claim.Scratch

	// What Put has taken is safe already, and Close only tidies it.
	r.store = answers.Open(r.lake)
	defer r.store.Close(ctx)

	return r.do(ctx)
}

// run is one run of a job.
type run struct {
	*Job

	config  pipelines.Config
	lake    *lake.Lake
	catalog *lake.Catalog
	store   *answers.Cache

	// scratch is a folder that goes with the run.
	scratch string

	evaluators []*evaluator.Evaluator
	checks     []*stateCheck

	items   *itemSet
	columns *resultColumns
	ledger  *ledger

	// assets has those of each arm.
	assets [][]adopted.Candidate

	// judged, if set, takes the results, which are then not published.
	judged *collector
}

func (r *run) do(ctx context.Context) (*Report, error) {
	r.ledger = newLedger(r.Job, r.items)

	if err := r.checkPipeline(ctx); err != nil {
		return nil, err
	}

	missing, err := r.findMissing(ctx)
	if err != nil {
		return nil, err
	}

	if err := r.refuseRerolls(ctx); err != nil {
		return nil, err
	}

	if err := r.readyJudges(); err != nil {
		return nil, err
	}

	if err := r.loadAssets(ctx, missing); err != nil {
		return nil, err
	}

	arms, closeArms, err := r.openArms(missing)
	if err != nil {
		return nil, err
	}
	defer closeArms()

	report := r.ledger.report

	err = r.runTrials(ctx, arms, missing)
	if err := errors.Join(err, r.recordTrials(context.WithoutCancel(ctx))); err != nil {
		return report, err
	}

	report.Run, err = r.publish(ctx)
	report.Warnings = slices.Concat(r.columns.warnings(r.ledger.metricNames()), r.ledger.warnings())

	return report, err
}

func (r *run) verify(ctx context.Context) error {
	if r.Verify == nil {
		return nil
	}

	return r.Verify(ctx)
}

// checkResults refuses to publish over a dataset that something else has made.
func (r *run) checkResults(ctx context.Context) error {
	if r.judged != nil {
		return nil
	}

	version, err := r.catalog.Find(ctx, r.Results)
	if errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}

	if slices.ContainsFunc(version.Segments, func(s lake.Segment) bool { return s.Pipeline != r.pipeline() }) {
		return lake.Refusef("the results would replace the dataset %s, which something else has made; "+
			"name another with --results", r.Results)
	}

	return nil
}

// mistake returns an error of one arm, as a problem of the plan if it is one.
func (r *run) mistake(name string, err error) error {
	wrong, is := errors.AsType[arm.Mistake](err)
	if !is || r.Locate == nil {
		return fmt.Errorf("arm %s: %w", name, err)
	}

	return specs.Problems{{Pos: r.Locate(name, wrong.Key), Message: fmt.Sprintf("arm %s: %v", name, err)}}
}
