package history

import (
	"context"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
)

func (h *History) assetsQuery(ctx context.Context) (string, error) {
	events, err := adopted.Read(ctx, h.Catalog)
	if err != nil {
		return "", err
	}

	return rowsQuery(events, `{"entry": "INTEGER", "asset_id": "VARCHAR", "event": "VARCHAR", "source": "VARCHAR",
		"content_sha256": "VARCHAR", "approver": "VARCHAR", "experiment": "VARCHAR", "judgement": "INTEGER",
		"note": "VARCHAR", "recorded_by": "VARCHAR", "recorded_at": "TIMESTAMPTZ"}`)
}
