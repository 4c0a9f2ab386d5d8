// Package recall finds the past cases that are like a task, and says what they advise.
//
// A [Builder] takes cases and gives an [Index], which answers a [Query] with [Advice]. Each tenant has an index of its
// own inside it, so that nothing of one, not even how often it uses a word, bears on what another is told. A query
// does a bounded amount of work, however many cases there are. docs/cases.md has the method.
package recall

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The columns that the `cases` module adds to a trajectory, and the one that `embed` does.
const (
	TextColumn        = "task_text"
	FingerprintColumn = "task_fingerprint"
	ActionsColumn     = "task_actions"
	GroundTruthColumn = "ground_truth"
	CritiqueColumn    = "critique"
	VectorColumn      = "embedding"
)

// The values of [Case.GroundTruth].
const (
	Verified = "verified"
	Proxy    = "proxy"
	Unknown  = "unknown"
)

// Case is a past run, as far as recall needs it.
type Case struct {
	// ID is that of the trajectory.
	ID, TenantID, UserID, TaskID string

	Text        string
	Fingerprint Fingerprint
	Actions     []Step

	Outcome, GroundTruth string
	Cost                 *float64

	// Critique is a model's opinion of the run, if one was asked for.
	Critique string

	// Vector is the case's embedding, if it has one, and VectorModel the model that made it.
	Vector      []float64
	VectorModel string
}

// Step is a call of a tool.
type Step struct {
	Action string `json:"action"`
	Failed bool   `json:"failed,omitempty"`
}

// Added is the layout of the columns that make a case of a trajectory.
func Added() layout.Table[Case] { return layout.NewTable(addedFields()...) }

func addedFields() []layout.Field[Case] {
	text := layout.NullIfZero(layout.Text())

	return []layout.Field[Case]{
		layout.Of(TextColumn, text, func(c *Case) *string { return &c.Text }),
		layout.Of(FingerprintColumn, layout.Struct(
			layout.Of("kind", text, func(f *Fingerprint) *string { return &f.Kind }),
			layout.Of("failure_mode", text, func(f *Fingerprint) *string { return &f.FailureMode }),
			layout.Of("tools", layout.List(layout.Text()), func(f *Fingerprint) *[]string { return &f.Tools }),
		), func(c *Case) *Fingerprint { return &c.Fingerprint }),
		layout.Of(ActionsColumn, layout.List(layout.Struct(
			layout.Of("action", layout.Text(), func(s *Step) *string { return &s.Action }),
			layout.Of("failed", layout.Bool(), func(s *Step) *bool { return &s.Failed }),
		)), func(c *Case) *[]Step { return &c.Actions }),
		layout.Of(GroundTruthColumn, text, func(c *Case) *string { return &c.GroundTruth }),
	}
}

// table is the layout of all that is read of a case.
func table() layout.Table[Case] {
	text := layout.Text()

	return layout.NewTable(append(addedFields(),
		layout.Of(trajectory.IDColumn, text, func(c *Case) *string { return &c.ID }),
		layout.Of(trajectory.TenantColumn, text, func(c *Case) *string { return &c.TenantID }),
		layout.Of("user_id", text, func(c *Case) *string { return &c.UserID }),
		layout.Of(trajectory.TaskColumn, text, func(c *Case) *string { return &c.TaskID }),
		layout.Of(trajectory.OutcomeColumn, text, func(c *Case) *string { return &c.Outcome }),
		layout.Of("cost", layout.Optional(layout.Float()), func(c *Case) **float64 { return &c.Cost }),
		layout.Of(CritiqueColumn, text, func(c *Case) *string { return &c.Critique }),
		layout.Of(VectorColumn, layout.Floats(), func(c *Case) *[]float64 { return &c.Vector }),
		layout.Of(label.By(VectorColumn), layout.Struct(
			layout.Of("model", text, func(model *string) *string { return model }),
		), func(c *Case) *string { return &c.VectorModel }),
	)...)
}

// Columns names those of a dataset that [Reader] reads. It fails if the rows are not cases. The tenant's and the
// user's columns must be there, since rows that have lost them would be served to anyone.
func Columns(schema *arrow.Schema) ([]string, error) {
	names := []string{
		TextColumn, FingerprintColumn, ActionsColumn, GroundTruthColumn,
		trajectory.IDColumn, trajectory.TenantColumn, "user_id", trajectory.OutcomeColumn,
	}

	for _, name := range []string{trajectory.TaskColumn, "cost", CritiqueColumn, VectorColumn, label.By(VectorColumn)} {
		if schema.HasField(name) {
			names = append(names, name)
		}
	}

	if err := table().Check(schema, names...); err != nil {
		return nil, fmt.Errorf("the rows are not cases as the `cases` module makes them: %w", err)
	}

	return names, nil
}

// Reader returns a function that reads the case in a row. Its strings share the batch's memory.
func Reader(rows arrow.RecordBatch) func(row int) *Case {
	read := table().Reader(rows)

	return func(row int) *Case {
		var c Case

		read(row, &c)

		return &c
	}
}
