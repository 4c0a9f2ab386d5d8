package pipelines

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// Run runs a spec and publishes all of its outputs at once.
//
// If the spec has mistakes, the error is specs.Problems, nothing has run and there is no record. After any other
// error the record says [Failed], and nothing was published. A [Partial] run is no error. Cancelling ctx stops the
// run; running it again does only the tasks that had not finished.
func Run(ctx context.Context, file string, config Config) (*Record, error) {
	spec, problems, err := parse(file, config)
	if err != nil {
		return nil, err
	}

	r := &run{record: newRecord(spec)}

	if r.engine, err = start(ctx, config); err != nil {
		r.record.fail(err)

		return r.record, err
	}
	defer r.engine.Close()

	plan, err := r.engine.Compile(ctx, spec, problems)
	if _, mistaken := errors.AsType[specs.Problems](err); mistaken {
		return nil, err
	}

	if err == nil {
		err = r.execute(ctx, plan)
	}

	if err != nil {
		return r.record, r.fail(ctx, err)
	}

	return r.record, nil
}

type run struct {
	engine *engine.Engine
	record *Record
	drops  []lake.File
}

func (r *run) execute(ctx context.Context, plan *engine.Plan) error {
	for _, version := range plan.Reads {
		r.record.DatasetsRead = append(r.record.DatasetsRead, version.Ref())
	}

	if err := r.log(ctx); err != nil {
		return err
	}

	outcome, err := r.engine.Execute(ctx, plan, r.record.RunID)
	r.drops = outcome.Drops
	r.record.count(outcome)

	if err != nil {
		return err
	}

	report := lake.Report{RunID: r.record.RunID, Drops: r.drops, Record: func(versions []*lake.Version) any {
		r.record.succeed(outcome, versions)

		return r.record
	}}

	for _, output := range outcome.Outputs {
		report.Outputs = append(report.Outputs, output.Output)
	}

	return r.engine.Lake.Publish(ctx, r.engine.Catalog, report)
}

// log writes the record as it stands, and publishes nothing.
func (r *run) log(ctx context.Context) error {
	return r.engine.Lake.Publish(ctx, r.engine.Catalog, lake.Report{
		RunID:  r.record.RunID,
		Drops:  r.drops,
		Record: func([]*lake.Version) any { return r.record },
	})
}

// fail records why the run failed, and returns that.
func (r *run) fail(ctx context.Context, cause error) error {
	// A commit that may have happened must not be contradicted in the log.
	if errors.Is(cause, lake.ErrUnsettled) {
		r.record.fail(cause)

		return cause
	}

	if ctx.Err() != nil && errors.Is(cause, ctx.Err()) {
		cause = context.Cause(ctx)
	}

	r.record.fail(cause)

	// If the lake cannot take this either, the first error has most likely said why.
	_ = r.log(context.WithoutCancel(ctx))

	return cause
}
