// Package assert is the module that checks conditions on rows and on totals.
package assert

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the assert module.
func Module() dag.Module {
	return dag.Module{
		Name:    "assert",
		Summary: "Stops the run, or warns, unless conditions on rows or on totals hold.",
		Doc: "A condition under `rows` must be true of each row, and one under `totals` of all rows together; null " +
			"breaks either. If any is broken, the run fails with exit code 1 and publishes nothing. The message names " +
			"every broken condition, with the number of rows and the first ids, or the values of its aggregates.\n\n" +
			"`warn` takes further `rows` and `totals` that only warn, and `warn: true` makes all conditions so.\n\n" +
			"All rows pass on unchanged, and no step need take them. Totals are checked on an empty input too, where " +
			"`count(*)` is 0 and `avg`, `min` and `sum` are null. Later steps do not wait for the verdict; only the " +
			"commit does.",
		Example: "rows: task_id IS NOT NULL\ntotals:\n  - count(*) > 100\n  - count(DISTINCT task_run_id) = count(*)\n" +
			"warn:\n  totals: avg(reward) > 0.3",
		Options: func() dag.Options { return &options{} },
	}
}

type options struct {
	conditions

	Warn specs.Switch[conditions] `spec:"warn" doc:"Conditions that only warn, or true if all do."`
}

type conditions struct {
	Rows   []specs.Expr `spec:"rows" doc:"Conditions that must be true of each row."`
	Totals []specs.Expr `spec:"totals" doc:"Conditions on aggregates, which must be true of all rows together."`
}

func (c conditions) empty() bool { return len(c.Rows)+len(c.Totals) == 0 }

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if o.empty() && o.Warn.Options.empty() {
		p.Errorf("", "assert needs a condition under `rows` or `totals`")
	}

	g := &gate{}
	g.bind(p, o.conditions, o.Warn.On && o.Warn.Options.empty())
	g.bind(p, o.Warn.Options, true)

	reads, kept := []string{}, []arrow.Field{columns.Field(brokenColumn, arrow.BinaryTypes.Binary)}

	for _, rule := range g.rows {
		reads = append(reads, rule.condition.Columns()...)
	}

	for _, field := range p.Schema().Fields() {
		isRead := func(r rule[dag.Total]) bool { return slices.Contains(r.condition.Columns(), field.Name) }
		if slices.ContainsFunc(g.totals, isRead) {
			reads, kept = append(reads, field.Name), append(kept, field)
		}
	}

	g.findings = arrow.NewSchema(kept, nil)

	return &dag.Gate{Reads: reads, Findings: g.findings, Observe: g.observe, Judge: g.judge}, nil
}

func (g *gate) bind(p dag.Planner, all conditions, warns bool) {
	for _, expr := range all.Rows {
		g.rows = append(g.rows, rule[dag.Expr]{p.Condition(expr), expr.SQL, warns})
	}

	for _, expr := range all.Totals {
		g.totals = append(g.totals, rule[dag.Total]{p.Total(expr), expr.SQL, warns})
	}
}
