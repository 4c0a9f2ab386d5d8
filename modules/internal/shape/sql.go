package shape

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// SQL returns the module that runs a query over whole steps.
func SQL() dag.Module {
	return dag.Module{
		Name:    "sql",
		Summary: "Runs a query that joins, groups or sorts the rows of other steps.",
		Doc: "Each step in `from` is a table, named by its id. The result keeps `_id` if the query selects it, and " +
			"otherwise gets new ids. Without `ORDER BY`, the rows still come in the same order in every run. " +
			"A query runs on one core, so prefer `filter` and `extend` where they can do the job.\n\n" +
			"Spilling can change the last digits of a sum of floats, so the limit is the step's `memory` and not " +
			"`--memory`.",
		Example: "query: |\n  SELECT agent_release, count(*) AS runs, avg(cost) AS cost\n  FROM assemble\n  GROUP BY ALL",
		Inputs:  dag.Separate,
		Options: func() dag.Options { return &sqlOptions{Memory: 1 << 30} },
	}
}

type sqlOptions struct {
	Query  specs.Expr `spec:"query,required" doc:"One SELECT statement, in DuckDB's SQL."`
	Memory specs.Size `spec:"memory" doc:"What the query may hold before it spills to disk."`
}

func (o *sqlOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	const least specs.Size = 256 << 20

	if o.Memory < least {
		p.Errorf("memory", "memory must be %s or more", least)
	}

	return p.Query(o.Query, int64(max(o.Memory, least))), nil
}
