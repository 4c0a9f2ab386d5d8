package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// facts are what a result says beyond its trajectory and its item.
type facts struct {
	experiment, plan, arm, trialID string
	seed                           int64

	timedOut        bool
	retries         *int64
	failure, detail string
	finalState      string
}

var factsTable = layout.NewTable(
	layout.OfText(experiment.ExperimentColumn, func(f *facts) *string { return &f.experiment }),
	layout.OfText(experiment.PlanColumn, func(f *facts) *string { return &f.plan }),
	layout.OfText(experiment.ArmColumn, func(f *facts) *string { return &f.arm }),
	layout.OfText("trial_id", func(f *facts) *string { return &f.trialID }),
	layout.Of("seed", layout.Int[int64](), func(f *facts) *int64 { return &f.seed }),
	layout.Of(experiment.TimedOutColumn, layout.Bool(), func(f *facts) *bool { return &f.timedOut }),
	layout.Of(experiment.RetriesColumn, layout.Optional(layout.Int[int64]()),
		func(f *facts) **int64 { return &f.retries }),
	layout.OfText("failure", func(f *facts) *string { return &f.failure }),
	layout.OfText("failure_detail", func(f *facts) *string { return &f.detail }),
	layout.OfText("final_state", func(f *facts) *string { return &f.finalState }),
)

// outcome is a verdict in the words of a trajectory.
type outcome struct{ name, source string }

var outcomeTable = layout.NewTable(
	layout.OfText(trajectory.OutcomeColumn, func(o *outcome) *string { return &o.name }),
	layout.OfText(trajectory.OutcomeSourceColumn, func(o *outcome) *string { return &o.source }),
)

// outcomeOf returns that of a pass or a fail. It is a model's word if any model has had a say.
func outcomeOf(judged *evaluator.Evaluated) outcome {
	source := trajectory.ByVerifier
	if slices.ContainsFunc(judged.Results, func(r evaluator.Result) bool { return evaluator.AsksModel(r.Kind) }) {
		source = trajectory.ByModel
	}

	switch judged.Verdict {
	case evaluator.Pass:
		return outcome{trajectory.Accepted, source}
	case evaluator.Fail:
		return outcome{trajectory.Failed, source}
	default:
		return outcome{}
	}
}

// resultColumns lays out the results: a trajectory's columns, the facts, the item's, the verdicts and the metrics.
type resultColumns struct {
	// unjudged has the first three of those.
	unjudged *arrow.Schema

	// ofItem gives the name in the results of each column of the items that has one.
	ofItem map[string]string

	// taken has the names of all but the metrics, in lower case, as SQL does not tell cases apart.
	taken map[string]bool
}

func newResultColumns(ofItems *arrow.Schema) *resultColumns {
	c := &resultColumns{ofItem: map[string]string{}, taken: map[string]bool{}}
	fields := slices.Concat(trajectory.Schema().Fields(), factsTable.Schema().Fields())

	for _, field := range slices.Concat(fields, evaluator.Schema().Fields()) {
		c.taken[field.Name] = true
	}

	// An input that is text is the trajectory's.
	own := slices.DeleteFunc(ofItems.Fields(), func(f arrow.Field) bool {
		return f.Name == dag.ID || f.Name == items.Input && f.Type.ID() == arrow.STRING
	})

	for _, field := range own {
		name := field.Name
		for c.taken[strings.ToLower(name)] || name != field.Name && ofItems.HasField(name) {
			name = "item_" + name
		}

		c.ofItem[field.Name], c.taken[strings.ToLower(name)] = name, true
		fields = append(fields, columns.Field(name, field.Type))
	}

	c.unjudged = arrow.NewSchema(fields, nil)

	return c
}

// ofMetric returns the column of one among some metrics.
func (c *resultColumns) ofMetric(metric string, all []string) string {
	name := metric
	for c.taken[name] || name != metric && slices.Contains(all, name) {
		name = "metric_" + name
	}

	return name
}

func (c *resultColumns) warnings(metrics []string) (warnings []string) {
	for _, metric := range metrics {
		if name := c.ofMetric(metric, metrics); name != metric {
			warnings = append(warnings, fmt.Sprintf("the results have a column %s of their own, so the metric is in %s",
				metric, name))
		}
	}

	return warnings
}
