package enrich

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/skill"
	"github.com/rowmill/rowmill/internal/toolloop"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

const ownTenant = "own"

// leastPage keeps a page larger than the words around it.
const leastPage specs.Size = 256

// toolOptions say what a model can do before it answers.
type toolOptions struct {
	MaxTurns     int        `spec:"max_turns" min:"2" max:"200" doc:"The most turns for a row, not counting a repair."`
	CallsPerTurn int        `spec:"calls_per_turn" min:"1" max:"100" doc:"The most tool calls in one reply."`
	PageSize     specs.Size `spec:"page_size" doc:"How much of a tool's result is shown at once."`

	Trajectory bool           `spec:"trajectory" doc:"Whether it can read the messages of a row that is a trajectory."`
	Columns    []specs.Column `spec:"columns" doc:"Further columns of the row that it can read."`

	Datasets     []string       `spec:"datasets" doc:"Datasets that it can query, each as NAME or NAME@VERSION."`
	Tenants      string         `spec:"tenants" enum:"own,all" doc:"Whose rows it sees in a dataset with a tenant_id."`
	QueryTimeout specs.Duration `spec:"query_timeout" doc:"How long one query may run."`

	Skills   []string         `spec:"skills" doc:"Folders with a SKILL.md, folders of those, or single files."`
	Commands []commandOptions `spec:"commands" doc:"Programs that it can run."`
}

// toolbox is a step's loop, and what that needs of each row.
type toolbox struct {
	loop *toolloop.Loop

	// shown has the columns that the tools read.
	shown *arrow.Schema

	// tenant is nil unless queries are kept to the row's.
	tenant dag.Expr
}

// planTools returns the toolbox, or nil after a mistake that leaves none.
func (o *toolOptions) planTools(p dag.Planner) *toolbox {
	box := &toolbox{}

	if !o.showsTrajectory(p) && len(o.Columns)+len(o.Datasets)+len(o.Skills)+len(o.Commands) == 0 {
		p.Errorf("trajectory", "the model has no trajectory to read and no other tool; give it `columns`, `datasets`, "+
			"`skills` or `commands`, or use `llm`")
	}

	if o.PageSize < leastPage {
		p.Errorf("page_size", "page_size must be at least %s", leastPage)
	}

	tools := slices.Concat(o.rowTools(p, box), o.lakeTools(p, box), o.skillTools(p), commandTools(p, o.Commands))
	limits := toolloop.Limits{Turns: o.MaxTurns, Calls: o.CallsPerTurn, PageBytes: int(o.PageSize)}

	var err error
	if box.loop, err = toolloop.New(limits, tools...); err != nil {
		p.Errorf("commands", "%v; give the command another name", err)

		return nil
	}

	return box
}

func (o *toolOptions) showsTrajectory(p dag.Planner) bool {
	return o.Trajectory && trajectory.Is(p.Schema())
}

func (o *toolOptions) rowTools(p dag.Planner, box *toolbox) (tools []*toolloop.Tool) {
	var names []string

	for _, column := range o.Columns {
		if p.Column(column) >= 0 && !slices.Contains(names, column.Name) {
			names = append(names, column.Name)
		}
	}

	if len(names) > 0 {
		tools = append(tools, toolloop.Columns(names))
	}

	if o.showsTrajectory(p) {
		unusable := func(name string) bool { return trajectory.Check(p.Schema(), name) != nil }

		names = slices.Concat(names, slices.DeleteFunc(toolloop.TrajectoryColumns(), unusable))
		tools = append(tools, toolloop.Trajectory()...)
	}

	hidden := func(field arrow.Field) bool { return !slices.Contains(names, field.Name) }
	box.shown = arrow.NewSchema(slices.DeleteFunc(p.Schema().Fields(), hidden), nil)

	return tools
}

func (o *toolOptions) lakeTools(p dag.Planner, box *toolbox) []*toolloop.Tool {
	if len(o.Datasets) == 0 {
		return nil
	}

	browser, limits := p.Browse("datasets", o.Datasets), dag.Lookup{Timeout: time.Duration(o.QueryTimeout)}

	var tables []string

	for _, table := range browser.Tables() {
		tables = append(tables, table.Definition)

		switch {
		case o.Tenants != ownTenant || !table.Schema.HasField(trajectory.TenantColumn):
		case p.Schema().HasField(trajectory.TenantColumn):
			limits.Within, box.tenant = trajectory.TenantColumn, p.Text(specs.Expr{SQL: trajectory.TenantColumn})
		default:
			p.Errorf("datasets", "%s has a tenant_id, and the rows have none; give them that column, or set "+
				"`tenants: all` to show each row's model the rows of every tenant", table.Name)
		}
	}

	query := func(ctx context.Context, row *toolloop.Row, sql string, rows, width int) ([]string, string, error) {
		lookup := limits
		lookup.SQL, lookup.Value, lookup.Rows, lookup.Width = sql, row.Tenant, rows, width

		found, err := browser.Query(ctx, lookup)
		if errors.Is(err, dag.ErrSlowQuery) {
			err = &llm.Failure{Reason: toolloop.ToolTimeout, Detail: err.Error() + "; raise `query_timeout`"}
		} else if errors.Is(err, dag.ErrHeavyQuery) {
			err = &llm.Failure{Reason: toolloop.ToolFailed, Detail: err.Error()}
		}

		return found.Rows, found.Mistake, err
	}

	return []*toolloop.Tool{toolloop.SQL(toolloop.Lake{Tables: tables, Query: query})}
}

func (o *toolOptions) skillTools(p dag.Planner) []*toolloop.Tool {
	var all []skill.Skill

	for i, path := range o.Skills {
		option := fmt.Sprintf("skills.%d", i)

		found, warnings, err := skill.Read(path)
		if err != nil {
			p.Errorf(option, "%v", err)
		}

		for _, warning := range warnings {
			p.Warn(warning)
		}

		for _, s := range found {
			if slices.ContainsFunc(all, func(other skill.Skill) bool { return other.Name == s.Name }) {
				p.Errorf(option, "two skills are named %q; leave one out, or change its `name`", s.Name)
			}

			all = append(all, s)
		}
	}

	if len(all) == 0 {
		return nil
	}

	return []*toolloop.Tool{toolloop.Skills(all)}
}

// reads names the columns that rowsOf reads.
func (b *toolbox) reads() []string {
	if b.tenant == nil {
		return columns.Names(b.shown)
	}

	return append(columns.Names(b.shown), b.tenant.Columns()...)
}

// rowsOf returns a function that copies a row out of a batch, for a loop that outlives that.
func (b *toolbox) rowsOf(ctx context.Context, in dag.Batch) (_ func(at int) *toolloop.Row, err error) {
	var tenants arrow.Array

	if b.tenant != nil {
		if tenants, err = b.tenant.Eval(ctx, in.Rows()); err != nil {
			return nil, err
		}
	}

	shown := columns.Assemble(b.shown, in.Rows(), nil)

	return func(at int) *toolloop.Row {
		row := &toolloop.Row{ID: strings.Clone(in.ID(at)), Values: columns.Take(shown, []int{at})}
		if !columns.IsNull(tenants, at) {
			row.Tenant = new(strings.Clone(tenants.(*array.String).Value(at)))
		}

		return row
	}, nil
}
