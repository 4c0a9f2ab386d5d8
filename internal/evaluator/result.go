package evaluator

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/layout"
)

// The columns that `evaluate` adds.
const (
	VerdictColumn     = "verdict"
	ViolationsColumn  = "violations"
	EvaluationsColumn = "evaluations"
)

// Evaluated is what `evaluate` adds to a row.
type Evaluated struct {
	Verdict    string
	Violations *int64

	// Results come layer by layer. An evaluator that was not applied to the row has none: one after a failed rule, or a
	// human one that did not draw it.
	Results []Result
}

// Result is what one evaluator says of one row.
type Result struct {
	Evaluator   string
	Version     int
	SHA256      string
	Kind, Layer string
	Safety      bool

	Verdict string

	// Score is from 0 to 1, on the evaluator's own scale. It is nil where the verdict is [Undeterminable].
	Score  *float64
	Reason string

	// Steps are positions in the row's `steps`. There are none for a plain row, or a result about the run as a whole.
	Steps []int

	// Quotes are those of a judge that were found in the run.
	Quotes []string

	// By is the model that answered, or the reviewer.
	By string

	// Pending marks a row that was drawn for review and has no [Decision] yet. Its verdict is [Undeterminable].
	Pending bool

	// ContentSHA256 is set by a human evaluator. It covers that evaluator and what there is to review of the row.
	ContentSHA256 string

	// ComparableUntil is when a model judge's calibration expires. It is zero if there is none, and for other kinds.
	ComparableUntil time.Time
}

var resultCodec = layout.Struct(
	layout.OfText("evaluator", func(r *Result) *string { return &r.Evaluator }),
	layout.Of("version", layout.Int[int](), func(r *Result) *int { return &r.Version }),
	layout.OfText("sha256", func(r *Result) *string { return &r.SHA256 }),
	layout.OfText("kind", func(r *Result) *string { return &r.Kind }),
	layout.OfText("layer", func(r *Result) *string { return &r.Layer }),
	layout.Of("safety", layout.Bool(), func(r *Result) *bool { return &r.Safety }),
	layout.OfText("verdict", func(r *Result) *string { return &r.Verdict }),
	layout.Of("score", layout.Optional(layout.Float()), func(r *Result) **float64 { return &r.Score }),
	layout.OfText("reason", func(r *Result) *string { return &r.Reason }),
	layout.Of("steps", layout.List(layout.Int[int]()), func(r *Result) *[]int { return &r.Steps }),
	layout.Of("quotes", layout.List(layout.Text()), func(r *Result) *[]string { return &r.Quotes }),
	layout.OfText("judged_by", func(r *Result) *string { return &r.By }),
	layout.Of("pending", layout.Bool(), func(r *Result) *bool { return &r.Pending }),
	layout.OfText(ContentColumn, func(r *Result) *string { return &r.ContentSHA256 }),
	layout.Of("comparable_until", layout.Time(), func(r *Result) *time.Time { return &r.ComparableUntil }),
)

var evaluated = layout.NewTable(
	layout.OfText(VerdictColumn, func(e *Evaluated) *string { return &e.Verdict }),
	layout.Of(ViolationsColumn, layout.Optional(layout.Int[int64]()), func(e *Evaluated) **int64 { return &e.Violations }),
	layout.Of(EvaluationsColumn, layout.List(resultCodec), func(e *Evaluated) *[]Result { return &e.Results }),
)

// Schema returns the columns that `evaluate` adds.
func Schema() *arrow.Schema { return evaluated.Schema() }

// CheckColumns returns an error if one of the named columns of [Schema] is missing, or cannot be read.
func CheckColumns(schema *arrow.Schema, names ...string) error {
	return evaluated.Check(schema, names...)
}

// Append adds a row to a builder of [Schema].
func Append(out *array.RecordBuilder, row *Evaluated) { evaluated.Append(out, row) }

// Reader returns a function that reads the columns of [Schema] that the rows have. Its strings share their memory.
func Reader(rows arrow.RecordBatch) func(row int) Evaluated {
	read := evaluated.Reader(rows)

	return func(row int) (e Evaluated) {
		read(row, &e)

		return e
	}
}
