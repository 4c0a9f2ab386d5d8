package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/internal/lake"
)

// Follows says that the run goes on from a dataset as it is now, or from there being none. If that gets another version
// before the commit, the run starts over, so that neither writer's work is lost.
func (p *planner) Follows(name string) {
	version, err := p.compiler.engine.Catalog.Find(p.ctx, name)
	if err != nil && !errors.Is(err, lake.ErrUnknown) {
		p.failure = err
	}

	p.Requires(StillLatest(name, version))
}

// StillLatest returns a guard that a version is its dataset's latest. Nil stands for there being none.
func StillLatest(name string, version *lake.Version) lake.Guard {
	return func(ctx context.Context, catalog *lake.Catalog) error {
		latest, err := catalog.Latest(ctx, name)
		if latest != nil && (version == nil || latest.Ref() != version.Ref()) {
			return fmt.Errorf("%w: there is now %s", lake.ErrStale, latest.Ref())
		}

		return err
	}
}
