package sft

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// openAI is the JSONL of OpenAI's chat fine-tuning, with a weight on each assistant message.
func openAI() dialect {
	return dialect{fields: openAIFields(), write: writeOpenAI}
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

	if tools := jsontext.Compact(sample.Tools); tools != "" && tools != "[]" {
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

func openAIFields() []arrow.Field {
	text := func(name string) arrow.Field { return columns.Field(name, arrow.BinaryTypes.String) }

	call := arrow.StructOf(
		text("id"), text("type"), columns.Field("function", arrow.StructOf(text("name"), text("arguments"))))
	turn := arrow.StructOf(
		text("role"), text("name"), text("tool_call_id"), text("reasoning_content"), text("content"),
		columns.Field("tool_calls", arrow.ListOf(call)), columns.Field("weight", arrow.PrimitiveTypes.Int64))

	return []arrow.Field{columns.Field("messages", arrow.ListOf(turn)), dag.JSONField("tools")}
}
