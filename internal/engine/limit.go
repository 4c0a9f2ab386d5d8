package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
)

// limit keeps a step's output to its first rows, which come from a source or a step that mixes them.
func limit(from, at *step, rows int64) {
	left := new(atomic.Int64)
	left.Store(rows)

	if source, reads := from.output().shape.(*dag.Source); reads {
		from.output().shape = until(*source, left, at == from)

		if at == from {
			return
		}
	}

	// Later steps point at the last operator, so that is the one which becomes the new one.
	last := at.output()
	moved := &operator{
		step: at, index: last.index, shape: last.shape, inputs: last.inputs, in: last.in, out: last.out,
		needed: map[string]bool{dag.ID: true},
	}
	last.index, last.shape, last.inputs, last.in = last.index+1, keepFirst(rows, left), []*operator{moved}, last.out
	at.operators = slices.Insert(at.operators, moved.index, moved)
}

var errEnough = errors.New("enough rows are read")

// until returns a source that reads in one task, and stops when no rows are left to take. It may count them itself,
// and then those that it drops too.
func until(source dag.Source, left *atomic.Int64, counts bool) *dag.Source {
	splits := source.Splits

	read := func(ctx context.Context, out dag.Feed) (err error) {
		for i := 0; i < len(splits) && err == nil; i++ {
			err = splits[i].Read(ctx, limitedFeed{out, left, counts})
		}

		if errors.Is(err, errEnough) {
			return nil
		}

		return err
	}

	source.Splits = []dag.Split{{Read: read}}

	return &source
}

type limitedFeed struct {
	dag.Feed

	left   *atomic.Int64
	counts bool
}

func (f limitedFeed) Emit(rows arrow.RecordBatch) error {
	if f.counts {
		rows = rows.NewSlice(0, min(f.left.Load(), rows.NumRows()))
	}

	return f.took(rows.NumRows(), f.Feed.Emit(rows))
}

func (f limitedFeed) Drop(id string, why dag.Drop) error {
	if f.left.Load() <= 0 {
		return errEnough
	}

	return f.took(1, f.Feed.Drop(id, why))
}

func (f limitedFeed) took(n int64, err error) error {
	if f.counts {
		f.left.Add(-n)
	}

	if f.left.Load() <= 0 && err == nil {
		return errEnough
	}

	return err
}

// OverLimit is the reason for which a trial leaves out rows that it has had to make.
const OverLimit = "over_limit"

// keepFirst returns the shape that limits rows. It takes those that it has seen from left.
func keepFirst(rows int64, left *atomic.Int64) *dag.Select {
	summarize := func(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
		left.Add(-int64(in.Len()))

		for row := range int(min(rows, int64(in.Len()))) {
			out.Send([]byte{0}, in.Place(row).Append(nil))
		}

		return nil
	}

	decide := func(_ context.Context, in dag.Inbox, out dag.Outbox) error {
		for n, sent := int64(0), in.NextKey(); sent && n < rows && in.NextNote(); n++ {
			out.Tell(dag.ReadPlace(in.Note()), nil)
		}

		return nil
	}

	apply := func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
		for row := range in.Len() {
			if in.Note(row) == nil {
				in.Drop(row, dag.Drop{Reason: OverLimit})
			}
		}

		return in.Rows(), nil
	}

	return &dag.Select{
		Reads: []string{}, Summarize: summarize, Rounds: []dag.Round{{Name: "limit", Decide: decide}}, Apply: apply,
	}
}
