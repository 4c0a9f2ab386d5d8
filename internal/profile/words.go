package profile

import (
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// WordsColumns names those of a trajectory that [Conversation] reads.
func WordsColumns() []string {
	return []string{trajectory.MessagesColumn, trajectory.StepsColumn, "parent_id"}
}

// Turn is something that the user has said, or that the agent has answered.
type Turn struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// Conversation returns what passed between the user and the agent in a run. It leaves out system prompts, tools'
// results, what an agent told a sub-agent in the user's role, and history or examples that came with the context.
func Conversation(t *trajectory.Trajectory) (turns []Turn) {
	if t.ParentID != "" {
		return nil
	}

	copied := copiedIn(t.Messages)

	for _, step := range t.Steps {
		if step.Parent != nil || step.Message == nil || *step.Message < 0 || *step.Message >= len(t.Messages) {
			continue
		}

		m := t.Messages[*step.Message]
		isUsers := step.Kind == trajectory.UserStep && m.Role == trajectory.User && !copied[*step.Message]

		if (isUsers || step.Kind == trajectory.ModelStep && m.Generated) && strings.TrimSpace(m.Content) != "" {
			turns = append(turns, Turn{m.Role, m.Content})
		}
	}

	return turns
}

// copiedIn tells, by position, the messages whose only answers were not written in this run.
func copiedIn(messages []trajectory.Message) map[int]bool {
	copied := map[int]bool{}

	for _, m := range messages {
		if m.Role == trajectory.Assistant && m.Parent != nil {
			soFar, answered := copied[*m.Parent]
			copied[*m.Parent] = !m.Generated && (soFar || !answered)
		}
	}

	return copied
}

// UsersWords returns the texts of the user's turns.
func UsersWords(turns []Turn) (words []string) {
	for _, turn := range turns {
		if turn.Role == trajectory.User {
			words = append(words, turn.Text)
		}
	}

	return words
}
