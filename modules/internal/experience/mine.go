package experience

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/mine"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Mine returns the module that turns what recurs in trajectories into candidates.
func Mine() dag.Module {
	return dag.Module{
		Name:    "mine",
		Summary: "Turns what recurs in trajectories into candidate notes, skills, SQL templates, scripts and workflows.",
		Doc: "Makes one row for each candidate, with its `content`, its counts and the trajectories behind it. It asks no " +
			"model and runs nothing. Each tenant is mined by itself, and only verified successes count as successes. A " +
			"run that is behind no candidate is dropped as `no_pattern`, or as `unverified`. See [Mining](mining.md).",
		Example: "kinds: [note, skill]\nmin_tasks: 5",
		Options: func() dag.Options { return &mineOptions{MinTasks: 3, MinUsers: 2} },
	}
}

type mineOptions struct {
	Kinds    []string `spec:"kinds" enum:"note,skill,sql,script,workflow" doc:"What to look for. The default is all five."`
	MinTasks int      `spec:"min_tasks" min:"2" doc:"In how many different tasks a pattern must recur."`
	MinUsers int      `spec:"min_users" min:"1" doc:"For how many different users. Without a user_id, a task is a user."`
}

func (o *mineOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if !trajectory.Is(p.Schema()) {
		p.Errorf("", "mine takes trajectories, as assemble and read_chats make them")

		return nil, nil
	}

	if err := trajectory.Check(p.Schema(), append(mine.Columns(), trajectory.IDColumn)...); err != nil {
		p.Errorf("", "mine cannot read the trajectories: %v", err)

		return nil, nil
	}

	var kinds []asset.Kind
	for _, kind := range o.Kinds {
		kinds = append(kinds, asset.Kind(kind))
	}

	if len(kinds) == 0 {
		kinds = asset.Kinds()
	}

	miner, err := mine.New(kinds)
	if err != nil {
		return nil, err
	}

	search := &patternSearch{miner: miner, limits: mine.Limits{Tasks: o.MinTasks, Users: o.MinUsers}}

	return dag.Chain{search.shape(), splitShares(), poolShares()}, nil
}
