package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rowmill/rowmill/internal/lake"
)

// orStale returns a run's error, marked as [lake.ErrStale] if it comes of a file that gc or an erasure has taken.
func (e *Engine) orStale(ctx context.Context, plan *Plan, cause error) error {
	if !errors.Is(cause, lake.ErrDamaged) || errors.Is(cause, lake.ErrStale) {
		return cause
	}

	// Only a file that vanishes while it is being read is both.
	if errors.Is(cause, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", lake.ErrStale, cause)
	}

	if e.Lake.Refresh(ctx, e.Catalog) != nil {
		return cause
	}

	for _, read := range plan.Versions() {
		if now, err := e.Catalog.Describe(ctx, read.Ref()); err == nil && now.Status.Gone() {
			return fmt.Errorf("%w: %s is now %s", lake.ErrStale, read.Ref(), now.Status)
		}
	}

	return cause
}
