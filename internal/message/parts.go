package message

import (
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// partReader returns the reader of a type of part, or nil if the type is not known.
func partReader(kind string) func(*Draft, gjson.Result) {
	switch kind {
	case "text", "input_text", "output_text", "refusal":
		return (*Draft).addTextPart
	case "reasoning", "thinking":
		return (*Draft).addReasoning
	case "tool_call", "tool_use":
		return (*Draft).addCall
	case "tool_call_response", "tool_result":
		return (*Draft).addResult
	case "image", "image_url", "input_image", "audio", "input_audio", "input_file", "document", "blob", "uri":
		return (*Draft).omitPart
	default:
		return nil
	}
}

// IsParts reports whether a value is a list of content parts, as opposed to data that happens to be a list.
func IsParts(value gjson.Result) bool {
	if !value.IsArray() {
		return false
	}

	parts := value.Array()

	for _, part := range parts {
		kind := part.Get("type").Str
		if partReader(kind) == nil || kind == "text" && first(part, "text", "content").Type != gjson.String {
			return false
		}
	}

	return len(parts) > 0
}

func (d *Draft) addPart(part gjson.Result) {
	if !part.IsObject() {
		d.AddText(Text(part))
	} else if read := partReader(part.Get("type").Str); read != nil {
		read(d, part)
	} else {
		d.omitPart(part)
	}
}

func (d *Draft) omitPart(part gjson.Result) { d.Omit(part.Get("type").Str, part.Raw) }

func (d *Draft) addTextPart(part gjson.Result) {
	if text := first(part, "content", "text", "refusal"); text.Exists() {
		d.AddText(Text(text))
	} else {
		d.omitPart(part)
	}
}

func (d *Draft) addReasoning(part gjson.Result) {
	d.Reasoning += first(part, "content", "thinking", "text").Str
}

func (d *Draft) addResult(part gjson.Result) {
	if d.inResult {
		d.omitPart(part)

		return
	}

	result := &Draft{inResult: true, Turn: trajectory.Turn{
		Role:       trajectory.Tool,
		ToolCallID: Text(first(part, "id", "tool_use_id")),
		Name:       part.Get("name").Str,
		Failed:     first(part, "is_error", "isError").Bool(),
	}}

	result.AddContent(first(part, "response", "result", "content"))
	d.results = append(d.results, result.Turns()...)
}
