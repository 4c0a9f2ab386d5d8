// Package rowvector reads the vectors of rows, and has the rounds by which a [dag.Select] learns from a sample of them
// and then applies what it learnt to all.
package rowvector

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/specs"
)

const (
	option        = "vector"
	defaultColumn = "embedding"
)

// Doc says what becomes of vectors that cannot be compared.
const Doc = "A row whose vector holds a null, NaN or an infinity is dropped as `bad_vector`, which is a fault. " +
	"Vectors of different lengths fail the run."

var errNullItem = errors.New("the vector holds a null")

// Vectors is a `vector` option, bound to its rows.
type Vectors struct {
	// expr is nil after a mistake.
	expr dag.Expr
}

// Bind binds the option `vector`.
func Bind(p dag.Planner, vector specs.Expr) Vectors {
	if !vector.Given() {
		if !p.Schema().HasField(defaultColumn) {
			p.Errorf(option, "these rows have no column %q; add an `embed` step, or name a list of numbers as `vector`",
				defaultColumn)

			return Vectors{}
		}

		// A column of JSON that holds only nulls is read as text.
		vector.SQL = defaultColumn
		if p.Expr(vector).Type().ID() == arrow.STRING {
			vector.SQL += "::DOUBLE[]"
		}
	}

	expr := p.Expr(vector)

	item := arrow.NULL
	if list, ok := expr.Type().(*arrow.ListType); ok {
		item = list.Elem().ID()
	}

	switch {
	case expr.Type().ID() == arrow.NULL || item == arrow.FLOAT32 || item == arrow.FLOAT64:
	case expr.Type().ID() == arrow.LIST && (item == arrow.NULL || arrow.IsInteger(item) || arrow.IsDecimal(item)):
		// The line break ends a comment that the expression may end with.
		vector.SQL = "CAST((" + vector.SQL + "\n) AS DOUBLE[])"
		expr = p.Expr(vector)
	default:
		p.Errorf(option, "`vector` must be a list of numbers, not %s; text such as [0.1, 0.2] can be cast with ::FLOAT[]",
			columns.TypeName(expr.Type()))
	}

	return Vectors{expr}
}

// Reads names the columns that the vectors come from, and the ids.
func (v Vectors) Reads() []string {
	if v.expr == nil {
		return []string{dag.ID}
	}

	return slices.Concat([]string{dag.ID}, v.expr.Columns())
}

// Reader reads the vectors of a batch.
type Reader struct {
	// lists is nil if the type is null.
	lists  *array.List
	vector []float64
}

// Open works out the vectors of some rows.
func (v Vectors) Open(ctx context.Context, rows arrow.RecordBatch) (*Reader, error) {
	values, err := v.expr.Eval(ctx, rows)
	lists, _ := values.(*array.List)

	return &Reader{lists: lists}, err
}

// At returns a row's vector, which is valid until the next call, or nil if it has none that can be compared.
func (r *Reader) At(row int) []float64 {
	if r.read(row) != nil {
		return nil
	}

	return r.vector
}

func (r *Reader) read(row int) error {
	if r.lists == nil || r.lists.IsNull(row) {
		return vectors.ErrZero
	}

	from, to := r.lists.ValueOffsets(row)

	if items := r.lists.ListValues(); items.NullN() > 0 {
		for item := from; item < to; item++ {
			if items.IsNull(int(item)) {
				return errNullItem
			}
		}
	}

	r.vector = slices.Grow(r.vector[:0], int(to-from))[:to-from]

	switch items := r.lists.ListValues().(type) {
	case *array.Float64:
		copy(r.vector, items.Float64Values()[from:to])
	case *array.Float32:
		widen(r.vector, items.Float32Values()[from:to])
	}

	return vectors.Admit(r.vector)
}

func widen(dst []float64, src []float32) {
	for i, x := range src[:len(dst)] {
		dst[i] = float64(x)
	}
}

// Vet is for Apply. Of the rows that were told nothing, it drops those with a damaged vector, and gives the warning if
// any has a vector that is null, empty or all zeros.
func (v Vectors) Vet(ctx context.Context, in dag.PlacedBatch, warning string) error {
	reader, err := v.Open(ctx, in.Rows())
	if err != nil {
		return err
	}

	for row := range in.Len() {
		if in.Note(row) != nil {
			continue
		}

		if err := reader.read(row); errors.Is(err, vectors.ErrZero) {
			in.Warn(warning)
		} else if err != nil {
			in.Drop(row, dag.Drop{Reason: "bad_vector", Fault: true, Detail: err.Error()})
		}
	}

	return nil
}
