package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/pipelines"
)

func (j *Job) pipeline() string { return "experiment-" + j.Name }

type object = map[string]any

// steps returns those of the pipeline that publishes the results.
func (r *run) steps(ctx context.Context) ([]object, error) {
	files := make([]string, len(r.evaluators))
	for at, e := range r.evaluators {
		files[at] = e.File
	}

	// With the items' purpose, the results are as unfit for training as those are.
	use := purpose.Candidate
	if purpose.Evaluates(r.items.version.Purpose) {
		use = r.items.version.Purpose
	}

	evaluate := object{"evaluators": files}
	steps := []object{
		{"id": "items", "uses": "read", "with": object{"dataset": r.items.version.Ref()}},
		{"id": "trials", "uses": trialsModule},
		{"uses": "evaluate", "with": evaluate},
		{"id": "results", "uses": resultsModule},
		{"uses": "dataset", "with": object{"name": r.Results, "purpose": use}},
	}

	reviews, err := r.reviews(ctx)
	if reviews == "" {
		return steps, err
	}

	evaluate["reviews"] = "reviews"

	return slices.Insert(steps, 0, object{"id": "reviews", "uses": "read", "with": object{"dataset": reviews}}), nil
}

// withPipeline writes the job's spec to a file, and calls do with what it takes to check or run that.
func (r *run) withPipeline(ctx context.Context, do func(file string, config pipelines.Config) error) error {
	steps, err := r.steps(ctx)
	if err != nil {
		return err
	}

	text, err := json.Marshal(object{"name": r.pipeline(), "version": 1, "models": r.judges(), "steps": steps})
	if err != nil {
		return err
	}

	file := filepath.Join(r.scratch, r.pipeline()+".json")
	if err := os.WriteFile(file, bytes.ReplaceAll(text, []byte("${"), []byte("$${")), 0o600); err != nil {
		return err
	}

	config := r.config
	if config.Modules, err = dag.NewRegistry(config.Modules.Modules(), r.modules()); err != nil {
		return err
	}

	return do(file, config)
}

// checkPipeline finds what is wrong with the evaluators, such as a column that no result has, before a trial is paid.
func (r *run) checkPipeline(ctx context.Context) error {
	return r.withPipeline(ctx, func(file string, config pipelines.Config) error {
		config.NoEstimate, config.Progress = true, nil
		_, err := pipelines.Check(ctx, file, config)

		return err
	})
}

func (r *run) publish(ctx context.Context) (record *pipelines.Record, err error) {
	err = r.withPipeline(ctx, func(file string, config pipelines.Config) error {
		record, err = pipelines.Run(evaluator.WithWitness(ctx, r.witness()), file, config)

		return err
	})

	return record, err
}
