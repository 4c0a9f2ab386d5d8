package sft

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trainers"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// trl is the conversational prompt-completion layout of TRL's SFTTrainer. It has no flag for a message, but nothing in
// the prompt is trained, so a line can hold any context and then one unbroken run of trained replies.
func trl(c cut) dialect {
	// As structs, messages would come back with each other's keys, set to null.
	messages := arrow.ListOfField(dag.JSONField("item"))

	d := dialect{
		fields: []arrow.Field{columns.Field("prompt", messages), columns.Field("completion", messages), textField("tools")},
		limits: []limit{knownRoles, objectArguments, loadableArguments},
		cut:    c,
		write: func(e *jx.Encoder, sample trajectory.Sample) {
			from := c.lossFrom(sample.Messages)

			writeTRLMessages(e, "prompt", sample.Messages[:from])
			writeTRLMessages(e, "completion", sample.Messages[from:])
			writeText(e, "tools", toolsOf(sample))
		},
	}

	if c == uncut {
		d.limits = append(d.limits, unbrokenLoss)
	}

	return d
}

func writeTRLMessages(e *jx.Encoder, name string, messages []trajectory.Weighted) {
	e.FieldStart(name)
	e.ArrStart()

	for _, m := range messages {
		e.ObjStart()
		message.WriteTemplated(e, m.Message, (*jx.Encoder).RawStr)
		e.ObjEnd()
	}

	e.ArrEnd()
}

func unbrokenLoss(sample trajectory.Sample) *dag.Drop {
	first := slices.IndexFunc(sample.Messages, func(m trajectory.Weighted) bool { return m.Trained })

	for _, m := range sample.Messages[first:] {
		if isContextReply(m) {
			return refuse(unsupportedMask, m, "is a reply without loss between trained ones",
				"`cut_at: untrained` and `format: tokens` can export it")
		}
	}

	return nil
}

// loadableArguments is needed because TRL parses no arguments that are given as a string.
func loadableArguments(sample trajectory.Sample) *dag.Drop {
	for _, m := range sample.Messages {
		for _, call := range m.Calls {
			if !trainers.LoadsExactly(call.Arguments) {
				return refuse(intake.UnsupportedValue, m, "has a call with a number that load_dataset would change", useAxolotl)
			}
		}
	}

	return nil
}
