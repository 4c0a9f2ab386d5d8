package experience

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/profile"
)

// harvest is what one row of the input gives.
type harvest struct {
	row int

	// source has the fields that all its observations share, and words the user's messages.
	source profile.Observation
	words  []string

	records []profile.Record
	refused []refusal
}

type refusal struct{ id, reason string }

// drop gives up the row. Most runs show no preference, but every setting was meant to.
func (h *harvest) drop(in dag.Batch, reason string) {
	if in.Drop(h.row, dag.Drop{Reason: reason}); h.source.TrajectoryID == "" {
		in.Warn("some settings were dropped as " + reason + "; meta.drops lists them")
	}
}

// rowsOfHarvests returns their rows alone, so that no expression meets one of another kind.
func rowsOfHarvests(rows arrow.RecordBatch, some []*harvest) arrow.RecordBatch {
	if len(some) == int(rows.NumRows()) {
		return rows
	}

	positions := make([]int, len(some))
	for i, h := range some {
		positions[i] = h.row
	}

	return columns.Take(rows, positions)
}

func emitHarvests(in dag.Batch, all []*harvest, out dag.Products) error {
	var origins []int

	table := profile.Records()
	rows := array.NewRecordBuilder(memory.DefaultAllocator, table.Schema())

	for _, h := range all {
		if len(h.records) == 0 {
			h.drop(in, append(h.refused, refusal{reason: "no_preference"})[0].reason)

			continue
		}

		for _, r := range h.refused {
			if err := out.DropPart(h.row, r.id, dag.Drop{Reason: r.reason}); err != nil {
				return err
			}
		}

		for i := range h.records {
			table.Append(rows, &h.records[i])
			origins = append(origins, h.row)
		}
	}

	if origins == nil {
		return nil
	}

	return out.Emit(rows.NewRecordBatch(), origins)
}
