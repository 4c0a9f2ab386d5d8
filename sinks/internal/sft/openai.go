package sft

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// openAI is the JSONL of OpenAI's chat fine-tuning, with a weight on each assistant message.
func openAI() dialect {
	return dialect{
		fields: []arrow.Field{openAIMessages(columns.Field("weight", arrow.PrimitiveTypes.Int64)), dag.JSONField("tools")},
		write:  writeOpenAI,
	}
}

// openAIMessages returns the column of messages in OpenAI's shape, with the flag that says which are trained.
func openAIMessages(flag arrow.Field) arrow.Field {
	function := columns.Field("function", arrow.StructOf(textField("name"), textField("arguments")))

	return listField("messages",
		textField("role"), textField("name"), textField("tool_call_id"), textField("reasoning_content"),
		textField("content"), listField("tool_calls", textField("id"), textField("type"), function), flag)
}

func writeOpenAI(e *jx.Encoder, sample trajectory.Sample) {
	e.FieldStart("messages")
	e.ArrStart()

	for _, m := range sample.Messages {
		e.ObjStart()
		message.WriteFields(e, m.Message)

		if m.Role == trajectory.Assistant {
			e.FieldStart("weight")
			e.Int(weight(m))
		}

		e.ObjEnd()
	}

	e.ArrEnd()

	if tools := toolsOf(sample); tools != noTools {
		e.FieldStart("tools")
		e.RawStr(tools)
	}
}

func weight(m trajectory.Weighted) int {
	if m.Trained {
		return 1
	}

	return 0
}
