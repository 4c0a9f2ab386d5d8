package calibration

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// NoAnswer stands for the verdict on a row of which the judge gave no usable answer. It is never right.
const NoAnswer = "no_answer"

// compared is a row of the dataset of verdicts.
type compared struct {
	known
	evaluator.Result
}

func comparedLayout() layout.Table[compared] {
	text := func(name string, at func(*compared) *string) layout.Field[compared] {
		return layout.Of(name, layout.NullIfZero(layout.Text()), at)
	}

	return layout.NewTable(
		text("label", func(c *compared) *string { return &c.Label }),
		text(evaluator.VerdictColumn, func(c *compared) *string { return &c.Verdict }),
		text("sample", func(c *compared) *string { return &c.Sample }),
		layout.Of("score", layout.Optional(layout.Float()), func(c *compared) **float64 { return &c.Score }),
		text("reason", func(c *compared) *string { return &c.Reason }),
		layout.Of("steps", layout.List(layout.Int[int]()), func(c *compared) *[]int { return &c.Steps }),
		layout.Of("quotes", layout.List(layout.Text()), func(c *compared) *[]string { return &c.Quotes }),
	)
}

var notInNames = regexp.MustCompile(`[^a-z0-9]`)

// run has the engine judge the rows, and publish each verdict beside its label.
func (t *trial) run(ctx context.Context, config pipelines.Config) (*pipelines.Record, error) {
	dataset := "calibration_" + notInNames.ReplaceAllString(strings.ToLower(t.e.Name), "_")

	record, err := adhoc.Run(ctx, config, adhoc.Spec{
		Name: "rowmill-calibrate", Models: map[string]specs.Model{t.e.Role: t.role}, Blame: t.e.File,
		Steps: []adhoc.Step{
			{Uses: "read", With: map[string]any{"dataset": t.reference.Dataset}},
			{Uses: "blind", Plan: t.reference.blind},
			{Uses: "evaluate", With: map[string]any{"evaluators": t.e.File}},
			{Uses: "compare", From: []string{"blind"}, With: map[string]any{"side": "evaluate"}, Plan: t.compare},
			{Uses: "dataset", With: map[string]any{"name": dataset}},
		},
	})

	if record != nil {
		record.Warnings = slices.DeleteFunc(record.Warnings, standing.IsWarning)
	}

	return record, err
}

func (ref *reference) fingerprint() string {
	return label.Hash(fmt.Sprintf("%q %q", ref.rows, ref.withheld))
}

// compare plans the step that puts verdicts and labels together. Its rows come from above the judge, so that those
// which got no answer are among them.
func (t *trial) compare(p dag.Planner) (dag.Shape, error) {
	p.DependsOn(t.reference.fingerprint())

	var (
		judged, table = p.Table(specs.StepRef{ID: "evaluate"}), comparedLayout()
		results       = map[string]evaluator.Result{}

		id     = columns.Field(dag.ID, arrow.BinaryTypes.String)
		mark   = label.Field(evaluator.VerdictColumn)
		schema = arrow.NewSchema(slices.Concat([]arrow.Field{id}, table.Schema().Fields(), []arrow.Field{mark}), nil)
	)

	apply := func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		out, marks := array.NewRecordBuilder(memory.DefaultAllocator, table.Schema()), label.NewBuilder(t.e.SHA256)

		for row := range in.Len() {
			result, answered := results[in.ID(row)]
			if !answered {
				result.Verdict = NoAnswer
			}

			if table.Append(out, &compared{t.reference.rows[in.ID(row)], result}); result.By == "" {
				marks.AppendNull()
			} else {
				marks.Append(result.By)
			}
		}

		added := columns.ByName(out.NewRecordBatch())
		added[mark.Name] = marks.NewArray()

		return columns.Assemble(schema, in.Rows(), added), nil
	}

	prepare := func(ctx context.Context) error {
		return judged.Scan(ctx, func(rows arrow.RecordBatch) error { return t.collect(rows, results) })
	}

	return &dag.Map{Schema: schema, Reads: []string{}, Prepare: prepare, Apply: apply}, nil
}

// collect adds the judge's results by their rows' ids.
func (t *trial) collect(rows arrow.RecordBatch, results map[string]evaluator.Result) error {
	ids, evaluated := columns.Named(rows, dag.ID), evaluator.Reader(rows)

	for row := range int(rows.NumRows()) {
		its := evaluated(row).Results
		if len(its) != 1 || its[0].SHA256 != t.e.SHA256 {
			return fmt.Errorf("%s has changed while it was calibrated", t.e.File)
		}

		results[columns.IDText(ids, row)] = its[0]
	}

	return nil
}

// assess sums up what a run has published.
func (t *trial) assess(ctx context.Context, run *pipelines.Record) (*standing.Attempt, error) {
	if err := outage(run); err != nil {
		return nil, err
	}

	attempt := &standing.Attempt{
		Judge: JudgeOf(t.e), Reference: t.reference.Reference, RunID: run.RunID,
		Verdicts: fmt.Sprint(run.Outputs[0].Dataset, "@", run.Outputs[0].Version),
	}

	verdicts, err := t.verdictsIn(ctx, attempt.Verdicts)
	if err != nil {
		return nil, err
	}

	counts := standing.Counts{}
	samples := map[string]*string{
		good: &attempt.Samples.Good, bad: &attempt.Samples.Bad, incomplete: &attempt.Samples.Incomplete,
	}

	// The samples were picked as clear cases, so they would flatter the judge.
	for id, its := range t.reference.rows {
		switch verdict, published := verdicts[id]; {
		case !published:
			return nil, fmt.Errorf("rows of %s were dropped as erased, so nothing is recorded", t.reference.Dataset)
		case its.Sample != "":
			*samples[its.Sample] = verdict
		default:
			counts.Add(its.Label, verdict)
		}
	}

	attempt.Agreement = counts.Agreement()
	attempt.Shortfalls = standing.Shortfalls(attempt.Samples, attempt.Agreement, t.e.Calibration)

	if attempt.Passed = len(attempt.Shortfalls) == 0; attempt.Passed {
		attempt.Expires = run.FinishedAt.Add(time.Duration(t.e.Calibration.ValidFor)).Truncate(time.Second)
	}

	return attempt, nil
}

// outage returns an error if rows went without an answer for a reason that says nothing of the judge.
func outage(run *pipelines.Record) error {
	for _, reason := range []string{llm.Unanswered, llm.Rejected, llm.OverBudget, llm.NotCached} {
		if rows := run.DropReasons[reason]; rows > 0 {
			return fmt.Errorf("%d of the rows got no answer (%s), which says nothing of the judge, so nothing is recorded. "+
				"Running this again today asks only about those", rows, reason)
		}
	}

	return nil
}

func (t *trial) verdictsIn(ctx context.Context, ref string) (map[string]string, error) {
	if err := t.Lake.Refresh(ctx, t.Catalog); err != nil {
		return nil, err
	}

	version, err := t.Catalog.Find(ctx, ref)
	if err != nil {
		return nil, err
	}

	verdicts := map[string]string{}

	return verdicts, shards.All(version).Scan(ctx, t.Lake, func(batch shards.Batch) error {
		for row := range batch.Len() {
			verdicts[batch.ID(row)] = batch.Value(row, evaluator.VerdictColumn).String()
		}

		return nil
	})
}
