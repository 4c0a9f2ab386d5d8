package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/pipelines"
)

// Result is one trial, and what the evaluators have said of it.
type Result struct {
	Item, Arm string
	Trial     int

	evaluator.Evaluated

	Messages []trajectory.Message
	Failure  *arm.Failure
}

// Judged is what [Judge] has found.
type Judged struct {
	// Results are ordered by item_id, arm and trial.
	Results []Result

	// Lost has the trials without a result: the first cause that was given for each reason.
	Lost map[string]string
}

// Judge is like [Run], but returns the results and publishes nothing. Only the trials and the judges' answers stay in
// the lake.
func Judge(ctx context.Context, job *Job, config pipelines.Config) (*Judged, error) {
	r := &run{Job: new(*job), config: config, judged: &collector{}}
	if _, err := r.start(ctx); err != nil {
		return nil, err
	}

	slices.SortFunc(r.judged.Results, func(a, b Result) int {
		return cmp.Or(strings.Compare(a.Item, b.Item), strings.Compare(a.Arm, b.Arm), cmp.Compare(a.Trial, b.Trial))
	})

	return &r.judged.Judged, nil
}

// collector takes the place of the dataset.
type collector struct {
	Judged

	mutex sync.Mutex
}

// collect runs the pipeline as a trial, which reuses no work, so that every row passes the collector.
func (r *run) collect(ctx context.Context, spec adhoc.Spec) error {
	tried, err := adhoc.Try(ctx, r.config, spec, r.items.version.Rows)
	if err != nil {
		return err
	}

	r.judged.Lost = map[string]string{}

	for _, drop := range slices.Backward(tried.Drops) {
		if drop.Reason != notChosen && drop.Reason != lake.Merged {
			r.judged.Lost[drop.Reason] = drop.Detail
		}
	}

	return nil
}

func (r *run) planCollector(p dag.Planner) (dag.Shape, error) {
	byRow := r.byRowID()

	observe := func(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		verdicts, runs := evaluator.Reader(in.Rows()), trajectory.NewReader(in.Rows(), trajectory.MessagesColumn)

		r.judged.mutex.Lock()
		defer r.judged.mutex.Unlock()

		for row := range in.Len() {
			t := byRow[in.ID(row)]

			rec, err := r.reload(ctx, t)
			if err != nil {
				return nil, err
			}

			r.judged.Results = append(r.judged.Results, Result{
				t.item.id, r.Arms[t.arm].Name, t.number, verdicts(row), runs.At(row).Messages, rec.Failure,
			})
		}

		return columns.Take(in.Rows(), nil), nil
	}

	return &dag.Gate{
		Findings: p.Schema(), Observe: observe, Judge: func(context.Context, dag.Rows, func(string)) error { return nil },
	}, nil
}
