package chat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/jinja"
)

// renderedTurn leaves the prompt and the target of a message in the draft.
func (m *Masker) renderedTurn(c *conversation, at int) (Turn, *Refusal) {
	message := c.messages[at]

	header, why := m.draftPrompt(c, at)
	if why != nil {
		return Turn{}, why
	}

	turn := Turn{Start: len(m.draft.ids)}
	c.remarks |= when(hasTools(m.toolsText) && c.pieces[toolsOrigin].shown == 0, LostTools)

	if len(m.recorded(message.Message).Completion) > 0 {
		turn, why = m.recordedTurn(message)
	} else {
		turn.Remarks, why = m.draftTarget(c, at, header)
		turn.End = len(m.draft.ids)
	}

	turn.Remarks, c.remarks = turn.Remarks|c.remarks, 0

	return turn, why
}

func (m *Masker) render(c *conversation, messages int, prompt bool) (jinja.Output, error) {
	setConversation(m.variables, c.values[:messages], m.tools, prompt)

	out, err := m.renderer.Render(m.variables)
	if err != nil {
		return out, err
	}

	m.draft.rendered = min(m.draft.rendered, out.Same)
	c.follow(out)

	return out, nil
}

// draftPrompt starts the draft of a turn, and returns the length of the header that the prompt ends with.
func (m *Masker) draftPrompt(c *conversation, at int) (header int, why *Refusal) {
	position := c.messages[at].Position

	prompt, err := m.render(c, at, true)
	if err != nil {
		return 0, refuse(TemplateError, position, "in its context: %v", err)
	}

	if why := c.checkContext(at); why != nil {
		return 0, why
	}

	m.draft.start(prompt)

	if err := m.draft.encodePrompt(); err != nil {
		return 0, refuse(Unencodable, position, "%v", err)
	}

	return len(c.style.header(prompt)), nil
}

// draftTarget adds to a prompt what the model must write.
func (m *Masker) draftTarget(c *conversation, at, header int) (Remarks, *Refusal) {
	message, promptBytes := c.messages[at], len(m.draft.text)

	whole, err := m.render(c, at+1, false)
	if err != nil {
		return 0, refuse(TemplateError, message.Position, "%v", err)
	}

	t, why := c.locate(whole, m.draft.text, header, at)
	if why == nil {
		why = c.checkTarget(spansIn(whole.Spans, t.shownFrom, t.end))
	}

	if why != nil {
		return 0, why
	}

	m.draft.add(whole, t.start, t.end)
	m.draft.text = append(m.draft.text, t.marker...)

	cut, err := m.draft.encodeTarget(promptBytes)
	if err != nil {
		return 0, refuse(Unencodable, message.Position, "%v", err)
	}

	if ids := m.draft.ids; !message.Unfinished && (len(ids) == 0 || !c.style.stopsAt(ids[len(ids)-1])) {
		return 0, refuse(TemplateMismatch, message.Position, "the tokenizer does not keep its stop token whole")
	}

	return when(cut, Cut) | m.remarks(whole, t), nil
}

// target is where a message stands in the output that ends with it.
type target struct {
	start, end int

	// shownFrom is before start if the message's own text begins with what the prompt supplies.
	shownFrom int

	// marker follows it, where the template leaves the stop token to the next message.
	marker string
}

func (c *conversation) locate(whole jinja.Output, prompt []byte, header, at int) (target, *Refusal) {
	message, same := c.messages[at], min(whole.Same, len(prompt))
	t := target{start: len(prompt), shownFrom: same}

	if !bytes.HasPrefix(whole.Text[same:], prompt[same:]) {
		var why *Refusal
		if t.start, why = c.afterHeader(whole, prompt[len(prompt)-header:], at); why != nil {
			return t, why
		}

		t.shownFrom = t.start
	}

	if t.end = c.style.end(whole, t.start); t.end < 0 {
		if t.end, t.marker = len(whole.Text), c.style.marker(message.Message); t.marker == "" {
			return t, refuse(TemplateMismatch, message.Position, "the template ends it with no stop token")
		}
	}

	if message.Unfinished {
		t.end, t.marker = lastByteOf(whole, t), ""
	}

	return t, nil
}

// afterHeader finds where a message starts in an output that has another history than its prompt had, as gpt-oss
// drops earlier reasoning once there is an answer. The model wrote what follows the same header.
func (c *conversation) afterHeader(whole jinja.Output, header []byte, at int) (int, *Refusal) {
	changed := jinja.SpansFrom(whole.Spans, whole.Same)

	own := slices.IndexFunc(changed, func(span jinja.Span) bool { return c.pieces[span.From].message == at })
	if own < 0 {
		if why := c.checkTarget(nil); why != nil {
			return 0, why
		}
	} else if start, gap := gapBefore(whole, len(whole.Spans)-len(changed)+own); len(header) > 0 &&
		bytes.Count(gap, header) == 1 {
		return start + bytes.Index(gap, header) + len(header), nil
	}

	kind := "without"
	if m := c.messages[at]; m.Reasoning != "" || strings.Contains(m.Content, reasoningCloses) {
		kind = "with"
	}

	return 0, refuse(TemplateMismatch, c.messages[at].Position,
		"the template does not write this reply, which is one %s reasoning, as the sequel of its generation prompt", kind)
}

// lastByteOf returns where the text of a reply ends that was cut off. The model wrote nothing to close it.
func lastByteOf(whole jinja.Output, t target) int {
	if spans := spansIn(whole.Spans, t.start, t.end); len(spans) > 0 {
		return spans[len(spans)-1].End
	}

	return t.start
}

// remarks returns those that the text of a target gives cause for.
func (m *Masker) remarks(whole jinja.Output, t target) (found Remarks) {
	opening := t.end

	for _, span := range spansIn(whole.Spans, t.start, t.end) {
		start := max(span.Start, t.start)
		opening = min(opening, start)
		found |= when(m.model.guard.spelledIn(whole.Text[start:span.End]), SpelledControl)
	}

	return found | when(bytes.Contains(whole.Text[t.start:opening], []byte(reasoningCloses)), EmptyReasoning)
}

func when(holds bool, remark Remarks) Remarks {
	if holds {
		return remark
	}

	return 0
}
