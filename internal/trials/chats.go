package trials

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// AreChats reports whether the rows are plain chats, whose `messages` have just a role and a content.
func AreChats(schema *arrow.Schema) bool {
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

// Link makes a tree of a plain chat, in which the model wrote every assistant message. It cannot tell an empty reply
// from a missing one, so neither counts as whole.
func Link(t *trajectory.Trajectory) {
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
