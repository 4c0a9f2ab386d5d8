package reward

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/modules/internal/rownumber"
	"github.com/rowmill/rowmill/specs"
)

const checkColumn = "reward_check"

// Check returns the module that holds a reward against verified outcomes.
func Check() dag.Module {
	return dag.Module{
		Name:    "check_reward",
		Summary: "Shows where a reward and verified outcomes disagree.",
		Doc: "Compares each verified failure with the verified successes of its task, and tells the run how many such " +
			"pairs the reward puts in the right order, or that there are too few. Only a business system, a verifier " +
			"or a human verifies.\n\n" +
			"Adds the struct `reward_check`, and drops no row. Its `verdict` is `overrated` for a failure that outscores " +
			"a success, `underrated` for that success, and otherwise `tied`, `agrees`, `unmatched`, `unverified` or " +
			"`no_reward`. See [Rewards](rewards.md#checking-a-reward).",
		Example: "reward: review.score",
		Options: func() dag.Options { return &checkOptions{} },
	}
}

type checkOptions struct {
	Reward specs.Expr `spec:"reward" doc:"The number to check. By default, the column reward."`
	Group  specs.Expr `spec:"group" doc:"Runs are compared where this and the tenant are equal. By default, task_id."`
}

func (o *checkOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if err := trajectory.Check(p.Schema(), trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn); err != nil {
		p.Errorf("", "check_reward needs to know how each run ended, and by whose word, but %v", err)
	}

	c := &checker{
		reward: o.bindReward(p),
		tasks:  trials.PlanTasks(p, o.Group),
		schema: columns.Extend(p.Schema(), standings.Schema().Fields()...),
	}

	if !c.tasks.Known() {
		p.Errorf("group", "these rows have no `task_id`, so `group` must say which to compare; `group: true` compares all")
	}

	if c.reward == nil {
		return nil, nil
	}

	reads := append(c.tasks.Columns(), trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn)

	return dag.Chain{
		&dag.Select{
			Schema:    c.schema,
			Reads:     append(reads, c.reward.Columns()...),
			Summarize: c.summarize,
			Rounds:    []dag.Round{{Name: "compare", Decide: compareTasks}},
			Apply:     c.apply,
		},
		summaryGate(),
	}, nil
}

// bindReward returns an expression of float64s, or nil after a mistake.
func (o *checkOptions) bindReward(p dag.Planner) dag.Expr {
	expr := o.Reward
	if !expr.Given() {
		if expr.SQL = rewardColumn; !p.Schema().HasField(rewardColumn) {
			p.Errorf("reward", "these rows have no column `reward`; put a reward step above, or say what to check")

			return nil
		}
	}

	bound := p.Expr(expr)
	if t := bound.Type(); rownumber.Is(t) || t.ID() == arrow.BOOL {
		return rownumber.Cast(p, expr, "DOUBLE")
	}

	if _, sound := bound.(rownumber.Sound); sound {
		p.Errorf("reward", "`reward` must be a number, but it is %s", columns.TypeName(bound.Type()))
	}

	return nil
}

type checker struct {
	reward dag.Expr
	tasks  trials.Tasks
	schema *arrow.Schema
}

// open returns each row as a trial, or else the verdict on one that cannot be compared.
func (c *checker) open(ctx context.Context, in dag.PlacedBatch) (func(row int) (trial, string), error) {
	rewards, err := c.reward.Eval(ctx, in.Rows())
	outcomes := trajectory.NewReader(in.Rows(), trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn)

	return func(row int) (trial, string) {
		run := outcomes.At(row)
		reward, scored := rownumber.At(rewards.(*array.Float64), row)

		switch {
		case !run.Verified() && !run.VerifiedFailure():
			return trial{}, unverified
		case !scored:
			return trial{}, noReward
		default:
			return trial{place: in.Place(row), id: in.ID(row), reward: reward, succeeded: run.Verified()}, ""
		}
	}, err
}

func (c *checker) summarize(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	trialAt, err := c.open(ctx, in)
	if err != nil {
		return err
	}

	taskAt, err := c.tasks.Eval(ctx, in.Rows())
	if err != nil {
		return err
	}

	for row := range in.Len() {
		if t, verdict := trialAt(row); verdict == "" && taskAt(row).ID != "" {
			out.Send(taskAt(row).Key(""), t.note())
		}
	}

	return nil
}

func (t trial) note() []byte {
	note := binary.BigEndian.AppendUint64(t.place.Append(nil), math.Float64bits(t.reward))
	if t.succeeded {
		return append(append(note, 1), t.id...)
	}

	return append(append(note, 0), t.id...)
}

func readTrial(note []byte) trial {
	rest := note[dag.PlaceBytes:]

	return trial{
		place:     dag.ReadPlace(note),
		reward:    math.Float64frombits(binary.BigEndian.Uint64(rest)),
		succeeded: rest[8] == 1,
		id:        string(rest[9:]),
	}
}

func compareTasks(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		var task []trial
		for in.NextNote() {
			task = append(task, readTrial(in.Note()))
		}

		for t, found := range compare(task) {
			out.Tell(t.place, found.note())
		}
	}

	return nil
}

func (c *checker) apply(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	trialAt, err := c.open(ctx, in)
	if err != nil {
		return nil, err
	}

	out := array.NewRecordBuilder(memory.DefaultAllocator, standings.Schema())

	for row := range in.Len() {
		var found standing
		if note := in.Note(row); note != nil {
			found = readStanding(note)
		}

		t, verdict := trialAt(row)
		if found.verdict = verdict; verdict == "" {
			found.succeeded = &t.succeeded
			found.verdict = found.judge()
		}

		standings.Append(out, &found)
	}

	return columns.Assemble(c.schema, in.Rows(), columns.ByName(out.NewRecordBatch())), nil
}
