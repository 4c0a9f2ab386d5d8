package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

// An estimate runs the steps above the models on a sample of the input, with roles that count each request instead of
// sending it, and scales the counts. rehearsal.go has what stands in for the answers.

// Estimate is what a step would ask of a role.
type Estimate struct {
	Spend

	// Rows counts those that reach the step.
	Rows int64

	// Scaled says that only some of the input was read, and AtMost that a step above drops rows by what a model says.
	Scaled, AtMost bool

	// MostCalls is as in [dag.Ask]. Only the first request about each row is counted.
	MostCalls int

	// Unknown, if set, says why there are no counts.
	Unknown string
}

// Estimate returns one for each step and role of a spec that has passed [Engine.Check]. It surveys all of the input.
// The engine must be [Config.Traceless] and [ask.Estimating].
func (e *Engine) Estimate(ctx context.Context, spec *specs.Spec) ([]Estimate, error) {
	r := &rehearsal{steps: map[*step]*rehearsed{}, window: spec.Window}
	c := &compiler{engine: e, surveys: newSurveys(everything), checking: true, rewrite: r.rewrite}

	plan, err := c.compile(ctx, spec)
	if err != nil {
		return nil, err
	}

	x := e.newExecution("estimate")
	if err := x.runStages(ctx, plan); err != nil {
		return nil, err
	}

	return r.estimates(x.made, e.accounts.all()), nil
}

func (p *planner) Keeps(rows func(in int64) int64) {
	p.step.keeps = rows
}

// estimates scales what the sample has counted.
func (r *rehearsal) estimates(made *result, spends []Spend) (all []Estimate) {
	for _, s := range r.ordered {
		its, tally := r.steps[s], made.tally(s.ID)
		rows := its.scale * float64(tally.RowsIn)

		if len(s.inputs) > 0 {
			rows = 0

			for _, input := range s.inputs {
				rows += r.steps[input.step].rows
			}

			its.scale = rows / float64(max(tally.RowsIn, 1))
		}

		if its.rows = its.scale * float64(tally.RowsOut); s.keeps != nil && (its.bypassed || its.scaled) {
			its.rows = float64(s.keeps(rounded(rows)))
		}

		for _, spend := range spends {
			if spend.Step == s.ID {
				all = append(all, its.estimate(spend, rounded(rows)))
			}
		}
	}

	return all
}

func (its *rehearsed) estimate(spend Spend, rows int64) Estimate {
	if rows == 0 && its.scaled {
		its.unknown = cmp.Or(its.unknown, "no row of a sample of the input reaches it")
	}

	if its.unknown != "" || its.bypassed {
		spend.Usage = llm.Usage{}

		return Estimate{Spend: spend, Unknown: cmp.Or(its.unknown, "its requests depend on what a model says")}
	}

	for _, count := range []*int64{&spend.Calls, &spend.Cached, &spend.InputTokens, &spend.OutputTokens} {
		*count = rounded(its.scale * float64(*count))
	}

	if spend.Failures = 0; spend.Cost != nil {
		spend.Cost = new(its.scale * *spend.Cost)
	}

	return Estimate{Spend: spend, Rows: rows, Scaled: its.scaled, AtMost: its.atMost, MostCalls: its.mostCalls}
}

func rounded(n float64) int64 { return int64(math.Round(n)) }

// Overspent warns of each budget that some estimates exceed.
func Overspent(models map[string]specs.Model, estimates []Estimate) (warnings []string) {
	var roles []string

	sums := map[string]llm.Usage{}

	for _, e := range estimates {
		if sums[e.Role] = sums[e.Role].Plus(e.Usage); !slices.Contains(roles, e.Role) {
			roles = append(roles, e.Role)
		}
	}

	for _, name := range roles {
		sum, m, budget := sums[name], models[name], ""

		switch {
		case m.MaxCalls != nil && sum.Calls > *m.MaxCalls:
			budget = "max_calls"
		case m.MaxTokens != nil && sum.InputTokens+sum.OutputTokens > *m.MaxTokens:
			budget = "max_tokens"
		case m.MaxCost != nil && sum.Cost != nil && *sum.Cost > *m.MaxCost:
			budget = "max_cost"
		default:
			continue
		}

		warnings = append(warnings,
			fmt.Sprintf("the estimate for role %s exceeds its %s, so a run may lose rows as %s", name, budget, llm.OverBudget))
	}

	return warnings
}
