// Package rl is the sink that exports for reinforcement learning: the prompts of tasks, or their rollouts as tokens.
package rl

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/sinks/internal/output"
	"github.com/rowmill/rowmill/sinks/internal/tokenize"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "rl",
		Summary: "Exports the prompts of tasks, or their rollouts as tokens with rewards, for reinforcement learning.",
		Doc: "`prompts` has one row for each task, with the context before its first generated message, in the layout " +
			"that verl and TRL's GRPO take. Further trials are dropped as `duplicate_prompt` or `same_task`.\n\n" +
			"`tokens` has the ids, the mask and the reward of every run, failed ones too. It uses recorded ids where " +
			"a log has them, and only those have log-probs. By default the reward is the column `reward`, else 1 or " +
			"0 for a verified success or failure; a run without is dropped as `no_reward`. After an " +
			"`advantage` step, it also has each token's advantages.\n\n" +
			"Besides trajectories, the rows may be plain chats, whose `messages` have just `role` and `content`. " +
			"[Preferences and RL](preferences.md) has the columns.",
		Example: "name: support_prompts\nformat: prompts\nground_truth: task_id\ndata_source: support",
		Options: func() dag.Options {
			return &options{Options: output.For("training"), Format: "prompts", tokenOptions: tokenize.Defaults()}
		},
	}
}

// tokenOptions gives the embedded options a name apart from those of the output.
type tokenOptions = tokenize.Options

type options struct {
	output.Options

	Format string     `spec:"format" enum:"prompts,tokens" doc:"Prompts to sample from, or rollouts to learn from."`
	Group  specs.Expr `spec:"group" doc:"What the trials of a task have in common within a tenant, instead of task_id."`

	promptOptions

	Reward specs.Expr `spec:"reward" doc:"For tokens: how well a run went: a number, or true or false."`

	tokenOptions
	intake.Reading
}

func (o *options) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	reading := o.PlanChats(p, "rl")
	if reading == nil {
		return nil, nil
	}

	if option := o.misplaced(); option != "" {
		p.Errorf(option, "%s does nothing in the format %s", option, o.Format)
	}

	tasks := trials.PlanTasks(p, o.Group)
	if o.Format == "tokens" {
		return o.planTokens(ctx, p, reading, tasks)
	}

	return o.planPrompts(p, reading, tasks), nil
}

// misplaced names an option of the other format that the spec has, if there is one.
func (o *options) misplaced() string {
	switch {
	case o.Format == "tokens":
		return o.givenForPrompts()
	case o.Reward.Given():
		return "reward"
	default:
		return o.Given()
	}
}
