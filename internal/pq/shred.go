package pq

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Parquet stores only the leaves of a nested column. Two levels beside each value say where it stands: how many of the
// fields above it are defined, and which of the lists above it goes on with it.

// stretch is the neighbours in an array from one position up to another.
type stretch struct{ from, to int }

// run is some neighbours at one depth of a column, on their way down to its leaves.
type run struct {
	stretch

	// first is the repetition level of the first of them, and rest that of the others.
	first, rest int16

	// ended is set for nulls and empty lists, which have nothing below them, and defined is then their level.
	ended   bool
	defined int16
}

// part returns some of the run's neighbours.
func (r run) part(from, to int) run {
	if from > r.from {
		r.first = r.rest
	}

	r.stretch = stretch{from, to}

	return r
}

func (r run) endedAt(d depth) run {
	r.ended, r.defined = true, d.defined

	return r
}

// depth holds the highest levels that a field's values can have.
type depth struct{ defined, repeated int16 }

// leafVisitor takes a leaf's array, and the runs of it that some rows have.
type leafVisitor func(values arrow.Array, runs []run, at depth) error

// shred visits the leaves of a field in order.
func shred(field arrow.Field, values arrow.Array, runs []run, at depth, visit leafVisitor) error {
	if field.Nullable {
		runs = splitAtNulls(values, runs, at)
		at.defined++
	}

	switch values := values.(type) {
	case *array.Struct:
		for i, inner := range field.Type.(*arrow.StructType).Fields() {
			if err := shred(inner, values.Field(i), runs, at, visit); err != nil {
				return err
			}
		}

		return nil
	case array.ListLike:
		inner, below := field.Type.(arrow.ListLikeType).ElemField(), depth{at.defined + 1, at.repeated + 1}

		return shred(inner, values.ListValues(), enterLists(values, runs, at), below, visit)
	default:
		return visit(values, runs, at)
	}
}

func splitAtNulls(values arrow.Array, runs []run, at depth) []run {
	if values.NullN() == 0 {
		return runs
	}

	split, allNull := make([]run, 0, len(runs)), values.NullN() == values.Len()

	for _, r := range runs {
		switch {
		case r.ended:
			split = append(split, r)
		case allNull:
			split = append(split, r.endedAt(at))
		default:
			split = appendSplit(split, values, r, at)
		}
	}

	return split
}

func appendSplit(split []run, values arrow.Array, r run, at depth) []run {
	for from, to := r.from, r.from; from < r.to; from = to {
		null := values.IsNull(from)
		for to++; to < r.to && values.IsNull(to) == null; {
			to++
		}

		if null {
			split = append(split, r.part(from, to).endedAt(at))
		} else {
			split = append(split, r.part(from, to))
		}
	}

	return split
}

// enterLists turns runs of lists into runs of their items.
func enterLists(lists array.ListLike, runs []run, at depth) []run {
	inside := make([]run, 0, len(runs))

	for _, r := range runs {
		if r.ended {
			inside = append(inside, r)

			continue
		}

		for i := r.from; i < r.to; i++ {
			list := r.part(i, i+1)

			if from, to := lists.ValueOffsets(i); from == to {
				list = list.endedAt(at)
			} else {
				list.stretch, list.rest = stretch{int(from), int(to)}, at.repeated+1
			}

			inside = append(inside, list)
		}
	}

	return inside
}
