package trials

import (
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/policy"
)

// AdvantagesColumn holds the credit of a trial's turns.
const AdvantagesColumn = "advantages"

// Costs is what a trial did that it should not have.
type Costs struct {
	Values []float64
	Names  []string
}

// CostColumns returns the layout of costs.
func CostColumns() layout.Table[Costs] {
	return layout.NewTable(
		layout.Of(policy.CostsColumn, layout.Floats(), func(c *Costs) *[]float64 { return &c.Values }),
		layout.Of(policy.CostNamesColumn, layout.List(layout.Text()), func(c *Costs) *[]string { return &c.Names }),
	)
}

// Credit is what `advantage` says of a trial.
type Credit struct {
	// Turns has an item for each generated message, in order.
	Turns []Advantage

	// Flags says what keeps the trial's task from being compared as usual.
	Flags []string
}

// Advantage is the credit of one turn. Net is Reward less the weighted Costs. Only a query can leave either nil.
type Advantage struct {
	Message     int
	Net, Reward *float64
	Costs       []float64
}

// CreditColumns returns the layout of credit.
func CreditColumns() layout.Table[Credit] {
	number := layout.Optional(layout.Float())

	return layout.NewTable(
		layout.Of(AdvantagesColumn, layout.List(layout.Struct(
			layout.Of("message", layout.Int[int](), func(a *Advantage) *int { return &a.Message }),
			layout.Of("advantage", number, func(a *Advantage) **float64 { return &a.Net }),
			layout.Of("reward_advantage", number, func(a *Advantage) **float64 { return &a.Reward }),
			layout.Of("cost_advantages", layout.Floats(), func(a *Advantage) *[]float64 { return &a.Costs }),
		)), func(c *Credit) *[]Advantage { return &c.Turns }),
		layout.Of("advantage_flags", layout.List(layout.Text()), func(c *Credit) *[]string { return &c.Flags }),
	)
}
