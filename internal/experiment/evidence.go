package experiment

import (
	"context"

	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
)

// Evidence is the rows behind a judgement, for those who have further questions to put to them.
type Evidence struct {
	Design         gate.Design
	Items, Results *lake.Version
}

// Evidence returns that of the latest judgement, which there must be. It is [lake.ErrGone] if any of it is.
func (e *Experiment) Evidence(ctx context.Context, in *lake.Lake, catalog *lake.Catalog) (_ *Evidence, err error) {
	s := newSource(in, catalog)
	defer s.db.Close()

	found := &Evidence{}

	if found.Items, err = catalog.Find(ctx, e.Items.Ref); err != nil {
		return nil, err
	}

	if found.Results, err = catalog.Find(ctx, e.Latest().Results); err != nil {
		return nil, err
	}

	items, err := s.items(ctx, found.Items, e.Thresholds)
	if err != nil {
		return nil, err
	}

	results, err := s.results(ctx, e, items, found.Results)
	if err != nil {
		return nil, err
	}

	found.Design = results.design(items)

	return found, nil
}

// TrialOf returns what a row of [Evidence.Results] is a trial of, and how it ended.
func TrialOf(batch shards.Batch, at int) (item, arm string, outcome gate.Outcome) {
	one := &row{batch: batch, at: at}

	return ItemID(batch, at), one.text(ArmColumn), one.outcome()
}
