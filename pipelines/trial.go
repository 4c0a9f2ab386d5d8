package pipelines

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/specs"
)

// Trial is the account of a run on a few rows. Its Record has no outputs, and is not in the lake.
type Trial struct {
	Record

	Limit int64 `json:"limit"`

	// Previews has one for each sink, and Drops the first of the rows that steps have dropped.
	Previews []Preview   `json:"previews"`
	Drops    []TrialDrop `json:"drops"`
}

// Preview is what a sink would have published.
type Preview struct {
	Step    string `json:"step"`
	Dataset string `json:"dataset"`

	// Count counts its rows, and Rows has the first of them, each a JSON object.
	Count int64             `json:"count"`
	Rows  []json.RawMessage `json:"rows"`
}

// TrialDrop says why a row went, as meta.drops would.
type TrialDrop struct {
	Step   string `json:"step"`
	RowID  string `json:"row_id"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

// mostShown bounds the rows of each preview, and the drops of each step and reason.
const mostShown = 100

// Try runs a spec on the first rows of its input, and publishes nothing. Models are really asked, and their answers are
// all that it leaves in the lake. Errors are as those of [Run].
//
// The limit is on the rows of each source, but for one whose rows are assembled or queried before a model sees them:
// that is read whole, and the limit is on the rows of that step. In both cases, filters that come next are passed
// first. Side inputs are read whole, unless a model is asked about their rows. So is the input of a fit, and one
// that would ask a model without limit is a mistake.
func Try(ctx context.Context, file string, config Config, limit int64) (*Trial, error) {
	if limit < 1 {
		return nil, errors.New("a trial needs a limit of 1 row or more")
	}

	spec, problems, err := parse(file, config)
	if err != nil {
		return nil, err
	}

	trial := &Trial{Record: *newRecord(spec), Limit: limit, Previews: []Preview{}, Drops: []TrialDrop{}}
	if config.traceless = true; config.Started != nil {
		config.Started(trial.Record)
	}

	err = trial.run(ctx, spec, problems, config)
	if _, mistaken := errors.AsType[specs.Problems](err); mistaken {
		return nil, err
	}

	if err != nil {
		trial.fail(causeOf(ctx, err))
	}

	return trial, causeOf(ctx, err)
}

func (t *Trial) run(ctx context.Context, spec *specs.Spec, problems specs.Problems, config Config) error {
	mill, err := start(ctx, spec, config)
	if err != nil {
		return err
	}
	defer mill.Close(ctx)

	plan, err := mill.CompileTrial(ctx, spec, problems, t.Limit)
	if err != nil {
		return err
	}

	outcome, err := mill.Execute(ctx, plan, t.RunID)
	if t.count(outcome); err != nil {
		return err
	}

	for _, output := range outcome.Outputs {
		if err := t.preview(ctx, mill.Lake, output); err != nil {
			return err
		}
	}

	t.end(outcome)

	return t.listDrops(ctx, mill.Lake, outcome.Drops)
}

func (t *Trial) preview(ctx context.Context, from *lake.Lake, output engine.Output) error {
	p := Preview{Step: output.Step, Dataset: output.Name, Count: output.Segment.Rows, Rows: []json.RawMessage{}}

	version := &lake.Version{Segments: []lake.Segment{output.Segment}}
	version.Layout = output.Layout

	err := shards.All(version).Scan(ctx, from, func(batch shards.Batch) error {
		for row := 0; row < batch.Len() && len(p.Rows) < mostShown; row++ {
			if batch.Rows == nil {
				p.Rows = append(p.Rows, batch.Lines[row])
			} else {
				p.Rows = append(p.Rows, columns.AppendRowJSON(nil, batch.Rows, row))
			}
		}

		return nil
	})

	t.Previews = append(t.Previews, p)

	return err
}

func (t *Trial) listDrops(ctx context.Context, from *lake.Lake, files []lake.File) (err error) {
	listed := map[[2]string]int{}

	for i := 0; i < len(files) && err == nil; i++ {
		err = from.ScanDrops(ctx, files[i], func(_ int64, d lake.Drop) error {
			kind := [2]string{d.Step, d.Reason}

			if listed[kind]++; listed[kind] <= mostShown && d.Reason != lake.Merged && d.Reason != engine.OverLimit {
				t.Drops = append(t.Drops, TrialDrop{Step: d.Step, RowID: d.RowID, Reason: d.Reason, Detail: d.Detail})
			}

			return nil
		})
	}

	return err
}
