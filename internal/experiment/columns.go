package experiment

import (
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/items"
)

// The columns of results, which have one row for each trial. Only the item, the arm and the verdict must be there;
// whatever else is absent or null is not known.
const (
	ItemColumn = items.ID
	ArmColumn  = "arm"

	// TrialColumn counts from 0 or from 1.
	TrialColumn = "trial"

	VerdictColumn     = evaluator.VerdictColumn
	CostColumn        = "cost"
	DurationColumn    = "duration_ms"
	ViolationsColumn  = evaluator.ViolationsColumn
	TimedOutColumn    = "timed_out"
	RetriesColumn     = "retries"
	EvaluationsColumn = evaluator.EvaluationsColumn

	// ExperimentColumn and PlanColumn say what the results were made for: the experiment's name, and the SHA256 of its
	// [Registration]. Rows that have the latter may equal older ones, as those of a deterministic agent do.
	ExperimentColumn = "experiment"
	PlanColumn       = "plan_sha256"
)
