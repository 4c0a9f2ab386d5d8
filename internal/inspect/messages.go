package inspect

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/about"
)

// layout reads the rows of one format, which has either tokens or messages.
type layout struct {
	tokens   func(fields gjson.Result) ([]token, error)
	messages func(fields gjson.Result) []Stretch
}

// layoutOf takes the trainer to have the settings that a pulled export comes with.
func layoutOf(entries map[string]string) layout {
	switch entries[about.Format] {
	case about.SFTTokens:
		return layout{tokens: labelledTokens}
	case about.RLTokens:
		return layout{tokens: rolloutTokens}
	case about.SFTOpenAI:
		return layout{messages: flaggedBy("weight")}
	case about.SFTAxolotl:
		return layout{messages: flaggedBy("train")}
	case about.SFTSwift:
		return layout{messages: flaggedBy("loss")}
	case about.SFTShareGPT:
		return layout{messages: shareGPT(entries[about.CutAt] == about.EachTurn)}
	case about.SFTTRL, about.RLPrompts:
		return layout{messages: completion}
	case about.DPO:
		return layout{messages: pair}
	case about.KTO:
		return layout{messages: labelledCompletion}
	default:
		return layout{}
	}
}

func trainedIf(trained bool) Loss {
	if trained {
		return Trained
	}

	return Context
}

func flaggedBy(flag string) func(gjson.Result) []Stretch {
	return func(fields gjson.Result) (stretches []Stretch) {
		for _, m := range fields.Get("messages").Array() {
			stretches = append(stretches, partsOf(m, "", trainedIf(m.Get(flag).Bool()))...)
		}

		return stretches
	}
}

func shareGPT(lastOnly bool) func(gjson.Result) []Stretch {
	return func(fields gjson.Result) (stretches []Stretch) {
		turns := fields.Get("conversations").Array()

		for i, turn := range turns {
			from := turn.Get("from").Str
			trained := (from == "gpt" || from == "function_call") && (!lastOnly || i == len(turns)-1)
			stretches = append(stretches, Stretch{Loss: trainedIf(trained), Label: from, Text: turn.Get("value").Str})
		}

		return stretches
	}
}

func completion(fields gjson.Result) []Stretch {
	return slices.Concat(replies(fields.Get("prompt"), "", Context), replies(fields.Get("completion"), "", Trained))
}

func pair(fields gjson.Result) []Stretch {
	return slices.Concat(
		replies(fields.Get("prompt"), "", Context),
		replies(fields.Get("chosen"), "chosen: ", Trained),
		replies(fields.Get("rejected"), "rejected: ", Rejected))
}

func labelledCompletion(fields gjson.Result) []Stretch {
	prefix, loss := "undesirable: ", Rejected
	if fields.Get("label").Bool() {
		prefix, loss = "desirable: ", Trained
	}

	return slices.Concat(replies(fields.Get("prompt"), "", Context), replies(fields.Get("completion"), prefix, loss))
}

// replies returns the parts of messages, of which the assistant's have the given loss.
func replies(messages gjson.Result, prefix string, loss Loss) (stretches []Stretch) {
	for _, m := range messages.Array() {
		if m.Get("role").Str == "assistant" {
			stretches = append(stretches, partsOf(m, prefix, loss)...)
		} else {
			stretches = append(stretches, partsOf(m, prefix, Context)...)
		}
	}

	return stretches
}

// partsOf returns a message's reasoning, content and calls. One that has none of them still shows.
func partsOf(m gjson.Result, prefix string, loss Loss) (parts []Stretch) {
	who, calls := prefix+m.Get("role").Str, m.Get("tool_calls").Array()
	if name := m.Get("name").Str; name != "" {
		who += " (" + name + ")"
	}

	if reasoning := m.Get("reasoning_content").Str; reasoning != "" {
		parts = append(parts, Stretch{Loss: loss, Label: who + " reasons", Text: reasoning})
	}

	if content := m.Get("content").String(); content != "" || len(calls) == 0 {
		parts = append(parts, Stretch{Loss: loss, Label: who, Text: content})
	}

	for _, call := range calls {
		label := who + " calls " + call.Get("function.name").Str
		parts = append(parts, Stretch{Loss: loss, Label: label, Text: call.Get("function.arguments").String()})
	}

	return parts
}

// toolsOf returns the definitions, which a format holds as JSON or as a string of it. Prompts for verl keep them below.
func toolsOf(fields gjson.Result) []Stretch {
	tools := cmp.Or(fields.Get("tools").String(), fields.Get("extra_info.tools").Str)
	if tools == "" || tools == "[]" {
		return nil
	}

	return []Stretch{{Loss: Context, Label: "tools", Text: tools}}
}
