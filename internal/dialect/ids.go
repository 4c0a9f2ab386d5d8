package dialect

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// forgetFalseIDs removes what some instrumentations record in place of a call's id, and which no result has. Without
// ids, calls and results pair by order and name.
func forgetFalseIDs(s *span.Span, call *trajectory.ModelCall) {
	// OpenLLMetry takes the id of the Responses API's item for that of its call: in the history for the Agents SDK,
	// and in the reply for OpenAI's client.
	forgetItemIDs(call.Input)

	if strings.HasPrefix(s.Scope, "opentelemetry.instrumentation.openai") && strings.HasPrefix(call.ResponseID, "resp_") {
		forgetItemIDs(call.Output)
	}

	if isGoogles(s.Attributes) {
		forgetPositions(slices.Concat(call.Input, call.Output))
	}
}

func forgetItemIDs(turns []*trajectory.Turn) {
	for i, turn := range turns {
		for j, asked := range turn.Calls {
			answers := func(t *trajectory.Turn) bool { return t.ToolCallID == asked.ID }

			if isItemID(asked) && !slices.ContainsFunc(turns[i+1:], answers) {
				turn.Calls[j].ID = ""
			}
		}
	}
}

func isItemID(c trajectory.Call) bool   { return strings.HasPrefix(c.ID, "fc_") }
func hasItemID(t *trajectory.Turn) bool { return slices.ContainsFunc(t.Calls, isItemID) }

func isGoogles(a span.Attributes) bool {
	provider := a.Get("gen_ai.provider.name", "gen_ai.system")

	return provider == "gemini" || provider == "vertex_ai" || strings.HasPrefix(provider, "gcp.") ||
		a.Get("gcp.vertex.agent.event_id") != ""
}

// forgetPositions removes the ids that Google's instrumentations make up where Gemini gave none: the tool's name and
// the position of the part, which differs between a call and its result.
func forgetPositions(turns []*trajectory.Turn) {
	names := map[string]bool{}

	isPosition := func(id string) bool {
		name, numbered := strings.CutSuffix(strings.TrimRight(id, "0123456789"), "_")

		return numbered && names[name]
	}

	for _, turn := range turns {
		for i, asked := range turn.Calls {
			if names[asked.Name] = true; isPosition(asked.ID) {
				turn.Calls[i].ID = ""
			}
		}

		if isPosition(turn.ToolCallID) {
			turn.ToolCallID = ""
		}
	}
}
