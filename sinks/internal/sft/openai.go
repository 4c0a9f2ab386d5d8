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
func openAI() format {
	return format{
		files:  dag.JSONL,
		schema: openAISchema(),
		writer: func(out dag.Shards) func(string, *trajectory.Trajectory, trajectory.Sample) error {
			var line jx.Encoder

			return func(split string, t *trajectory.Trajectory, sample trajectory.Sample) error {
				line.Reset()
				writeOpenAI(&line, t, sample)

				return out.WriteLine(split, line.Bytes())
			}
		},
	}
}

func writeOpenAI(e *jx.Encoder, t *trajectory.Trajectory, sample trajectory.Sample) {
	e.ObjStart()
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

	textOrNull(e, "trajectory_id", t.ID)
	textOrNull(e, "agent_release", t.AgentRelease)

	e.FieldStart("versions")
	e.ObjStart()

	for name, version := range t.Versions.All() {
		textOrNull(e, name, *version)
	}

	e.ObjEnd()
	e.ObjEnd()
}

func textOrNull(e *jx.Encoder, name, text string) {
	if e.FieldStart(name); text == "" {
		e.Null()
	} else {
		e.Str(text)
	}
}

func weight(m trajectory.Weighted) int {
	if m.Trained {
		return 1
	}

	return 0
}

func openAISchema() *arrow.Schema {
	text := func(name string) arrow.Field { return columns.Field(name, arrow.BinaryTypes.String) }

	call := arrow.StructOf(
		text("id"), text("type"), columns.Field("function", arrow.StructOf(text("name"), text("arguments"))))
	turn := arrow.StructOf(
		text("role"), text("name"), text("tool_call_id"), text("reasoning_content"), text("content"),
		columns.Field("tool_calls", arrow.ListOf(call)), columns.Field("weight", arrow.PrimitiveTypes.Int64))
	versions, _ := trajectory.Schema().FieldsByName("versions")

	return arrow.NewSchema([]arrow.Field{
		columns.Field("messages", arrow.ListOf(turn)), dag.JSONField("tools"), text("trajectory_id"),
		text("agent_release"), versions[0],
	}, nil)
}
