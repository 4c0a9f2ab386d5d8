package pipelines

import (
	"context"

	"github.com/rowmill/rowmill/internal/engine"
)

// announce tells gc that the run lives, and what it needs. That must come before the run is in the log, or gc would
// take it for dead.
func (r *run) announce(ctx context.Context, plan *engine.Plan) error {
	claim, err := r.engine.Claim(plan)
	if err == nil && r.heartbeat == nil {
		r.heartbeat, err = r.engine.Lake.Announce(ctx, r.record.RunID)
	}

	if err != nil {
		return err
	}

	return r.heartbeat.Claim(ctx, claim)
}

// retire takes the announcement back, once the run has written its last record.
func (r *run) retire(ctx context.Context) {
	if r.heartbeat != nil {
		r.heartbeat.Close(ctx)
	}
}
