package history

import (
	"context"
	"time"

	"github.com/rowmill/rowmill/internal/release"
)

func (h *History) releasesQuery(ctx context.Context) (string, error) {
	agents, err := release.Agents(ctx, h.Catalog)
	if err != nil {
		return "", err
	}

	var rows []release.Release
	for _, agent := range agents {
		rows = append(rows, agent.Summaries()...)
	}

	return rowsQuery(rows, `{"agent": "VARCHAR", "release": "INTEGER", "stage": "VARCHAR", "share": "INTEGER",
		"hashes": {"model": "VARCHAR", "harness": "VARCHAR", "prompts": "VARCHAR", "tools": "VARCHAR",
		"runtime": "VARCHAR", "evaluation": "VARCHAR"}, "high_risk": "BOOLEAN", "revision": "VARCHAR", "note": "VARCHAR",
		"created_by": "VARCHAR", "created_at": "TIMESTAMPTZ"}`)
}

func (h *History) releaseEventsQuery(ctx context.Context) (string, error) {
	agents, err := release.Agents(ctx, h.Catalog)
	if err != nil {
		return "", err
	}

	type row struct {
		*release.Event

		// In SQL, check, by and at would need quotes.
		Comparison *release.Comparison `json:"comparison"`
		By         string              `json:"recorded_by"`
		At         time.Time           `json:"recorded_at"`
	}

	var rows []row
	for _, event := range release.History(agents) {
		rows = append(rows, row{event, event.Check, event.By, event.At})
	}

	return rowsQuery(rows, `{"entry": "INTEGER", "agent": "VARCHAR", "event": "VARCHAR", "release": "INTEGER",
		"stable": "INTEGER", "stage": "VARCHAR", "share": "INTEGER", "approver": "VARCHAR", "experiment": "VARCHAR",
		"simulation": "VARCHAR", "comparison": {"verdict": "VARCHAR", "trajectories": "VARCHAR", "measures": [{
		"name": "VARCHAR", "verdict": "VARCHAR", "stable": "DOUBLE", "canary": "DOUBLE", "estimate": "DOUBLE",
		"low": "DOUBLE", "high": "DOUBLE", "bound": "DOUBLE", "unknown": "INTEGER"}]}, "target": "VARCHAR",
		"note": "VARCHAR", "recorded_by": "VARCHAR", "recorded_at": "TIMESTAMPTZ"}`)
}
