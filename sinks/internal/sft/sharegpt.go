package sft

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// shareGPT is the layout that LLaMA-Factory calls so. The trainer puts loss on every reply of a line, or with
// mask_history on the last alone. All values are text, since the releases of datasets that it allows have no JSON type.
func shareGPT(c cut) dialect {
	d := dialect{
		fields:  []arrow.Field{listField("conversations", textField("from"), textField("value")), textField("tools")},
		limits:  []limit{knownRoles, objectArguments, inRounds, notOnlyDates, noFactoryMarkup},
		cut:     c,
		write:   writeShareGPT,
		measure: measureJoins,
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
			turn("observation", observation(r.told))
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

// betweenResults is what LLaMA-Factory's reader of OpenAI's layout puts between the results of one turn, which must
// be one observation. In Qwen's templates it closes one result and opens the next. It never carries loss.
const betweenResults = "\n</tool_response>\n<tool_response>\n"

func observation(results []trajectory.Weighted) string {
	texts := make([]string, len(results))
	for i, m := range results {
		texts[i] = m.Content
	}

	return strings.Join(texts, betweenResults)
}

// joinedTurns measures, for each sample that has any, its turns of several results.
const joinedTurns = "joined_turns"

func measureJoins(out dag.Shards, sample trajectory.Sample) {
	d, _ := dialogueOf(sample)

	var n int64

	for _, r := range d.rounds {
		if len(r.told) > 1 {
			n++
		}
	}

	if n > 0 {
		out.Measure(joinedTurns, n)
	}
}

func adviseOnJoins(export dag.Export) {
	if joined := export.Measured(joinedTurns); joined.Count > 0 {
		export.Warn(fmt.Sprintf("the results of parallel calls are joined into one observation (turns: %d, samples: %d), "+
			"with Qwen's `<tool_response>` tags between them. Another model would read those as text; for it, use "+
			"`format: tokens`", joined.Sum, joined.Count))
	}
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

func noFactoryMarkup(sample trajectory.Sample) *dag.Drop {
	for _, m := range sample.Messages {
		switch {
		case m.Role == trajectory.User && strings.Contains(m.Content, "{{idx}}"):
			return refuse(intake.UnsupportedValue, m, "has a placeholder that LLaMA-Factory would fill in", useAxolotl)
		case len(m.Calls) > 0 && strings.Contains(proseOf(m), callOpens):
			return refuse(intake.UnsupportedValue, m, "has text that LLaMA-Factory would take for its call", useTokens)
		}
	}

	return nil
}
