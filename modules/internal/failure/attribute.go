package failure

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Attribute returns the module that says why runs failed.
func Attribute() dag.Module {
	return dag.Module{
		Name:    "attribute",
		Summary: "Gives each failed run a class of cause, the steps that show it, and the first patch to try.",
		Doc: "Adds `failure_status`, `failure_class`, `failure_evidence` and `failure_patch`. Rules test for " +
			"`environment`, `context`, `state`, `tool_schema`, `permission`, `loop` and `verifier`, in that order. " +
			"`model` comes last, and only where the same error recurs across tasks with nothing else at fault. " +
			"Any other failure is `undetermined`.\n\n" +
			"The class is null for a run that did not fail, or whose outcome is not known. `failure_status` tells those " +
			"apart, and marks the failures whose record has gaps. See [Failures](failures.md#attribution).",
		Example: "failed: reward < 1\npatterns:\n  environment: [ERR_UPSTREAM]",
		Options: func() dag.Options { return &attributeOptions{MinTasks: 2} },
	}
}

type attributeOptions struct {
	Failed   specs.Expr     `spec:"failed" doc:"Whether a run failed, or null if unknown. By default, its outcome."`
	Patterns patternOptions `spec:"patterns" doc:"Regular expressions for your own tools' errors, by class."`
	MinTasks int            `spec:"min_tasks" min:"2" doc:"In how many tasks an error must recur to be the model's."`
	Judge    string         `spec:"judge" doc:"A role in models, which is asked about what the rules leave undetermined."`
}

type patternOptions struct {
	Environment []string `spec:"environment" doc:"A service, the network or the sandbox broke down."`
	Context     []string `spec:"context" doc:"The agent lacked a fact."`
	State       []string `spec:"state" doc:"Its record of the task was stale or lost."`
	ToolSchema  []string `spec:"tool_schema" doc:"It called a tool in the wrong way."`
	Permission  []string `spec:"permission" doc:"It was refused."`
	Loop        []string `spec:"loop" doc:"The harness stopped it for repeating itself."`
	Verifier    []string `spec:"verifier" doc:"A check broke down."`
}

// attributor is the plan of one step.
type attributor struct {
	// failed is nil where the outcome decides.
	failed   dag.Expr
	patterns blame.Patterns
	minTasks int

	// hasStalls says that the rows come with their stalls, which were found under the user's own limits.
	hasStalls bool

	schema *arrow.Schema
}

func (o *attributeOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if !takesTrajectories(p, "attribute") {
		return nil, nil
	}

	a := &attributor{
		patterns: o.Patterns.compile(p), minTasks: o.MinTasks, schema: extended(p, verdictTable),
		hasStalls: stallsTable.Check(p.Schema(), columns.Names(stallsTable.Schema())...) == nil,
	}
	reads := append(runColumns(), columns.Names(stallsTable.Schema())...)

	if o.Failed.Given() {
		a.failed = p.Condition(o.Failed)
		reads = slices.Concat(reads, a.failed.Columns())

		if follower, ok := p.(label.Planner); ok {
			follower.Computes("failed", map[string][]string{statusColumn: a.failed.Columns(), classColumn: a.failed.Columns()})
		}
	} else if err := trajectory.Check(p.Schema(), trajectory.OutcomeColumn); err != nil {
		p.Errorf("", "cannot tell which runs failed: %v; set `failed`", err)
	}

	// An earlier judge's mark must not stay beside what the rules have written.
	if o.Judge != "" || label.Is(p.Schema(), classColumn) {
		if name := label.By(classColumn); p.Schema().HasField(name) && !label.Is(p.Schema(), classColumn) {
			p.Errorf("judge", "the rows have a column %q, which would be lost; rename it, or remove it with `project`", name)
		}

		a.schema = columns.Extend(a.schema, label.Field(classColumn))
	}

	rules := &dag.Select{
		Schema: a.schema, Reads: reads, Summarize: a.summarize, Apply: a.apply,
		Rounds: []dag.Round{{Name: "compare trials", Decide: compareTrials}, {Name: "count tasks", Decide: a.countTasks}},
	}

	if o.Judge == "" {
		return rules, nil
	}

	return dag.Chain{rules, newJudge(p, o.Judge, a.schema).shape()}, nil
}

// runColumns names those of a trajectory that the rules read.
func runColumns() []string {
	return append(actionColumns(), trajectory.TenantColumn, trajectory.TaskColumn, trajectory.ToolsColumn,
		trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn, "model_version", "budget_exhausted")
}

func (o *patternOptions) compile(p dag.Planner) blame.Patterns {
	given := map[blame.Class][]string{
		blame.Environment: o.Environment, blame.Context: o.Context, blame.State: o.State, blame.ToolSchema: o.ToolSchema,
		blame.Permission: o.Permission, blame.Loop: o.Loop, blame.Verifier: o.Verifier,
	}
	patterns := blame.Patterns{}

	for _, class := range blame.OfOneRun() {
		for i, text := range given[class] {
			option := fmt.Sprintf("patterns.%s.%d", class, i)

			switch pattern, err := regexp.Compile(text); {
			case err != nil:
				p.Errorf(option, "%v", err)
			case pattern.MatchString(""):
				p.Errorf(option, "the pattern %q matches an empty text, and so would blame any result", text)
			default:
				patterns[class] = append(patterns[class], pattern)
			}
		}
	}

	return patterns
}
