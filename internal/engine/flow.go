package engine

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// pipe takes rows. Only the pipe out of an operator may be given an empty batch.
type pipe func(rows arrow.RecordBatch) error

// pipes takes the same rows several ways.
type pipes []pipe

func (p pipes) all(rows arrow.RecordBatch) error {
	for _, each := range p {
		if err := each(rows); err != nil {
			return err
		}
	}

	return nil
}

// outOf returns the pipe for the rows that an operator makes. It leads to all that is fused to it and needs them.
func (w *work) outOf(o *operator) pipe {
	var next pipes

	if w.job.rows == nil && (o.outlet.stored || o.outlet.kept) {
		next = append(next, w.crew.storing(w.job))
	}

	next = append(next, w.crew.below(w.job)...)

	out := func(rows arrow.RecordBatch) error {
		if rows.NumRows() == 0 {
			return nil
		}

		// A sink passes on all of its input, but puts out only what it exports.
		if o.last() && !o.step.publishes() {
			w.tally(o).RowsOut += rows.NumRows()
		}

		w.result.Passed += rows.NumRows()

		return next.all(rows)
	}

	if len(o.inputs) == 0 {
		return out // a source's rows are sifted before their ids are noted
	}

	return w.sifting(o, out)
}

// into returns the pipe by which rows enter an operator.
func (w *work) into(o *operator) pipe {
	if w.repeats() && o.passesAll() {
		return w.outOf(o)
	}

	var take pipe

	switch shape := o.shape.(type) {
	case *dag.Map:
		take = w.intoMap(o, shape)
	case *dag.Expand:
		take = w.intoExpand(o, shape)
	case *dag.Gate:
		take = w.intoGate(o, shape)
	case *dag.Sink:
		take = w.intoSink(o, shape)
	case *dag.Fit:
		take = w.intoFit(o, shape)
	case *dag.Select:
		take = w.intoSelect(o, shape)
	case *dag.Ask:
		take = w.intoAsk(o, shape)
	case *dag.Group:
		take = w.scatter(o, shape.Keys)
	}

	return func(rows arrow.RecordBatch) error {
		if w.result.Taken += rows.NumRows(); o.first() {
			w.tally(o).RowsIn += rows.NumRows()
		}

		return o.step.blame(take(rows))
	}
}

// passesAll reports whether the operator's input flows on as it is.
func (o *operator) passesAll() bool {
	switch o.shape.(type) {
	case *dag.Sink, *dag.Fit, *dag.Gate:
		return true
	default:
		return false
	}
}

func (w *work) intoMap(o *operator, shape *dag.Map) pipe {
	next := w.outOf(o)
	if w.repeats() && w.job.done.Changes != nil {
		return w.replayMap(o, next)
	}

	changes := w.newChangeWriter(o)

	return func(rows arrow.RecordBatch) error {
		in := w.newBatch(o, rows)
		in.changes = changes

		out, err := in.apply(func() (arrow.RecordBatch, error) { return shape.Apply(w.ctx, in) })
		if err != nil {
			return err
		}

		return next(out)
	}
}

func (w *work) readSplit(o *operator, source *dag.Source) error {
	out := &feed{work: w, operator: o, next: w.outOf(o)}
	if source.GivenIDs {
		out.next = w.notingIDs(o, out.next)
	}

	out.next = w.sifting(o, out.next)

	return source.Splits[w.task.Index].Read(w.ctx, out)
}

// feed is a [dag.Feed].
type feed struct {
	work     *work
	operator *operator
	next     pipe
}

func (f *feed) Wants(column string) bool { return f.operator.needed[column] }
func (f *feed) Warn(message string)      { f.work.tally(f.operator).warn(message) }

func (f *feed) Emit(rows arrow.RecordBatch) error {
	if err := f.work.ctx.Err(); err != nil {
		return err
	}

	rows, err := identified(rows, f.operator.out)
	if err != nil {
		return err
	}

	f.work.tally(f.operator).RowsIn += rows.NumRows()

	return f.next(rows)
}

func (f *feed) Drop(id string, why dag.Drop) error {
	f.work.tally(f.operator).RowsIn++

	return f.work.drop(f.operator, id, why)
}

// identified returns new rows in a schema, after checking that each has an id.
func identified(rows arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	rows, err := columns.Conform(rows, schema)
	if err == nil && idsOf(rows).NullN() > 0 {
		err = fmt.Errorf("it made a row without an %s", dag.ID)
	}

	return rows, err
}
