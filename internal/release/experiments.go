package release

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/lock"
)

// proofsIn returns every experiment of a lake.
func proofsIn(ctx context.Context, catalog *lake.Catalog) ([]proof, error) {
	all, err := experiment.All(ctx, catalog)
	if err != nil {
		return nil, err
	}

	proofs := make([]proof, len(all))

	for i, e := range all {
		items, err := catalog.Describe(ctx, e.Items.Ref)
		if err != nil {
			return nil, err
		}

		proofs[i] = proofOf(e, lock.DatasetEntry(lock.Items, items))
	}

	return proofs, nil
}

func proofOf(e *experiment.Experiment, items lock.Entry) proof {
	hashes := func(arm string) lock.Hashes {
		if named := e.Arms[arm].Release; named != nil {
			return named.Hashes
		}

		return lock.Hashes{}
	}

	p := proof{
		name: e.Name, baseline: hashes(experiment.Baseline), candidate: hashes(experiment.Candidate),
		items: items, registered: e.Entry(), unsafe: e.Violation() != nil,
	}

	for _, evaluator := range e.Evaluators {
		p.evaluators = append(p.evaluators, evaluator.SHA256)
	}

	slices.Sort(p.evaluators)

	if latest := e.Latest(); latest != nil {
		p.judged, p.verdict = latest.Entry, latest.Verdict
	}

	return p
}
