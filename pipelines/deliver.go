package pipelines

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
)

// commit publishes a report, and then lets the sinks that write outside the lake do so.
//
// Until they have, the log says that the run and its window are partial. So a window is run again if a delivery fails,
// and also if the process dies first. Once the report is published, commit returns no error.
func (r *run) commit(ctx context.Context, report lake.Report, outputs []engine.Output) error {
	if !slices.ContainsFunc(outputs, engine.Output.Delivers) {
		return r.engine.Lake.Publish(ctx, r.engine.Catalog, report)
	}

	var (
		versions  []*lake.Summary
		delivered Status
	)

	pending := report
	pending.Window = partialIf(true, report.Window)
	pending.Record = func(made []*lake.Summary) any {
		report.Record(made)
		versions, delivered = made, r.record.Status
		r.record.Status, r.record.Error = Partial, "its datasets are published, but not yet delivered"

		return r.record
	}

	if err := r.engine.Lake.Publish(ctx, r.engine.Catalog, pending); err != nil {
		return err
	}

	failure := r.deliver(ctx, outputs, versions)
	if r.record.FinishedAt = now(); failure == nil {
		r.record.Status, r.record.Error = delivered, ""
	} else {
		r.record.Error = failure.Error()
	}

	err := r.logDelivery(context.WithoutCancel(ctx), partialIf(failure != nil, report.Window))
	if err != nil && failure == nil {
		r.record.Status, r.record.Error = Partial, fmt.Sprint("all was delivered, but the lake could not record that: ", err)
	}

	return nil
}

func partialIf(partial bool, window *lake.WindowRun) *lake.WindowRun {
	if window == nil || !partial {
		return window
	}

	marked := *window
	marked.Partial = true

	return &marked
}

// deliver tries every sink, whatever became of the others.
func (r *run) deliver(ctx context.Context, outputs []engine.Output, versions []*lake.Summary) (failures error) {
	for i, output := range outputs {
		if !output.Delivers() {
			continue
		}

		warnings, err := r.engine.Deliver(ctx, r.record.RunID, output, versions[i])
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}

		if r.record.Warnings = append(r.record.Warnings, warnings...); err != nil {
			failures = errors.Join(failures,
				fmt.Errorf("step %s published %s, but could not deliver it: %w", output.Step, versions[i].Ref(), err))
		}
	}

	return failures
}

// logDelivery writes the record again. It must undo nothing that others did meanwhile: an erasure may have changed the
// run's drops, and a later run may have taken over its window.
func (r *run) logDelivery(ctx context.Context, window *lake.WindowRun) error {
	for tries := 1; ; tries++ {
		report, err := r.restate(ctx, window)
		if err != nil {
			return err
		}

		report.Guards = []lake.Guard{func(ctx context.Context, _ *lake.Catalog) error {
			current, err := r.restate(ctx, window)
			if err == nil && (current.Window != report.Window || !slices.Equal(current.Drops, report.Drops)) {
				return lake.ErrStale
			}

			return err
		}}

		err = r.engine.Lake.Publish(ctx, r.engine.Catalog, report)
		if !errors.Is(err, lake.ErrStale) || tries == mostTries {
			return err
		}
	}
}

// restate returns a report of the record, with what the catalog has of the run.
func (r *run) restate(ctx context.Context, window *lake.WindowRun) (lake.Report, error) {
	report := lake.Report{RunID: r.record.RunID, Record: func([]*lake.Summary) any { return r.record }}

	logged, err := r.engine.Catalog.Run(ctx, report.RunID)
	if err != nil {
		return report, err
	}

	if report.Drops, report.Lineage = logged.Drops, logged.Lineage; window == nil {
		return report, nil
	}

	holds, err := r.engine.HoldsWindow(ctx, report.RunID)
	if holds {
		report.Window = window
	}

	return report, err
}
