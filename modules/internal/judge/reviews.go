package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/specs"
)

// subject is what a decision is on.
type subject struct{ row, evaluator string }

// reviews is what reviewers have decided.
type reviews struct {
	// table is nil if the step has none.
	table dag.Table

	// decisions has the one that counts for each content that a subject has had. Only load writes to it.
	decisions map[subject]map[string]evaluator.Decision
}

func planReviews(p dag.Planner, step specs.StepRef) *reviews {
	if step.ID == "" {
		return &reviews{}
	}

	table := p.Table(step)

	// One that is there must be readable: without its time, an old decision could stand for the latest.
	names := slices.DeleteFunc(columns.Names(evaluator.Decisions().Schema()), func(name string) bool {
		optional := name == evaluator.StepsColumn || name == evaluator.ReasonColumn || name == evaluator.ReviewedAtColumn

		return optional && !table.Schema().HasField(name)
	})

	if err := evaluator.Decisions().Check(table.Schema(), names...); err != nil {
		p.Errorf("reviews", "the rows of %s are no decisions, such as `rowmill review import` makes: %v", step.ID, err)
	} else if label.Is(table.Schema(), evaluator.VerdictColumn) {
		p.Errorf("reviews", "a model wrote the verdicts of %s, so they are no human review", step.ID)
	}

	return &reviews{table: table}
}

func (r *reviews) load(ctx context.Context) error {
	if r.table == nil {
		return nil
	}

	r.decisions = map[subject]map[string]evaluator.Decision{}

	return r.table.Scan(ctx, func(rows arrow.RecordBatch) error {
		read := evaluator.Decisions().Reader(rows)

		for row := range int(rows.NumRows()) {
			var d evaluator.Decision

			read(row, &d)

			if err := r.add(d); err != nil {
				return fmt.Errorf("the review %s %w", columns.Spelled(columns.Named(rows, dag.ID), row), err)
			}
		}

		return nil
	})
}

// add keeps a decision unless there is a later one, or a worse one of the same time. An error follows its name.
func (r *reviews) add(d evaluator.Decision) error {
	d.Verdict, d.Reviewer = strings.ToLower(strings.TrimSpace(d.Verdict)), strings.TrimSpace(d.Reviewer)

	switch {
	case d.Verdict == "":
		return nil
	case !slices.Contains(evaluator.Verdicts(), d.Verdict):
		return fmt.Errorf("has a verdict that is none of %s", strings.Join(evaluator.Verdicts(), ", "))
	case d.RowID == "" || d.Evaluator == "" || d.ContentSHA256 == "" || d.Reviewer == "":
		return fmt.Errorf("needs all of %s, %s, %s and %s", evaluator.RowIDColumn, evaluator.EvaluatorColumn,
			evaluator.ContentColumn, evaluator.ReviewerColumn)
	}

	on := subject{d.RowID, d.Evaluator}
	if r.decisions[on] == nil {
		r.decisions[on] = map[string]evaluator.Decision{}
	}

	other, has := r.decisions[on][d.ContentSHA256]
	worse := evaluator.Worse(other.Verdict, d.Verdict) == d.Verdict

	if !has || d.ReviewedAt.After(other.ReviewedAt) || d.ReviewedAt.Equal(other.ReviewedAt) && worse {
		r.decisions[on][d.ContentSHA256] = d
	}

	return nil
}
