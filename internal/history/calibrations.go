package history

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/lake"
)

// Calibrations returns those of an evaluator, oldest first. Without a name they are those of all, by name.
func (h *History) Calibrations(ctx context.Context, name string) (all []standing.Attempt, err error) {
	events, err := h.Catalog.Events(ctx, lake.Journal{Topic: standing.Topic, Name: name})
	if err != nil {
		return nil, err
	}

	for _, e := range events {
		attempts, err := standing.Attempts(e.Name, []dag.Event{{Kind: e.Kind, Body: e.Body, By: e.By, At: e.At}})
		if err != nil {
			return nil, err
		}

		all = append(all, attempts...)
	}

	return all, nil
}

func (h *History) calibrationsQuery(ctx context.Context) (string, error) {
	const interval = `{"estimate": "DOUBLE", "low": "DOUBLE", "high": "DOUBLE"}`

	attempts, err := h.Calibrations(ctx, "")
	if err != nil {
		return "", err
	}

	return rowsQuery(attempts, `{"evaluator": "VARCHAR", "version": "INTEGER", "sha256": "VARCHAR", "model": "VARCHAR",
		"calibrated_by": "VARCHAR", "calibrated_at": "TIMESTAMPTZ", "passed": "BOOLEAN", "expires": "TIMESTAMPTZ",
		"shortfalls": ["VARCHAR"], "samples": {"good": "VARCHAR", "bad": "VARCHAR", "incomplete": "VARCHAR"},
		"kappa": `+interval+`, "sensitivity": `+interval+`, "specificity": `+interval+`,
		"true_positives": "BIGINT", "false_negatives": "BIGINT", "false_positives": "BIGINT", "true_negatives": "BIGINT",
		"counts": "MAP(VARCHAR, MAP(VARCHAR, BIGINT))", "reference": {"dataset": "VARCHAR", "content_sha256": "VARCHAR",
		"label_columns": ["VARCHAR"], "reviews": "VARCHAR", "reviews_sha256": "VARCHAR", "labelled_by": "VARCHAR"},
		"verdicts": "VARCHAR", "run_id": "VARCHAR"}`)
}
