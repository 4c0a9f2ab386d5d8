package runner

import (
	"context"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// Registered returns the job of an experiment, which is refused if a file that its plan names has changed.
func Registered(ctx context.Context, catalog *lake.Catalog, name string) (*Job, error) {
	e, err := experiment.Registered(ctx, catalog, name)
	if err != nil {
		return nil, err
	}

	plan, err := e.Plan(ctx, catalog)
	if err != nil {
		return nil, err
	}

	if err := refuseUnrunnable(plan); err != nil {
		return nil, err
	}

	if _, err := experiment.FrozenItems(ctx, catalog, e.Items.Ref); err != nil {
		return nil, err
	}

	job := &Job{
		Name: e.Name, Key: e.SHA256, Items: e.Items.Ref, Trials: max(plan.Trials, 1), Evaluators: plan.Evaluators,
		Models: plan.Models, Results: experiment.ResultsOf(e.Name), Final: true,
		Verify: func(ctx context.Context) error { return e.Matches(ctx, catalog, plan) },
		Locate: func(arm, key string) specs.Pos { return plan.Locate("arms." + arm + "." + key) },
	}

	for _, name := range plan.ArmNames() {
		written := plan.Arms[name]
		job.Arms = append(job.Arms, Arm{
			Name: name, Model: written.Model, Harness: written.Harness, Spec: written.Spec, Assets: e.Arms[name].Assets,
		})
	}

	return job, nil
}

func refuseUnrunnable(plan *experiment.Plan) error {
	const otherwise = "publish the results yourself, or complete the plan and register it under a new name"

	var problems specs.Problems

	for _, name := range plan.ArmNames() {
		if written := plan.Arms[name]; !written.Runnable() {
			problems.Addf(plan.Locate("arms."+name), "the arm %s has no `role`, `command` or `url`; %s", name, otherwise)
		}
	}

	if len(plan.Evaluators) == 0 {
		problems.Addf(plan.Locate("evaluators"), "the plan has no `evaluators` to give verdicts; %s", otherwise)
	}

	return problems.Err()
}
