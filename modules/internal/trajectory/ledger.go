package trajectory

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// ledger holds another step's rows as entries.
type ledger struct {
	step  string
	table dag.Table

	// texts yields as text those of the join's columns that the table has.
	texts map[string]dag.Expr

	// The rest is set by load. Runs and tasks hold the ids that any entry names.
	entries     []entry
	runs, tasks map[string]bool
}

// runIDs is what a trajectory and an entry are joined on. Any of them may be empty.
type runIDs struct{ tenant, task, run string }

// entry is a row of the ledger. Its outcome is empty if it has none yet.
type entry struct {
	runIDs

	rowID, outcome, source string
	position               int
}

// better returns the entry that counts of two, either of which may be nil.
func better(a, b *entry) *entry {
	if a == nil {
		return b
	}

	if b == nil {
		return a
	}

	if rankA, rankB := trajectory.Rank(a.source), trajectory.Rank(b.source); rankA > rankB ||
		rankA == rankB && a.position > b.position {
		return a
	}

	return b
}

func bindLedger(p dag.Planner, step specs.StepRef) *ledger {
	l := &ledger{step: step.ID, table: p.Table(step), texts: map[string]dag.Expr{}}
	schema := l.table.Schema()

	for _, name := range joinColumns {
		if schema.HasField(name) {
			l.texts[name] = l.table.Text(specs.Expr{SQL: name, At: step.At})
		}
	}

	// A ledger that has no entries yet has no columns either.
	if schema.NumFields() <= 1 {
		return l
	}

	for _, name := range []string{trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn} {
		if !schema.HasField(name) {
			p.Errorf("ledger", "the ledger %q has no column %q; add it with `extend`", step.ID, name)
		}
	}

	if labelled := label.Columns(schema); len(labelled) > 0 {
		p.Warn(fmt.Sprintf("the ledger %q has model-labelled columns (%s); its outcomes must not come of them",
			step.ID, strings.Join(labelled, ", ")))
	}

	if !schema.HasField(trajectory.TaskRunColumn) && !schema.HasField(trajectory.TaskColumn) {
		p.Errorf("ledger", "the ledger %q needs a column task_run_id or task_id to be joined on", step.ID)
	}

	return l
}

func (l *ledger) hasTenants() bool { return l.texts[trajectory.TenantColumn] != nil }

func (l *ledger) load(ctx context.Context) error {
	l.entries, l.runs, l.tasks = nil, map[string]bool{}, map[string]bool{}

	return l.table.Scan(ctx, func(rows arrow.RecordBatch) error { return l.addBatch(ctx, rows) })
}

func (l *ledger) addBatch(ctx context.Context, rows arrow.RecordBatch) error {
	texts := map[string]*array.String{}

	for name, expr := range l.texts {
		values, err := expr.Eval(ctx, rows)
		if err != nil {
			return err
		}

		texts[name] = values.(*array.String)
	}

	for row := range int(rows.NumRows()) {
		rowID := strings.Clone(columns.Named(rows, dag.ID).ValueStr(row))

		err := l.add(rowID, func(name string) string {
			if texts[name] == nil || texts[name].IsNull(row) {
				return ""
			}

			text := texts[name].Value(row)
			if arrow.IsFloating(columns.Named(rows, name).DataType().ID()) {
				// Some tools write integer ids as floats once the column has a null.
				text = strings.TrimSuffix(text, ".0")
			}

			return strings.Clone(text)
		})
		if err != nil {
			return fmt.Errorf("row %s of the ledger %q: %w", rowID, l.step, err)
		}
	}

	return nil
}

func (l *ledger) add(rowID string, field func(name string) string) error {
	e := entry{
		runIDs: runIDs{field(trajectory.TenantColumn), field(trajectory.TaskColumn), field(trajectory.TaskRunColumn)},
		rowID:  rowID, position: len(l.entries),
	}

	if err := e.parse(field(trajectory.OutcomeColumn), field(trajectory.OutcomeSourceColumn)); err != nil {
		return err
	}

	l.entries = append(l.entries, e)

	if e.run != "" {
		l.runs[e.run] = true
	}

	if e.task != "" {
		l.tasks[e.task] = true
	}

	return nil
}

func (e *entry) parse(outcome, source string) error {
	if outcome == "" {
		return nil
	}

	const advice = "%s is none of %s; map your own names with `extend`, or leave such rows out with `filter`"

	var known bool

	if e.outcome, known = trajectory.ParseOutcome(outcome); !known {
		return fmt.Errorf(advice, trajectory.OutcomeColumn, strings.Join(trajectory.Outcomes(), ", "))
	}

	if e.source, known = trajectory.ParseSource(source); !known {
		return fmt.Errorf(advice, trajectory.OutcomeSourceColumn, strings.Join(trajectory.Sources(), ", "))
	}

	return nil
}
