package collect

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/lake"
)

// Drafts picks the drafts that meet both of its conditions. A dataset's latest version is never among them, nor one
// that a live run reads, nor one that holds an adopted asset. Nor is one with a retention that any run has read, as
// its expiry must reach what was made of it.
type Drafts struct {
	// Keep spares so many of each dataset's newest drafts.
	Keep int

	// Before, unless it is zero, spares those that were made then or later.
	Before time.Time
}

func (c *collector) chooseDrafts(ctx context.Context, chosen *choice) error {
	if c.Drafts == nil {
		return nil
	}

	datasets, err := c.catalog.Datasets(ctx)
	if err != nil {
		return err
	}

	needed, err := adopted.Needed(ctx, c.catalog)
	if err != nil {
		return err
	}

	for _, latest := range datasets {
		old, err := c.oldDrafts(ctx, latest)
		if err != nil {
			return err
		}

		for _, version := range slices.Backward(old) {
			if needed[version.Ref()] {
				continue
			}

			chosen.DeletedVersions = append(chosen.DeletedVersions, version.Ref())
			chosen.amendment.Statuses = append(chosen.amendment.Statuses,
				lake.StatusChange{Name: version.Name, Number: version.Number, Status: lake.Deleted})
		}
	}

	return nil
}

// oldDrafts returns those of one dataset, newest first.
func (c *collector) oldDrafts(ctx context.Context, latest *lake.Summary) (old []*lake.Summary, _ error) {
	newer := 0

	awaited, err := c.awaited(ctx, latest)
	if err != nil {
		return nil, err
	}

	for version, err := range c.catalog.Newest(ctx, latest.Name) {
		if err != nil {
			return nil, err
		}

		if version.Status != lake.Draft {
			continue
		}

		young := !c.Drafts.Before.IsZero() && !version.CreatedAt.Before(c.Drafts.Before)
		if newer >= c.Drafts.Keep && !young && version.Number != latest.Number && !c.beingRead(version) &&
			!awaited[version.RunID] {
			old = append(old, &lake.Summary{Name: version.Name, Number: version.Number})
		}

		newer++
	}

	return old, nil
}

// awaited returns the runs that made the versions of a dataset which were read, if it has a retention. A successor
// keeps its run.
func (c *collector) awaited(ctx context.Context, latest *lake.Summary) (map[string]bool, error) {
	makers := map[string]bool{}
	if latest.Retention.Seconds == 0 {
		return makers, nil
	}

	for run, err := range c.catalog.Runs(ctx) {
		if err != nil {
			return nil, err
		}

		for _, ref := range run.DatasetsRead() {
			if !strings.HasPrefix(ref, latest.Name+"@") {
				continue
			}

			read, err := c.catalog.Describe(ctx, ref)
			if err != nil {
				return nil, err
			}

			makers[read.RunID] = true
		}
	}

	return makers, nil
}

func (c *collector) beingRead(version *lake.Summary) bool {
	for _, p := range c.processes {
		if p.Alive && slices.Contains(p.Versions, version.Ref()) {
			return true
		}
	}

	return false
}
