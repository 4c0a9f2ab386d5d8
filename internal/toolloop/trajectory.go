package toolloop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// previewBytes is how much of a text a list shows.
const previewBytes = 80

// TrajectoryColumns names those that the tools of [Trajectory] read, where a row has them. They say what happened, and
// not how it was judged: `steps` is left out with the outcome and the reward, as it has the verifiers' scores.
func TrajectoryColumns() []string {
	return []string{trajectory.MessagesColumn, trajectory.ToolCallsColumn, trajectory.ToolsColumn, trajectory.GapsColumn}
}

// Trajectory returns tools over a row that is one. With them, a chat opens with a list of the row's messages.
func Trajectory() []*Tool {
	reader := builtin("read_messages", "Reads messages of the trajectory that you are asked about, in full.", parameters{
		"from": number(0, "The position of the first."),
		"to":   optional(number(0, "The position of the last. By default, only the first is read.")),
	}, readMessages)

	reader.opening = func(s *session) string {
		return "The trajectory's messages, each with its position and first words:\n" + s.show(overview(s.row.trajectory()))
	}

	return []*Tool{
		reader,
		builtin("search_messages", "Finds a text in the trajectory's messages, reasoning and calls.", parameters{
			"text": text("Plain text, not a pattern. Upper and lower case count as the same."),
		}, searchMessages),
		builtin("list_calls", "Lists the tool calls that were made in the trajectory, with their status: ok, error, "+
			"timeout, or unknown if there is no result.", parameters{}, listCalls),
		builtin("read_tool_definitions", "Reads the definitions of the tools that the trajectory's agent had.",
			parameters{}, readDefinitions),
	}
}

func overview(t *trajectory.Trajectory) string {
	lines := []string{fmt.Sprintf("%d messages.", len(t.Messages))}

	// The detail of a gap may hint at the outcome.
	var kinds []string
	for _, gap := range trajectory.Without(t.Gaps, trajectory.UnknownOutcome) {
		kinds = append(kinds, word(trajectory.GapKind(gap)))
	}

	if slices.Sort(kinds); len(kinds) > 0 {
		lines[0] += " The record is incomplete: " + strings.Join(slices.Compact(kinds), ", ") + "."
	}

	for at, m := range t.Messages {
		facts := []string{heading(at, &m)}

		if m.Content != "" {
			facts = append(facts, fmt.Sprintf("%d bytes: %s", len(m.Content), excerpt(m.Content, 0, previewBytes)))
		}

		for _, call := range m.Calls {
			facts = append(facts, "calls "+word(call.Name))
		}

		lines = append(lines, strings.Join(facts, ", "))
	}

	return strings.Join(lines, "\n")
}

// heading says which message this is, and where it stands in the tree if it does not just follow the one above.
func heading(at int, m *trajectory.Message) string {
	line := fmt.Sprintf("[%d] %s", at, word(m.Role))

	if m.Name != "" {
		line += " " + word(m.Name)
	}

	switch {
	case m.Parent == nil && at > 0:
		line += " (starts a new context)"
	case m.Parent != nil && *m.Parent != at-1:
		line += fmt.Sprintf(" (follows [%d])", *m.Parent)
	}

	return line
}

// part is one of the texts of a message.
type part struct{ name, text string }

func partsOf(m *trajectory.Message) []part {
	parts := []part{{"reasoning", m.Reasoning}, {"content", m.Content}}

	for _, call := range m.Calls {
		parts = append(parts, part{"call", call.Name + " " + call.Arguments})
	}

	return slices.DeleteFunc(parts, func(p part) bool { return p.text == "" })
}

type positions struct {
	From int
	To   *int
}

func readMessages(_ context.Context, s *session, a positions) (string, error) {
	messages := s.row.trajectory().Messages
	to := *cmp.Or(a.To, &a.From)

	if a.From >= len(messages) {
		return "", wrongf("there are %d messages, and positions count from 0", len(messages))
	} else if to < a.From {
		return "", wrongf("`to` must not be below `from`")
	}

	return prompt.Transcript(messages, prompt.View{From: a.From, To: min(to, len(messages)) + 1}), nil
}

func searchMessages(_ context.Context, s *session, a struct{ Text string }) (string, error) {
	wanted, err := literal(a.Text)
	if err != nil {
		return "", err
	}

	var lines []string

	for at, m := range s.row.trajectory().Messages {
		for _, p := range partsOf(&m) {
			for _, found := range excerpts(wanted, p.text) {
				lines = append(lines, fmt.Sprintf("[%d] %s, %s: %s", at, word(m.Role), p.name, found))
			}
		}
	}

	return linesOr(lines, "No match."), nil
}

func listCalls(_ context.Context, s *session, _ struct{}) (string, error) {
	if !s.row.Values.Schema().HasField(trajectory.ToolCallsColumn) {
		return "", wrongf("the row has no list of calls; read the messages that make them")
	}

	var lines []string

	for _, call := range s.row.trajectory().ToolCalls {
		line := word(call.Name) + ": " + word(cmp.Or(call.Status, trajectory.Unknown))

		if call.Message != nil {
			line = fmt.Sprintf("[%d] %s", *call.Message, line)
		}

		if call.Attempt > 1 {
			line += fmt.Sprintf(", attempt %d", call.Attempt)
		}

		if call.SideEffect != nil && *call.SideEffect {
			line += ", has a side effect"
		}

		if call.Result != nil {
			line += fmt.Sprintf(", result in [%d]", *call.Result)
		}

		lines = append(lines, line+", arguments "+excerpt(call.Arguments, 0, 2*previewBytes))
	}

	return linesOr(lines, "No calls."), nil
}

func readDefinitions(_ context.Context, s *session, _ struct{}) (string, error) {
	return cmp.Or(s.row.trajectory().Tools, "The record has no definitions."), nil
}
