package collect

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/rowmill/rowmill/internal/lake"
)

// abandonedError is what the record of a dead run is given as its error.
const abandonedError = "abandoned: its process ended without a word"

var errEnded = errors.New("the run has ended")

// running returns the runs that have not said that they ended, oldest first.
func running(ctx context.Context, c *lake.Catalog) (ids []string, _ error) {
	for run, err := range c.Runs(ctx) {
		if err != nil {
			return nil, err
		}

		if isRunning(run) {
			ids = append(ids, run.ID)
		}
	}

	slices.Reverse(ids)

	return ids, nil
}

func isRunning(run *lake.Run) bool {
	var record struct {
		Status string `json:"status"`
	}

	return json.Unmarshal(run.Record, &record) == nil && record.Status == "running"
}

// abandoned returns the runs that were running before the heartbeats were read, had none, and still have not ended.
func (c *collector) abandoned(ctx context.Context) ([]string, error) {
	ids := []string{}

	for _, id := range c.running {
		run, err := c.catalog.Run(ctx, id)
		if err != nil {
			return nil, err
		}

		if isRunning(run) && !c.processes[id].Alive {
			ids = append(ids, id)
		}
	}

	return ids, nil
}

// bury records runs as failed, and returns those that did not end by themselves first. Then it removes the last traces
// of dead processes.
func (c *collector) bury(ctx context.Context, ids []string) ([]string, error) {
	buried := []string{}

	for _, id := range ids {
		if err := c.fail(ctx, id); err == nil {
			buried = append(buried, id)
		} else if !errors.Is(err, errEnded) {
			return buried, err
		}
	}

	var beats []lake.Listed

	for _, p := range c.processes {
		if !p.Alive {
			p.RemoveScratch()
			beats = append(beats, p.Beats...)
		}
	}

	return buried, c.lake.Discard(ctx, beats)
}

// fail records one run as failed. If it lives after all, its own last record will take the place of this one.
func (c *collector) fail(ctx context.Context, id string) error {
	var record map[string]any

	stillRunning := func(ctx context.Context, catalog *lake.Catalog) error {
		run, err := catalog.Run(ctx, id)
		if err != nil {
			return err
		}

		if !isRunning(run) {
			return errEnded
		}

		var fields map[string]json.RawMessage

		err = json.Unmarshal(run.Record, &fields)
		record = map[string]any{}

		for name, value := range fields {
			record[name] = value
		}

		record["status"], record["error"] = "failed", abandonedError

		return err
	}

	return c.lake.Publish(ctx, c.catalog, lake.Report{
		RunID: id, Guards: []lake.Guard{stillRunning}, Record: func([]*lake.Summary) any { return record },
	})
}
