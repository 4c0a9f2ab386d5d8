package message

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Draft is a message that is being put together from its parts. Set its role first.
type Draft struct {
	trajectory.Turn

	texts   []string
	refusal string
	results []*trajectory.Turn
	tokens  tokenFields

	// inResult marks a result that is a part of another message, and can hold no further ones.
	inResult bool
}

// AddText adds a part of the content.
func (d *Draft) AddText(text string) {
	if text != "" {
		d.texts = append(d.texts, text)
	}
}

// AddCall adds a request to run a tool. The arguments stay as the model spelled them.
func (d *Draft) AddCall(id, name, arguments string) {
	d.Calls = append(d.Calls, trajectory.Call{ID: id, Name: name, Arguments: cmp.Or(arguments, "{}")})
}

// Omit stands in for a part that text cannot carry, such as an image. The hash in the mark that it leaves keeps
// messages with different images apart.
func (d *Draft) Omit(kind, data string) {
	if kind == "" || len(kind) > 40 || strings.Trim(kind, "abcdefghijklmnopqrstuvwxyz_-") != "" {
		kind = "part"
	}

	d.AddText(fmt.Sprintf("[%s:%016x]", kind, xxh3.HashString(data)))
	d.Gap = cmp.Or(d.Gap, trajectory.Gap(trajectory.OmittedPart, kind))
}

// AddContent adds text, a list of parts, or a tool's structured result.
func (d *Draft) AddContent(content gjson.Result) {
	if !content.IsArray() || d.Role == trajectory.Tool && !IsParts(content) {
		d.AddText(Text(content))

		return
	}

	content.ForEach(func(_, part gjson.Result) bool {
		d.addPart(part)

		return true
	})
}

// Turns returns the results that the message held, and then the message unless they were all of it.
func (d *Draft) Turns() []*trajectory.Turn {
	if len(d.results) > 0 && len(d.texts) == 0 && len(d.Calls) == 0 {
		if only := d.results[0]; len(d.results) == 1 && d.Role == trajectory.Tool {
			only.ToolCallID, only.Name = cmp.Or(only.ToolCallID, d.ToolCallID), cmp.Or(only.Name, d.Name)
			only.Failed = only.Failed || d.Failed
		}

		return d.results
	}

	d.Content = cmp.Or(d.joinTexts(), d.refusal)

	return append(d.results, &d.Turn)
}

// joinTexts joins the parts of the content. A model's are pieces of one stream. Anyone else's are blocks, which get
// a line break where they would run together.
func (d *Draft) joinTexts() string {
	if len(d.texts) < 2 || d.Role == trajectory.Assistant {
		return strings.Join(d.texts, "")
	}

	var joined strings.Builder

	for i, text := range d.texts {
		if i > 0 && !isSpace(text[0]) && !isSpace(d.texts[i-1][len(d.texts[i-1])-1]) {
			joined.WriteByte('\n')
		}

		joined.WriteString(text)
	}

	return joined.String()
}

func isSpace(b byte) bool { return b < unicode.MaxASCII && unicode.IsSpace(rune(b)) }
