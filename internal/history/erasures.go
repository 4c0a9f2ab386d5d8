package history

import (
	"context"
	"encoding/json"
	"time"
)

func (h *History) erasuresQuery(ctx context.Context) (string, error) {
	type row struct {
		Number    int             `json:"number"`
		By        string          `json:"erased_by"`
		At        time.Time       `json:"erased_at"`
		Removed   int64           `json:"rows_removed"`
		Finished  bool            `json:"finished"`
		Unreached json.RawMessage `json:"unreached"`
	}

	erasures, err := h.Catalog.Erasures(ctx)
	if err != nil {
		return "", err
	}

	rows := make([]row, len(erasures))
	for i, e := range erasures {
		rows[i] = row{e.Count, e.By, e.At, e.Removed, e.Purged, e.Unreached}
	}

	return rowsQuery(rows, `{"number": "INTEGER", "erased_by": "VARCHAR", "erased_at": "TIMESTAMPTZ",
		"rows_removed": "BIGINT", "finished": "BOOLEAN", "unreached": [{"kind": "VARCHAR", "dataset": "VARCHAR",
		"where": "VARCHAR", "host": "VARCHAR", "by": "VARCHAR", "at": "TIMESTAMPTZ"}]}`)
}
