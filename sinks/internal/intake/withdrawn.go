package intake

import (
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
)

var withdrawals = layout.NewTable(
	layout.Of(trajectory.WithdrawnColumn, layout.List(layout.Text()), func(names *[]string) *[]string { return names }))

// planWithdrawals reports whether the rows say which skills were taken out of them.
func planWithdrawals(p dag.Planner) bool {
	if !p.Schema().HasField(trajectory.WithdrawnColumn) {
		return false
	}

	if err := withdrawals.Check(p.Schema(), trajectory.WithdrawnColumn); err != nil {
		p.Errorf("", "cannot tell which skills were withdrawn: %v; rename the column if it means something else", err)
	}

	return true
}

// unmarked keeps an edited run from passing for what the model saw.
func (r Row) unmarked() *dag.Drop {
	if _, edited := r.FirstGap(trajectory.WithdrawnSkills); edited && len(r.withdrawn) == 0 {
		return Fault("skills were taken out of it, and its samples could not say so; keep the column withdrawn_skills")
	}

	return nil
}

// CountWithdrawn notes the skills that were taken out of a sample, for the dataset's card. Call it for each.
func (r Row) CountWithdrawn(out dag.Shards) {
	for _, name := range r.withdrawn {
		out.Measure(about.Withdrawn+name, 1)
	}
}

// PairedWith returns the row for a sample that has another's reply too, and so names the skills of both.
func (r Row) PairedWith(other Row) Row {
	r.withdrawn = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.withdrawn, other.withdrawn))))

	return r
}
