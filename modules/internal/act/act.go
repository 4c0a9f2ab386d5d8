// Package act is the module that applies a trained policy.
package act

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/draw"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
)

// Module returns the act module.
func Module() dag.Module {
	return dag.Module{
		Name:    "act",
		Summary: "Samples an action from a trained policy for each row's obs.",
		Doc: "It adds `action` and its `logprob`, and for discrete actions `probs` and `action_name`. An action that " +
			"the row's `action_mask` forbids has a probability of 0. The draw depends only on `seed` and the row's " +
			"`_id`. A row whose `obs` or mask cannot be used is lost as `bad_obs`; an `obs` of another length than " +
			"the policy's fails the run. See [Applying a policy](safe-ppo.md#applying-a-policy).",
		Example: "policy: router\nseed: 7",
		Options: func() dag.Options { return &options{} },
	}
}

type options struct {
	Policy string `spec:"policy,required" doc:"NAME or NAME@VERSION. A safe_ppo step above may be the one to make NAME."`
	Seed   int64  `spec:"seed" doc:"Another seed gives other draws."`
	Prefix string `spec:"prefix" pattern:"[A-Za-z_][A-Za-z0-9_]*" doc:"Goes before the new columns' names."`

	Explore float64 `spec:"explore" min:"0" max:"1" doc:"The share of choices to make at random. The probs allow for it."`
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	reads := observed(p)

	files := p.Attachments("policy", o.Policy)
	if files == nil {
		return nil, nil
	} else if err := policy.Check(o.Policy, files); err != nil {
		p.Errorf("policy", "%v", err)

		return nil, nil
	}

	if o.Explore > 0 && policy.IsContinuous(files) {
		p.Errorf("explore", "`explore` is for discrete actions, and those of %s are continuous", o.Policy)
	}

	a := &actor{seed: o.Seed, explore: o.Explore, added: o.added(p, policy.IsContinuous(files))}
	a.schema = columns.Extend(p.Schema(), a.added.Fields()...)

	prepare := func(ctx context.Context) (err error) {
		a.policy, err = policy.Load(ctx, files)

		return err
	}

	return &dag.Map{Schema: a.schema, Reads: reads, Prepare: prepare, Apply: a.apply}, nil
}

// observed checks the columns that a policy looks at, and returns those that the rows have.
func observed(p dag.Planner) (names []string) {
	if !p.Schema().HasField(policy.ObsColumn) {
		p.Errorf("", "act needs the column `obs`, a list of numbers like those that the policy was trained on")
	}

	for _, field := range p.Schema().Fields() {
		if field.Name != policy.ObsColumn && field.Name != policy.MaskColumn {
			continue
		}

		if names = append(names, field.Name); !policy.IsList(field.Type) {
			p.Errorf("", "the column `%s` is %s, not a list of numbers or flags", field.Name, columns.TypeName(field.Type))
		}
	}

	return names
}

// The positions of the new columns. Continuous actions have only the first two.
const (
	actionAt = iota
	logprobAt
	probsAt
	nameAt
)

func (o *options) added(p dag.Planner, continuous bool) *arrow.Schema {
	number := arrow.PrimitiveTypes.Float64
	fields := []arrow.Field{
		actionAt:  columns.Field(o.Prefix+policy.ActionColumn, arrow.PrimitiveTypes.Int64),
		logprobAt: columns.Field(o.Prefix+policy.LogprobColumn, number),
		probsAt:   columns.Field(o.Prefix+policy.ProbsColumn, columns.ListOf(number)),
		nameAt:    columns.Field(o.Prefix+policy.ActionNameColumn, arrow.BinaryTypes.String),
	}

	if continuous {
		fields[actionAt].Type, fields = columns.ListOf(arrow.PrimitiveTypes.Float32), fields[:probsAt]
	}

	var taken []string

	for _, field := range fields {
		if p.Schema().HasField(field.Name) {
			taken = append(taken, "`"+field.Name+"`")
		}
	}

	if taken != nil {
		p.Warn("it replaces " + strings.Join(taken, ", ") + ", while any reward and costs are still those of the " +
			"logged action; give a `prefix` to keep both")
	}

	return arrow.NewSchema(fields, nil)
}

type actor struct {
	policy        *policy.Policy
	seed          int64
	explore       float64
	added, schema *arrow.Schema
}

func (a *actor) apply(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	chooser, out := a.policy.Chooser(in.Rows()), array.NewRecordBuilder(memory.DefaultAllocator, a.added)
	chooser.Explore = a.explore

	if met := a.policy.Met; met != nil && !*met {
		in.Warn("its policy did not keep to its limits when it was trained")
	}

	for row := range in.Len() {
		choice, err := chooser.Choose(row, draw.NewTicket("act", a.seed, in.ID(row)))

		switch {
		case err == nil:
			a.append(out, choice)
		case errors.Is(err, policy.ErrMisfit):
			return nil, fmt.Errorf("row %s: %w", in.ID(row), err)
		default:
			in.Drop(row, dag.Drop{Reason: "bad_obs", Fault: true, Detail: err.Error()})

			for _, column := range out.Fields() {
				column.AppendNull()
			}
		}
	}

	return columns.Assemble(a.schema, in.Rows(), columns.ByName(out.NewRecordBatch())), nil
}

func (a *actor) append(out *array.RecordBuilder, choice ppo.Choice) {
	out.Field(logprobAt).(*array.Float64Builder).Append(choice.LogProb)

	if a.policy.Continuous {
		policy.AppendList(out.Field(actionAt), choice.Action)

		return
	}

	action := int(choice.Action[0])
	out.Field(actionAt).(*array.Int64Builder).Append(int64(action))
	policy.AppendList(out.Field(probsAt), choice.Probs)
	policy.AppendName(out.Field(nameAt), a.policy.ActionName(action))
}
