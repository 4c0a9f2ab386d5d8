package judge

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/draw"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

const riskColumn = "risk"

// human draws rows for review, and gives them what reviewers have decided.
type human struct {
	*evaluator.Evaluator
	clerk

	// risk is nil if the rows have none.
	risk    dag.Expr
	seed    int64
	reviews *reviews
}

func bindHuman(p dag.Planner, e *evaluator.Evaluator, reviews *reviews, seed int64) grader {
	h := &human{Evaluator: e, clerk: bindClerk(p, e), seed: seed, reviews: reviews}

	if e.Risk.Given() {
		h.risk = p.Text(e.Risk)
	} else if p.Schema().HasField(riskColumn) {
		h.risk = p.Text(specs.Expr{SQL: riskColumn, At: e.Locate("risk")})
	}

	return h
}

func (h *human) reads() []string {
	if h.risk == nil {
		return h.clerk.reads()
	}

	return slices.Concat(h.clerk.reads(), h.risk.Columns())
}

func (h *human) grade(ctx context.Context, in dag.Batch, rows []int) ([]finding, error) {
	risks, err := evalIfGiven(ctx, h.risk, in)
	if err != nil {
		return nil, err
	}

	dossierAt, findings := h.open(in.Rows()), make([]finding, len(rows))

	for at, row := range rows {
		level, rate := h.rateOf(columns.Spelled(risks, row))
		if level == trajectory.Unknown && rate == 1 {
			in.Warn("the risk of some rows is not known, so " + h.Name + " draws all of those; set its `risk` or " +
				"`rates.unknown`")
		}

		// A decision counts also on a row that was not drawn, and is asked for anew once its row has changed.
		decisions := h.reviews.decisions[subject{in.ID(row), h.Name}]
		if len(decisions) > 0 || draw.NewTicket("review", h.seed, in.ID(row)).Point() < rate {
			findings[at].Result = review(decisions, dossierAt(row).hash(h.SHA256), level)
		}
	}

	return findings, nil
}

func (h *human) rateOf(risk string) (level string, rate float64) {
	switch level := trajectory.ParseRisk(risk); level {
	case trajectory.HighRisk:
		return level, h.Rates.High
	case trajectory.MediumRisk:
		return level, h.Rates.Medium
	case trajectory.LowRisk:
		return level, h.Rates.Low
	default:
		return trajectory.Unknown, h.Rates.Unknown
	}
}

// review returns the result of a row that has the given content.
func review(decisions map[string]evaluator.Decision, content, level string) (result evaluator.Result) {
	switch d, decided := decisions[content]; {
	case decided:
		result = evaluator.Result{
			Verdict: d.Verdict, Reason: cmp.Or(d.Reason, "the reviewer gave no reason"), Steps: d.Steps, By: d.Reviewer,
		}
	case len(decisions) > 0:
		result = unknown("it waits for another review, as the row or the evaluator has changed since the last")
	default:
		result = unknown("it waits for a review, as one drawn from the rows of %s risk", level)
	}

	result.ContentSHA256, result.Pending = content, result.By == ""

	return result
}
