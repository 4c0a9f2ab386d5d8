package runner

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/pipelines"
)

func (j *Job) pipeline() string { return "experiment-" + j.Name }

// spec returns the pipeline that publishes the results.
func (r *run) spec(ctx context.Context) (adhoc.Spec, error) {
	type with = map[string]any

	// With the items' purpose, the results are as unfit for training as those are.
	use := purpose.Candidate
	if purpose.Evaluates(r.items.version.Purpose) {
		use = r.items.version.Purpose
	}

	evaluate := with{"evaluators": r.Evaluators}
	steps := []adhoc.Step{
		{ID: "items", Uses: "read", With: with{"dataset": r.items.version.Ref()}},
		{ID: "trials", Uses: "experiment_trials", Plan: r.planTrials},
		{Uses: "evaluate", With: evaluate},
		{ID: "results", Uses: "experiment_results", Plan: r.planResults},
		{Uses: "dataset", With: with{"name": r.Results, "purpose": use}},
	}

	if r.judged != nil {
		steps[len(steps)-1] = adhoc.Step{Uses: "experiment_verdicts", Plan: r.planCollector}
	}

	reviews, err := r.reviews(ctx)
	if reviews != "" {
		evaluate["reviews"] = "reviews"
		steps = slices.Insert(steps, 0, adhoc.Step{ID: "reviews", Uses: "read", With: with{"dataset": reviews}})
	}

	return adhoc.Spec{Name: r.pipeline(), Models: r.judges(), Steps: steps, Blame: "the results of " + r.Name}, err
}

// checkPipeline finds what is wrong with the evaluators, such as a column that no result has, before a trial is paid.
func (r *run) checkPipeline(ctx context.Context) error {
	spec, err := r.spec(ctx)
	if err != nil {
		return err
	}

	config := r.config
	config.NoEstimate, config.Progress = true, nil
	_, err = adhoc.Check(ctx, config, spec)

	return err
}

func (r *run) publish(ctx context.Context) (*pipelines.Record, error) {
	spec, err := r.spec(ctx)
	if err != nil {
		return nil, err
	}

	if ctx = evaluator.WithWitness(ctx, r.witness()); r.judged != nil {
		return nil, r.collect(ctx, spec)
	}

	return adhoc.Run(ctx, r.config, spec)
}
