package engine

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// whole runs a Whole shape, and is its [dag.Results]. The module says little or nothing of single rows, so what
// became of them is worked out afterwards, by sorting the ids that went in together with those that came out.
type whole struct {
	work     *work
	operator *operator
	shape    *dag.Whole
	schema   *arrow.Schema

	emitted pipe  // takes the rows from the module
	next    pipe  // takes them once they are in order and have ids
	rows    int64 // given to next so far
	used    int64 // named by the module so far

	// ids has a note for each row, whose value is the index of its input or one of the marks below. After
	// wasUsed comes the number of that use.
	ids *shuffle.Sorter
}

const (
	fromOutput = math.MaxUint16 - iota
	wasUsed
)

func (w *work) runWhole(o *operator, shape *dag.Whole) error {
	h := &whole{work: w, operator: o, shape: shape, schema: columns.PlainSchema(shape.Schema)}
	h.emitted, h.next, h.ids = h.pass, w.outOf(o), w.newSorter()

	var sorter *shuffle.Sorter

	if shape.Unordered {
		sorter = w.newSorter()
		h.emitted = func(rows arrow.RecordBatch) error { return sortRows(sorter, rows) }
	}

	err := shape.Run(w.ctx, h)
	if err == nil && shape.Unordered {
		err = w.decodeRows(sorter.Sorted(), h.schema, h.pass)
	}

	if err != nil {
		return err
	}

	return h.account()
}

func (h *whole) Emit(rows arrow.RecordBatch) error {
	rows, err := columns.Conform(rows, h.schema)
	if err != nil || rows.NumRows() == 0 {
		return err
	}

	return h.emitted(rows)
}

func (h *whole) Used(ids *array.String) (err error) {
	for row := 0; row < ids.Len() && err == nil; row++ {
		if h.used++; ids.IsValid(row) {
			note := binary.BigEndian.AppendUint16(nil, wasUsed)
			err = h.ids.Add([]byte(ids.Value(row)), binary.BigEndian.AppendUint64(note, uint64(h.used)))
		}
	}

	return err
}

func (h *whole) idOf(row int64) string { return fmt.Sprintf("%s:%d", h.operator.step.ID, row) }

// sortRows adds rows to a sorter, to be ordered by all their columns.
func sortRows(sorter *shuffle.Sorter, rows arrow.RecordBatch) error {
	var key, value []byte

	encoder := columns.NewEncoder(rows)

	for row := range int(rows.NumRows()) {
		key = key[:0]
		for _, values := range rows.Columns() {
			key = columns.AppendOrder(key, values, row)
		}

		value = encoder.Append(value[:0], row)
		if err := sorter.Add(key, value); err != nil {
			return err
		}
	}

	return nil
}

// pass gives an id to each row that has none, and passes the rows on.
func (h *whole) pass(rows arrow.RecordBatch) error {
	given, _ := columns.Named(rows, dag.ID).(*array.String)
	ids := array.NewStringBuilder(memory.DefaultAllocator)

	for row := range int(rows.NumRows()) {
		if h.rows++; given == nil || given.IsNull(row) {
			ids.Append(h.idOf(h.rows))
			h.work.tally(h.operator).Made++

			continue
		}

		ids.Append(given.Value(row))

		if err := h.note(given.Value(row), fromOutput); err != nil {
			return err
		}
	}

	return h.next(columns.Assemble(h.operator.out, rows, map[string]arrow.Array{dag.ID: ids.NewArray()}))
}

func (h *whole) note(id string, from uint16) error {
	return h.ids.Add([]byte(id), binary.BigEndian.AppendUint16(nil, from))
}

func (h *whole) noteAll(ids *array.String, from uint16) (err error) {
	for row := 0; row < ids.Len() && err == nil; row++ {
		if ids.IsValid(row) {
			err = h.note(ids.Value(row), from)
		}
	}

	return err
}
