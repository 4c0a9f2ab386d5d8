package pipelines

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/specs"
)

// Estimate is what a step would ask of a model. Its Cached counts the answers that the lake has already.
//
// Input tokens are guessed from the length of the requests. Output tokens are the most that the step allows, or else
// 200 for each answer. Retries and repairs are not counted.
type Estimate struct {
	Spend

	// Rows counts those that reach the step.
	Rows int64 `json:"rows"`

	// Scaled says that the counts are those of a sample of the input, multiplied.
	Scaled bool `json:"scaled"`

	// AtMost says that a step above drops rows by what a model says, and that all of them are counted.
	AtMost bool `json:"at_most"`

	// MostCalls, if set, says that a row may take up to so many calls, of which only the first is counted.
	MostCalls int `json:"most_calls_per_row,omitempty"`

	// Unknown, if set, says why there are no counts.
	Unknown string `json:"unknown,omitempty"`
}

// estimate adds the estimates to the plan of a spec. What keeps it from that is only worth a warning, as the spec is
// valid all the same.
func (p *Plan) estimate(ctx context.Context, mill *engine.Engine, spec *specs.Spec) error {
	estimates, err := mill.Estimate(ctx, spec)
	if err != nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("there is no estimate of what the models would cost: %v", err))

		return context.Cause(ctx)
	}

	for _, e := range estimates {
		p.Estimates = append(p.Estimates, Estimate{
			Spend: Spend(e.Spend), Rows: e.Rows, Scaled: e.Scaled, AtMost: e.AtMost, MostCalls: e.MostCalls,
			Unknown: e.Unknown,
		})
	}

	p.Warnings = slices.Concat(p.Warnings, engine.Overspent(spec.Models, estimates))

	return nil
}
