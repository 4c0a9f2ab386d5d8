package engine

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/specs"
)

// findings returns a stand-in for what a gate observes, by which its verdict reads that as a table.
func (o *operator) findings(gate *dag.Gate) *operator {
	return &operator{step: o.step, index: -1 - o.index, out: columns.PlainSchema(gate.Findings)}
}

// placeGate adds the stage of a gate's verdict, and returns the one through which its input flows on.
func (f *fuser) placeGate(o *operator, gate *dag.Gate) *stage {
	findings := o.findings(gate)
	findings.outlet.stage = f.feed(o, "")

	verdict := f.add(o, "verdict", &stage{run: func(w *work) error {
		return w.call(o, func() error { return gate.Judge(w.ctx, table{from: findings}, w.tally(o).warn) })
	}})
	verdict.readsTables([]*operator{findings})

	return findings.outlet.stage
}

func (w *work) intoGate(o *operator, gate *dag.Gate) pipe {
	findings := o.findings(gate)
	keep, next := w.store(findings.port(rowsPort), findings.out, false), w.outOf(o)

	return func(rows arrow.RecordBatch) error {
		in := w.newBatch(o, rows)

		err := w.call(o, func() error {
			found, err := gate.Observe(w.ctx, in)
			if err != nil {
				return err
			}

			if in.drops != nil {
				return errors.New("a Gate cannot drop a row")
			}

			if found, err = columns.Conform(found, findings.out); err != nil {
				return err
			}

			return keep(found)
		})
		if err != nil {
			return err
		}

		return next(rows)
	}
}

// gates reports whether the step ends in a gate.
func (s *step) gates() bool {
	_, isGate := s.output().shape.(*dag.Gate)

	return isGate
}

func (s scope) Total(expr specs.Expr) dag.Total {
	bound, err := s.planner.compiler.engine.sql.BindTotal(s.planner.ctx, s.schema, expr.SQL)
	if err != nil {
		s.planner.report(expr.At, err)

		return total{&duck.Total{}}
	}

	return total{bound}
}

// total is a [dag.Total].
type total struct{ *duck.Total }

func (t total) Eval(ctx context.Context, rows dag.Rows) (bool, []string, error) {
	return t.Total.Eval(ctx, func(visit func(arrow.RecordBatch) error) error { return rows.Scan(ctx, visit) })
}
