package experience

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Cases returns the module that makes a case of each trajectory.
func Cases() dag.Module {
	return dag.Module{
		Name:    "cases",
		Summary: "Makes each trajectory a case that `recall` can find.",
		Doc: "Adds `task_text`, `task_fingerprint` (the `kind` of problem, the `failure_mode` and the `tools`), " +
			"`task_actions` and `ground_truth`. That is `verified` where the outcome comes from a business system, a " +
			"verifier or a person, `proxy` where it comes from the model, and otherwise `unknown`. Every row and column " +
			"stays, an `embedding` too. It needs no model, unless `critique` names one. See [Cases](cases.md).",
		Example: "text: input",
		Options: func() dag.Options { return &casesOptions{} },
	}
}

type casesOptions struct {
	Text     specs.Expr `spec:"text" doc:"The task. By default, the first thing that the user said."`
	Kind     specs.Expr `spec:"kind" doc:"The kind of problem. By default, what the task's first telling word names."`
	Critique string     `spec:"critique" doc:"A role in models, which writes what each run teaches."`
}

// failureClassColumn is what `attribute` adds.
const failureClassColumn = "failure_class"

// caseMaker is the plan of one step.
type caseMaker struct {
	schema    *arrow.Schema
	reads     []string
	overrides []caseOverride
}

func (o *casesOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if !trajectory.Is(p.Schema()) {
		p.Errorf("", "cases takes trajectories, as assemble and read_chats make them")

		return nil, nil
	}

	if err := trajectory.Check(p.Schema(), caseSources()...); err != nil {
		p.Errorf("", "cases cannot read the trajectories: %v", err)

		return nil, nil
	}

	m := &caseMaker{schema: caseSchema(p), reads: caseSources()}
	m.override(p, o.Text, func(c *recall.Case, text string) {
		c.Text, c.Fingerprint.Kind = text, recall.KindOf(text)
	})
	m.override(p, o.Kind, func(c *recall.Case, kind string) { c.Fingerprint.Kind = kind })

	if p.Schema().HasField(failureClassColumn) {
		m.override(p, specs.Expr{SQL: failureClassColumn}, func(c *recall.Case, mode string) {
			c.Fingerprint.FailureMode = mode
		})
	}

	rules := &dag.Map{Schema: m.schema, Reads: m.reads, Apply: m.apply}
	if o.Critique == "" {
		return rules, nil
	}

	return dag.Chain{rules, newCritic(p, o.Critique, m.schema).shape()}, nil
}

// override takes a part of each case from an expression, if that is given.
func (m *caseMaker) override(p dag.Planner, given specs.Expr, set func(*recall.Case, string)) {
	if !given.Given() {
		return
	}

	expr := p.Text(given)
	m.overrides, m.reads = append(m.overrides, caseOverride{expr, set}), append(m.reads, expr.Columns()...)
}

// caseSources names the columns of a trajectory that a case is made of.
func caseSources() []string {
	return append(action.Columns(), "input", trajectory.TenantColumn, trajectory.OutcomeColumn,
		trajectory.OutcomeSourceColumn, trajectory.GapsColumn, trajectory.ContentLevelColumn, trajectory.ToolsColumn,
		"budget_exhausted")
}

// caseSchema returns the input's columns with those of a case. They may replace only those of an earlier `cases`.
func caseSchema(p dag.Planner) *arrow.Schema {
	table := recall.Added()

	if added := columns.Names(table.Schema()); table.Check(p.Schema(), added...) != nil {
		for _, name := range columns.Names(p.Schema()) {
			if slices.Contains(added, strings.ToLower(name)) {
				p.Errorf("", "the rows have a column %q, which would be lost; rename it, or remove it with `project`", name)
			}
		}
	}

	schema := columns.Extend(p.Schema(), table.Schema().Fields()...)
	if _, err := recall.Columns(schema); err != nil {
		p.Errorf("", "recall could not read these rows: %v", err)
	}

	return schema
}

func (m *caseMaker) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	runs, cases := trajectory.NewReader(in.Rows(), caseSources()...), make([]*recall.Case, in.Len())
	for row := range cases {
		run := runs.At(row)
		if cases[row] = recall.CaseOf(run); redact.Marked(run.TenantID) {
			in.Drop(row, redactedTenant())
		}
	}

	for _, o := range m.overrides {
		if err := o.apply(ctx, in.Rows(), cases); err != nil {
			return nil, err
		}
	}

	table := recall.Added()
	out := array.NewRecordBuilder(memory.DefaultAllocator, table.Schema())

	for _, c := range cases {
		if table.Append(out, c); strings.TrimSpace(c.Text) == "" {
			in.Warn("some cases have no task_text, so no words can find them; set `text`, or read with `content: full`")
		}
	}

	return columns.Assemble(m.schema, in.Rows(), columns.ByName(out.NewRecordBatch())), nil
}

// caseOverride puts the value of an expression in place of what a case has by default. A null gives an empty text.
type caseOverride struct {
	expr dag.Expr
	set  func(c *recall.Case, value string)
}

func (o caseOverride) apply(ctx context.Context, rows arrow.RecordBatch, cases []*recall.Case) error {
	values, err := o.expr.Eval(ctx, rows)
	if err != nil {
		return err
	}

	for row, c := range cases {
		var value string
		if values.IsValid(row) {
			value = values.(*array.String).Value(row)
		}

		o.set(c, value)
	}

	return nil
}
