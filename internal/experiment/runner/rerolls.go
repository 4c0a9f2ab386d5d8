package runner

import (
	"context"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/lake"
)

// refuseRerolls keeps whoever dislikes a result from deleting its trials and drawing again.
func (r *run) refuseRerolls(ctx context.Context) error {
	if !r.Final {
		return nil
	}

	had, err := experiment.MostTrials(ctx, r.catalog, r.Name)
	if gone := had - len(r.ledger.stored); err == nil && gone > 0 {
		return lake.Refusef("%d of the %d trials of %s are gone from the lake's stored answers, as after `gc --answers` "+
			"or `erase`, and a trial is never made twice. Published results stay; to run the arms again, register "+
			"the plan under a new name", gone, had, r.Name)
	}

	return err
}

// recordTrials writes down how many trials there are, before any verdict on them is seen.
func (r *run) recordTrials(ctx context.Context) error {
	if !r.Final {
		return nil
	}

	return experiment.RecordTrials(ctx, r.lake, r.catalog, r.Name, len(r.ledger.stored))
}
