package rollouts

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/modules/internal/reward"
	"github.com/rowmill/rowmill/modules/internal/rownumber"
	"github.com/rowmill/rowmill/specs"
)

// loggedVersion is the reward_version of a reward that no reward step computed.
const loggedVersion = "logged"

// score is what a whole run earned.
type score struct {
	reward  float64
	costs   []float64
	version string
}

// scores reads the columns of a reward step. The last two are nil where the rows lack them.
type scores struct{ reward, costs, version dag.Expr }

func bindScores(p dag.Planner) (s scores) {
	if at := columns.Index(p.Schema(), trajectory.RewardColumn); at < 0 || !rownumber.Is(p.Schema().Field(at).Type) {
		p.Errorf("", "rollouts needs a number in the column `reward`; put a reward step above it")
	} else {
		s.reward = rownumber.Cast(p, specs.Expr{SQL: trajectory.RewardColumn}, "DOUBLE")
	}

	if at := columns.Index(p.Schema(), policy.CostsColumn); at >= 0 && !rownumber.IsList(p.Schema().Field(at).Type) {
		p.Errorf("", "the column `costs` must be a list of numbers; put a reward step above rollouts")
	} else if at >= 0 {
		s.costs = rownumber.Cast(p, specs.Expr{SQL: policy.CostsColumn}, "DOUBLE[]")
	}

	if p.Schema().HasField(policy.VersionColumn) {
		s.version = p.Text(specs.Expr{SQL: policy.VersionColumn})
	}

	return s
}

func (s scores) reads() []string { return trials.ColumnsOf(s.reward, s.costs, s.version) }

// eval returns the score of each of the rows, or why it has none.
func (s scores) eval(ctx context.Context, rows arrow.RecordBatch) (func(row int) (score, *dag.Drop), error) {
	values, err := evalAll(ctx, rows, s.reward, s.costs, s.version)
	if err != nil {
		return nil, err
	}

	rewards, costs, versions := values[0].(*array.Float64), values[1], values[2]

	return func(row int) (score, *dag.Drop) {
		found, whole := score{reward: rewards.Value(row), version: loggedVersion}, true
		if costs != nil {
			found.costs, whole = rownumber.ListAt[float64](costs, row)
		}

		switch {
		case rewards.IsNull(row):
			return found, &dag.Drop{Reason: "no_reward"}
		case !rownumber.Finite(found.reward):
			return found, lost(reward.Bad, "`reward` is %v", found.reward)
		case !whole:
			return found, lost(reward.Bad, "`costs` is null, or has a value that is no finite number")
		case versions != nil && versions.IsNull(row):
			return found, lost(reward.Bad, "`reward_version` is null")
		case versions != nil:
			found.version = versions.(*array.String).Value(row)
		}

		return found, nil
	}, nil
}
