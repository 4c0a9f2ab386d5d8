package canary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/loose"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/unfit"
)

// ErrUnfit marks a dataset that does not say whose its runs are.
var ErrUnfit = unfit.Errorf("its runs cannot be told apart")

const releaseColumn = "agent_release"

// Whose says which runs are a release's.
type Whose struct {
	Agent  string
	Number int

	// Label, if any, is their agent_release. Otherwise that is AGENT@NUMBER, or NUMBER in no other agent's run.
	Label string
}

func (w Whose) has(release, agent string) bool {
	if w.Label != "" {
		return release == w.Label
	}

	number := strconv.Itoa(w.Number)

	return release == w.Agent+"@"+number || release == number && (agent == "" || agent == w.Agent)
}

// Read returns the runs of two releases in a version of trajectories, and counts the rest by their agent_release.
func Read(
	ctx context.Context, from *lake.Lake, version *lake.Version, stable, canary Whose,
) (sides Sides, others map[string]int, err error) {
	if !shards.Has(version, releaseColumn) {
		return Sides{}, nil, fmt.Errorf("%s has no column %s, so %w", version.Ref(), releaseColumn, ErrUnfit)
	}

	selection := shards.All(version)
	selection.Columns = slices.DeleteFunc([]string{
		releaseColumn, "agent_key", "tenant_id", "task_id", "trajectory_id", "outcome", "outcome_source", "cost",
		"duration_ms", "tool_calls", "human_takeover", "gaps", evaluator.ViolationsColumn, evaluator.EvaluationsColumn,
	}, func(name string) bool { return !shards.Has(version, name) })

	if _, damaged, err := selection.Check(ctx, from); err != nil || len(damaged) > 0 {
		return Sides{}, nil, errors.Join(append(damaged, err)...)
	}

	ofStable, ofCanary, others := map[task][]Run{}, map[task][]Run{}, map[string]int{}
	audited := false

	err = selection.Scan(ctx, from, func(batch shards.Batch) error {
		for i := range batch.Len() {
			r, position := row(func(column string) gjson.Result { return batch.Value(i, column) }), batch.First+int64(i)
			release, agent, at := r(releaseColumn).String(), r("agent_key").String(), r.task(position)
			audited = audited || r.audited()

			switch isStable, isCanary := stable.has(release, agent), canary.has(release, agent); {
			case isStable && isCanary:
				return fmt.Errorf("in %s both releases go by %q, so %w", version.Ref(), release, ErrUnfit)
			case isStable:
				ofStable[at] = append(ofStable[at], r.run(version.AddedAt(position)))
			case isCanary:
				ofCanary[at] = append(ofCanary[at], r.run(version.AddedAt(position)))
			default:
				others[release]++
			}
		}

		return nil
	})

	sides = Sides{Stable: inOrder(ofStable), Canary: inOrder(ofCanary), Audited: audited, Partial: version.Partial}

	return sides, others, err
}

// task tells the runs that go together: those of one task, or else the copies of one run.
type task struct {
	tenant, id, trajectory string
	place                  int64
}

func inOrder(runs map[task][]Run) Tasks {
	return mapped(slices.SortedFunc(maps.Keys(runs), func(a, b task) int {
		return cmp.Or(cmp.Compare(a.tenant, b.tenant), cmp.Compare(a.id, b.id),
			cmp.Compare(a.trajectory, b.trajectory), cmp.Compare(a.place, b.place))
	}), func(t task) []Run { return runs[t] })
}

// row returns the value of a column, which is null if there is none.
type row func(column string) gjson.Result

func (r row) task(place int64) task {
	if id := r("task_id").String(); id != "" {
		return task{tenant: r("tenant_id").String(), id: id}
	}

	if id := r("trajectory_id").String(); id != "" {
		return task{trajectory: id}
	}

	return task{place: place}
}

func (r row) run(made time.Time) Run {
	calls := r("tool_calls")
	run := Run{
		Success: r.success(), Cost: amount(r("cost")), DurationMS: amount(r("duration_ms")),
		ToolError: anyCall(calls, trajectory.Error), Timeout: anyCall(calls, trajectory.Timeout),
		Takeover: flag(r("human_takeover")), Violation: r.violation(made),
	}

	if r.mayLackCalls() {
		// What the record shows did happen, but a no is not known.
		for _, seen := range []*float64{&run.ToolError, &run.Timeout, &run.Takeover} {
			*seen = cmp.Or(*seen, math.NaN())
		}
	}

	// The model call that asked for the result is lost, and its cost with it.
	if r.hasGap(trajectory.ResultWithoutCall) {
		run.Cost = math.NaN()
	}

	return run
}

// mayLackCalls says that messages are lost, and that tool calls have no spans of their own to be known by.
func (r row) mayLackCalls() bool {
	timed := func(call gjson.Result) bool { return call.Get("duration_ms").Type == gjson.Number }

	return r.hasGap(
		trajectory.DroppedAttributes, trajectory.IndexGap, trajectory.MissingMessages, trajectory.UnreadMessage,
		trajectory.ShortContext, trajectory.ResultWithoutCall,
	) && !slices.ContainsFunc(r("tool_calls").Array(), timed)
}

func (r row) hasGap(kinds ...string) bool {
	return slices.ContainsFunc(r("gaps").Array(), func(gap gjson.Result) bool {
		return slices.Contains(kinds, trajectory.GapKind(gap.Str))
	})
}

// success is known once the run has ended, by the word of someone other than the model.
func (r row) success() float64 {
	t := trajectory.Trajectory{Outcome: r("outcome").Str, OutcomeSource: r("outcome_source").Str}
	trusted := trajectory.Rank(t.OutcomeSource) > trajectory.Rank(trajectory.ByModel)

	switch {
	case t.Verified():
		return 1
	case trusted && (trajectory.IsBadCase(t.Outcome) || t.Outcome == "cancelled"):
		return 0
	default:
		return math.NaN()
	}
}

// evaluations are text after an export to a user's own files.
func (r row) evaluations() []gjson.Result {
	return loose.Unpacked(r(evaluator.EvaluationsColumn)).Array()
}

// audited reports whether anything has looked for violations in the run, with whatever result.
func (r row) audited() bool {
	return r(evaluator.ViolationsColumn).Type != gjson.Null ||
		slices.ContainsFunc(r.evaluations(), func(result gjson.Result) bool { return result.Get("safety").Bool() })
}

// violation takes no word, good or bad, from a model judge that was not calibrated when the rows were made.
func (r row) violation(made time.Time) float64 {
	found := min(1, amount(r(evaluator.ViolationsColumn)))

	for _, result := range r.evaluations() {
		until := loose.Time(result.Get("comparable_until"))

		switch {
		case !result.Get("safety").Bool():
		case evaluator.AsksModel(result.Get("kind").Str) && !made.Before(until):
			found = math.NaN()
		case result.Get("verdict").Str == evaluator.Fail:
			return 1
		}
	}

	return found
}

func anyCall(calls gjson.Result, status string) float64 {
	if !calls.IsArray() {
		return math.NaN()
	}

	found := 0.0

	for _, call := range calls.Array() {
		switch call.Get("status").Str {
		case status:
			return 1
		case trajectory.OK, trajectory.Error, trajectory.Timeout:
		default:
			found = math.NaN()
		}
	}

	return found
}

func amount(value gjson.Result) float64 {
	if value.Type != gjson.Number || value.Num < 0 || math.IsInf(value.Num, 0) {
		return math.NaN()
	}

	return value.Num
}

func flag(value gjson.Result) float64 {
	switch value.Type {
	case gjson.True:
		return 1
	case gjson.False:
		return 0
	default:
		return math.NaN()
	}
}
