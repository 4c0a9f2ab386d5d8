package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// check is one of a code evaluator's, bound to a step's columns.
type check interface {
	reads() []string

	// open returns the test of some rows of a batch.
	open(ctx context.Context, in dag.Batch, rows []int) (test, error)
}

// test gives a row a verdict, a reason and steps. Unless a command wrote it, the reason quotes nothing of the row but
// the names of tools.
type test func(row int, r run) evaluator.Result

// code is a code evaluator.
type code struct {
	*evaluator.Evaluator

	// checks are in the order of the evaluator's.
	checks []check

	// record has the columns that are read as a run.
	record []string
}

func bindCode(p dag.Planner, e *evaluator.Evaluator) grader {
	c := &code{Evaluator: e}

	for i := range e.Checks {
		c.checks = append(c.checks, bindCheck(p, e, &e.Checks[i], fmt.Sprint("checks.", i)))
	}

	// What no check reads of a run is needed only to name the steps of what one does read.
	var wanted []string

	if needOf(c.reads()) != 0 {
		wanted = []string{trajectory.MessagesColumn, trajectory.StepsColumn, trajectory.ToolCallsColumn}
	}

	c.record = runColumns(p.Schema(), wanted...)

	return c
}

func bindCheck(p dag.Planner, e *evaluator.Evaluator, c *evaluator.Check, key string) check {
	switch {
	case c.Expr.Given():
		return &condition{Expr: p.Condition(c.Expr), allowed: e.AllowGaps}
	case c.Calls != nil:
		return bindCalls(p, e, c.Calls, key+".calls")
	case len(c.Command) > 0:
		return bindCommand(p, e, &c.Program, key)
	default:
		return bindText(p, e, c, key)
	}
}

func (c *code) reads() []string {
	reads := slices.Clone(c.record)
	for _, check := range c.checks {
		reads = append(reads, check.reads()...)
	}

	return reads
}

func (c *code) grade(ctx context.Context, in dag.Batch, rows []int) (_ []finding, err error) {
	tests := make([]test, len(c.checks))

	for i, check := range c.checks {
		if tests[i], err = check.open(ctx, in, rows); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Checks[i].Name, err)
		}
	}

	runAt := runsOf(in.Rows(), c.record)
	findings, results := make([]finding, len(rows)), make([]evaluator.Result, len(tests))

	for at, row := range rows {
		r := runAt(row)

		for i, test := range tests {
			if results[i] = test(row, r); results[i].Verdict == evaluator.Fail && c.Checks[i].Partial {
				results[i].Verdict = evaluator.Partial
			}
		}

		findings[at].Result = c.sum(results)
	}

	return findings, nil
}

// sum returns the worst of the checks' results, with the reasons and steps of all that are as bad. Its score is the
// share that passed.
func (c *code) sum(results []evaluator.Result) (sum evaluator.Result) {
	var (
		passed  float64
		reasons []string
	)

	for _, r := range results {
		if sum.Verdict = evaluator.Worse(sum.Verdict, r.Verdict); r.Verdict == evaluator.Pass {
			passed++
		}
	}

	for i, r := range results {
		if r.Verdict == sum.Verdict {
			reasons, sum.Steps = append(reasons, c.Checks[i].Name+": "+r.Reason), append(sum.Steps, r.Steps...)
		}
	}

	sum.Reason, sum.Score = strings.Join(reasons, "; "), new(passed/float64(len(results)))

	return sum
}

// condition is a check of an EXPR.
type condition struct {
	dag.Expr

	allowed []string
}

func (c *condition) reads() []string { return c.Columns() }

func (c *condition) open(ctx context.Context, in dag.Batch, _ []int) (test, error) {
	values, err := c.Eval(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	needed := needOf(c.Columns())

	return func(row int, r run) (result evaluator.Result) {
		switch lack := r.lack(needed, c.allowed); {
		case lack != "":
			return unknown("%s", lack)
		case values.IsNull(row):
			return unknown("the condition is null")
		case values.(*array.Boolean).Value(row):
			result = found(evaluator.Pass, "the condition is true")
		default:
			result = found(evaluator.Fail, "the condition is false")
		}

		result.Steps = r.stepsBehind(c.Columns())

		return result
	}, nil
}

// stepsBehind returns the steps that some columns were made of. Of the whole of `messages` or `steps` it names none.
func (r run) stepsBehind(reads []string) (steps []int) {
	if slices.Contains(reads, outputColumn) {
		steps = r.stepsOfOutput()
	}

	if slices.Contains(reads, trajectory.ToolCallsColumn) {
		for i := range r.ToolCalls {
			steps = append(steps, r.stepsOfCall(&r.ToolCalls[i])...)
		}
	}

	return steps
}
