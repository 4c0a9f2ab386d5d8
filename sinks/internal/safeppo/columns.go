package safeppo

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

func (o *options) wanted() []wanted {
	const flag, numbers = "true or false", "a list of numbers"

	number, list := policy.IsNumber, policy.IsList
	plain := func(t arrow.DataType) bool { return !arrow.IsNested(t.ID()) }
	either := func(t arrow.DataType) bool { return number(t) || list(t) }
	anyList := func(t arrow.DataType) bool { return t.ID() == arrow.LIST || t.ID() == arrow.NULL }

	return []wanted{
		{policy.EpisodeColumn, "a text or a number that names the episode", plain, false},
		{policy.StepColumn, "a number that counts an episode's rows from 0", number, false},
		{policy.ObsColumn, numbers, list, false},
		{policy.ActionColumn, "a number from 0, or " + numbers, either, false},
		{policy.LogprobColumn, "the log-probability with which the action was taken", number, false},
		{policy.RewardColumn, "a number", number, false},
		{policy.CostsColumn, "a list with a number for each of the constraint_thresholds", list, len(o.Thresholds) == 0},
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

// checkColumns returns those of the input's that are read, and whether its actions are continuous.
func (o *options) checkColumns(p dag.Planner) (reads []string, continuous bool) {
	for _, w := range o.wanted() {
		at := columns.Index(p.Schema(), w.name)
		if at < 0 {
			if !w.optional {
				p.Errorf("", "safe_ppo needs the column `%s`: %s", w.name, w.meaning)
			}

			continue
		}

		t := p.Schema().Field(at).Type
		if reads = append(reads, w.name); !w.fits(t) {
			p.Errorf("", "the column `%s` is %s, but must be %s", w.name, columns.TypeName(t), w.meaning)
		} else if w.name == policy.ActionColumn {
			continuous = t.ID() == arrow.LIST
			o.checkKind(p, continuous)
		}
	}

	return reads, continuous
}

func (o *options) checkKind(p dag.Planner, continuous bool) {
	if continuous && (o.Actions != nil || o.ActionNames != nil) {
		p.Errorf("actions", "the column `action` has lists, which are continuous; leave out `actions` and `action_names`")
	} else if !continuous && o.ActionSize != nil {
		p.Errorf("action_size", "the column `action` has no lists, so it is discrete; leave out `action_size`")
	}
}
