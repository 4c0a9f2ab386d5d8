package pipelines

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
)

// trace stores where the plan's rows get their ids, by which erasure follows them.
func (r *run) trace(ctx context.Context, plan *engine.Plan) (err error) {
	r.erasure = plan.Erasure
	r.lineage, err = r.engine.Lake.WriteLineage(ctx, plan.Lineage)

	return err
}

// guardDrops keeps a run that has failed from publishing ids that were erased while it ran.
func (r *run) guardDrops(ctx context.Context, catalog *lake.Catalog) error {
	if len(r.drops) == 0 {
		return nil
	}

	return r.erasure.Guard(ctx, catalog)
}

// overtaken returns the error of a try. If an erasure has come since the try was planned, what it wrote afterwards may
// hold the erased rows. That is then deleted, and the run is to start over.
func (r *run) overtaken(ctx context.Context, cause error) error {
	if cause == nil || r.lineage.Path == "" || errors.Is(cause, lake.ErrUnsettled) {
		return cause
	}

	opened, catalog, lasting := r.engine.Lake, r.engine.Catalog, context.WithoutCancel(ctx)

	if opened.Refresh(lasting, catalog) != nil {
		return cause
	}

	stale := r.erasure.Guard(lasting, catalog)
	if !errors.Is(stale, lake.ErrStale) {
		return cause
	}

	r.drops, r.lineage = nil, lake.File{}

	if err := opened.Purge(lasting, catalog); err != nil {
		return fmt.Errorf("rows were erased while the run went on, and its work is not all deleted; run gc: %w", err)
	}

	if ctx.Err() != nil {
		return cause
	}

	return stale
}
