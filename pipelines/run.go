package pipelines

import (
	"context"
	"errors"
	"slices"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// Run runs a spec and publishes all of its outputs at once.
//
// If the spec has mistakes, the error is specs.Problems, nothing has run and there is no record. After any other
// error the record says [Failed], and nothing was published, unless the error is [ErrUnsettled]. A [Partial] run is
// no error. Cancelling ctx stops the run; running it again does only the tasks that had not finished.
func Run(ctx context.Context, file string, config Config) (*Record, error) {
	spec, problems, err := parse(file, config)
	if err != nil {
		return nil, err
	}

	return new(run).do(ctx, spec, problems, config)
}

// do is [Run] of a parsed spec.
func (r *run) do(ctx context.Context, spec *specs.Spec, problems specs.Problems, config Config) (_ *Record, err error) {
	if r.record = newRecord(spec); config.Started != nil {
		config.Started(*r.record)
	}

	if r.engine, err = start(ctx, spec, config); err != nil {
		r.record.fail(err)

		return r.record, err
	}
	defer r.retire(ctx)
	defer r.engine.Close(ctx)

	if err = r.engine.Lake.AwaitErasures(ctx, r.engine.Catalog); err != nil {
		r.record.fail(err)

		return r.record, err
	}

	err = r.overtaken(ctx, r.try(ctx, spec, problems))

	for tries := 1; errors.Is(err, lake.ErrStale) && tries < mostTries; tries++ {
		if err = r.engine.Lake.Refresh(ctx, r.engine.Catalog); err == nil {
			err = r.overtaken(ctx, r.try(ctx, spec, problems))
		}
	}

	if _, mistaken := errors.AsType[specs.Problems](err); !r.begun && (mistaken || errors.Is(err, errSuperseded)) {
		return nil, err
	}

	if err != nil {
		return r.record, r.fail(ctx, err)
	}

	return r.record, nil
}

// mostTries bounds how often a run starts over because the lake has changed under it. Each time, some other writer has
// got its work done, and only the tasks that the change touches are run again.
const mostTries = 20

type run struct {
	engine *engine.Engine
	record *Record
	drops  []lake.File

	// lineage is the file that says where the rows of its plan get their ids, and erasure the last that the plan heeds.
	lineage lake.File
	erasure lake.Erasure

	// guards are conditions of its commit besides the plan's. They are also tried before any work.
	guards []lake.Guard

	heartbeat *lake.Heartbeat

	// begun says that the log has the run, and scheduled that a scheduler has started it.
	begun, scheduled bool
}

// try plans the spec on the catalog as it stands, runs it and publishes it.
func (r *run) try(ctx context.Context, spec *specs.Spec, problems specs.Problems) error {
	if err := checkVersion(ctx, r.engine.Catalog, spec, problems...); err != nil {
		return err
	}

	for _, guard := range r.guards {
		if err := guard(ctx, r.engine.Catalog); err != nil {
			return err
		}
	}

	plan, err := r.engine.Compile(ctx, spec, problems)
	if err != nil {
		return err
	}

	plan.Guards = append(plan.Guards, fixedVersion(spec))

	r.record.DatasetsRead = nil
	for _, version := range plan.Versions() {
		r.record.DatasetsRead = append(r.record.DatasetsRead, version.Ref())
	}

	if err := r.announce(ctx, plan); err != nil {
		return err
	}

	if !r.begun {
		if err := r.log(ctx); err != nil {
			return err
		}

		r.begun = true
	}

	if err := r.trace(ctx, plan); err != nil {
		return err
	}

	outcome, err := r.engine.Execute(ctx, plan, r.record.RunID)
	r.drops = outcome.Drops
	r.record.count(outcome)

	if err != nil {
		return err
	}

	return r.publish(ctx, plan, outcome)
}

func (r *run) publish(ctx context.Context, plan *engine.Plan, outcome *engine.Outcome) error {
	report := lake.Report{
		RunID: r.record.RunID, Drops: r.drops, Lineage: r.lineage, Guards: slices.Concat(r.guards, plan.Guards),
	}
	report.Record = func(versions []*lake.Summary) any {
		r.record.succeed(outcome, versions)

		return r.record
	}

	partial := outcome.Partial()

	for _, output := range outcome.Outputs {
		if output.Append && r.engine.Window.IsZero() {
			output.Segment.Input, output.Segment.Erasures = plan.Input, plan.Erasure.Count
		}

		report.Outputs, partial = append(report.Outputs, output.Output), partial || output.Segment.Partial
	}

	if window := r.engine.Window; !window.IsZero() {
		report.Window = &lake.WindowRun{
			Window: window, Pipeline: r.record.Pipeline, Version: r.record.Version, SpecSHA256: r.record.SpecSHA256,
			Params: r.record.Params, RunID: r.record.RunID, StartedAt: r.record.StartedAt, Partial: partial,
			Scheduled: r.scheduled,
		}
	}

	// After an outage a run may have no outputs, by which the lake would see this itself.
	if partial {
		report.Guards = append(report.Guards, func(ctx context.Context, c *lake.Catalog) error {
			return c.AdmitsPartial(ctx, r.record.Pipeline, r.engine.Window)
		})
	}

	return r.commit(ctx, report, outcome.Outputs)
}

// log writes the record as it stands, and publishes nothing.
func (r *run) log(ctx context.Context) error {
	return r.engine.Lake.Publish(ctx, r.engine.Catalog, lake.Report{
		RunID:   r.record.RunID,
		Drops:   r.drops,
		Lineage: r.lineage,
		Guards:  []lake.Guard{r.guardDrops},
		Record:  func([]*lake.Summary) any { return r.record },
	})
}

// fail records why the run failed, and returns that.
func (r *run) fail(ctx context.Context, cause error) error {
	// A commit that may have happened must not be contradicted in the log.
	if errors.Is(cause, lake.ErrUnsettled) {
		r.record.fail(cause)

		return cause
	}

	cause = causeOf(ctx, cause)
	r.record.fail(cause)

	// If the lake cannot take this either, the first error has most likely said why.
	if errors.Is(r.log(context.WithoutCancel(ctx)), lake.ErrStale) {
		r.drops, r.lineage = nil, lake.File{} // gc or an erasure has taken them
		_ = r.log(context.WithoutCancel(ctx))
	}

	return cause
}

// causeOf returns why the context has ended if an error only says that it has, and otherwise the error.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}

	return err
}
