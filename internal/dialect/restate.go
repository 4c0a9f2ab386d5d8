package dialect

import (
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// restatedGaps holds, one to a line, what a restated call's own attributes lacked.
const restatedGaps = "rowmill.gaps"

// RestateCall returns attributes from which [Reader.ModelCall] reads the call's messages, tools and gaps again.
func RestateCall(call *trajectory.ModelCall) span.Attributes {
	gaps := slices.Clone(call.Gaps)

	for _, turn := range slices.Concat(call.Input, call.Output) {
		if turn.Gap != "" && !slices.Contains(gaps, turn.Gap) {
			gaps = append(gaps, turn.Gap)
		}
	}

	return given(span.Attributes{
		{Key: genAIOperation, Value: "chat"},
		{Key: genAIInput, Value: turnsJSON(call.Input)},
		{Key: genAIOutput, Value: turnsJSON(call.Output)},
		{Key: genAITools, Value: trajectory.ToolsJSON(call.Tools)},
		{Key: genAIFinishReasons, Value: strings.Join(call.Stopped, ",")},
		{Key: restatedGaps, Value: strings.Join(gaps, "\n")},
		{Key: "error.type", Value: call.Failure},
	})
}

// RestateRun returns attributes from which [ToolRun] reads the run's call, result and failure again.
func RestateRun(run *trajectory.ToolRun) span.Attributes {
	all := given(span.Attributes{
		{Key: genAIOperation, Value: "execute_tool"},
		{Key: genAICallID, Value: run.ID},
		{Key: genAIToolName, Value: run.Name},
		{Key: genAIArguments, Value: run.Arguments},
		{Key: "error.type", Value: run.Failure},
	})

	if run.Result != nil {
		all = append(all, span.Attribute{Key: genAIResult, Value: *run.Result})
	}

	return all
}

func given(all span.Attributes) span.Attributes {
	return slices.DeleteFunc(all, func(a span.Attribute) bool { return a.Value == "" || a.Value == "[]" })
}

func turnsJSON(turns []*trajectory.Turn) string {
	var e jx.Encoder

	e.ArrStart()

	for _, turn := range turns {
		e.ObjStart()
		message.WriteFields(&e, &trajectory.Message{
			Role: turn.Role, Content: turn.Content, Reasoning: turn.Reasoning, Name: turn.Name,
			Calls: turn.Calls, ToolCallID: turn.ToolCallID,
		})

		if turn.Failed {
			e.FieldStart("is_error")
			e.Bool(true)
		}

		if turn.TokenGap != "" {
			e.FieldStart("token_ids")
			e.Str(message.WithheldTokens)
		}

		e.ObjEnd()
	}

	e.ArrEnd()

	return string(e.Bytes())
}
