package rollouts

import (
	"context"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// cutter makes the rows of episodes. It leaves null what only a [survey] of all of them can tell.
type cutter struct {
	source    source
	scores    scores
	own       own
	obsSize   int
	estimates bool

	// numbers is nil unless the actions are listed.
	numbers map[string]int

	// The schema is the columns that are made, and then those that are kept.
	schema, made, kept *arrow.Schema
}

func (c *cutter) apply(ctx context.Context, in dag.Batch, out dag.Products) error {
	scoreOf, err := c.scores.eval(ctx, in.Rows())
	if err != nil {
		return err
	}

	find, err := c.source.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	if c.own.obs == nil {
		warnOfHashes(in)
	}

	var (
		keptSize = int(columns.Size(columns.Assemble(c.kept, in.Rows(), nil))) / in.Len()
		waiting  []*episode
		bytes    int
	)

	for row := range in.Len() {
		e, why := find(row)
		if why == nil {
			e.row = row
			e.score, why = scoreOf(row)
		}

		if why != nil {
			in.Drop(row, *why)

			continue
		}

		waiting = append(waiting, e)

		bytes += len(e.steps) * (c.obsSize*arrow.Float32SizeBytes + keptSize + c.own.frames.historyBytes(e))
		if bytes >= dag.BatchBytes {
			if err := c.emit(ctx, in, waiting, out); err != nil {
				return err
			}

			waiting, bytes = nil, 0
		}
	}

	return c.emit(ctx, in, waiting, out)
}

// emit completes some episodes, and passes on those that are whole.
func (c *cutter) emit(ctx context.Context, in dag.Batch, episodes []*episode, out dag.Products) error {
	if err := c.own.fill(ctx, in.Rows(), episodes); err != nil {
		return err
	}

	var origins []int

	rows := array.NewRecordBuilder(memory.DefaultAllocator, c.made)

	for _, e := range episodes {
		if why := c.complete(e); why != nil {
			in.Drop(e.row, *why)

			continue
		}

		for i := range e.steps {
			c.appendStep(rows, in.ID(e.row), e, i)
			origins = append(origins, e.row)
		}
	}

	if origins == nil {
		return nil
	}

	kept := columns.Take(columns.Assemble(c.kept, in.Rows(), nil), origins)

	return out.Emit(columns.Assemble(c.schema, kept, columns.ByName(rows.NewRecordBatch())), origins)
}

// complete gives an episode what is ready-made, or says what it lacks.
func (c *cutter) complete(e *episode) *dag.Drop {
	observer := newObserver(e.messages, c.obsSize)

	for i, s := range e.observed() {
		if c.own.obs == nil {
			s.obs = observer.after(s.before)
		} else if len(s.obs) == 0 {
			return lost(badRollout, "`obs` is not a list of finite numbers at step %d", i)
		}
	}

	for i := range e.steps {
		s := &e.steps[i]

		switch number, listed := c.numbers[s.name]; {
		case s.name == "" && len(s.floats) == 0:
			return lost(badRollout, "`action` is missing, negative or not finite at step %d", i)
		case !c.estimates && s.logprob == nil:
			return lost(badRollout, "`logprob` is no finite number at step %d", i)
		case !c.estimates && *s.logprob > 0 && c.own.kind != continuousAction:
			return lost(badRollout, "`logprob` is above 0 at step %d; for a probability p, write ln(p)", i)
		case listed:
			s.number = new(int64(number))
		case c.numbers != nil:
			return lost("unknown_action", "the action at step %d is not among `action_names`", i)
		}
	}

	return nil
}

func (c *cutter) appendStep(rows *array.RecordBuilder, id string, e *episode, i int) {
	column := func(name string) array.Builder { return rows.Field(columns.Index(c.made, name)) }
	s, last := &e.steps[i], i == len(e.steps)-1

	earned, next := score{costs: make([]float64, len(e.costs))}, []float32(nil)
	if last {
		earned = e.score
	}

	if last && e.after != nil {
		next = e.after.obs
	}

	column(dag.ID).(*array.StringBuilder).Append(id + "#" + strconv.Itoa(i))
	column(policy.EpisodeColumn).(*array.StringBuilder).Append(id)
	column(policy.StepColumn).(*array.Int64Builder).Append(int64(i))
	policy.AppendName(column(policy.ActionNameColumn), s.name)
	column(policy.EstimatedColumn).(*array.BooleanBuilder).Append(c.estimates)
	column(trajectory.RewardColumn).(*array.Float64Builder).Append(earned.reward)
	column(policy.TerminatedColumn).(*array.BooleanBuilder).Append(last && e.after == nil)
	column(policy.TruncatedColumn).(*array.BooleanBuilder).Append(last && e.after != nil)
	column(policy.VersionColumn).(*array.StringBuilder).Append(e.version)

	policy.AppendList(column(policy.ObsColumn), s.obs)
	policy.AppendList(column(policy.NextObsColumn), next)
	policy.AppendList(column(policy.CostsColumn), append([]float64{}, earned.costs...))
	appendOptional(column(policy.LogprobColumn), s.logprob)

	if c.own.kind == continuousAction {
		policy.AppendList(column(policy.ActionColumn), s.floats)
	} else {
		appendOptional(column(policy.ActionColumn), s.number)
	}
}

func appendOptional[T any](to array.Builder, value *T) {
	if value == nil {
		to.AppendNull()
	} else {
		to.(interface{ Append(T) }).Append(*value)
	}
}
