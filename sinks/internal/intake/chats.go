package intake

import (
	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
)

// PlanChats is [Reading.Plan] for a sink that also takes plain chats, as a query makes them: rows whose `messages`
// have a role and a content. Any further field is refused, as it would be lost.
func (o Reading) PlanChats(p dag.Planner, module string, needed ...string) *Intake {
	switch {
	case trajectory.Is(p.Schema()):
		return o.Plan(p, module, needed...)
	case trials.AreChats(p.Schema()):
		return o.plan(p, module, true, needed)
	default:
		p.Errorf("", "%s takes trajectories, as assemble and read_chats make them, or rows whose `messages` is a list "+
			"of just `role` and `content`, both text", module)

		return nil
	}
}
