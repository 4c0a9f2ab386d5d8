package history

import (
	"context"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
)

func (h *History) pipelinesQuery(ctx context.Context) (string, error) {
	type row struct {
		*lake.PipelineVersion

		PromotedBy string      `json:"promoted_by,omitempty"`
		PromotedAt time.Time   `json:"promoted_at,omitzero"`
		History    []lake.Mark `json:"history"`
	}

	versions, err := h.Catalog.PipelineVersions(ctx, "")
	if err != nil {
		return "", err
	}

	rows := make([]row, len(versions))

	for i, v := range versions {
		rows[i] = row{PipelineVersion: v, History: append([]lake.Mark{}, v.Marks...)}
		if n := len(v.Marks); n > 0 {
			rows[i].PromotedBy, rows[i].PromotedAt = v.Marks[n-1].By, v.Marks[n-1].At
		}
	}

	return rowsQuery(rows, `{"pipeline": "VARCHAR", "version": "INTEGER", "status": "VARCHAR", "spec_sha256": "VARCHAR",
		"params": "MAP(VARCHAR, VARCHAR)", "promoted_by": "VARCHAR", "promoted_at": "TIMESTAMPTZ",
		"history": [{"status": "VARCHAR", "by": "VARCHAR", "at": "TIMESTAMPTZ", "note": "VARCHAR"}],
		"last_run_id": "VARCHAR", "last_run_at": "TIMESTAMPTZ"}`)
}
