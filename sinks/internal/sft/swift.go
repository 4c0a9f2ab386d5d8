package sft

import (
	"regexp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trainers"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// swift is ms-swift's own layout, in which each call is a message, with the flag `loss` on those of the model.
func swift() dialect {
	loss := columns.Field("loss", arrow.FixedWidthTypes.Boolean)

	return dialect{
		fields: []arrow.Field{
			listField("messages", textField("role"), textField("name"), textField("content"), loss), textField("tools"),
		},
		limits: []limit{knownRoles, objectArguments, inRounds, notOnlyDates, noSwiftSlots, loadableTools},
		write:  writeSwift,
	}
}

func writeSwift(e *jx.Encoder, sample trajectory.Sample) {
	d, _ := dialogueOf(sample)

	e.FieldStart("messages")
	e.ArrStart()
	writeSwiftContext(e, d.system)

	for _, r := range d.rounds {
		writeSwiftContext(e, r.told)

		if prose := proseOf(r.reply); prose != "" || len(r.reply.Calls) == 0 {
			writeSwiftReply(e, trajectory.Assistant, prose, r.reply.Trained)
		}

		for _, call := range r.reply.Calls {
			var text jx.Encoder

			writeCall(&text, call)
			writeSwiftReply(e, "tool_call", text.String(), r.reply.Trained)
		}
	}

	e.ArrEnd()
	writeText(e, "tools", toolsOf(sample))
}

func writeSwiftContext(e *jx.Encoder, messages []trajectory.Weighted) {
	for _, m := range messages {
		e.ObjStart()

		if m.Role == trajectory.Tool {
			writeText(e, "role", "tool_response")

			if m.Name != "" {
				writeText(e, "name", m.Name)
			}
		} else {
			writeText(e, "role", message.TemplateRole(m.Message))
		}

		writeText(e, "content", m.Content)
		e.ObjEnd()
	}
}

func writeSwiftReply(e *jx.Encoder, role, content string, trained bool) {
	e.ObjStart()
	writeText(e, "role", role)
	writeText(e, "content", content)
	e.FieldStart("loss")
	e.Bool(trained)
	e.ObjEnd()
}

// swiftSlot matches the placeholders of ms-swift's templates. It fills them in one after another, also inside the
// text that it has put in for an earlier one.
var swiftSlot = regexp.MustCompile(`\{\{(SYSTEM|QUERY|ROUND[01])\}\}`)

func noSwiftSlots(sample trajectory.Sample) *dag.Drop {
	const cause = "has a placeholder that ms-swift would fill in"

	if swiftSlot.MatchString(sample.Tools) {
		return &dag.Drop{Reason: intake.UnsupportedValue, Detail: "a tool's definition " + cause + "; " + useAxolotl}
	}

	for _, m := range sample.Messages {
		if m.Role != trajectory.Assistant && swiftSlot.MatchString(m.Content) {
			return refuse(intake.UnsupportedValue, m, cause, useAxolotl)
		}
	}

	return nil
}

// loadableTools is needed because ms-swift parses the definitions, and then stores them in the loader's JSON type.
func loadableTools(sample trajectory.Sample) *dag.Drop {
	if trainers.LoadsExactly(toolsOf(sample)) {
		return nil
	}

	return &dag.Drop{
		Reason: intake.UnsupportedValue, Detail: "a tool's definition has a number that ms-swift would change; " + useAxolotl,
	}
}
