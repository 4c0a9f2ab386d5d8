// Package credit is the module that gives each turn of a trajectory its advantage over the other trials of its task.
package credit

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/credit"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/specs"
)

// The methods.
const (
	grpo  = "grpo"
	gigpo = "gigpo"
	a3    = "a3"
)

const defaultGamma = 0.95

// Advantage returns the module.
func Advantage() dag.Module {
	return dag.Module{
		Name:    "advantage",
		Summary: "Gives each turn its advantage over the other trials of its task, for the reward and for each cost.",
		Doc: "Adds `advantages`, with `message`, `advantage`, `reward_advantage` and `cost_advantages` for each " +
			"generated message, and `advantage_flags`. `advantage` is the reward's less each cost's times its weight. " +
			"`rl` writes them for each token.\n\n" +
			"`grpo` gives every turn that of its trial. `gigpo` also compares turns that saw the same observation, and " +
			"`a3`, in the style of A³, turns with similar commands. A row without a task, a reward or its costs is dropped, " +
			"and mixed reward versions fail the run. See [Credit](credit.md).",
		Example: "method: gigpo\ncosts:\n  secrets: {weight: 2}",
		Options: func() dag.Options { return &options{Method: grpo} },
	}
}

type options struct {
	Method string     `spec:"method" enum:"grpo,gigpo,a3" doc:"How turns are compared."`
	Group  specs.Expr `spec:"group" doc:"What the trials of a task have in common within a tenant, instead of task_id."`
	Reward specs.Expr `spec:"reward" doc:"How well a run went: a number, or true or false."`

	Costs map[string]costOptions `spec:"costs" doc:"Settings for the costs that cost_names names."`

	Gamma      *float64 `spec:"gamma" min:"0" max:"1" doc:"For gigpo: the discount for each turn, instead of 0.95."`
	ShellTools []string `spec:"shell_tools" doc:"For a3: the tools that run shell commands, instead of the usual names."`
}

type costOptions struct {
	Weight *float64 `spec:"weight" min:"0" doc:"How much reward a unit of the cost outweighs, instead of 1."`
	Limit  float64  `spec:"limit" doc:"The most that a trial may have of the cost. It only sets the flag all_violate."`
}

// assigner is the plan of one step.
type assigner struct {
	method     string
	gamma      float64
	shellTools []string
	costs      map[string]costOptions

	tasks   trials.Tasks
	rewards trials.Scores

	// split and version are nil if the rows have no such column.
	split, version dag.Expr

	// chats says that the rows are plain chats, and no trajectories.
	chats  bool
	schema *arrow.Schema
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	a := &assigner{
		method: o.Method, gamma: defaultGamma, shellTools: o.ShellTools, costs: o.Costs, chats: !trajectory.Is(p.Schema()),
	}

	if a.chats && !trials.AreChats(p.Schema()) {
		p.Errorf("", "advantage takes trajectories, as assemble and read_chats make them, or rows whose `messages` is "+
			"a list of just `role` and `content`, both text")

		return nil, nil
	}

	o.check(p)

	if o.Gamma != nil {
		a.gamma = *o.Gamma
	}

	if len(o.ShellTools) == 0 {
		a.shellTools = credit.ShellTools()
	}

	a.tasks, a.rewards = trials.PlanTasks(p, o.Group), trials.PlanScores(p, "reward", o.Reward)
	if !a.tasks.Known() {
		p.Errorf("", "cannot tell which rows are trials of one task: they have no `task_id`; set `group`")
	}

	a.split, a.version = trials.Column(p, trajectory.SplitColumn), trials.Column(p, policy.VersionColumn)
	a.schema = outputSchema(p, a.reads())

	return &dag.Select{
		Schema:    a.schema,
		Reads:     a.reads(),
		Summarize: a.summarize,
		Rounds:    []dag.Round{{Name: "compare", Decide: a.compare}, {Name: "scale", Decide: a.scale, Together: true}},
		Apply:     a.apply,
	}, nil
}

func (o *options) check(p dag.Planner) {
	if o.Gamma != nil && o.Method != gigpo {
		p.Errorf("gamma", "gamma does nothing in the method %s", o.Method)
	}

	if len(o.ShellTools) > 0 && o.Method != a3 {
		p.Errorf("shell_tools", "shell_tools does nothing in the method %s", o.Method)
	}

	for _, name := range []string{policy.CostsColumn, policy.CostNamesColumn} {
		needed := p.Schema().HasField(name) || len(o.Costs) > 0
		if err := trials.CostColumns().Check(p.Schema(), name); err != nil && needed {
			p.Errorf("costs", "cannot read the costs, as a `reward` step makes them: %v", err)
		}
	}

	for _, name := range slices.Sorted(maps.Keys(o.Costs)) {
		if cost := o.Costs[name]; !fits(cost.Limit) || cost.Weight != nil && !fits(*cost.Weight) {
			p.Errorf("costs."+name, "a weight or a limit must lie within ±%g", credit.Largest)
		}
	}

	if step, cut := p.CutBy(); cut {
		p.Warn(fmt.Sprintf("%s keeps the rows to a window, so trials are compared only with those in the same one", step))
	}
}

// outputSchema returns the input's columns with the added ones, which may replace only earlier advantages.
func outputSchema(p dag.Planner, reads []string) *arrow.Schema {
	added, sources := trials.CreditColumns().Schema().Fields(), map[string][]string{}

	for _, field := range added {
		sources[field.Name] = reads

		for _, other := range p.Schema().Fields() {
			if strings.EqualFold(other.Name, field.Name) &&
				(other.Name != field.Name || trials.CreditColumns().Check(p.Schema(), other.Name) != nil) {
				p.Errorf("", "the rows have a column %q, which would be lost; rename it, or remove it with `project`", other.Name)
			}
		}
	}

	if follower, ok := p.(label.Planner); ok {
		follower.Computes("reward", sources)
	}

	return columns.Extend(p.Schema(), added...)
}

func (a *assigner) reads() []string {
	return slices.Concat(a.tasks.Columns(), a.rewards.Columns(), []string{
		trajectory.MessagesColumn, trajectory.ContentLevelColumn, trajectory.SplitColumn,
		policy.VersionColumn, policy.CostsColumn, policy.CostNamesColumn,
	})
}

// fits is false for NaN too.
func fits(value float64) bool { return math.Abs(value) <= credit.Largest }
