package profile

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// UsualDataset is the one that profiles are kept in, unless the user names another.
const UsualDataset = "profiles"

// UserColumn says, with the tenant's, whose a row is.
const UserColumn = "user_id"

// DecisionsOf names the dataset that has the decisions on a dataset of profiles.
func DecisionsOf(profiles string) string { return profiles + "_decisions" }

// Observations returns the layout of a dataset of profiles.
func Observations() layout.Table[Observation] { return layout.NewTable(observationFields()...) }

// Decisions returns the layout of a dataset of decisions.
func Decisions() layout.Table[Decision] { return layout.NewTable(decisionFields()...) }

// Check returns an error unless a dataset has all the columns of a layout.
func Check[T any](table layout.Table[T], dataset string, schema *arrow.Schema) error {
	if err := table.Check(schema, columns.Names(table.Schema())...); err != nil {
		return fmt.Errorf("%s was not made by `profile`, or has lost columns since: %w", dataset, err)
	}

	return nil
}

// Record is an observation or a decision on its way through a pipeline. Each is one column there, so that none of its
// fields meets a column of the rows that it is stacked with.
type Record struct {
	ID          string
	Observation *Observation
	Decision    *Decision
}

// The columns of a [Record], beside _id.
const (
	ObservationColumn = "profile_observation"
	DecisionColumn    = "profile_decision"
)

// Records returns the layout of rows that each hold a record.
func Records() layout.Table[Record] {
	return layout.NewTable(
		layout.OfText("_id", func(r *Record) *string { return &r.ID }),
		layout.Of(ObservationColumn, layout.Optional(layout.Struct(observationFields()...)),
			func(r *Record) **Observation { return &r.Observation }),
		layout.Of(DecisionColumn, layout.Optional(layout.Struct(decisionFields()...)),
			func(r *Record) **Decision { return &r.Decision }),
	)
}

// User returns whose the record is.
func (r *Record) User() User {
	if r.Decision != nil {
		return r.Decision.User
	}

	return r.Observation.User
}

func observationFields() []layout.Field[Observation] {
	mark := layout.Struct(
		layout.OfText("source", func(m *Mark) *string { return &m.Source }),
		layout.OfText("model", func(m *Mark) *string { return &m.Model }),
		layout.OfText("prompt_sha256", func(m *Mark) *string { return &m.PromptSHA256 }),
	)

	return []layout.Field[Observation]{
		layout.OfText("_id", func(o *Observation) *string { return &o.ID }),
		layout.OfText(trajectory.TenantColumn, func(o *Observation) *string { return &o.User.Tenant }),
		layout.OfText(UserColumn, func(o *Observation) *string { return &o.User.ID }),
		layout.OfText("key", func(o *Observation) *string { return &o.Key }),
		layout.OfText("value", func(o *Observation) *string { return &o.Value }),
		layout.OfText("status", func(o *Observation) *string { return &o.Status }),
		layout.OfText("channel", func(o *Observation) *string { return &o.Channel }),
		number("version", func(o *Observation) *int { return &o.Version }),
		layout.OfText(trajectory.IDColumn, func(o *Observation) *string { return &o.TrajectoryID }),
		layout.OfText(trajectory.TaskRunColumn, func(o *Observation) *string { return &o.TaskRunID }),
		layout.Of("observed_at", layout.Time(), func(o *Observation) *time.Time { return &o.At }),
		layout.OfText("quote", func(o *Observation) *string { return &o.Quote }),
		layout.Of("confidence", layout.Optional(layout.Float()), func(o *Observation) **float64 { return &o.Confidence }),
		layout.Of(label.By("value"), layout.Optional(mark), func(o *Observation) **Mark { return &o.By }),
		number("min_runs", func(o *Observation) *int { return &o.Threshold.Runs }),
		layout.Of("min_share", layout.NullIfZero(layout.Float()),
			func(o *Observation) *float64 { return &o.Threshold.Share }),
	}
}

func decisionFields() []layout.Field[Decision] {
	return []layout.Field[Decision]{
		layout.OfText("_id", func(d *Decision) *string { return &d.ID }),
		layout.OfText(trajectory.TenantColumn, func(d *Decision) *string { return &d.User.Tenant }),
		layout.OfText(UserColumn, func(d *Decision) *string { return &d.User.ID }),
		number("version", func(d *Decision) *int { return &d.Version }),
		layout.OfText("decision", func(d *Decision) *string { return &d.Kind }),
		layout.OfText("key", func(d *Decision) *string { return &d.Key }),
		layout.OfText("value", func(d *Decision) *string { return &d.Value }),
		layout.OfText(trajectory.IDColumn, func(d *Decision) *string { return &d.TrajectoryID }),
		layout.Of("to_version", layout.Optional(layout.Int[int]()), func(d *Decision) **int { return &d.To }),
		number("seen_version", func(d *Decision) *int { return &d.Seen }),
		layout.OfText("decided_by", func(d *Decision) *string { return &d.By }),
		layout.Of("decided_at", layout.Time(), func(d *Decision) *time.Time { return &d.At }),
	}
}

func number[T any](name string, at func(*T) *int) layout.Field[T] {
	return layout.Of(name, layout.NullIfZero(layout.Int[int]()), at)
}
