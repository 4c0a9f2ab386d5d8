package engine

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/services"
)

// batch is a [dag.PlacedBatch]. Its places and notes are set only for a Select.
type batch struct {
	work     *work
	operator *operator
	rows     arrow.RecordBatch
	ids      *array.String
	drops    []*dag.Drop // by row; nil until one is dropped
	lastDrop *dag.Drop   // shared by rows that are dropped alike, one after another

	places []dag.Place
	notes  [][]byte

	changes *changeWriter // only for a Map
}

func (w *work) newBatch(o *operator, rows arrow.RecordBatch) *batch {
	return &batch{work: w, operator: o, rows: rows, ids: idsOf(rows)}
}

func idsOf(rows arrow.RecordBatch) *array.String {
	return columns.Named(rows, dag.ID).(*array.String)
}

func (b *batch) Rows() arrow.RecordBatch { return b.rows }
func (b *batch) Len() int                { return b.ids.Len() }
func (b *batch) ID(row int) string       { return b.ids.Value(row) }
func (b *batch) Warn(message string)     { b.work.tally(b.operator).warn(message) }
func (b *batch) Place(row int) dag.Place { return b.places[row] }

var _ services.Batch = (*batch)(nil)

func (b *batch) Scratch() *any { return &b.work.scratch }

func (b *batch) Note(row int) []byte {
	if b.notes == nil {
		return nil
	}

	return b.notes[row]
}

func (b *batch) Drop(row int, why dag.Drop) {
	if b.drops == nil {
		b.drops = make([]*dag.Drop, b.Len())
	}

	if b.drops[row] != nil {
		return
	}

	if b.lastDrop == nil || *b.lastDrop != why {
		b.lastDrop = new(why)
	}

	b.drops[row] = b.lastDrop
}

func (b *batch) dropped(row int) bool {
	return b.drops != nil && b.drops[row] != nil
}

// settle records the batch's drops, and returns the rows that are left.
func (b *batch) settle() ([]int, error) {
	kept := make([]int, 0, b.Len())

	for row := range b.Len() {
		if !b.dropped(row) {
			kept = append(kept, row)
		} else if err := b.work.drop(b.operator, b.ID(row), *b.drops[row]); err != nil {
			return nil, err
		}
	}

	return kept, nil
}

// apply calls a module's function from rows to rows, and returns its result less the rows that it dropped. No row
// can go in any other way.
func (b *batch) apply(function func() (arrow.RecordBatch, error)) (arrow.RecordBatch, error) {
	var out arrow.RecordBatch

	err := b.work.call(b.operator, func() (err error) {
		if out, err = function(); err != nil {
			return err
		}

		if out.NumRows() != b.rows.NumRows() {
			return fmt.Errorf("it returned %d rows for %d; a row must be dropped, not left out", out.NumRows(), b.Len())
		}

		if out, err = columns.Conform(out, b.operator.out); err != nil {
			return err
		}

		if ids := idsOf(out); !sameData(ids.Data(), b.ids.Data()) && !array.Equal(ids, b.ids) {
			return fmt.Errorf("it changed %s, by which rows are traced", dag.ID)
		}

		return nil
	})
	if err == nil && b.changes != nil {
		err = b.changes.add(b, out)
	}

	if err != nil || b.drops == nil {
		return out, err
	}

	kept, err := b.settle()
	if err != nil {
		return nil, err
	}

	return columns.Take(out, kept), nil
}
