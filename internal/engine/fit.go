package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// fit returns the step's fit, or nil.
func (s *step) fit() *dag.Fit {
	if len(s.operators) == 0 {
		return nil
	}

	fit, _ := s.operators[0].shape.(*dag.Fit)

	return fit
}

// sinks describes the datasets that the step publishes.
func (s *step) sinks() (all []*dag.Sink) {
	if sink := s.sink(); sink != nil {
		return []*dag.Sink{sink}
	}

	if fit := s.fit(); fit != nil {
		for _, o := range fit.Outputs {
			all = append(all, &dag.Sink{Dataset: o.Dataset, Purpose: o.Purpose, Schema: o.Schema, About: o.About})
		}
	}

	return all
}

func (s *step) publishes() bool { return s.sink() != nil || s.fit() != nil }

// fitsAlone reports whether the step is a fit without input.
func (s *step) fitsAlone() bool { return s.fit() != nil && len(s.inputs) == 0 }

// checkLinksToFits reports whether all steps that one reads pass on rows. A sink would otherwise empty its dataset.
func (c *compiler) checkLinksToFits(s *step) bool {
	at := slices.IndexFunc(s.links(), func(l link) bool { return l.fitsAlone() })
	if at >= 0 {
		l := s.links()[at]
		c.problems.Addf(l.at, "step %s has no input, and so passes on no rows; name another step in `from`, or read "+
			"what it publishes in a later run", l.ID)
	}

	return at < 0
}

func checkFit(fit *dag.Fit) (err error) {
	if len(fit.Outputs) == 0 || fit.Run == nil {
		return errors.New("a Fit needs Outputs and Run")
	}

	for _, output := range fit.Outputs {
		err = errors.Join(err, checkColumns(output.Schema))
	}

	return err
}

// examples returns a stand-in for the columns that a fit reads, by which it scans them as a table.
func (o *operator) examples(fit *dag.Fit) *operator {
	fields := slices.DeleteFunc(o.in.Fields(), func(f arrow.Field) bool {
		return fit.Reads != nil && f.Name != dag.ID && !slices.Contains(fit.Reads, f.Name)
	})

	return &operator{step: o.step, index: -1, out: arrow.NewSchema(fields, nil)}
}

// placeFit adds the stage that runs a fit, and returns the one through which its input flows on.
func (f *fuser) placeFit(o *operator, fit *dag.Fit) *stage {
	examples, run := o.examples(fit), &stage{}
	o.step.attached.outlet.stage = run

	if len(o.inputs) == 0 {
		run.run = func(w *work) error { return w.runFit(o, fit, emptyTable{}) }

		return f.add(o, "fit", run)
	}

	run.run = func(w *work) error { return w.runFit(o, fit, table{from: examples}) }
	examples.outlet.stage = f.feed(o, "")
	f.add(o, "fit", run).readsTables([]*operator{examples})

	return examples.outlet.stage
}

// emptyTable is the [dag.Rows] of a fit without input.
type emptyTable struct{}

func (emptyTable) Scan(context.Context, func(arrow.RecordBatch) error) error { return nil }

func (w *work) intoFit(o *operator, fit *dag.Fit) pipe {
	examples := o.examples(fit)
	keep, next := w.store(examples.port(rowsPort), examples.out, false), w.outOf(o)

	return func(rows arrow.RecordBatch) error {
		ids := idsOf(rows)
		for row := range ids.Len() {
			if err := w.merge(o, ids.Value(row), ""); err != nil {
				return err
			}
		}

		if err := keep(columns.Assemble(examples.out, rows, nil)); err != nil {
			return err
		}

		return next(rows)
	}
}

func (w *work) runFit(o *operator, fit *dag.Fit, in dag.Rows) error {
	out := &fitted{work: w, operator: o, shards: map[string]*shards{}}
	out.attach = w.store(o.step.attached.port(rowsPort), o.step.attached.out, false)

	for _, sink := range o.step.sinks() {
		out.shards[sink.Dataset] = w.newShards(o, sink)
	}

	return w.call(o, func() error {
		err := fit.Run(w.ctx, in, out)

		return cmp.Or(err, out.misplaced)
	})
}

// fitted is a [dag.Fitted].
type fitted struct {
	work     *work
	operator *operator
	shards   map[string]*shards
	attach   pipe

	// misplaced is about a fact for a dataset that the fit does not make.
	misplaced error
}

func (f *fitted) has(dataset string) error {
	if f.shards[dataset] == nil {
		return fmt.Errorf("the dataset %q is not among its outputs", dataset)
	}

	return nil
}

func (f *fitted) WriteRows(dataset string, rows arrow.RecordBatch) error {
	if err := f.has(dataset); err != nil {
		return err
	}

	if tally := f.work.tally(f.operator); dataset == f.operator.step.fit().Outputs[0].Dataset {
		tally.Made, tally.RowsOut = tally.Made+rows.NumRows(), tally.RowsOut+rows.NumRows()
	}

	return f.shards[dataset].WriteRows(dag.Train, rows)
}

func (f *fitted) Attach(dataset, path string, content []byte) error {
	if err := f.has(dataset); err != nil {
		return err
	}

	return f.attach(attachedRow(dataset, path, content))
}

func (f *fitted) Fact(dataset, name, value string) {
	f.misplaced = cmp.Or(f.misplaced, f.has(dataset))

	facts := f.work.result.Facts
	facts[dataset] = append(facts[dataset], [2]string{name, value})
}

func (f *fitted) Log(lines string) {
	e := f.work.engine

	e.reporting.Lock()
	defer e.reporting.Unlock()

	if e.Log != nil {
		e.Log(f.operator.step.ID, lines)
	}
}

func (f *fitted) Warn(message string) { f.work.tally(f.operator).warn(message) }
