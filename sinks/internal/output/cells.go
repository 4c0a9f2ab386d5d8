package output

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
)

// Cells is a row of a small table, by column. What it lacks is null.
type Cells map[string]any

// WriteCells adds a few rows to one of a fit's datasets.
func WriteCells(out dag.Fitted, dataset string, schema *arrow.Schema, rows ...Cells) error {
	text, err := json.Marshal(rows)
	if err != nil {
		return fmt.Errorf("writing %s: %w", dataset, err)
	}

	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("writing %s: %w", dataset, err)
	}

	return out.WriteRows(dataset, batch)
}
