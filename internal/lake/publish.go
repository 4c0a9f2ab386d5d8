package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// ErrStale marks work that rests on something which has changed since it began. Starting over mends it.
var ErrStale = errors.New("the lake changed meanwhile")

// Output is what a run offers as the next version of a dataset.
type Output struct {
	Name    string
	Purpose string
	Append  bool
	Layout
	Metadata
	Segment Segment
}

// Guard is a condition of a commit. It is given the catalog that the commit would follow.
type Guard func(ctx context.Context, c *Catalog) error

// StillLatest returns a guard that a version is its dataset's latest. Nil stands for there being none.
func StillLatest(name string, version *Version) Guard {
	return func(ctx context.Context, c *Catalog) error {
		latest, err := c.Latest(ctx, name)
		if latest != nil && (version == nil || latest.Ref() != version.Ref()) {
			return fmt.Errorf("%w: there is now %s", ErrStale, latest.Ref())
		}

		return err
	}
}

// Report is what a run tells the log.
type Report struct {
	RunID   string
	Drops   []File
	Lineage File
	Outputs []Output
	Guards  []Guard

	// Window, if set, is recorded as published.
	Window *WindowRun

	// Record returns the run's account of itself, given the version that holds each output. It is called again
	// if another writer gets in first.
	Record func(versions []*Summary) any
}

// Publish writes a report to the log, and so makes all of its outputs appear at once. An output whose content is
// there already makes no new version. The catalog is brought up to date.
func (l *Lake) Publish(ctx context.Context, c *Catalog, report Report) error {
	return l.append(ctx, c, runKind, func(e *entry) (write bool, err error) {
		for _, guard := range report.Guards {
			if err := guard(ctx, c); err != nil {
				return false, err
			}
		}

		e.RunID, e.Drops, e.Lineage = report.RunID, report.Drops, report.Lineage

		if report.Window != nil {
			if e.Window, err = c.newWindowRecord(ctx, *report.Window); err != nil {
				return false, err
			}
		}

		preview, versions := c.draft(), make([]*Summary, len(report.Outputs))

		for i, output := range report.Outputs {
			version, err := preview.offer(ctx, e, output)
			if err != nil {
				return false, err
			}

			if versions[i] = &version.Summary; e.Window != nil && output.Append {
				e.Window.Appended[output.Name] = version.Replaced
			}
		}

		e.Run, err = json.Marshal(report.Record(versions))

		return true, err
	})
}

// offer returns the version that holds an output. If that is a new one, it is added to the catalog and the entry.
func (c *Catalog) offer(ctx context.Context, e *entry, output Output) (*indexed, error) {
	latest, err := latests.get(ctx, c, key(output.Name))
	if err = errors.Join(err, CheckAttachments(output.Attachments)); err != nil {
		return nil, err
	}

	output.Segment.RunID, output.Segment.AddedAt = e.RunID, e.Time

	made, err := c.place(ctx, latest, output)
	if made == nil || err != nil {
		return latest, err
	}

	e.Versions = append(e.Versions, *made)

	return c.applyChange(ctx, e, *made)
}
