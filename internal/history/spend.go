package history

import (
	"context"
	"time"

	"github.com/rowmill/rowmill/pipelines"
)

// spendQuery has a row for each run, step and role.
func (h *History) spendQuery(ctx context.Context) (string, error) {
	type row struct {
		pipelines.Spend

		RunID     string    `json:"run_id"`
		Pipeline  string    `json:"pipeline"`
		StartedAt time.Time `json:"started_at"`

		// Unlike the record's, it is there when it is 0.
		EstimatedCalls int64 `json:"estimated_calls"`
	}

	runs, err := h.oldestFirst(ctx)
	if err != nil {
		return "", err
	}

	var rows []row

	for _, run := range runs {
		for _, step := range run.Steps {
			for _, spend := range step.Models {
				spend.Step = step.ID
				rows = append(rows, row{spend, run.RunID, run.Pipeline, run.StartedAt, spend.EstimatedCalls})
			}
		}
	}

	return rowsQuery(rows, `{"run_id": "VARCHAR", "pipeline": "VARCHAR", "started_at": "TIMESTAMPTZ", "step": "VARCHAR",
		"role": "VARCHAR", "model": "VARCHAR", "calls": "BIGINT", "retries": "BIGINT", "cached": "BIGINT",
		"failures": "BIGINT", "input_tokens": "BIGINT", "output_tokens": "BIGINT", "estimated_calls": "BIGINT",
		"cost": "DOUBLE"}`)
}
