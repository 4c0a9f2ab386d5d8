package engine

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// sighting is everywhere that one id was seen in a Whole.
type sighting struct {
	id      string
	inputs  []uint16 // in order, and with repeats
	outputs int

	// uses counts how often the module has named it, and lastUse is the number of one of those.
	uses    int
	lastUse int64
}

// passed returns the inputs whose rows are in the output, and those whose rows are not.
func (s sighting) passed() (on, not []uint16) {
	n := min(s.outputs, len(s.inputs))

	return s.inputs[:n], s.inputs[n:]
}

// account records what became of each of a Whole's input rows.
func (h *whole) account() error {
	tally := h.work.tally(h.operator)

	for i, input := range h.operator.inputs {
		err := h.work.scanTable(input, func(rows arrow.RecordBatch) error {
			tally.RowsIn += rows.NumRows()

			return h.noteAll(idsOf(rows), uint16(i))
		})
		if err != nil {
			return err
		}
	}

	filtered, err := h.filteredInputs()
	if err != nil {
		return err
	}

	return h.eachID(func(seen sighting) (err error) {
		on, not := seen.passed()
		tally.Made += int64(seen.outputs - len(on))
		tally.RepeatedIDs += int64(max(0, seen.outputs-1))

		for i := 0; i < len(not) && err == nil; i++ {
			switch {
			case seen.outputs > 0:
				err = h.work.merge(h.operator, seen.id, seen.id)
			case filtered[not[i]] && seen.uses == 0:
				err = h.work.drop(h.operator, seen.id, dag.Drop{Reason: "filtered"})
			case h.shape.RowByRow && h.used == h.rows && seen.uses == 1:
				err = h.work.merge(h.operator, seen.id, h.idOf(seen.lastUse))
			default:
				err = h.work.merge(h.operator, seen.id, "")
			}
		}

		return err
	})
}

// filteredInputs finds the inputs whose rows were left out if nothing shows that they were used: the traced one,
// those that the output takes ids from, and all if there is no output.
func (h *whole) filteredInputs() ([]bool, error) {
	filtered := make([]bool, len(h.operator.inputs))
	for i, input := range h.operator.inputs {
		filtered[i] = h.rows == 0 || input.step.ID == h.shape.Traced
	}

	if columns.Index(h.schema, dag.ID) < 0 {
		return filtered, nil
	}

	return filtered, h.eachID(func(seen sighting) error {
		on, _ := seen.passed()
		for _, input := range on {
			filtered[input] = true
		}

		return nil
	})
}

func (h *whole) eachID(visit func(sighting) error) error {
	var seen sighting

	in := h.work.newInbox(h.ids.Sorted())

	for in.NextKey() {
		for seen = (sighting{id: string(in.Key()), inputs: seen.inputs[:0]}); in.NextNote(); {
			switch from := binary.BigEndian.Uint16(in.Note()); from {
			case fromOutput:
				seen.outputs++
			case wasUsed:
				seen.uses, seen.lastUse = seen.uses+1, int64(binary.BigEndian.Uint64(in.Note()[2:]))
			default:
				seen.inputs = append(seen.inputs, from)
			}
		}

		if err := visit(seen); err != nil {
			return err
		}
	}

	return in.err()
}
