package rl

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/sinks/internal/tokenize"
)

// The measures that count the rows with log-probs, and those that have none although some of their turns do.
const (
	scoredRows       = "rows_with_log_probs"
	partlyScoredRows = "rows_that_lost_log_probs"
)

// roller exports every run as token ids with its reward.
type roller struct {
	intake  *intake.Intake
	tasks   trials.Tasks
	rewards trials.Scores
	tokens  *tokenize.Tokens

	// credited says that the rows have advantages. The schema has the table's columns, and then the provenance.
	credited bool
	table    layout.Table[rollout]
	schema   *arrow.Schema
}

// planTokens returns the sink, or nil after a mistake.
func (o *options) planTokens(
	ctx context.Context, p dag.Planner, reading *intake.Intake, tasks trials.Tasks,
) (dag.Shape, error) {
	e := &roller{intake: reading, tasks: tasks, rewards: trials.PlanScores(p, "reward", o.Reward)}
	fields, says := rolloutFields, map[string]string{about.Format: about.RLTokens}

	if e.credited = planCredit(p); e.credited {
		fields, says[about.Advantages] = slices.Concat(fields, creditFields()), about.PerToken
	}

	e.table = layout.NewTable(fields...)
	e.schema = arrow.NewSchema(slices.Concat(e.table.Schema().Fields(), reading.ProvenanceFields()), nil)

	var err error
	if e.tokens, err = o.tokenOptions.Plan(ctx, p); e.tokens == nil {
		return nil, err
	}

	sink := o.Sink(dag.Parquet, e.schema)
	sink.Write, sink.Finish, sink.About = e.write, e.advise, says
	e.tokens.Describe(sink)

	return sink, nil
}

func (e *roller) write(ctx context.Context, in dag.Batch, out dag.Shards) error {
	rows, err := e.intake.Open(ctx, in)
	if err != nil {
		return err
	}

	taskOf, err := e.tasks.Eval(ctx, in.Rows())
	if err != nil {
		return err
	}

	rewardOf, err := e.rewards.Eval(ctx, in.Rows())
	if err != nil {
		return err
	}

	w, readCredit := &rolloutWriter{table: e.table, schema: e.schema, out: out}, creditReader(in.Rows())

	for row := range in.Len() {
		var why *dag.Drop

		if w.next.Row, why = rows.At(row); why == nil {
			w.next.reward, why = rewardOf(row)
		}

		if why == nil && e.credited {
			why = readCredit(row, &w.next)
		}

		if w.next.task = taskOf(row); why == nil {
			why, err = e.export(w)
		}

		if err != nil {
			return err
		}

		if why != nil {
			in.Drop(row, *why)
		}
	}

	return w.flush()
}

// export writes the rows of the writer's next trajectory, or nothing and says why.
func (e *roller) export(w *rolloutWriter) (*dag.Drop, error) {
	samples, _, why := w.next.Samples(trajectory.Loss{Sampled: true})
	if why != nil {
		return why, nil
	}

	why, err := e.tokens.Encode(samples, w.out, w.add)

	// A recorded prompt has the definitions in it, whether or not the log has them.
	if why == nil && !slices.ContainsFunc(w.next.Messages, hasRecordedPrompt) {
		w.calls.Count(w.out, samples...)
	}

	return why, err
}

func hasRecordedPrompt(m trajectory.Message) bool { return m.Recorded.Prompt != nil }

func (e *roller) advise(_ context.Context, export dag.Export) error {
	intake.Advise(export)
	e.rewards.Advise(export)
	e.tokens.Advise(export)

	if n := export.Measured(partlyScoredRows).Count; n > 0 {
		export.Warn(fmt.Sprintf("rollout_log_probs is null where only some replies have log-probs (rows: %d). The `gaps` "+
			"of their trajectories say whether any were left out", n))
	}

	return nil
}

// rolloutWriter gathers rows into batches, one for each split.
type rolloutWriter struct {
	table  layout.Table[rollout]
	schema *arrow.Schema
	out    dag.Shards
	calls  intake.Calls

	next rollout
	held []heldRows

	// bytes is the most that all held rows take.
	bytes int
}

type heldRows struct {
	split string
	rows  *array.RecordBuilder
}

func (w *rolloutWriter) add(sample chat.Sample) error {
	at := slices.IndexFunc(w.held, func(h heldRows) bool { return h.split == w.next.Split })
	if at < 0 {
		rows := array.NewRecordBuilder(memory.DefaultAllocator, w.schema)
		at, w.held = len(w.held), append(w.held, heldRows{w.next.Split, rows})
	}

	w.next.set(sample)
	w.table.Append(w.held[at].rows, &w.next)
	w.next.AppendProvenance(w.held[at].rows.Fields()[w.table.Schema().NumFields():])
	w.next.CountWithdrawn(w.out)

	if len(w.next.logprobs) > 0 {
		w.out.Measure(scoredRows, 1)
	} else if slices.ContainsFunc(sample.Turns, hasLogprobs) {
		w.out.Measure(partlyScoredRows, 1)
	}

	// A token takes that many bytes at most, and so many more for each of its advantages.
	const tokenBytes, advantageBytes = 16, 8

	w.bytes += tokenBytes*len(sample.IDs) + advantageBytes*len(w.next.net)*(2+len(w.next.ofCosts))
	if w.bytes < dag.BatchBytes {
		return nil
	}

	return w.flush()
}

func (w *rolloutWriter) flush() error {
	for _, held := range w.held {
		if err := w.out.WriteRows(held.split, held.rows.NewRecordBatch()); err != nil {
			return err
		}
	}

	w.held, w.bytes = w.held[:0], 0

	return nil
}
