package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// notChosen is the reason for dropping an item that the job leaves out.
const notChosen = "not_chosen"

// trialsOf returns those of an item, in the order of its results.
func (r *run) trialsOf(it *item) (trials []trial) {
	for at := range r.Arms {
		for number := range r.Trials {
			trials = append(trials, trial{it, at, number})
		}
	}

	return trials
}

// fingerprint changes with what has become of any trial.
func (r *run) fingerprint() string {
	parts := []string{r.Name, r.Key}

	for _, it := range r.items.all {
		for _, t := range r.trialsOf(it) {
			parts = append(parts, r.rowID(t), r.ledger.stored[t].id, fmt.Sprint(r.ledger.skipped[t]))
		}
	}

	return label.Hash(parts...)
}

// planTrials plans the step that makes a row of each trial of each item. As it reads the items from the lake, their
// purpose and their erasure reach the results.
func (r *run) planTrials(p dag.Planner) (dag.Shape, error) {
	p.DependsOn(r.fingerprint())

	return &dag.Expand{Schema: r.columns.unjudged, Apply: r.expand}, nil
}

func (r *run) expand(ctx context.Context, in dag.Batch, out dag.Products) error {
	w := r.newRowWriter()

	for row := range in.Len() {
		it := r.items.byID[arm.Item{Rows: in.Rows(), Row: row}.ID()]
		if it == nil {
			in.Drop(row, dag.Drop{Reason: notChosen})

			continue
		}

		for _, t := range r.trialsOf(it) {
			if err := w.addOrDrop(ctx, t, row, out); err != nil {
				return err
			}
		}

		// A batch of small items can stand for a great many transcripts.
		const enough = 256

		if len(w.origins) >= enough {
			if err := out.Emit(w.flush(in.Rows())); err != nil {
				return err
			}
		}
	}

	if len(w.origins) == 0 {
		return nil
	}

	return out.Emit(w.flush(in.Rows()))
}

func (w *rowWriter) addOrDrop(ctx context.Context, t trial, origin int, out dag.Products) error {
	if why := w.ledger.skipped[t]; why != nil {
		detail := fmt.Sprintf("arm %s, trial %d: %s", w.Arms[t.arm].Name, t.number, why.Detail)

		return out.DropPart(origin, w.rowID(t), dag.Drop{Reason: why.Reason, Fault: true, Detail: detail})
	}

	rec, err := w.reload(ctx, t)
	if err != nil {
		return err
	}

	return w.add(t, rec, origin)
}

// planResults plans the step that adds to what the evaluators have said all that they cannot overrule: that a trial has
// failed, the violations that its harness saw, and its metrics.
func (r *run) planResults(p dag.Planner) (dag.Shape, error) {
	p.DependsOn(r.fingerprint())

	schema, metrics, byRow := p.Schema(), r.ledger.metricNames(), r.byRowID()
	for _, metric := range metrics {
		schema = columns.Extend(schema, columns.Field(r.columns.ofMetric(metric, metrics), arrow.PrimitiveTypes.Float64))
	}

	apply := func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		trials := make([]trial, in.Len())
		for row := range trials {
			trials[row] = byRow[in.ID(row)]
		}

		added := r.settle(in.Rows(), trials)
		for _, metric := range metrics {
			added[r.columns.ofMetric(metric, metrics)] = r.measure(metric, trials)
		}

		return columns.Assemble(schema, in.Rows(), added), nil
	}

	return &dag.Map{Schema: schema, Reads: columns.Names(evaluator.Schema()), Apply: apply}, nil
}

// byRowID returns the stored trials by the _id of their results.
func (r *run) byRowID() map[string]trial {
	trials := map[string]trial{}
	for t := range r.ledger.stored {
		trials[r.rowID(t)] = t
	}

	return trials
}

func (r *run) settle(rows arrow.RecordBatch, trials []trial) map[string]arrow.Array {
	read, out := evaluator.Reader(rows), array.NewRecordBuilder(memory.DefaultAllocator, evaluator.Schema())
	outcomes := array.NewRecordBuilder(memory.DefaultAllocator, outcomeTable.Schema())
	ruled := slices.ContainsFunc(r.evaluators, func(e *evaluator.Evaluator) bool { return e.Safety })

	for row, t := range trials {
		judged := read(row)
		ending := outcomeOf(&judged)

		if r.ledger.stored[t].failed {
			judged.Verdict, ending = evaluator.Fail, outcome{trajectory.Failed, trajectory.ByVerifier}
		}

		judged.Violations = r.ledger.violations(t, ruled, judged.Violations)
		evaluator.Append(out, &judged)
		outcomeTable.Append(outcomes, &ending)
	}

	added := columns.ByName(out.NewRecordBatch())
	maps.Copy(added, columns.ByName(outcomes.NewRecordBatch()))

	return added
}

func (r *run) measure(metric string, trials []trial) arrow.Array {
	out := array.NewFloat64Builder(memory.DefaultAllocator)

	for _, t := range trials {
		if value, known := r.ledger.stored[t].metrics[metric]; known {
			out.Append(value)
		} else {
			out.AppendNull()
		}
	}

	return out.NewArray()
}
