package recall

import (
	"cmp"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/stall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// CaseOf returns the case of a run. A failure's mode is what the rules of `attribute` make of this run alone.
func CaseOf(t *trajectory.Trajectory) *Case {
	c := &Case{
		ID: t.ID, TenantID: t.TenantID, UserID: t.UserID, TaskID: t.TaskID,
		Outcome: t.Outcome, GroundTruth: GroundTruthOf(t), Cost: t.Cost,
	}

	// With less content, the input is a hash.
	if t.Content == "" || t.Content == trajectory.FullContent {
		c.Text = t.Input
	}

	actions := action.Of(t)

	for i := range actions {
		if a := &actions[i]; !a.Talks() {
			c.Actions = append(c.Actions, Step{Action: cmp.Or(a.Tool, a.Program(), "?"), Failed: a.Failed})
		}
	}

	c.Fingerprint = Fingerprint{Kind: KindOf(c.Text), Tools: ToolsOf(c.Actions)}

	if trajectory.IsBadCase(t.Outcome) {
		stalls, _ := stall.Find(t, actions, stall.DefaultLimits())
		finding := blame.Explain(blame.Run{Trajectory: t, Actions: actions, Stalls: stalls}, nil)
		c.Fingerprint.FailureMode = string(finding.Class)
	}

	return c
}

// GroundTruthOf says how far a run's outcome can be trusted.
func GroundTruthOf(t *trajectory.Trajectory) string {
	switch rank := trajectory.Rank(t.OutcomeSource); {
	case t.Outcome == "" || t.Outcome == trajectory.Unknown || rank == 0:
		return Unknown
	case rank > trajectory.Rank(trajectory.ByModel):
		return Verified
	default:
		return Proxy
	}
}
