// Package rollouts has the modules that cut trajectories into the steps from which a policy is learned, and that show
// the policy a step which is still to come.
package rollouts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/modules/internal/reward"
	"github.com/rowmill/rowmill/specs"
)

const (
	inputColumn = "input"

	perMessage    = "message"
	perTrajectory = "trajectory"

	defaultObsSize = 256
)

// Module returns the module that cuts trajectories into the steps of episodes.
func Module() dag.Module {
	return dag.Module{
		Name:    "rollouts",
		Summary: "Turns each trajectory into an episode, with one row for each message that the model generated.",
		Doc: "A row has `episode_id`, `step`, `obs`, `action`, `action_name`, `logprob`, `logprob_estimated`, " +
			"`reward`, `costs`, `terminated`, `truncated`, `next_obs` and `reward_version`. The trajectory's reward and " +
			"costs fall on its last step.\n\n" +
			"By default `obs` is hashed features of the task and of the calls before the message, and the action is " +
			"the first tool that it calls, or `(reply)`. With `per: trajectory` an episode is one choice, such as " +
			"`action: model_version`, and `obs` sees only the task. An episode is made whole or not at all. " +
			"See [Rollouts](rewards.md#rollouts).",
		Example: "logprob: estimate\naction_names: [(reply), find_order, refund_order]",
		Options: func() dag.Options { return &options{Per: perMessage} },
	}
}

type options struct {
	Per string `spec:"per" enum:"message,trajectory" doc:"What makes one step."`

	Logprob specs.Expr `spec:"logprob" doc:"The logged log-probability of the action, or estimate. It has no default."`
	Action  specs.Expr `spec:"action" doc:"Your own action: a name, a number from 0, or a list of numbers."`
	Actions []string   `spec:"action_names" doc:"The actions, from number 0. By default, those found, sorted."`

	Obs     specs.Expr `spec:"obs" doc:"Your own observation: a list of numbers."`
	ObsSize *int       `spec:"obs_size" min:"8" max:"16384" doc:"The length of the ready-made obs. By default, 256."`
	Text    specs.Expr `spec:"text" doc:"Per trajectory, the task that the ready-made obs sees. By default, input."`

	Truncated specs.Expr     `spec:"truncated" doc:"Per message, which runs were stopped before their end."`
	Keep      []specs.Column `spec:"keep" doc:"More columns to put on an episode's rows, and show to expressions."`
}

func (o *options) estimates() bool { return strings.TrimSpace(o.Logprob.SQL) == "estimate" }

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if o.Per == perMessage && !trajectory.Is(p.Schema()) {
		p.Errorf("", "rollouts takes trajectories, but these rows have no tree of `messages`; use assemble or read_chats")

		return nil, nil
	}

	c := &cutter{source: o.source(p), scores: bindScores(p), kept: o.kept(p), numbers: o.numbers(p)}
	if c.obsSize, c.estimates = defaultObsSize, o.estimates(); o.ObsSize != nil {
		c.obsSize = *o.ObsSize
	}

	c.own = bindOwn(p, o, c.kept)
	c.made = rolloutSchema(c.own.kind)
	c.schema = columns.Extend(c.made, c.kept.Fields()...)

	o.check(p, c.own.kind)
	o.checkHindsight(p, "obs", c.own.obs)

	cut := &dag.Expand{
		Schema: c.schema,
		Reads: slices.Concat(
			c.source.reads(), c.scores.reads(), c.own.reads(), columns.Names(c.kept), levelReads(p.Schema()),
		),
		Apply: c.apply,
	}

	finds := c.own.kind == namedAction && o.Actions == nil
	if !finds && !c.estimates {
		return cut, nil
	}

	return dag.Chain{cut, (&survey{listed: o.Actions, finds: finds, estimates: c.estimates}).shape()}, nil
}

func (o *options) source(p dag.Planner) source {
	switch {
	case o.Per == perMessage && o.Truncated.Given():
		return byMessage{truncated: p.Condition(o.Truncated)}
	case o.Per == perMessage:
		return byMessage{}
	case o.Obs.Given():
		return byTask{}
	case o.Text.Given():
		text := p.Text(o.Text)
		o.checkHindsight(p, "text", text)

		return byTask{text: text}
	case p.Schema().HasField(inputColumn):
		return byTask{text: p.Text(specs.Expr{SQL: inputColumn})}
	default:
		p.Errorf("text", "these rows have no `input`, so `text` must say what the task was")

		return byTask{}
	}
}

// check reports the options that are missing, or do not go together.
func (o *options) check(p dag.Planner, kind actionKind) {
	for _, rule := range []struct {
		broken          bool
		option, message string
	}{
		{
			!o.Logprob.Given(), "logprob", "rollouts needs `logprob`, the log-probability with which each action was " +
				"taken; those of tokens are not that. Give an expression if your agent logged it, or else `logprob: estimate`",
		},
		{
			o.estimates() && kind == continuousAction, "logprob",
			"only the probability of a discrete action can be estimated, and `action` is a list",
		},
		{
			o.Per == perTrajectory && !o.Action.Given(), "action",
			"`per: trajectory` needs `action`, what was chosen for the whole run, such as model_version",
		},
		{
			o.Actions != nil && (len(o.Actions) == 0 || kind != namedAction), "action_names",
			"`action_names` must list the names that `action` gives as text, or be left out",
		},
		{
			o.Obs.Given() && o.ObsSize != nil, "obs_size",
			"`obs_size` is the length of the ready-made obs, which `obs` replaces; remove one of them",
		},
		{
			o.Text.Given() && (o.Per == perMessage || o.Obs.Given()), "text",
			"`text` is for the ready-made obs of `per: trajectory`, and would not be used here",
		},
		{
			o.Per == perTrajectory && o.Truncated.Given(), "truncated",
			"an episode of `per: trajectory` has no next step, so it cannot be truncated",
		},
	} {
		if rule.broken {
			p.Errorf(rule.option, "%s", rule.message)
		}
	}
}

// checkHindsight refuses an observation that reads a column which is known to tell of the step, or of what followed.
func (o *options) checkHindsight(p dag.Planner, option string, seen dag.Expr) {
	fromTheStart := []string{
		trajectory.IDColumn, trajectory.TenantColumn, trajectory.TaskColumn, trajectory.TaskRunColumn, "user_id",
		"session_id", "parent_id", "agent_path", "trial", "agent_key", "agent_release", "model_version", "versions",
		"started_at",
	}
	later := []string{trajectory.RewardColumn, reward.TermsColumn, policy.CostsColumn}

	if o.Per == perTrajectory {
		fromTheStart = append(fromTheStart, inputColumn)
	} else {
		later = append(later, messageColumn)
	}

	if trajectory.Is(p.Schema()) {
		later = append(later, columns.Names(trajectory.Schema())...)
	}

	for _, name := range trials.ColumnsOf(seen) {
		if slices.Contains(later, name) && !slices.Contains(fromTheStart, name) {
			p.Errorf(option, "`%s` may see only what came before the step, and %q tells of more", option, name)
		}
	}
}

// numbers returns the number of each listed action, or nil.
func (o *options) numbers(p dag.Planner) map[string]int {
	if o.Actions == nil {
		return nil
	}

	numbers := numbered(o.Actions)

	for i, name := range o.Actions {
		if numbers[name] != i {
			p.Errorf("action_names."+strconv.Itoa(i), "the action %q is listed twice", name)
		}
	}

	return numbers
}

func numbered(names []string) map[string]int {
	numbers := make(map[string]int, len(names))
	for i, name := range names {
		numbers[name] = i
	}

	return numbers
}

// kept returns the columns of a trajectory that go on each of its rows.
func (o *options) kept(p dag.Planner) *arrow.Schema {
	kept := arrow.NewSchema(nil, nil)

	for _, name := range []string{
		trajectory.IDColumn, trajectory.TenantColumn, "user_id", trajectory.TaskColumn, trajectory.SplitColumn,
		policy.CostNamesColumn, label.By(trajectory.RewardColumn),
	} {
		if at := columns.Index(p.Schema(), name); at >= 0 {
			kept = columns.Extend(kept, p.Schema().Field(at))
		}
	}

	taken := append(columns.Names(rolloutSchema(namedAction)), historyColumn, messageColumn)

	for i, column := range o.Keep {
		if slices.Contains(taken, strings.ToLower(column.Name)) {
			p.Errorf("keep."+strconv.Itoa(i), "rollouts makes a column %q; copy yours with extend, and keep that", column.Name)
		} else if at := p.Column(column); at >= 0 {
			kept = columns.Extend(kept, p.Schema().Field(at))
		}
	}

	return kept
}

// rolloutSchema returns the columns that are made for each step.
func rolloutSchema(kind actionKind) *arrow.Schema {
	var (
		text, flag     = arrow.BinaryTypes.String, arrow.FixedWidthTypes.Boolean
		number, action = arrow.PrimitiveTypes.Float64, arrow.PrimitiveTypes.Int64
	)

	if kind == continuousAction {
		action = floats()
	}

	return arrow.NewSchema([]arrow.Field{
		columns.Field(dag.ID, text),
		columns.Field(policy.EpisodeColumn, text),
		columns.Field(policy.StepColumn, arrow.PrimitiveTypes.Int64),
		columns.Field(policy.ObsColumn, floats()),
		columns.Field(policy.ActionColumn, action),
		columns.Field(policy.ActionNameColumn, text),
		columns.Field(policy.LogprobColumn, number),
		columns.Field(policy.EstimatedColumn, flag),
		columns.Field(trajectory.RewardColumn, number),
		columns.Field(policy.CostsColumn, columns.ListOf(number)),
		columns.Field(policy.TerminatedColumn, flag),
		columns.Field(policy.TruncatedColumn, flag),
		columns.Field(policy.NextObsColumn, floats()),
		columns.Field(policy.VersionColumn, text),
	}, nil)
}

func floats() arrow.DataType { return columns.ListOf(arrow.PrimitiveTypes.Float32) }
