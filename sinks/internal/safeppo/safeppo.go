// Package safeppo is the sink that trains a small policy under limits on its costs.
package safeppo

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/sinks/internal/output"
)

// Module returns the safe_ppo sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "safe_ppo",
		Summary: "Trains a small decision policy by PPO, under limits on its costs.",
		Doc: "It learns from the rollout rows of its input. With `env` it takes no input, and collects its own from a " +
			"program. It publishes the policy as `NAME`, its curves as `NAME_curves`, and what it collected as " +
			"`NAME_rollouts`.\n\n" +
			"Limits are soft, and the run says whether they were met. Learning from logs assumes that `obs` is the " +
			"whole state. The weights of a language model are trained elsewhere, from the exports. " +
			"See [Safe-PPO](safe-ppo.md).",
		Example:      "name: router\nconstraint_thresholds: [0, 0, 0.2]",
		SourceOption: "env",
		Options:      func() dag.Options { return defaults() },
	}
}

// trainer is one planned step.
type trainer struct {
	*options

	continuous bool
	roles      roles

	// start is nil unless the training goes on from a policy.
	start dag.Attachments
}

// training is what came of one.
type training struct {
	*ppo.Result
	policy.Record

	basis    basis
	episodes int
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	t, fit := &trainer{options: o}, &dag.Fit{}

	if o.check(p); o.Env == nil {
		fit.Reads, t.continuous = o.checkColumns(p)
	} else {
		t.continuous, t.roles = o.ActionSize != nil, planRoles(p, o.Env.Roles)
		o.Env.plan(p)
	}

	t.planStart(p)

	fit.Run, fit.Outputs = t.run, []dag.FitOutput{
		{Dataset: o.Name, Purpose: purpose.Training, Schema: summarySchema(), About: policy.About(t.continuous)},
		{Dataset: o.curves(), Purpose: purpose.Training, Schema: curveSchema()},
	}

	if o.Env != nil && !o.Env.Discard {
		fit.Outputs = append(fit.Outputs,
			dag.FitOutput{Dataset: o.rollouts(), Purpose: purpose.Training, Schema: rolloutSchema(t.continuous)})
	}

	return fit, nil
}

func (o *options) curves() string   { return o.Name + "_curves" }
func (o *options) rollouts() string { return o.Name + "_rollouts" }

func (t *trainer) planStart(p dag.Planner) {
	if t.StartFrom == "" {
		return
	}

	if t.start = p.Attachments("start_from", t.StartFrom); t.start == nil {
		return
	}

	if err := policy.Check(t.StartFrom, t.start); err != nil {
		p.Errorf("start_from", "%v", err)
	} else if policy.IsContinuous(t.start) != t.continuous {
		p.Errorf("start_from", "one of %s and this step has discrete actions, and the other continuous ones", t.StartFrom)
	}
}

func (t *trainer) run(ctx context.Context, in dag.Rows, out dag.Fitted) (err error) {
	config, start := t.config(), &policy.Policy{}

	if t.start != nil {
		if start, err = policy.Load(ctx, t.start); err != nil {
			return err
		}
	}

	var done *training

	if config.Start = start.Policy; t.Env == nil {
		done, err = t.fromLogs(ctx, config, start, in, out)
	} else {
		done, err = t.fromEnv(ctx, config, start, out)
	}

	if err != nil {
		return err
	}

	if start.Policy != nil && start.RewardVersion != done.RewardVersion {
		out.Warn(t.StartFrom + " was trained on another reward_version")
	}

	done.Trained = slices.Compact(slices.Sorted(slices.Values(slices.Concat(done.Trained, start.Trained))))

	return t.publish(done, out)
}

// record returns what is known of the policy before it is trained. The names are those found in the rollouts, if any.
func (t *trainer) record(start *policy.Policy, actions int, actionNames, costNames []string) (policy.Record, error) {
	r := policy.Record{ActionNames: []string{}, CostNames: []string{}, Limits: append([]float64{}, t.Thresholds...)}

	for _, names := range [][]string{actionNames, t.ActionNames, start.ActionNames} {
		for action, name := range names[:min(len(names), actions)] {
			r.ActionNames = append(r.ActionNames, make([]string, actions-len(r.ActionNames))...)

			if known := r.ActionNames[action]; known == "" {
				r.ActionNames[action] = name
			} else if name != "" && name != known {
				return r, fmt.Errorf("action %d has the `action_name` %q, but `action_names` or the policy in `start_from` "+
					"calls it %q; list the same `action_names` wherever rollouts are made", action, known, name)
			}
		}
	}

	if costNames == nil {
		costNames = t.CostNames
	} else if t.CostNames != nil && !slices.Equal(costNames, t.CostNames) {
		return r, fmt.Errorf("the column `cost_names` has %q, but the option has %q", costNames, t.CostNames)
	}

	for r.CostNames = append(r.CostNames, costNames...); len(r.CostNames) < len(r.Limits); {
		r.CostNames = append(r.CostNames, fmt.Sprint("cost_", len(r.CostNames)))
	}

	return r, nil
}

func (t *trainer) publish(done *training, out dag.Fitted) error {
	if done.Met, done.Verdict = done.judge(t.Tolerance); done.Met != nil && !*done.Met {
		out.Warn("the policy does not keep to its limits")
	} else if done.Met == nil && len(done.Limits) > 0 {
		out.Warn("the " + done.evidence() + " cannot tell whether the policy keeps to its limits")
	}

	if caveat := done.caveat(t.NSteps); caveat != "" {
		done.Verdict += " Beware: " + caveat + "."

		out.Warn(caveat)
	}

	out.Fact(t.Name, dag.Verdict, done.Verdict)

	trained := &policy.Policy{Policy: done.Policy, Record: done.Record}

	files, err := trained.Files()
	if err != nil {
		return err
	}

	for _, path := range []string{policy.WeightsFile, policy.RecordFile} {
		if err := out.Attach(t.Name, path, files[path]); err != nil {
			return err
		}
	}

	if err := output.WriteCells(out, t.Name, summarySchema(), done.summary(trained.Hash)); err != nil {
		return err
	}

	return output.WriteCells(out, t.curves(), curveSchema(), done.curves(t.curves())...)
}
