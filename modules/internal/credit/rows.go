package credit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/credit"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
)

// row is a trial that can be compared.
type row struct {
	key      []byte
	version  string
	reward   float64
	costs    trials.Costs
	messages []trajectory.Message
}

// open returns the reader of a batch's rows.
func (a *assigner) open(ctx context.Context, rows arrow.RecordBatch) (func(at int) (row, *dag.Drop), error) {
	taskOf, taskErr := a.tasks.Eval(ctx, rows)
	rewardOf, rewardErr := a.rewards.Eval(ctx, rows)
	splitOf, splitErr := trials.Texts(ctx, a.split, rows)
	versionOf, versionErr := trials.Texts(ctx, a.version, rows)

	if err := errors.Join(taskErr, rewardErr, splitErr, versionErr); err != nil {
		return nil, err
	}

	reader := trajectory.NewReader(rows, trajectory.MessagesColumn, trajectory.ContentLevelColumn)
	costsOf := costsReader(rows)

	return func(at int) (r row, why *dag.Drop) {
		task := taskOf(at)
		if task.ID == "" {
			return r, &dag.Drop{Reason: "no_task_id"}
		}

		r.key, r.version = counted.Append(task.Key(""), splitOf(at)), versionOf(at)

		if r.reward, why = rewardOf(at); why != nil {
			return r, why
		}

		if !fits(r.reward) {
			return r, &dag.Drop{Reason: "bad_reward", Fault: true, Detail: "its reward is too large to work with"}
		}

		if r.costs, why = costsOf(at); why != nil {
			return r, why
		}

		r.messages, why = a.messagesOf(reader.At(at))

		return r, why
	}, nil
}

// costsReader returns each row's costs. Only an empty list, or the lack of the column, says that there are none.
func costsReader(rows arrow.RecordBatch) func(at int) (trials.Costs, *dag.Drop) {
	read, expected := trials.CostColumns().Reader(rows), rows.Schema().HasField(policy.CostsColumn)
	lists, _ := columns.Named(rows, policy.CostsColumn).(*array.List)

	empty := func(at int) bool {
		if lists == nil || lists.IsNull(at) {
			return !expected
		}

		from, to := lists.ValueOffsets(at)

		return from == to
	}

	return func(at int) (costs trials.Costs, _ *dag.Drop) {
		read(at, &costs)

		missing := costs.Values == nil && (len(costs.Names) > 0 || !empty(at))
		if missing || slices.ContainsFunc(costs.Values, func(c float64) bool { return !fits(c) }) {
			return costs, &dag.Drop{Reason: "no_costs", Fault: true, Detail: "one of its costs is null, NaN or too large"}
		}

		return costs, nil
	}
}

func (a *assigner) messagesOf(t *trajectory.Trajectory) ([]trajectory.Message, *dag.Drop) {
	if a.chats {
		trials.Link(t)
	}

	if a.method != grpo && t.Content != "" && t.Content != trajectory.FullContent {
		return nil, &dag.Drop{Reason: "content_withheld", Detail: "its reader's `content` is below full, so it has no text"}
	}

	if trajectory.Misplaced(t.Messages) >= 0 {
		return nil, &dag.Drop{Reason: "unreadable", Fault: true, Detail: trajectory.ErrNoTree.Error()}
	}

	return t.Messages, nil
}

// summarize sends each trial to its task.
func (a *assigner) summarize(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	read, err := a.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	for at := range in.Len() {
		r, why := read(at)
		if why != nil {
			continue
		}

		e, err := a.entryOf(r)
		if err != nil {
			return fmt.Errorf("row %s: %w", in.ID(at), err)
		}

		e.place = in.Place(at)
		out.Send(r.key, e.encode())
	}

	return nil
}

func (a *assigner) entryOf(r row) (*entry, error) {
	weights, violates, err := a.weigh(r.costs)
	if err != nil {
		return nil, err
	}

	e := &entry{definition: definition{version: r.version, costs: len(weights)}, violates: violates}
	e.names, e.Score = fmt.Sprintf("%q", r.costs.Names), credit.NewScore(r.reward, r.costs.Values, weights)

	for at := range r.messages {
		if !r.messages[at].Generated {
			continue
		}

		turn, shell := credit.Turn{Message: at}, false

		switch a.method {
		case gigpo:
			turn.Observation = credit.Observation(r.messages, at)
		case a3:
			turn.Signature, shell = credit.Signature(&r.messages[at], a.shellTools)
		}

		e.Turns, e.shell = append(e.Turns, turn), e.shell || shell
	}

	return e, nil
}

// weigh returns the weight of each cost, and whether any is over its limit.
func (a *assigner) weigh(costs trials.Costs) (weights []float64, violates bool, _ error) {
	if len(costs.Names) > 0 && len(costs.Names) != len(costs.Values) {
		return nil, false, fmt.Errorf("`costs` has %d values, but `cost_names` has %d", len(costs.Values), len(costs.Names))
	}

	for _, name := range slices.Sorted(maps.Keys(a.costs)) {
		if !slices.Contains(costs.Names, name) {
			return nil, false, fmt.Errorf("the option `costs` names %q, which `cost_names` lacks", name)
		}
	}

	weights = slices.Repeat([]float64{1}, len(costs.Values))

	for k, value := range costs.Values {
		var given costOptions
		if len(costs.Names) > 0 {
			given = a.costs[costs.Names[k]]
		}

		if given.Weight != nil {
			weights[k] = *given.Weight
		}

		violates = violates || value > given.Limit
	}

	return weights, violates, nil
}

// apply writes what each row was told. One that was told nothing was never sent, and is read again to say why.
func (a *assigner) apply(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	var read func(at int) (row, *dag.Drop)

	table := trials.CreditColumns()
	built := array.NewRecordBuilder(memory.DefaultAllocator, table.Schema())

	for at := range in.Len() {
		if note := in.Note(at); note != nil {
			table.Append(built, creditOf(decodeVerdict(note), in.Warn))

			continue
		}

		if read == nil {
			var err error
			if read, err = a.open(ctx, in.Rows()); err != nil {
				return nil, err
			}
		}

		_, why := read(at)
		in.Drop(at, *why)
		in.Warn(fmt.Sprintf("some rows cannot be compared with other trials, and nothing is made up for them (dropped "+
			"as %s); `reward` and `group` say what to compare", why.Reason))
		table.Append(built, &trials.Credit{})
	}

	return columns.Assemble(a.schema, in.Rows(), columns.ByName(built.NewRecordBatch())), nil
}

func creditOf(v *verdict, warn func(message string)) *trials.Credit {
	for _, warning := range v.warnings {
		warn(warning)
	}

	c := &trials.Credit{Flags: v.flags}

	for _, turn := range v.turns {
		s := turn.scores[0]
		c.Turns = append(c.Turns,
			trials.Advantage{Message: turn.message, Net: new(s.Net()), Reward: new(s.Reward()), Costs: s.Costs()})
	}

	return c
}
