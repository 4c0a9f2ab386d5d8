package intake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Judging is the option of the sinks that heed verdicts on single steps. Their own options embed it.
type Judging struct {
	StepVerdicts specs.Expr `spec:"step_verdicts" doc:"Verdicts on a row's steps; by default the column of this name."`
}

// unpassed measures, for each trajectory that has any, the messages that only their verdicts keep out of the loss.
const unpassed = "unpassed_messages"

// Verdicts reads the verdicts on the steps of each trajectory.
type Verdicts struct {
	// json yields each row's list as JSON, which spares a reader for every type that SQL may give it. It is nil if
	// the rows have no verdicts.
	json dag.Expr
}

// PlanVerdicts binds the option, or else the column of its name if the rows have one.
func (o Judging) PlanVerdicts(p dag.Planner) Verdicts {
	given := o.StepVerdicts
	if !given.Given() {
		if !p.Schema().HasField(trajectory.VerdictsColumn) {
			return Verdicts{}
		}

		given.SQL = trajectory.VerdictsColumn
	}

	switch p.Expr(given).Type().ID() {
	case arrow.NULL:
		return Verdicts{}
	case arrow.LIST, arrow.STRING:
		return Verdicts{json: p.Text(given)}
	default:
		p.Errorf(trajectory.VerdictsColumn, "step_verdicts must be a list: of verdicts, or of structs with `verdict` "+
			"and either `message` or `step`")

		return Verdicts{}
	}
}

// Needs names the columns that verdicts can refer to, beside those that every export reads.
func (v Verdicts) Needs(schema *arrow.Schema) []string {
	if v.json == nil || !schema.HasField(trajectory.StepsColumn) {
		return nil
	}

	return []string{trajectory.StepsColumn}
}

// Judge returns the rule for a row's trajectory under its verdicts, or how they do not fit it.
type Judge func(row int, t *trajectory.Trajectory) (trajectory.Loss, *dag.Drop)

// Eval returns the judge of a batch.
func (v Verdicts) Eval(ctx context.Context, rows arrow.RecordBatch) (Judge, error) {
	if v.json == nil {
		return func(int, *trajectory.Trajectory) (trajectory.Loss, *dag.Drop) { return trajectory.Loss{}, nil }, nil
	}

	values, err := v.json.Eval(ctx, rows)
	if err != nil {
		return nil, err
	}

	return func(row int, t *trajectory.Trajectory) (trajectory.Loss, *dag.Drop) {
		if values.IsNull(row) {
			return trajectory.Loss{}, nil
		}

		return lossUnder(values.(*array.String).Value(row), t)
	}, nil
}

// CountUnpassed notes the messages of one trajectory that only their verdicts hinder, for [Advise] to warn of.
func CountUnpassed(out dag.Shards, hindered map[trajectory.Hindrance]int) {
	if n := hindered[trajectory.NotPassed]; n > 0 {
		out.Measure(unpassed, int64(n))
	}
}

func adviseOnVerdicts(export dag.Export) {
	if kept := export.Measured(unpassed); kept.Count > 0 {
		export.Warn(fmt.Sprintf("step verdicts keep messages out of the loss (messages: %d, trajectories: %d); only "+
			"true and `pass` carry loss, and a step without a verdict does not", kept.Sum, kept.Count))
	}
}

func lossUnder(verdicts string, t *trajectory.Trajectory) (trajectory.Loss, *dag.Drop) {
	passed, err := judge(verdicts, t)
	if err != nil {
		detail := fmt.Sprintf("its step verdicts do not fit: %v", err)

		return trajectory.Loss{}, &dag.Drop{Reason: "bad_verdicts", Fault: true, Detail: detail}
	}

	return trajectory.Loss{Passed: passed}, nil
}

// judge returns [trajectory.Loss.Passed].
func judge(verdicts string, t *trajectory.Trajectory) (func(position int) bool, error) {
	if !jsontext.Valid(verdicts) {
		return nil, errors.New("they are text that is not JSON")
	}

	list := gjson.Parse(verdicts)

	switch {
	case list.Type == gjson.Null:
		return nil, nil
	case !list.IsArray():
		return nil, errors.New("they are not a list")
	}

	j := judgement{t: t, passed: map[int]bool{}, failed: map[int]bool{}}

	add, entries := j.addInOrder, list.Array()
	if len(entries) == 0 || slices.ContainsFunc(entries, gjson.Result.IsObject) {
		add = j.addPlaced
	}

	return func(at int) bool { return j.passed[at] && !j.failed[at] }, add(entries)
}

// judgement collects the verdicts on one trajectory, by the positions of their messages. No pass outweighs a failure.
type judgement struct {
	t              *trajectory.Trajectory
	passed, failed map[int]bool
}

// addInOrder takes one verdict for each generated message.
func (j judgement) addInOrder(verdicts []gjson.Result) error {
	var generated []int

	for at, m := range j.t.Messages {
		if m.Generated {
			generated = append(generated, at)
		}
	}

	if len(verdicts) != len(generated) {
		return fmt.Errorf("their number is %d, and that of the generated messages %d", len(verdicts), len(generated))
	}

	for i, verdict := range verdicts {
		if err := j.add(generated[i], verdict); err != nil {
			return fmt.Errorf("entry %d %w", i, err)
		}
	}

	return nil
}

// addPlaced takes verdicts that say what they are about.
func (j judgement) addPlaced(entries []gjson.Result) error {
	for i, entry := range entries {
		at, err := j.place(entry)
		if err == nil && at != nil {
			err = j.add(*at, entry.Get("verdict"))
		}

		if err != nil {
			return fmt.Errorf("entry %d %w", i, err)
		}
	}

	return nil
}

// place returns the position of the message that an entry is about, or nil for a step that has no message.
func (j judgement) place(entry gjson.Result) (*int, error) {
	message, step := entry.Get("message"), entry.Get("step")

	switch {
	case !entry.Get("verdict").Exists():
		return nil, errors.New("has no `verdict`")
	case message.Type != gjson.Null && !isPosition(message, len(j.t.Messages)):
		return nil, fmt.Errorf("has a `message` that is none of the row's %d, counted from 0", len(j.t.Messages))
	case step.Type != gjson.Null && !isPosition(step, len(j.t.Steps)):
		return nil, fmt.Errorf("has a `step` that is none of the row's %d, counted from 0", len(j.t.Steps))
	case step.Type == gjson.Null && message.Type == gjson.Null:
		return nil, errors.New("has neither `message` nor `step`")
	case step.Type == gjson.Null:
		return new(int(message.Num)), nil
	}

	at := j.t.Steps[int(step.Num)].Message
	if message.Type != gjson.Null && (at == nil || *at != int(message.Num)) {
		return nil, errors.New("has a `message` that is not that of its `step`")
	}

	return at, nil
}

func isPosition(value gjson.Result, length int) bool {
	at := value.Num

	return value.Type == gjson.Number && at == math.Trunc(at) && 0 <= at && at < float64(length)
}

func (j judgement) add(at int, verdict gjson.Result) error {
	switch verdict.Type {
	case gjson.Number, gjson.JSON:
		return errors.New("has a verdict that is neither true, false nor text")
	case gjson.Null:
		return nil
	}

	// A column that mixes truth values and text has both as text.
	if word := strings.ToLower(verdict.String()); word == "true" || word == "pass" {
		j.passed[at] = true

		return nil
	}

	j.failed[at] = true

	// A tool's step is blamed on the message that asked for it.
	for _, call := range j.t.ToolCalls {
		if call.Result != nil && *call.Result == at && call.Message != nil {
			j.failed[*call.Message] = true
		}
	}

	return nil
}
