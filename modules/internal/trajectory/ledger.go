package trajectory

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// ledger holds the entry that counts for each run and each task of another step's rows.
type ledger struct {
	step  string
	table dag.Table

	// texts yields as text those of the join's columns that the table has.
	texts map[string]dag.Expr

	// The rest is set by load.
	entries int
	runs    map[ledgerKey]*entry
	tasks   map[ledgerKey]*task
}

type ledgerKey struct{ tenant, id string }

type entry struct {
	outcome, source string
	position        int
}

// task is what the ledger says about one task.
type task struct {
	// own is the best of the entries that name no run.
	own *entry

	// run is a run of it that entries name, and several says that they name more than one.
	run     string
	several bool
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

	if !schema.HasField(trajectory.TaskRunColumn) && !schema.HasField(trajectory.TaskColumn) {
		p.Errorf("ledger", "the ledger %q needs a column task_run_id or task_id to be joined on", step.ID)
	}

	return l
}

func (l *ledger) key(tenant, id string) ledgerKey {
	if l.texts[trajectory.TenantColumn] == nil {
		tenant = ""
	}

	return ledgerKey{tenant, id}
}

func (l *ledger) ofRun(t *trajectory.Trajectory) *entry {
	return l.runs[l.key(t.TenantID, t.TaskRunID)]
}

// ofTask returns the entry that is the trajectory's if it is its task's only run. There is none if the ledger
// itself knows of another run.
func (l *ledger) ofTask(t *trajectory.Trajectory) *entry {
	known := l.tasks[l.key(t.TenantID, t.TaskID)]

	switch {
	case known == nil || known.several:
		return nil
	case t.TaskRunID == "":
		return better(known.own, l.runs[l.key(t.TenantID, known.run)])
	case known.run == "" || known.run == t.TaskRunID:
		return known.own
	default:
		return nil
	}
}

func (l *ledger) load(ctx context.Context) error {
	l.runs, l.tasks = map[ledgerKey]*entry{}, map[ledgerKey]*task{}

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
		err := l.add(func(name string) string {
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
			return fmt.Errorf("row %s of the ledger %q: %w", columns.Named(rows, dag.ID).ValueStr(row), l.step, err)
		}
	}

	return nil
}

func (l *ledger) add(field func(name string) string) error {
	tenant := field(trajectory.TenantColumn)
	run, taskID := field(trajectory.TaskRunColumn), field(trajectory.TaskColumn)

	l.entries++

	said, err := parseEntry(field(trajectory.OutcomeColumn), field(trajectory.OutcomeSourceColumn), l.entries)
	if err != nil {
		return err
	}

	if at := l.key(tenant, run); run != "" && said != nil {
		l.runs[at] = better(l.runs[at], said)
	}

	if taskID == "" {
		return nil
	}

	known := l.tasks[l.key(tenant, taskID)]
	if known == nil {
		known = &task{}
		l.tasks[l.key(tenant, taskID)] = known
	}

	if run == "" {
		known.own = better(known.own, said)
	} else {
		known.several, known.run = known.several || known.run != "" && known.run != run, run
	}

	return nil
}

// parseEntry returns nil for an entry that has no outcome yet.
func parseEntry(outcome, source string, position int) (*entry, error) {
	if outcome == "" {
		return nil, nil
	}

	const advice = "%s is none of %s; map your own names with `extend`, or leave such rows out with `filter`"

	outcome, known := trajectory.ParseOutcome(outcome)
	if !known {
		return nil, fmt.Errorf(advice, trajectory.OutcomeColumn, strings.Join(trajectory.Outcomes(), ", "))
	}

	source, known = trajectory.ParseSource(source)
	if !known {
		return nil, fmt.Errorf(advice, trajectory.OutcomeSourceColumn, strings.Join(trajectory.Sources(), ", "))
	}

	return &entry{outcome, source, position}, nil
}
