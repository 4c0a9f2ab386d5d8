package logbook

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/policy"
)

// wanted is a column of a rollout row.
type wanted struct {
	name, meaning string
	fits          func(arrow.DataType) bool
	optional      bool
}

func allWanted(hasCosts bool) []wanted {
	const flag, numbers = "true or false", "a list of numbers"

	number, list := policy.IsNumber, policy.IsList
	plain := func(t arrow.DataType) bool { return !arrow.IsNested(t.ID()) }
	either := func(t arrow.DataType) bool { return number(t) || list(t) }
	anyList := func(t arrow.DataType) bool { return t.ID() == arrow.LIST || list(t) }

	return []wanted{
		{policy.EpisodeColumn, "a text or a number that names the episode", plain, false},
		{policy.StepColumn, "a number that counts an episode's rows from 0", number, false},
		{policy.ObsColumn, numbers, list, false},
		{policy.ActionColumn, "a number from 0, or " + numbers, either, false},
		{policy.LogprobColumn, "the log-probability with which the action was taken", number, false},
		{policy.RewardColumn, "a number", number, false},
		{policy.CostsColumn, "a list with a number for each of the constraint_thresholds", list, !hasCosts},
		{policy.TerminatedColumn, flag, number, false},
		{policy.TruncatedColumn, flag, number, false},
		{policy.VersionColumn, "a text or a number that names how the reward was computed", plain, false},
		{policy.MaskColumn, "a list of " + flag, list, true},
		{policy.NextObsColumn, numbers, list, true},
		{policy.EstimatedColumn, flag, number, true},
		{policy.ActionNameColumn, "a text", plain, true},
		{policy.CostNamesColumn, "a list of texts", anyList, true},
		{policy.TaskColumn, "a text or a number", plain, true},
	}
}

// Layout is what the columns of some rollout rows tell.
type Layout struct {
	// Reads names those that [Read] looks at.
	Reads []string

	// The actions are one of these, or neither after a mistake.
	Discrete, Continuous bool
}

// Check reports the columns that a module's input lacks, or has with another type.
func Check(p dag.Planner, module string, hasCosts bool) (l Layout) {
	if p.Schema().NumFields() == 1 {
		p.Errorf("", "%s needs rollout rows, but its input has no columns; is a file empty?", module)

		return l
	}

	for _, w := range allWanted(hasCosts) {
		at := columns.Index(p.Schema(), w.name)
		if at < 0 {
			if !w.optional {
				p.Errorf("", "%s needs the column `%s`: %s", module, w.name, w.meaning)
			}

			continue
		}

		t := p.Schema().Field(at).Type
		if l.Reads = append(l.Reads, w.name); !w.fits(t) {
			p.Errorf("", "the column `%s` is %s, but must be %s", w.name, columns.TypeName(t), w.meaning)
		} else if w.name == policy.ActionColumn {
			l.Discrete, l.Continuous = t.ID() != arrow.LIST, t.ID() == arrow.LIST
		}
	}

	return l
}
