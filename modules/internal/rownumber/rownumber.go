// Package rownumber binds expressions that must give numbers, or lists of them, and reads their values.
package rownumber

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// Sound is what the engine's expressions also are, unless they have a mistake in them.
type Sound interface {
	// Strict returns the SQL in a form that is null wherever it would pass over a missing value.
	Strict(ctx context.Context) (string, error)
}

// Is reports whether a type is one of numbers.
func Is(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
}

// IsList reports whether a type is one of lists of numbers, or of lists that are all empty.
func IsList(t arrow.DataType) bool {
	list, ok := t.(*arrow.ListType)

	return ok && (Is(list.Elem()) || list.Elem().ID() == arrow.NULL)
}

// Cast binds an expression that has no mistake in it as one of an SQL type.
func Cast(scope dag.Scope, expr specs.Expr, to string) dag.Expr {
	// The line break ends a comment.
	return scope.Expr(specs.Expr{SQL: "CAST((" + expr.SQL + "\n) AS " + to + ")", At: expr.At})
}

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// At returns a row's value, and whether it is there and finite.
func At(values *array.Float64, row int) (float64, bool) {
	return values.Value(row), values.IsValid(row) && Finite(values.Value(row))
}

// ListAt returns a row's list, and whether it is there with every item finite.
func ListAt[T float32 | float64](lists arrow.Array, row int) ([]T, bool) {
	if lists.IsNull(row) {
		return nil, false
	}

	from, to := lists.(*array.List).ValueOffsets(row)
	items := lists.(*array.List).ListValues().(arrow.TypedArray[T])
	numbers := make([]T, 0, to-from)

	for i := int(from); i < int(to); i++ {
		if items.IsNull(i) || !Finite(float64(items.Value(i))) {
			return nil, false
		}

		numbers = append(numbers, items.Value(i))
	}

	return numbers, true
}
