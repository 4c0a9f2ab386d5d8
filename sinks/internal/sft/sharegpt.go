package sft

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// shareGPT is the layout that LLaMA-Factory calls so. The trainer puts loss on every reply of a line, or with
// mask_history on the last alone. All values are text, since the releases of datasets that it allows have no JSON type.
func shareGPT(c cut) dialect {
	d := dialect{
		fields: []arrow.Field{listField("conversations", textField("from"), textField("value")), textField("tools")},
		limits: []limit{knownRoles, objectArguments, inRounds, oneResultATurn, notOnlyDates, noFactoryMarkup},
		cut:    c,
		write:  writeShareGPT,
	}

	if c == uncut {
		d.limits = append(d.limits, everyReplyTrained)
	}

	return d
}

func writeShareGPT(e *jx.Encoder, sample trajectory.Sample) {
	d, _ := dialogueOf(sample)

	turn := func(from, value string) {
		e.ObjStart()
		writeText(e, "from", from)
		writeText(e, "value", value)
		e.ObjEnd()
	}

	e.FieldStart("conversations")
	e.ArrStart()

	for _, m := range d.system {
		turn("system", m.Content)
	}

	for _, r := range d.rounds {
		if told := r.told[0]; told.Role == trajectory.User {
			turn("human", told.Content)
		} else {
			turn("observation", told.Content)
		}

		if len(r.reply.Calls) == 0 {
			turn("gpt", proseOf(r.reply))
		} else {
			turn("function_call", functionCall(r.reply))
		}
	}

	e.ArrEnd()

	// An empty list would give the line an empty system turn.
	writeText(e, "tools", strings.TrimPrefix(toolsOf(sample), noTools))
}

// LLaMA-Factory keeps the text beside a call only if the call stands between these tags, which it then replaces with
// its template's own.
const (
	callOpens  = "<tool_call>"
	callCloses = "</tool_call>"
)

func functionCall(reply trajectory.Weighted) string {
	var e jx.Encoder

	if len(reply.Calls) == 1 {
		writeCall(&e, reply.Calls[0])
	} else {
		e.ArrStart()

		for _, call := range reply.Calls {
			writeCall(&e, call)
		}

		e.ArrEnd()
	}

	// The trainer looks for its tags before it parses the JSON, so none may be spelled out in there.
	calls := strings.ReplaceAll(e.String(), "<", `\u003c`)

	if prose := proseOf(reply); prose != "" {
		return prose + callOpens + calls + callCloses
	}

	return calls
}

func everyReplyTrained(sample trajectory.Sample) *dag.Drop {
	for _, m := range sample.Messages {
		if isContextReply(m) {
			return refuse(unsupportedMask, m, "is a reply without loss", "`cut_at: turn` and `format: tokens` can export it")
		}
	}

	return nil
}

// oneResultATurn is needed because an observation is one text, and what parts two results differs from model to model.
func oneResultATurn(sample trajectory.Sample) *dag.Drop {
	for i, m := range sample.Messages[1:] {
		if m.Role == trajectory.Tool && sample.Messages[i].Role == trajectory.Tool {
			return refuse(unsupportedTurns, m, "is a second result in one turn",
				"the formats `tokens`, `swift` and `axolotl` can export it")
		}
	}

	return nil
}

func noFactoryMarkup(sample trajectory.Sample) *dag.Drop {
	for _, m := range sample.Messages {
		switch {
		case m.Role == trajectory.User && strings.Contains(m.Content, "{{idx}}"):
			return refuse(unsupportedValue, m, "has a placeholder that LLaMA-Factory would fill in", useAxolotl)
		case len(m.Calls) > 0 && strings.Contains(proseOf(m), callOpens):
			return refuse(unsupportedValue, m, "has text that LLaMA-Factory would take for its call", useTokens)
		}
	}

	return nil
}
