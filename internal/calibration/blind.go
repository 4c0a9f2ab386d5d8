package calibration

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/toolloop"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/unfit"
)

// withhold returns the columns that a judge must not see, given those that the labels are made of. It refuses a judge
// that is shown one, since without that it would not be the judge that is later run.
func withhold(e *evaluator.Evaluator, sources []string) ([]string, error) {
	// These say which row it is and how much of it was recorded, but not how it went.
	withheld := slices.DeleteFunc(slices.Clone(sources), func(name string) bool {
		return name == dag.ID || name == trajectory.GapsColumn || name == trajectory.ContentLevelColumn
	})

	// How a run ended gives any label away, and so does an earlier verdict.
	withheld = slices.Concat(withheld, verdictColumns(),
		[]string{trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn, trajectory.RewardColumn})

	for _, name := range shownTo(e) {
		if slices.Contains(withheld, name) {
			return nil, unfit.Errorf("%s is shown the column %q, which tells of the labels; a judge must not see those",
				e.Name, name)
		}
	}

	return withheld, nil
}

func shownTo(e *evaluator.Evaluator) []string {
	shown := []string{"input", "output", trajectory.MessagesColumn}

	if e.Kind == evaluator.Agent {
		shown = append(shown, toolloop.TrajectoryColumns()...)
	}

	if e.Columns == nil {
		return append(shown, items.Rubric, items.ExpectedOutput)
	}

	for _, column := range e.Columns {
		shown = append(shown, column.Name)
	}

	return shown
}

// verdictColumns names those that `evaluate` adds.
func verdictColumns() []string {
	return append(columns.Names(evaluator.Schema()), label.By(evaluator.VerdictColumn))
}

// blind plans the step that leaves the rows of the reference, without what tells of their labels.
func (ref *reference) blind(p dag.Planner) (dag.Shape, error) {
	p.DependsOn(ref.fingerprint())

	schema := arrow.NewSchema(slices.DeleteFunc(p.Schema().Fields(), func(field arrow.Field) bool {
		added := func(name string) bool { return strings.EqualFold(name, field.Name) }

		return slices.Contains(ref.withheld, field.Name) || slices.ContainsFunc(verdictColumns(), added)
	}), nil)

	apply := func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		for row := range in.Len() {
			if _, used := ref.rows[in.ID(row)]; !used {
				in.Drop(row, dag.Drop{Reason: "unlabelled"})
			}
		}

		return columns.Assemble(schema, in.Rows(), nil), nil
	}

	return &dag.Map{Schema: schema, Reads: []string{}, Apply: apply}, nil
}
