package reward

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/modules/internal/rownumber"
	"github.com/rowmill/rowmill/specs"
)

// signal is a term or a cost.
type signal struct {
	kind, name, sql string

	// value yields float64s.
	value dag.Expr
}

type signals []signal

// bind adds a signal, whose kind is "term" or "cost".
func (all *signals) bind(ctx context.Context, p dag.Planner, kind, name string, expr specs.Expr) error {
	option := kind + "s." + name

	if slices.ContainsFunc(*all, func(other signal) bool { return strings.EqualFold(other.name, name) }) {
		p.Errorf(option, "two %ss are named %q, as SQL ignores case", kind, name)
	} else if strings.TrimSpace(name) == "" {
		p.Errorf(option, "a %s needs a name", kind)
	}

	value := p.Expr(expr)

	if t := value.Type(); !rownumber.Is(t) && t.ID() != arrow.BOOL && t.ID() != arrow.NULL {
		p.Errorf(option, "the %s %q must be a number, or true or false, but it is %s", kind, name, columns.TypeName(t))
	} else if bound, ok := value.(rownumber.Sound); ok {
		sql, err := bound.Strict(ctx)
		if err != nil {
			return fmt.Errorf("%s %q: %w", kind, name, err)
		}

		value = rownumber.Cast(p, specs.Expr{SQL: sql, At: expr.At}, "DOUBLE")
	}

	*all = append(*all, signal{kind: kind, name: name, sql: strings.TrimSpace(expr.SQL), value: value})

	return nil
}

// definitions returns all that a version stands for.
func (all signals) definitions() (parts []string) {
	for _, s := range all {
		parts = append(parts, s.kind, s.name, s.sql)
	}

	return parts
}

func (all signals) reads() (names []string) {
	for _, s := range all {
		names = append(names, s.value.Columns()...)
	}

	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// eval returns the values of each signal, and drops the rows for which one has none.
func (all signals) eval(ctx context.Context, in dag.Batch) ([]*array.Float64, error) {
	results := make([]*array.Float64, len(all))

	for i, s := range all {
		values, err := s.value.Eval(ctx, in.Rows())
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", s.kind, s.name, err)
		}

		results[i] = values.(*array.Float64)

		for row := range in.Len() {
			if wrong := flaw(results[i], row); wrong != "" {
				detail := fmt.Sprintf("the %s %q %s%s", s.kind, s.name, wrong, s.nullInputs(in.Rows(), row))
				in.Drop(row, dag.Drop{Reason: Bad, Fault: true, Detail: detail})
			}
		}
	}

	return results, nil
}

// nullInputs names the columns that a signal reads and a row lacks, as the end of a sentence.
func (s signal) nullInputs(rows arrow.RecordBatch, row int) (text string) {
	for _, name := range s.value.Columns() {
		if values := columns.Named(rows, name); values != nil && columns.IsNull(values, row) {
			text += fmt.Sprintf("; `%s` is null", name)
		}
	}

	return text
}
