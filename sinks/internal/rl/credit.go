package rl

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
)

// credited is what a rollout has besides, where the rows have advantages.
type credited struct {
	// credit and costs are the trajectory's.
	credit trials.Credit
	costs  trials.Costs

	// Each of these has an item for each id of the response, and ofCosts such a list for each cost.
	net, ofReward []float64
	ofCosts       [][]float64
}

func creditFields() []layout.Field[rollout] {
	return []layout.Field[rollout]{
		layout.Of(trials.AdvantagesColumn, layout.Floats(), func(r *rollout) *[]float64 { return &r.net }),
		layout.Of("reward_advantages", layout.Floats(), func(r *rollout) *[]float64 { return &r.ofReward }),
		layout.Of("cost_advantages", layout.List(layout.Floats()), func(r *rollout) *[][]float64 { return &r.ofCosts }),
		layout.Of(policy.CostNamesColumn, layout.List(layout.Text()), func(r *rollout) *[]string { return &r.costs.Names }),
	}
}

// planCredit reports whether the rows have advantages.
func planCredit(p dag.Planner) bool {
	if !p.Schema().HasField(trials.AdvantagesColumn) {
		return false
	}

	if err := trials.CreditColumns().Check(p.Schema(), trials.AdvantagesColumn); err != nil {
		p.Errorf("", "%v; it must come from an `advantage` step, or have another name", err)
	}

	return true
}

// creditReader returns a function that gives a rollout the credit of its trajectory, or says why that is of no use.
func creditReader(rows arrow.RecordBatch) func(row int, into *rollout) *dag.Drop {
	readCredit := trials.CreditColumns().Reader(rows, trials.AdvantagesColumn)
	readNames := trials.CostColumns().Reader(rows, policy.CostNamesColumn)

	return func(row int, into *rollout) *dag.Drop {
		into.credit, into.costs = trials.Credit{}, trials.Costs{}
		readCredit(row, &into.credit)
		readNames(row, &into.costs)

		if into.covers(into.Messages) {
			return nil
		}

		return &dag.Drop{
			Reason: "no_advantage", Fault: true,
			Detail: "`advantages` does not hold finite numbers for just its generated messages; put `advantage` after " +
				"the steps that change them",
		}
	}
}

// covers reports whether there is a whole advantage for each generated message, in order, and no other.
func (c *credited) covers(messages []trajectory.Message) bool {
	turns, costs := c.credit.Turns, len(c.costs.Names)
	if costs == 0 && len(turns) > 0 {
		costs = len(turns[0].Costs)
	}

	for at := range messages {
		if !messages[at].Generated {
			continue
		}

		if len(turns) == 0 || turns[0].Message != at || len(turns[0].Costs) != costs || !whole(turns[0]) {
			return false
		}

		turns = turns[1:]
	}

	return len(turns) == 0
}

func whole(a trials.Advantage) bool {
	unfit := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

	return a.Net != nil && a.Reward != nil && !unfit(*a.Net) && !unfit(*a.Reward) && !slices.ContainsFunc(a.Costs, unfit)
}

// spread puts each turn's advantages on its ids, and 0 on all others.
func (r *rollout) spread() {
	r.net, r.ofReward = zeros(r.net, len(r.response)), zeros(r.ofReward, len(r.response))
	r.ofCosts = zeros(r.ofCosts, len(r.credit.Turns[0].Costs))

	for k := range r.ofCosts {
		r.ofCosts[k] = make([]float64, len(r.response))
	}

	for _, turn := range r.turns {
		found := slices.IndexFunc(r.credit.Turns, func(a trials.Advantage) bool { return a.Message == turn.Message })
		a := r.credit.Turns[found]

		for at := turn.Start; at < turn.End; at++ {
			r.net[at], r.ofReward[at] = *a.Net, *a.Reward

			for k, cost := range a.Costs {
				r.ofCosts[k][at] = cost
			}
		}
	}
}
