package sft

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// axolotl is the layout of axolotl's chat_template strategy, with the flag `train` on each message. It removes the
// nulls that the loader adds, and parses arguments and tools itself, so these stay strings and keep their numbers.
func axolotl() dialect {
	return dialect{
		fields: []arrow.Field{openAIMessages(columns.Field("train", arrow.FixedWidthTypes.Boolean)), textField("tools")},
		limits: []limit{knownRoles, objectArguments, notOnlyDates},
		write:  writeAxolotl,
	}
}

func writeAxolotl(e *jx.Encoder, sample trajectory.Sample) {
	e.FieldStart("messages")
	e.ArrStart()

	for _, m := range sample.Messages {
		e.ObjStart()
		message.WriteTemplated(e, m.Message, (*jx.Encoder).Str)
		e.FieldStart("train")
		e.Bool(m.Trained)
		e.ObjEnd()
	}

	e.ArrEnd()
	writeText(e, "tools", toolsOf(sample))
}
