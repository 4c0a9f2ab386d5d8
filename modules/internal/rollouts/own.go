package rollouts

import (
	"context"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/modules/internal/rownumber"
	"github.com/rowmill/rowmill/specs"
)

type actionKind int

const (
	namedAction actionKind = iota
	numberedAction
	continuousAction
)

// own is the user's expressions about each step. Each is nil if it is not given.
type own struct {
	obs, action, logprob dag.Expr
	kind                 actionKind

	// frames is nil where a row is one step, and they read the row itself.
	frames *framer
}

func bindOwn(p dag.Planner, o *options, kept *arrow.Schema) (w own) {
	var scope dag.Scope = p

	if o.Per == perMessage {
		w.frames = newFramer(p.Schema(), kept)
		scope = p.ScopeOf(w.frames.schema)
	}

	// An expression with a mistake in it has been reported, and has no type to check.
	bind := func(option, want string, expr specs.Expr, sqlType func(arrow.DataType) string) dag.Expr {
		if !expr.Given() {
			return nil
		}

		bound := scope.Expr(expr)
		if to := sqlType(bound.Type()); to != "" {
			return rownumber.Cast(scope, expr, to)
		}

		if _, sound := bound.(rownumber.Sound); sound {
			p.Errorf(option, "`%s` must be %s, but it is %s", option, want, columns.TypeName(bound.Type()))
		}

		return nil
	}

	w.obs = bind("obs", "a list of numbers", o.Obs, as("FLOAT[]", rownumber.IsList))
	w.action = bind("action", "text, an integer or a list of numbers", o.Action, w.actionType)

	if !o.estimates() {
		w.logprob = bind("logprob", "a number, or the word estimate", o.Logprob, as("DOUBLE", rownumber.Is))
	}

	if w.frames != nil {
		w.frames.withHistory = slices.Contains(trials.ColumnsOf(w.obs, w.action, w.logprob), historyColumn)
	}

	return w
}

// reads names the columns of the input that the expressions look at, apart from the kept ones and the messages.
func (w *own) reads() []string {
	if w.frames != nil {
		return nil
	}

	return trials.ColumnsOf(w.obs, w.action, w.logprob)
}

func as(sqlType string, fits func(arrow.DataType) bool) func(arrow.DataType) string {
	return func(t arrow.DataType) string {
		if fits(t) {
			return sqlType
		}

		return ""
	}
}

// actionType sets the kind of action by the type of its expression, and returns the SQL type that it is read as.
func (w *own) actionType(t arrow.DataType) string {
	switch {
	case t.ID() == arrow.STRING:
		return "VARCHAR"
	case arrow.IsInteger(t.ID()):
		w.kind = numberedAction

		return "BIGINT"
	case rownumber.IsList(t):
		w.kind = continuousAction

		return "FLOAT[]"
	default:
		return ""
	}
}

// evalAll returns the values of each expression, and nil for one that is nil.
func evalAll(ctx context.Context, rows arrow.RecordBatch, exprs ...dag.Expr) (values []arrow.Array, err error) {
	values = make([]arrow.Array, len(exprs))

	for i, expr := range exprs {
		if expr != nil && err == nil {
			values[i], err = expr.Eval(ctx, rows)
		}
	}

	return values, err
}

// fill gives the steps of some episodes the values of the expressions. What is missing or not finite stays empty.
func (w *own) fill(ctx context.Context, rows arrow.RecordBatch, episodes []*episode) error {
	if w.obs == nil && w.action == nil && w.logprob == nil || len(episodes) == 0 {
		return nil
	}

	var (
		steps   []*step
		origins []int
	)

	for _, e := range episodes {
		for _, s := range e.observed() {
			steps, origins = append(steps, s), append(origins, e.row)
		}
	}

	var frame arrow.RecordBatch
	if w.frames != nil {
		frame = w.frames.frame(rows, episodes, origins)
	} else {
		frame = columns.Take(rows, origins)
	}

	values, err := evalAll(ctx, frame, w.obs, w.action, w.logprob)
	if err != nil {
		return err
	}

	for i, s := range steps {
		if w.obs != nil {
			s.obs, _ = rownumber.ListAt[float32](values[0], i)
		}

		if w.action != nil {
			s.setAction(values[1], i)
		}

		if w.logprob != nil {
			if logprob, ok := rownumber.At(values[2].(*array.Float64), i); ok {
				s.logprob = &logprob
			}
		}
	}

	return nil
}

func (s *step) setAction(actions arrow.Array, row int) {
	if s.name = ""; actions.IsNull(row) {
		return
	}

	switch actions := actions.(type) {
	case *array.String:
		s.name = actions.Value(row)
	case *array.Int64:
		if number := actions.Value(row); number >= 0 {
			s.name, s.number = strconv.FormatInt(number, 10), &number
		}
	default:
		s.floats, _ = rownumber.ListAt[float32](actions, row)
	}
}
