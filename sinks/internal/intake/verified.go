package intake

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Verifier says which trajectories are exported, and which are dropped as [Unverified].
type Verifier struct {
	// condition is nil where the rule holds.
	condition dag.Expr
	rule      func(*trajectory.Trajectory) bool
}

// NewVerifier binds a sink's option `verified`. If that is not given, the rule decides. It sees only a trajectory's
// outcome and the outcome's source.
func NewVerifier(p dag.Planner, verified specs.Expr, rule func(*trajectory.Trajectory) bool) Verifier {
	if verified.Given() {
		return Verifier{condition: p.Condition(verified)}
	}

	if err := trajectory.Check(p.Schema(), trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn); err != nil {
		p.Errorf("", "cannot tell which trajectories are verified: %v; keep the column, or set `verified`", err)
	}

	return Verifier{rule: rule}
}

// Eval returns the verdict on each of the rows.
func (v Verifier) Eval(ctx context.Context, rows arrow.RecordBatch) (func(row int) bool, error) {
	if v.condition == nil {
		reader := trajectory.NewReader(rows, trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn)

		return func(row int) bool { return v.rule(reader.At(row)) }, nil
	}

	values, err := v.condition.Eval(ctx, rows)
	if err != nil {
		return nil, err
	}

	return func(row int) bool { return values.IsValid(row) && values.(*array.Boolean).Value(row) }, nil
}

// Advise says what to do if the export is empty for want of verified trajectories.
func (v Verifier) Advise(export dag.Export) {
	switch {
	case export.Exported() > 0 || export.Dropped(Unverified) == 0:
	case v.condition != nil:
		export.Warn("nothing was exported, as `verified` holds for no trajectory")
	default:
		export.Warn("nothing was exported, as no trajectory has a verified outcome. To supply outcomes, join your " +
			"ledger with an `outcomes` step, or set `outcome` and `outcome_source` on each run's root span or " +
			"chat record. To export unchecked runs, set `verified: true`")
	}
}
