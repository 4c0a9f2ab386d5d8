package intake

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// PlanChats is [Reading.Plan] for a sink that also takes plain chats, as a query makes them: rows whose `messages`
// have a role and a content. Any further field is refused, as it would be lost.
func (o Reading) PlanChats(p dag.Planner, module string, needed ...string) *Intake {
	switch {
	case trajectory.Is(p.Schema()):
		return o.Plan(p, module, needed...)
	case isChats(p.Schema()):
		return o.plan(p, module, true, needed)
	default:
		p.Errorf("", "%s takes trajectories, as assemble and read_chats make them, or rows whose `messages` is a list "+
			"of just `role` and `content`, both text", module)

		return nil
	}
}

func isChats(schema *arrow.Schema) bool {
	if trajectory.Check(schema, trajectory.MessagesColumn) != nil {
		return false
	}

	fields := columns.Describe(schema)[columns.Index(schema, trajectory.MessagesColumn)].Fields
	if len(fields) == 0 {
		return false
	}

	var names []string
	for _, field := range fields[0].Fields {
		names = append(names, field.Name)
	}

	slices.Sort(names)

	return slices.Equal(names, []string{"content", "role"})
}

// link makes a tree of a plain chat, in which the model wrote every assistant message. It cannot tell an empty reply
// from a missing one, so neither counts as whole.
func link(t *trajectory.Trajectory) {
	t.ToolCalls = nil

	for i := range t.Messages {
		m := &t.Messages[i]
		m.Role = message.Role(m.Role)
		m.Generated = m.Role == trajectory.Assistant
		m.Incomplete = m.Role == "" || m.Content == "" && m.Role != trajectory.System && m.Role != trajectory.Tool

		if i > 0 {
			m.Parent = new(i - 1)
		}
	}
}
