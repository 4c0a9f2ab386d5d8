package runner

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/lake"
)

// loadAssets reads those of the arms that have trials to run.
func (r *run) loadAssets(ctx context.Context, missing []trial) (err error) {
	var shelf adopted.Shelf

	r.assets = make([][]adopted.Candidate, len(r.Arms))

	for at, a := range r.Arms {
		if !slices.ContainsFunc(missing, func(t trial) bool { return t.arm == at }) {
			continue
		}

		if r.assets[at], err = shelf.Get(ctx, r.lake, r.catalog, a.Assets...); err != nil {
			return err
		}

		if len(r.assets[at]) < len(a.Assets) {
			return lake.Refusef("an asset of the arm %s was erased or deleted, so the arm cannot be run as it was registered",
				a.Name)
		}
	}

	return nil
}
