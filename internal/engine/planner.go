package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/piped"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/specs"
)

// planner is the [dag.Planner] of one step. It lives for one call of Plan, whose context it holds.
type planner struct {
	scope

	ctx      context.Context
	compiler *compiler
	step     *step
	surveyed int

	// failure is an error that is no mistake of the spec's.
	failure error

	// starved says that an outage took a table of the step's. It explains any mistakes that are found with it.
	starved error
}

func newPlanner(ctx context.Context, c *compiler, s *step, in *arrow.Schema) *planner {
	p := &planner{ctx: ctx, compiler: c, step: s}
	p.scope = scope{planner: p, schema: in}

	return p
}

func (p *planner) Errorf(option, format string, args ...any) {
	p.ErrorAt(p.step.Locate(option), format, args...)
}

func (p *planner) ErrorAt(at specs.Pos, format string, args ...any) {
	p.mistake(at, fmt.Sprintf(format, args...))

	if c := p.compiler; slices.ContainsFunc(args, isAbsence) {
		c.absent = append(c.absent, c.problems[len(c.problems)-1])
	}
}

func (p *planner) Warn(message string) {
	p.compiler.warnings = append(p.compiler.warnings, p.step.ID+": "+message)
}

// mistake records a problem. Any of those found while planning may come of a column that has not been surveyed.
func (p *planner) mistake(at specs.Pos, message string) {
	p.compiler.surveys.columnsMissed = true
	p.compiler.problems.Addf(at, "%s", message)
}

// report files an error from binding SQL as a mistake or as a failure.
func (p *planner) report(at specs.Pos, err error) {
	if mistake, ok := errors.AsType[*duck.Mistake](err); ok {
		p.mistake(at, mistake.Message)
	} else {
		p.failure = errors.Join(p.failure, err)
	}
}

func (p *planner) Checking() bool {
	return p.compiler.checking
}

func (p *planner) Pipe(option, path string) *io.SectionReader {
	if p.compiler.engine.Repeated {
		p.Errorf(option, "a pipe can be read only once, and each window reads its input anew; save it to a file first")

		return nil
	}

	content, err := p.compiler.engine.pipes.Open(p.ctx, path)

	switch {
	case err == nil:
		return content
	case errors.Is(err, piped.ErrTerminal):
		p.Errorf(option, "%v", err)
	default:
		p.failure = errors.Join(p.failure, err)
	}

	return nil
}

func (p *planner) DependsOn(fingerprint string) {
	p.step.fingerprints = append(p.step.fingerprints, fingerprint)
}

func (p *planner) HoldsSecrets() {
	p.step.holdsSecrets = true
}

func (p *planner) Table(ref specs.StepRef) dag.Table {
	links := p.step.links()

	at := slices.IndexFunc(links, func(l link) bool { return l.ID == ref.ID })
	if at < 0 {
		p.failure = errors.Join(p.failure, fmt.Errorf("step %q is neither in `from` nor in an option", ref.ID))

		return table{scope: p.scope}
	}

	if at < len(p.step.inputs) && p.step.takes() == dag.Stacked {
		p.step.sides = append(p.step.sides, links[at])
	}

	p.needs(links[at])

	from := links[at].output()

	return table{scope: scope{planner: p, schema: from.out}, from: from}
}

func (p *planner) ScopeOf(schema *arrow.Schema) dag.Scope {
	return scope{planner: p, schema: schema}
}

func (p *planner) Query(query specs.Expr, memory int64) *dag.Whole {
	tables := make([]duck.Table, len(p.step.inputs))

	for i, input := range p.step.inputs {
		t := p.Table(specs.StepRef{ID: input.ID})
		tables[i] = duck.Table{Name: input.ID, Schema: t.Schema(), Scan: t.Scan}
	}

	engine := p.compiler.engine
	db := duck.New(duck.Config{Scratch: engine.scratch, Memory: memory})
	engine.queries = append(engine.queries, db)

	bound, err := db.BindQuery(p.ctx, tables, query.SQL)
	if err != nil {
		p.report(query.At, err)

		return nil
	}

	p.computes(bound.Sources(), func(string) specs.Pos { return query.At },
		". If it does not, select it by its name, without a list of column names, a table function or a UNION by position")

	at := columns.Index(bound.Schema(), dag.ID)
	if at >= 0 && bound.Schema().Field(at).Type.ID() != arrow.STRING {
		p.mistake(query.At, fmt.Sprintf("%s must be text; cast it with ::VARCHAR", dag.ID))

		return nil
	}

	traced, err := bound.Trace(p.ctx, dag.ID)
	if err != nil {
		p.report(query.At, err)
	}

	whole := &dag.Whole{Schema: bound.Schema(), Unordered: bound.Unordered(), RowByRow: bound.RowByRow()}
	whole.Run = func(ctx context.Context, out dag.Results) error { return bound.Run(ctx, out.Emit, nil) }

	if at < 0 {
		// Two runs of a query that sorts may break its ties differently.
		whole.Traced, whole.RowByRow = traced, bound.RowByRow() && !bound.Sorted()
		whole.Run = func(ctx context.Context, out dag.Results) error { return bound.Run(ctx, out.Emit, out.Used) }
	}

	return whole
}

// scope is a [dag.Scope].
type scope struct {
	planner *planner
	schema  *arrow.Schema
}

func (s scope) Schema() *arrow.Schema { return s.schema }

func (s scope) Column(column specs.Column) int {
	at := columns.Index(s.schema, column.Name)
	if at < 0 {
		hint := suggest.Hint(column.Name, columns.Names(s.schema))
		s.planner.mistake(column.At, fmt.Sprintf("no column %q%s", column.Name, hint))
	}

	return at
}

func (s scope) Expr(expr specs.Expr) dag.Expr {
	return s.bind(expr, duck.Any, arrow.Null)
}

func (s scope) Condition(expr specs.Expr) dag.Expr {
	return s.bind(expr, duck.Condition, arrow.FixedWidthTypes.Boolean)
}

func (s scope) Text(expr specs.Expr) dag.Expr {
	return s.bind(expr, duck.Text, arrow.BinaryTypes.String)
}

func (s scope) bind(expr specs.Expr, kind duck.Kind, standIn arrow.DataType) dag.Expr {
	bound, err := s.planner.compiler.engine.sql.Bind(s.planner.ctx, s.schema, expr.SQL, kind)
	if err != nil {
		s.planner.report(expr.At, err)

		return unbound{standIn}
	}

	return bound
}

// unbound stands in for an expression with a mistake in it, so that planning can go on.
type unbound struct{ dataType arrow.DataType }

func (u unbound) Type() arrow.DataType { return u.dataType }
func (unbound) Columns() []string      { return []string{} }

func (unbound) Eval(context.Context, arrow.RecordBatch) (arrow.Array, error) {
	return nil, errors.New("the expression has a mistake in it")
}

// table is a [dag.Table]. Its files come from the task that is running, which the context carries.
type table struct {
	scope
	from *operator
}

func (t table) Scan(ctx context.Context, visit func(arrow.RecordBatch) error) error {
	w, running := ctx.Value(workKey{}).(*work)
	if !running {
		return errors.New("a table can be scanned only while its step runs")
	}

	return w.scanTable(t.from, visit)
}
