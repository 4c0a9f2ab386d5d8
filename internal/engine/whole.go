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

// whole runs a Whole shape. Its module says nothing of single rows, so what became of them is worked out
// afterwards, by sorting the ids that went in together with those that came out.
type whole struct {
	work     *work
	operator *operator
	next     pipe
	rows     int64 // passed on so far

	// ids has a note for each row, whose value is the index of its input, or fromOutput.
	ids *shuffle.Sorter
}

const fromOutput = math.MaxUint16

func (w *work) runWhole(o *operator, shape *dag.Whole) error {
	h := &whole{work: w, operator: o, next: w.outOf(o), ids: w.newSorter()}
	schema := columns.PlainSchema(shape.Schema)

	if !shape.Unordered {
		if err := h.run(shape, schema, h.pass); err != nil {
			return err
		}

		return h.account()
	}

	sorter := w.newSorter()
	if err := h.run(shape, schema, func(rows arrow.RecordBatch) error { return sortRows(sorter, rows) }); err != nil {
		return err
	}

	if err := w.decodeRows(sorter.Sorted(), schema, h.pass); err != nil {
		return err
	}

	return h.account()
}

func (h *whole) run(shape *dag.Whole, schema *arrow.Schema, next pipe) error {
	return shape.Run(h.work.ctx, func(rows arrow.RecordBatch) error {
		rows, err := columns.Conform(rows, schema)
		if err != nil || rows.NumRows() == 0 {
			return err
		}

		return next(rows)
	})
}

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
			ids.Append(fmt.Sprintf("%s:%d", h.operator.step.ID, h.rows))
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

func (h *whole) account() error {
	if err := h.noteInputs(); err != nil {
		return err
	}

	filtered, err := h.filteredInputs()
	if err != nil {
		return err
	}

	return h.eachID(func(id string, inputs []uint16, outputs int) error {
		h.work.tally(h.operator).Made += int64(max(0, outputs-len(inputs)))

		for _, input := range inputs[min(outputs, len(inputs)):] {
			var err error

			switch {
			case outputs > 0:
				err = h.work.merge(h.operator, id, id)
			case filtered[input]:
				err = h.work.drop(h.operator, id, dag.Drop{Reason: "filtered"})
			default:
				err = h.work.merge(h.operator, id, "")
			}

			if err != nil {
				return err
			}
		}

		return nil
	})
}

func (h *whole) noteInputs() error {
	for i, input := range h.operator.inputs {
		err := h.work.scanTable(input, func(rows arrow.RecordBatch) error {
			h.work.tally(h.operator).RowsIn += rows.NumRows()

			ids := idsOf(rows)
			for row := range ids.Len() {
				if err := h.note(ids.Value(row), uint16(i)); err != nil {
					return err
				}
			}

			return nil
		})
		if err != nil {
			return err
		}
	}

	return nil
}

// filteredInputs finds the inputs whose missing rows were left out, rather than used for other rows: those that
// the output takes ids from. An output that has ids but no rows is taken to be of the first input.
func (h *whole) filteredInputs() ([]bool, error) {
	filtered := make([]bool, len(h.operator.inputs))
	if columns.Index(h.operator.shape.(*dag.Whole).Schema, dag.ID) < 0 {
		return filtered, nil
	}

	err := h.eachID(func(_ string, inputs []uint16, outputs int) error {
		for _, input := range inputs[:min(outputs, len(inputs))] {
			filtered[input] = true
		}

		return nil
	})

	if h.rows == 0 {
		filtered[0] = true
	}

	return filtered, err
}

// eachID visits each id with the inputs that had it, in order and with repeats, and the number of outputs that do.
func (h *whole) eachID(visit func(id string, inputs []uint16, outputs int) error) error {
	var inputs []uint16

	in := h.work.newInbox(h.ids.Sorted())

	for in.NextKey() {
		outputs := 0

		for inputs = inputs[:0]; in.NextNote(); {
			if from := binary.BigEndian.Uint16(in.Note()); from == fromOutput {
				outputs++
			} else {
				inputs = append(inputs, from)
			}
		}

		if err := visit(string(in.Key()), inputs, outputs); err != nil {
			return err
		}
	}

	return in.err()
}
