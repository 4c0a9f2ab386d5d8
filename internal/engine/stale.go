package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/lake"
)

// guard is a [lake.Guard].
func (e *earlier) guard(ctx context.Context, catalog *lake.Catalog) error {
	now, err := catalog.Find(ctx, e.ref)
	if err != nil && !errors.Is(err, lake.ErrUnknown) && !errors.Is(err, lake.ErrGone) {
		return err
	}

	sameRows := func(a, b lake.Segment) bool { return a.ContentSHA256 == b.ContentSHA256 }

	// Where the first later window has come meanwhile, the run starts over only so that it can warn of that.
	if errors.Is(err, lake.ErrGone) || !slices.EqualFunc(e.segmentsOf(now), e.segmentsOf(e.version), sameRows) ||
		e.laterIn(e.version).IsZero() && !e.laterIn(now).IsZero() {
		return fmt.Errorf("step %s compared its rows with %s, which has changed since: %w", e.step.ID, e.ref, lake.ErrStale)
	}

	return nil
}

// laterIn returns the span of this pipeline's windows that come after the run's, if the run adds to the dataset.
func (e *earlier) laterIn(version *lake.Version) (later lake.Window) {
	if version == nil || !e.own || e.engine.Window.IsZero() {
		return later
	}

	for _, segment := range version.Segments {
		if segment.Pipeline != e.engine.Pipeline || segment.Window.From.Before(e.engine.Window.To) {
			continue
		}

		if later.IsZero() {
			later.From = segment.Window.From
		}

		later.To = segment.Window.To
	}

	return later
}

// outdated warns of later windows that were compared with other rows than this run leaves before them.
func (p *Plan) outdated(outputs []Output) (warnings []string) {
	for _, s := range p.steps {
		for _, e := range s.indexes {
			later := e.laterIn(e.version)
			if later.To.After(e.engine.RunsUntil) && slices.ContainsFunc(outputs, e.changedBy) {
				warnings = append(warnings, fmt.Sprintf("%s: the later windows of %s, in %s, were made without the rows "+
					"that this window has now. They may repeat some, or lack what it no longer has; "+
					"run them again, in order, as `backfill --force` does",
					s.ID, e.ref, later))
			}
		}
	}

	return warnings
}

// changedBy reports whether an output gives the run's window other rows than the dataset had in it.
func (e *earlier) changedBy(output Output) bool {
	var had, has []string

	for _, segment := range e.version.Segments {
		if segment.Rows > 0 && segment.Pipeline == e.engine.Pipeline && e.engine.Window.Overlaps(segment.Window) {
			had = append(had, segment.ContentSHA256)
		}
	}

	if output.Segment.Rows > 0 {
		has = append(has, output.Segment.ContentSHA256)
	}

	return output.Name == e.ref && !slices.Equal(had, has)
}
