package evaluator

import (
	"time"

	"github.com/rowmill/rowmill/internal/layout"
)

// The columns of reviewers' decisions, beside [VerdictColumn].
const (
	RowIDColumn      = "row_id"
	EvaluatorColumn  = "evaluator"
	ContentColumn    = "content_sha256"
	ReasonColumn     = "reason"
	StepsColumn      = "steps"
	ReviewerColumn   = "reviewer"
	ReviewedAtColumn = "reviewed_at"
)

// UsualReviews is the dataset that decisions are kept in, unless the user names another.
const UsualReviews = "reviews"

// Decision is a reviewer's verdict on a row whose [Result] was pending. It counts only while the row's _id, the
// evaluator's name and the result's ContentSHA256 are all as here. Of several, the latest counts.
type Decision struct {
	RowID, Evaluator, ContentSHA256 string

	Verdict, Reason string

	// Steps are as in [Result]. Their column may be absent.
	Steps []int

	Reviewer   string
	ReviewedAt time.Time
}

// Decisions returns the layout of rows that each hold a decision.
func Decisions() layout.Table[Decision] {
	return layout.NewTable(
		layout.OfText(RowIDColumn, func(d *Decision) *string { return &d.RowID }),
		layout.OfText(EvaluatorColumn, func(d *Decision) *string { return &d.Evaluator }),
		layout.OfText(ContentColumn, func(d *Decision) *string { return &d.ContentSHA256 }),
		layout.OfText(VerdictColumn, func(d *Decision) *string { return &d.Verdict }),
		layout.OfText(ReasonColumn, func(d *Decision) *string { return &d.Reason }),
		layout.Of(StepsColumn, layout.List(layout.Int[int]()), func(d *Decision) *[]int { return &d.Steps }),
		layout.OfText(ReviewerColumn, func(d *Decision) *string { return &d.Reviewer }),
		layout.Of(ReviewedAtColumn, layout.Time(), func(d *Decision) *time.Time { return &d.ReviewedAt }),
	)
}
