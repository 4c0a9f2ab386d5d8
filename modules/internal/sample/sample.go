// Package sample holds the modules that choose among rows by a seed: sample and split.
package sample

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/draw"
	"github.com/rowmill/rowmill/specs"
)

const weightColumn = "sample_weight"

// Sample returns the module that keeps a random part of the rows.
func Sample() dag.Module {
	return dag.Module{
		Name:    "sample",
		Summary: "Keeps a seeded random sample of rows or whole groups, and says what each stands for.",
		Doc: "Give either `n` or `fraction`. Rows that are not drawn are dropped as `not_sampled`, and the rest stay in " +
			"order. The draw depends on `seed` and each row's `_id` or group, never on the order of the rows.\n\n" +
			"- **`n`** is exact. If there are fewer rows, all stay.\n" +
			"- **`fraction`** alone gives each row that chance by itself, so the size varies a little, and a row that " +
			"is drawn stays drawn as the data grows. With `by`, it is an exact `n`: that share of the rows, rounded.\n" +
			"- **`by`** lists the strata, of which null is one. `proportional` shares `n` out by size and largest " +
			"remainder. `equal` shares it evenly, and what a small stratum cannot fill goes to the others. Ties go " +
			"to the larger stratum, then by the seed. The run warns if a stratum gets no row.\n" +
			"- **`rules`** come first, and the first that matches decides: it gives the row its `fraction` as a " +
			"chance. Such rows do not count toward `n`, which is drawn from the rows that no rule matches.\n" +
			"- **`group`** draws whole groups, and `n` then counts groups. A row whose group is null is a group " +
			"alone. A group follows the first rule that any of its rows matches, and belongs to the lowest " +
			"stratum among its rows, with null lowest.\n\n" +
			"The added `sample_weight` is 1 over the chance of being drawn, so a sum of weights estimates a count " +
			"in the input. If the input has that column, the new weight is multiplied into it, with null as 1. " +
			"The old weight then also enters the draw, which keeps two samples in a row independent under one seed.",
		Example: "n: 5000\nby: [agent_release]\ngroup: task_id\nrules:\n  - {where: outcome = 'failed', fraction: 1}",
		Filters: true,
		Options: func() dag.Options { return &sampleOptions{Allocation: "proportional"} },
	}
}

type sampleOptions struct {
	N          *int64       `spec:"n" min:"0" doc:"How many rows or groups to draw."`
	Fraction   *float64     `spec:"fraction" min:"0" max:"1" doc:"What share of them to draw."`
	By         []specs.Expr `spec:"by" doc:"The values that make a stratum."`
	Allocation string       `spec:"allocation" enum:"proportional,equal" doc:"How the strata share the sample."`
	Group      specs.Expr   `spec:"group" doc:"Rows with equal values stay or go together."`
	Rules      []sampleRule `spec:"rules" doc:"Chances for particular rows, decided before the rest."`
	Seed       int64        `spec:"seed" doc:"Another seed gives another sample."`
}

type sampleRule struct {
	Where    specs.Expr `spec:"where,required" doc:"The rows that the rule is for."`
	Fraction float64    `spec:"fraction,required" min:"0" max:"1" doc:"Their chance of being drawn."`
}

func (o *sampleOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	switch {
	case o.N == nil && o.Fraction == nil:
		p.Errorf("n", "say how much to draw, with either n or fraction")
	case o.N != nil && o.Fraction != nil:
		p.Errorf("fraction", "give n or fraction, not both")
	}

	s := &sampler{
		seed: o.Seed, n: o.N, fraction: o.Fraction, allocate: draw.Proportional,
		schema: columns.Extend(p.Schema(), columns.Field(weightColumn, arrow.PrimitiveTypes.Float64)),
	}

	if o.Allocation == "equal" {
		s.allocate = draw.Equal
	}

	for _, rule := range o.Rules {
		s.chances = append(s.chances, rule.Fraction)
	}

	// Without strata, a fraction is one last rule, which every row matches.
	if o.Fraction != nil && len(o.By) == 0 {
		s.chances = append(s.chances, *o.Fraction)
	}

	// Any other draw keeps the same share of a few rows as of all.
	if len(o.Rules) == 0 && !o.Group.Given() {
		p.Keeps(o.size)
	}

	s.inputs = o.bind(p)
	shape := &dag.Select{Schema: s.schema, Reads: s.columns(), Summarize: s.summarize, Apply: s.apply}

	if o.Group.Given() {
		shape.Rounds = append(shape.Rounds, dag.Round{Name: "gather groups", Decide: s.gather})
	}

	if len(s.chances) == len(o.Rules) {
		shape.Rounds = append(shape.Rounds, dag.Round{Name: "draw", Decide: s.fillQuotas, Together: true})
	}

	return shape, nil
}

// size returns about how many of some rows are drawn.
func (o *sampleOptions) size(rows int64) int64 {
	if o.N != nil {
		return min(*o.N, rows)
	}

	return int64(math.Round(*o.Fraction * float64(rows)))
}

func (o *sampleOptions) bind(p dag.Planner) inputs {
	var in inputs

	for _, rule := range o.Rules {
		in.rules = append(in.rules, p.Condition(rule.Where))
	}

	for _, by := range o.By {
		in.by = append(in.by, p.Expr(by))
	}

	if o.Group.Given() {
		in.group = p.Text(o.Group)
	}

	if at := columns.Index(p.Schema(), weightColumn); at >= 0 {
		switch t := p.Schema().Field(at).Type; {
		case t.ID() == arrow.FLOAT64:
			in.weight = p.Expr(specs.Expr{SQL: weightColumn})
		case arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID()):
			in.weight = p.Expr(specs.Expr{SQL: "CAST(" + weightColumn + " AS DOUBLE)"})
		case t.ID() != arrow.NULL:
			p.Errorf("", "the input's %s is %s, not a number; rename or remove it", weightColumn, columns.TypeName(t))
		}
	}

	return in
}
