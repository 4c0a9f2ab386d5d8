package trials

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Scores tells how well each row went. Higher is better.
type Scores struct {
	// option is the name that the sink has for a score.
	option string

	// value is nil where there is neither the option nor a column of rewards.
	value dag.Expr
	given bool
}

// PlanScores binds the sink's option of that name. If it is not given, a row's score is its reward, and without one
// 1 or 0 for a verified success or failure.
func PlanScores(p dag.Planner, option string, score specs.Expr) Scores {
	if score.Given() {
		return Scores{option: option, value: p.Text(score), given: true}
	}

	s := Scores{option: option}
	if p.Schema().HasField(trajectory.RewardColumn) {
		s.value = p.Text(specs.Expr{SQL: trajectory.RewardColumn})
		checkProxy(p, option)
	} else if err := trajectory.Check(p.Schema(), trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn); err != nil {
		p.Errorf("", "cannot tell better trials from worse: these rows have no `reward`, and %v; set `%s`", err, option)
	}

	return s
}

// checkProxy keeps a reward that nobody verified from being trusted for the outcome_source beside it.
func checkProxy(p dag.Planner, option string) {
	switch {
	case label.Is(p.Schema(), trajectory.RewardColumn):
		p.Errorf("", "`reward` is model-labelled, and no verified result; to train on it all the same, write `%s: reward`",
			option)
	case p.Schema().HasField(policy.VersionColumn):
		p.Warn(fmt.Sprintf("trials are scored by what a `reward` step computed, which is no verified result; "+
			"a `check_reward` step compares the two, and `%s: reward` says that you mean it", option))
	}
}

// Eval returns the score of each of the rows, which is finite, or why it has none.
func (s Scores) Eval(ctx context.Context, rows arrow.RecordBatch) (func(row int) (float64, *dag.Drop), error) {
	value, err := Texts(ctx, s.value, rows)
	if err != nil {
		return nil, err
	}

	outcomes := trajectory.NewReader(rows, trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn)

	return func(row int) (float64, *dag.Drop) {
		score, why := trajectory.ParseReward(value(row)), "`"+s.option+"` is null"

		switch {
		case score == nil && value(row) != "":
			why = "its " + s.option + " is not a finite number"
		case !s.given:
			score, why = byDefault(score, outcomes.At(row))
		}

		if score == nil {
			return 0, &dag.Drop{Reason: s.reason(), Detail: why}
		}

		return *score, nil
	}, nil
}

// Columns names the columns that Eval reads.
func (s Scores) Columns() []string {
	return append(ColumnsOf(s.value), trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn)
}

func (s Scores) reason() string { return "no_" + s.option }

// byDefault returns a score, or why there is none.
func byDefault(reward *float64, t *trajectory.Trajectory) (*float64, string) {
	var verdict *float64

	switch {
	case t.OutcomeSource == trajectory.ByModel:
		return nil, "only the model says how it went"
	case t.Verified():
		verdict = new(1.0)
	case t.VerifiedFailure():
		verdict = new(0.0)
	}

	// A ledger overrules an outcome, but leaves the reward from which that came.
	overruled := reward != nil && verdict != nil && *reward == 1-*verdict && t.OutcomeSource != trajectory.ByVerifier

	switch {
	case overruled:
		return nil, "its reward says the opposite of its outcome, which has a more trusted source"
	case reward != nil:
		return reward, ""
	default:
		return verdict, "it has no reward, and no verified success or failure"
	}
}

// Advise warns of rows that had no score.
func (s Scores) Advise(export dag.Export) {
	if n := export.Dropped(s.reason()); n > 0 {
		export.Warn(fmt.Sprintf("some trials have no %[1]s, and none is made up (dropped as %[2]s: %[3]d). The details in "+
			"meta.drops say why; an `outcomes` step or the option `%[1]s` can supply it", s.option, s.reason(), n))
	}
}
