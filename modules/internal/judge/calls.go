package judge

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// callsCheck holds a run's tool calls to those that are expected and forbidden.
type callsCheck struct {
	// common is what holds for every row. The two expressions, where they are not nil, add a row's own.
	common              expect.Rules
	expected, forbidden dag.Expr

	allowed []string
}

func bindCalls(p dag.Planner, e *evaluator.Evaluator, c *evaluator.Calls, key string) check {
	if err := trajectory.Check(p.Schema(), trajectory.ToolCallsColumn); err != nil {
		p.ErrorAt(e.Locate(key), "`calls` needs the tool_calls of trajectories, as from `assemble` or `read_chats`: %v", err)
	}

	check := &callsCheck{common: expect.Rules{Ordered: c.Ordered, Forbidden: c.Forbidden}, allowed: e.AllowGaps}

	for _, call := range c.Expected {
		check.common.Expected = append(check.common.Expected, expect.Call{Name: call.Name, Arguments: call.Args.Text})
	}

	if c.ExpectedFrom.Given() {
		check.expected = p.Text(c.ExpectedFrom)
	}

	if c.ForbiddenFrom.Given() {
		check.forbidden = p.Text(c.ForbiddenFrom)
	}

	return check
}

func (c *callsCheck) reads() []string {
	reads := []string{trajectory.ToolCallsColumn}

	for _, expr := range []dag.Expr{c.expected, c.forbidden} {
		if expr != nil {
			reads = append(reads, expr.Columns()...)
		}
	}

	return reads
}

func (c *callsCheck) open(ctx context.Context, in dag.Batch, _ []int) (test, error) {
	expected, err := evalIfGiven(ctx, c.expected, in)
	if err != nil {
		return nil, err
	}

	forbidden, err := evalIfGiven(ctx, c.forbidden, in)
	if err != nil {
		return nil, err
	}

	made := columns.Named(in.Rows(), trajectory.ToolCallsColumn)

	return func(row int, r run) evaluator.Result {
		rules, err := c.rulesAt(expected, forbidden, row)

		switch nameless := func(call trajectory.ToolCall) bool { return call.Name == "" }; {
		case err != nil:
			return unknown("%v", err)
		case columns.IsNull(made, row) || slices.ContainsFunc(r.ToolCalls, nameless):
			return unknown("the row does not say which tools were called")
		default:
			return c.test(rules, r)
		}
	}, nil
}

func evalIfGiven(ctx context.Context, expr dag.Expr, in dag.Batch) (arrow.Array, error) {
	if expr == nil {
		return nil, nil
	}

	return expr.Eval(ctx, in.Rows())
}

func (c *callsCheck) rulesAt(expected, forbidden arrow.Array, row int) (rules expect.Rules, err error) {
	if rules = c.common; expected != nil {
		if rules.Expected, err = expect.ParseCalls(columns.Spelled(expected, row)); err != nil {
			return rules, err
		}
	}

	if forbidden != nil {
		var own []string

		own, err = expect.ParseNames(columns.Spelled(forbidden, row))
		rules.Forbidden = slices.Concat(rules.Forbidden, own)
	}

	return rules, err
}

func (c *callsCheck) test(rules expect.Rules, r run) evaluator.Result {
	needed := needsCalls
	if len(rules.Expected) > 0 {
		needed |= needsResults
	}

	if slices.ContainsFunc(rules.Expected, func(call expect.Call) bool { return call.Arguments != "" }) {
		needed |= needsArguments | needsText
	}

	outcome := rules.Check(r.ToolCalls)

	// A call to a tool that has no allowed use at all is one whatever else the record lacks.
	if lack := r.lack(needed, c.allowed); lack != "" && !outcome.Outright {
		return unknown("%s", lack)
	}

	result := found(evaluator.Pass, "the calls are as expected")
	if outcome.Breach != "" {
		result = found(evaluator.Fail, "%s", outcome.Breach)
	}

	switch other, doubted := recheck(rules, r); {
	case len(doubted) == 0:
	case other.Breach == "" && outcome.Breach == "":
		outcome.Calls = other.Calls
	case other.Breach == "" || outcome.Breach == "":
		result = unknown("it depends on a call whose result reads as an error, but is not flagged as one")
		outcome.Calls = doubted
	}

	for _, call := range outcome.Calls {
		result.Steps = append(result.Steps, r.stepsOfCall(&r.ToolCalls[call])...)
	}

	return result
}

// recheck returns the outcome if the calls that only seem to have failed have done so, and their positions. A result
// such as {"error": "declined"} may be a refusal or a record that was looked up.
func recheck(rules expect.Rules, r run) (outcome expect.Outcome, doubted []int) {
	calls := slices.Clone(r.ToolCalls)

	for at := range calls {
		call := &calls[at]
		expected := slices.ContainsFunc(rules.Expected, func(e expect.Call) bool { return e.Name == call.Name })

		if expected && !call.Failed() && action.SeemsFailed(r.Trajectory, call) {
			call.Status, doubted = trajectory.Error, append(doubted, at)
		}
	}

	if len(doubted) > 0 {
		outcome = rules.Check(calls)
	}

	return outcome, doubted
}
