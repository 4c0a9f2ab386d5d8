package history

import (
	"context"
	"time"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/experiment/uses"
	"github.com/rowmill/rowmill/internal/gate"
)

func (h *History) experimentsQuery(ctx context.Context) (string, error) {
	type row struct {
		*experiment.Experiment

		Items      string       `json:"items"`
		Judgements int          `json:"judgements"`
		Verdict    gate.Verdict `json:"verdict,omitempty"`
		Results    string       `json:"results,omitempty"`
		JudgedAt   time.Time    `json:"judged_at,omitzero"`
	}

	all, err := experiment.All(ctx, h.Catalog)
	if err != nil {
		return "", err
	}

	rows := make([]row, len(all))

	for i, e := range all {
		e.Text = "" // the table has none
		rows[i] = row{Experiment: e, Items: e.Items.Ref, Judgements: len(e.Judgements)}

		if latest := e.Latest(); latest != nil {
			rows[i].Verdict, rows[i].Results, rows[i].JudgedAt = latest.Verdict, latest.Results, latest.At
		}
	}

	return rowsQuery(rows, `{"name": "VARCHAR", "description": "VARCHAR", "plan_sha256": "VARCHAR", "items": "VARCHAR",
		"trials": "INTEGER", "arms": "JSON", "thresholds": "JSON",
		"evaluators": [{"name": "VARCHAR", "version": "INTEGER", "kind": "VARCHAR", "sha256": "VARCHAR"}],
		"registered_by": "VARCHAR", "registered_at": "TIMESTAMPTZ",
		"judgements": "INTEGER", "verdict": "VARCHAR", "results": "VARCHAR", "judged_at": "TIMESTAMPTZ"}`)
}

func (h *History) judgementsQuery(ctx context.Context) (string, error) {
	type row struct {
		Experiment string `json:"experiment"`
		experiment.Judged
		Gates []gate.Named `json:"gates"`
	}

	all, err := experiment.All(ctx, h.Catalog)
	if err != nil {
		return "", err
	}

	var rows []row

	for _, e := range all {
		for _, judged := range e.Judgements {
			rows = append(rows, row{e.Name, judged, judged.Gates.All()})
		}
	}

	return rowsQuery(rows, `{"experiment": "VARCHAR", "judgement": "INTEGER", "results": "VARCHAR", "verdict": "VARCHAR",
		"gates": [{"name": "VARCHAR", "verdict": "VARCHAR", "estimate": "DOUBLE", "low": "DOUBLE", "high": "DOUBLE",
		"reason": "VARCHAR"}], "not_comparable": ["VARCHAR"], "judged_by": "VARCHAR", "judged_at": "TIMESTAMPTZ"}`)
}

func (h *History) usesQuery(ctx context.Context) (string, error) {
	all, err := uses.All(ctx, h.Catalog)
	if err != nil {
		return "", err
	}

	return rowsQuery(all, `{"items": "VARCHAR", "items_sha256": "VARCHAR", "experiment": "VARCHAR", "results": "VARCHAR",
		"used_by": "VARCHAR", "used_at": "TIMESTAMPTZ"}`)
}

func (h *History) evolutionsQuery(ctx context.Context) (string, error) {
	all, err := uses.Tunings(ctx, h.Catalog, "")
	if err != nil {
		return "", err
	}

	return rowsQuery(all, `{"evolution": "VARCHAR", "items": "VARCHAR", "search_sha256": "VARCHAR", "calls": "BIGINT",
		"run_by": "VARCHAR", "run_at": "TIMESTAMPTZ"}`)
}

func (h *History) trialsQuery(ctx context.Context) (string, error) {
	all, err := experiment.StoredTrials(ctx, h.Catalog, "")
	if err != nil {
		return "", err
	}

	return rowsQuery(all, `{"experiment": "VARCHAR", "trials": "BIGINT", "stored_by": "VARCHAR",
		"stored_at": "TIMESTAMPTZ"}`)
}
