package adoption

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/adoption/proof"
	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// evidence reads the rows behind an experiment's last judgement.
func (s Store) evidence(ctx context.Context, c *adopted.Candidate, e *experiment.Experiment) (*proof.Evidence, error) {
	rows, err := e.Evidence(ctx, s.Lake, s.Catalog)
	if err != nil {
		return nil, err
	}

	found := &proof.Evidence{
		Limits: e.Thresholds.Limits, Gates: e.Latest().Gates, Design: rows.Design,
		Baseline: map[string][]proof.Run{}, Candidate: map[string][]proof.Run{},
	}

	if found.Mined, err = s.minedItems(ctx, c, e, rows.Items); err != nil {
		return nil, err
	}

	detector, err := use.NewDetector(&c.Asset)
	if err != nil {
		found.Untraceable = err.Error()
	} else if err := s.noteReceipts(ctx, detector); err != nil {
		return nil, err
	}

	target := map[string]bool{}
	for _, item := range rows.Design.Items {
		target[item.ID] = !item.NoGain
	}

	arms := map[string]map[string][]proof.Run{experiment.Baseline: found.Baseline, experiment.Candidate: found.Candidate}

	return found, s.scan(ctx, shards.All(rows.Results), func(batch shards.Batch) {
		find := finder(detector, batch)

		for row := range batch.Len() {
			if item, arm, outcome := experiment.TrialOf(batch, row); target[item] && arms[arm] != nil {
				run := proof.Run{Outcome: outcome, Claimed: claimed(batch, row), Finding: find(row)}
				arms[arm][item] = append(arms[arm][item], run)
			}
		}
	})
}

// claimed reports whether a result's verdict is a model's word. One that names no source is the harness's.
func claimed(batch shards.Batch, row int) bool {
	source, _ := trajectory.ParseSource(batch.Value(row, trajectory.OutcomeSourceColumn).String())
	if source == trajectory.ByModel {
		return true
	}

	// A file may have them as text.
	kinds := gjson.Get(batch.Value(row, experiment.EvaluationsColumn).String(), "#.kind")

	return slices.ContainsFunc(kinds.Array(), func(kind gjson.Result) bool { return evaluator.AsksModel(kind.Str) })
}

// minedItems returns the items that are known, by any of their ids, to be behind an asset: as it is now, or as it was
// when the experiment was registered.
func (s Store) minedItems(
	ctx context.Context, c *adopted.Candidate, e *experiment.Experiment, items *lake.Version,
) (map[string]bool, error) {
	registered, err := new(adopted.Shelf).Get(ctx, s.Lake, s.Catalog, e.Arms[experiment.Candidate].Assets...)
	if err != nil {
		return nil, err
	}

	behind, mined := map[string]bool{}, map[string]bool{}

	for _, one := range append(registered, *c) {
		for _, id := range slices.Concat(one.Tasks, one.Trajectories) {
			behind[id] = behind[id] || one.ID == c.ID
		}
	}

	names := slices.DeleteFunc(shards.Names(items), func(name string) bool {
		return !slices.Contains([]string{experiment.ItemColumn, shards.IDColumn, "source_ref"}, name) &&
			!strings.HasSuffix(name, trajectory.TaskColumn) && !strings.HasSuffix(name, trajectory.IDColumn)
	})

	return mined, s.scan(ctx, shards.All(items).Named(names...), func(batch shards.Batch) {
		for row := range batch.Len() {
			if slices.ContainsFunc(names, func(name string) bool { return behind[batch.Value(row, name).String()] }) {
				mined[experiment.ItemID(batch, row)] = true
			}
		}
	})
}
