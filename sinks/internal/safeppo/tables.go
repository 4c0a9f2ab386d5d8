package safeppo

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/sinks/internal/output"
)

type types struct{ text, flag, count, number arrow.DataType }

func columnTypes() types {
	return types{
		arrow.BinaryTypes.String, arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64,
	}
}

// summarySchema describes the one row of a policy's dataset. It has no _id, so an erasure lists it as out of reach.
func summarySchema() *arrow.Schema {
	t, field := columnTypes(), columns.Field

	return arrow.NewSchema([]arrow.Field{
		field("limits_met", t.flag), field("basis", t.text), field("verdict", t.text),
		field("cost_names", columns.ListOf(t.text)), field("costs", columns.ListOf(t.number)),
		field("limits", columns.ListOf(t.number)),
		field("mean_return", t.number), field("mean_length", t.number),
		field("effective_steps", t.number), field("coverage", t.number),
		field("obs_size", t.count), field("actions", t.count), field("action_names", columns.ListOf(t.text)),
		field("action_size", t.count), field("reward_version", t.text), field("episodes", t.count),
		field("steps", t.count), field("weights_sha256", t.text),
	}, nil)
}

func (t *training) summary(weights string) output.Cells {
	last := t.last()
	row := output.Cells{
		"limits_met": t.Met, "basis": t.basis, "verdict": t.Verdict,
		"cost_names": t.CostNames, "costs": append([]float64{}, last.Costs...), "limits": t.Limits,
		"mean_return": last.Return, "mean_length": last.Length, "effective_steps": t.Effective, "coverage": t.Coverage,
		"obs_size": t.Policy.Obs, "reward_version": t.RewardVersion, "episodes": t.episodes, "steps": last.Steps,
		"weights_sha256": weights,
	}

	if t.Policy.Continuous {
		row["action_size"] = t.Policy.Actions
	} else {
		row["actions"], row["action_names"] = t.Policy.Actions, t.ActionNames
	}

	return row
}

func curveSchema() *arrow.Schema {
	t, field := columnTypes(), columns.Field

	return arrow.NewSchema([]arrow.Field{
		field(dag.ID, t.text), field("updates", t.count), field("steps", t.count),
		field("mean_return", t.number), field("mean_length", t.number),
		field("cost_names", columns.ListOf(t.text)), field("costs", columns.ListOf(t.number)),
		field("limits", columns.ListOf(t.number)),
		field("multipliers", columns.ListOf(t.number)), field("penalty", t.number), field("learning_rate", t.number),
		field("policy_loss", t.number), field("value_loss", t.number), field("entropy", t.number),
		field("approx_kl", t.number), field("clip_fraction", t.number), field("minibatches", t.count),
		field("stopped_early", t.flag),
	}, nil)
}

func (t *training) curves(dataset string) (rows []output.Cells) {
	for _, p := range t.Curves {
		row := output.Cells{
			dag.ID: fmt.Sprint(dataset, "-", p.Updates), "updates": p.Updates, "steps": p.Steps,
			"mean_return": p.Return, "mean_length": p.Length,
			"cost_names": t.CostNames, "costs": append([]float64{}, p.Costs...), "limits": append([]float64{}, p.Limits...),
		}

		if u := p.Update; u != nil {
			row["multipliers"], row["penalty"], row["learning_rate"] = u.Multipliers, u.Penalty, u.LearningRate
			row["policy_loss"], row["value_loss"], row["entropy"] = u.PolicyLoss, u.ValueLoss, u.Entropy
			row["approx_kl"], row["clip_fraction"] = u.KL, u.ClipFraction
			row["minibatches"], row["stopped_early"] = u.Minibatches, u.StoppedEarly
		}

		rows = append(rows, row)
	}

	return rows
}
